"""Running cases on one host: start the harness once, check sanity, then case after case."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from memaccept.contract import Description
from memaccept.evidence.events import LOOKED_AGAIN, SANITY, Case, Problem, Settings
from memaccept.evidence.log import EvidenceLost, Log
from memaccept.evidence.origins import masked
from memaccept.evidence.transcript import RecordedRound, Transcript
from memaccept.harness.rounds import RoundAborted
from memaccept.harness.run import WHOLE, Harness, Part, SetupFailed
from memaccept.runner.estimate import Speed, duration, expected_calls
from memaccept.runner.lifetime import Lifetime
from memaccept.workloads import sanity
from memaccept.workloads.parts.finding import workload
from memaccept.workloads.parts.fixture import BaseFixture
from memaccept.workloads.parts.stage import Stage, Tools

_SOON_OVER_SECONDS = 10

Steps = Generator[None, None, None]
"""A case's calls. It yields where time has to pass."""


class Stopped(Exception):
    """No case can run any more. Only the first to be told fails with the reason; the rest are skipped."""

    def __init__(self, reason: str, *, first: bool) -> None:
        super().__init__(reason)
        self.first = first


class SetupBroke(Stopped):
    """The set-up is at fault. The reason is redacted, but may be long and hold any character."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, first=True)


class Questions(Protocol):
    """All that a runner may ask about what it has recorded. It sees neither the policy nor a verdict."""

    def objection_to_opening_check(self) -> str | None:
        """Why the run can't go on after its lone add and update, if so."""

    def breaches_that_may_be_late(self) -> set[tuple[str, str]]:
        """The kinds of breach in the round under way that lateness could explain."""

    def latest_breaches(self, case_id: str) -> set[str]:
        """What went wrong first in a case's latest round."""


@dataclass(frozen=True)
class Work:
    """What a runner needs of the run's set-up."""

    cases: tuple[Case, ...]
    fixtures: Mapping[str, BaseFixture]
    tools: Tools
    settings: Settings
    workers: int
    """How many runners use the candidate at once."""
    ends_with_a_last_look: bool


class Runner:
    def __init__(
        self,
        work: Work,
        lifetime: Lifetime,
        log: Log,
        transcript: Transcript,
        ask: Questions,
        say: Callable[[str], None],
        progress: Callable[[str], None],
    ) -> None:
        """The `transcript` is fed from the `log`."""
        self.selected = work.cases
        """The cases that the run will have, over all its runners."""
        self._work = work
        self._lifetime = lifetime
        self._broken: set[str] = set()
        self._explored: defaultdict[str, set[str]] = defaultdict(set)
        self._not_lateness: set[tuple[str, str]] = set()
        self._suspected: tuple[RecordedRound, set[tuple[str, str]]] | None = None
        self._log = log
        self._transcript = transcript
        self._ask = ask
        self._say = say
        self._progress = progress
        self._harness: Harness | None = None
        self._stopped = False
        self._tried_a_second_writer = False
        self._begun: dict[str, Steps] = {}

    @property
    def left_behind(self) -> list[str]:
        return self._harness.left_behind if self._harness else []

    def ready(self) -> Harness:
        """The harness, started and past the sanity check."""
        lost = self._harness and self._harness.cannot_go_on
        if self._stopped or self._log.failure or lost:
            raise Stopped("the run has stopped", first=False)
        if self._harness is None:
            self._stopped = True
            self._start()
            self._stopped = False
        assert self._harness is not None
        self._expect_several_writers(self._harness)
        return self._harness

    def _start(self) -> None:
        """Raises `Stopped` if no case can run."""
        try:
            harness, description = self._lifetime.start()
            self._harness = harness
            harness.may_be_late = self._may_be_late
            if not self._transcript.rounds:  # Or else the run is nearly over.
                self._announce(harness, description)
            if grader := self._work.tools.answerer.grader:
                self._log.record(grader.try_out(lambda message: self._say(self._log.redactor.text(message))))
            with self.case(harness, SANITY):
                harness.replacing_throttled(partial(sanity.lone_writes, harness))
            if alarms := [each.message for each in self._transcript.problems if each.case is None]:
                raise SetupBroke(alarms[0])
            self._expect_several_writers(harness)
            if objection := self._ask.objection_to_opening_check():
                raise Stopped(objection, first=True)
            harness.control()
            if self._work.ends_with_a_last_look:
                self._run_up_to_its_wait(harness, SANITY, partial(sanity.watch, harness))
        except (SetupFailed, OSError) as error:
            self._log.record(Problem(message=str(error)))
            raise SetupBroke(self._log.redactor.text(str(error))) from None

    def _expect_several_writers(self, harness: Harness) -> None:
        """Raises `SetupBroke` for a product that admits one writer, and hasn't declared that."""
        name, advice = harness.pacing.writers.shut_out, ""
        if not name or self._tried_a_second_writer or harness.has_one_client or harness.cannot_go_on:
            return
        self._tried_a_second_writer = True
        with self.case(harness, SANITY):
            advice = harness.replacing_throttled(partial(sanity.why_it_cannot_write, harness, name))
        if advice:
            self._stopped = True
            self._log.record(Problem(message=advice))
            raise SetupBroke(self._log.redactor.text(advice))

    def _announce(self, harness: Harness, description: Description) -> None:
        """A run that is soon over, on a candidate with no host, needs no warning."""
        cases = self.selected
        if "batch" not in self._transcript.candidate.operations:
            cases = tuple(replace(case, calls=case.calls + case.calls_without_batches) for case in cases)
        calls, host = f"about {expected_calls(cases, self._work.workers):,} calls", description.host
        if host:
            self._say(self._log.redactor.text(f"{calls} will go to {host}"))
        self._warn_of_own_facts(host)
        latency = harness.latency()
        a_call = max((latency or 0) + description.pace_seconds, harness.pace.interval)
        seconds = Speed(a_call, description.settle_seconds).of_a_run(cases, self._work.workers)
        if host or seconds > _SOON_OVER_SECONDS:
            measured = "" if latency is None else f"; a read took {latency * 1000:,.0f} ms"
            self._say(f"expect {calls}, in about {duration(seconds)}{measured}")

    def _warn_of_own_facts(self, host: str) -> None:
        """They may be real data."""
        settings, tools = self._work.settings, self._work.tools
        address = host or masked(str(tools.adapter_options.get(tools.network_option or "") or ""))
        places = [place for place in (address, settings.upstream) if place]
        if settings.facts and places:
            facts = f"the {settings.facts.texts:,} facts of {settings.facts.name}, and its questions,"
            self._say(self._log.redactor.text(f"{facts} will be sent to {' and '.join(places)}"))

    def _may_be_late(self) -> bool:
        """Looking again takes long, so a kind of breach that has once outlasted it is taken at its word."""
        if self._suspected and self._suspected[0].note(LOOKED_AGAIN) == {"changed": False}:
            self._not_lateness |= self._suspected[1]
        kinds, round_ = self._ask.breaches_that_may_be_late() - self._not_lateness, self._transcript.open_round
        self._suspected = (round_, kinds) if round_ else None
        return bool(kinds)

    def begin(self, case: Case) -> None:
        """Run a case that `waits` up to its wait, so that the time can pass while others run."""
        stage, module = Stage(self.ready(), self._work.tools, self._progress), workload(case.scenario)
        assert module is not None
        steps = partial(module.run_around_waits, stage, self._work.fixtures[case.fixture], case)
        self._run_up_to_its_wait(stage.harness, case.id, steps)

    def _run_up_to_its_wait(self, harness: Harness, case_id: str, steps: Callable[[], Steps]) -> None:
        def play() -> None:
            self._begun[case_id] = begun = steps()
            next(begun, None)

        with self.case(harness, case_id):
            harness.replacing_throttled(play)

    def has_broken(self, case: Case) -> bool:
        """Whether a part of it broke here, so that the others would only do the same."""
        return case.id in self._broken

    def run(self, case: Case, part: Part = WHOLE) -> None:
        if self.has_broken(case):
            raise Stopped("an earlier part of the case broke", first=False)
        stage, module = Stage(self.ready(), self._work.tools, self._progress), workload(case.scenario)
        assert module is not None
        fixture = self._work.fixtures[case.fixture]

        def play() -> None:
            if begun := self._begun.pop(case.id, None):
                for _ in begun:
                    pass
            elif hasattr(module, "search"):  # It shrinks what the judge finds, so it alone is told that.
                broken = partial(self._newly_broken, case.id, frozenset(self._explored[case.id]))
                module.search(stage, fixture, self._work.settings, broken, self._say)
            else:
                module.run(stage, fixture, case)

        with self.case(stage.harness, case.id, part):
            stage.harness.replacing_throttled(play)
        if stage.harness.broken and part != WHOLE:
            self._broken.add(case.id)

    def _newly_broken(self, case_id: str, in_earlier_parts: frozenset[str]) -> set[str]:
        latest = self._ask.latest_breaches(case_id)
        self._explored[case_id] |= latest
        return latest - in_earlier_parts

    @contextmanager
    def case(self, harness: Harness, case_id: str, part: Part = WHOLE) -> Iterator[None]:
        harness.begin_case(case_id, part)
        with self._recording_problems(case_id):
            yield
        harness.end_case()

    @contextmanager
    def _recording_problems(self, case_id: str) -> Iterator[None]:
        try:
            yield
        except RoundAborted:
            pass
        except EvidenceLost:
            raise
        except SetupFailed as error:
            self._log.record(Problem(message=str(error), case=case_id))
        except Exception as error:
            self._log.record(Problem(message=f"The kit broke: {type(error).__name__}: {error}", case=case_id))

    def close(self, open_round: Generator[object, None, None] | None = None, *, in_a_hurry: bool = False) -> None:
        """`open_round` is one that the caller began with this runner's harness, and may not have ended."""

        def last_calls(harness: Harness) -> None:
            if open_round:
                open_round.close()
            if SANITY in self._begun and not (in_a_hurry or self._log.failure):
                with self._recording_problems(SANITY):  # Its round was counted when it began.
                    next(self._begun[SANITY], None)
            for begun in self._begun.values():
                begun.close()
            harness.clear_again(self._transcript.abandoned)

        try:
            self._lifetime.close(last_calls)
        except SetupFailed as error:
            self._log.record(Problem(message=str(error)))
        finally:
            if grader := self._work.tools.answerer.grader:
                grader.close()
