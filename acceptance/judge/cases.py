"""From a case's rounds to its verdict, under any policy."""

import gc
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter
from typing import Any, Protocol

from memaccept.evidence.events import SANITY, Call, Case, overlapped
from memaccept.evidence.transcript import RecordedRound, Transcript
from memaccept.judge.conditions import Conditions, contenders
from memaccept.judge.coverage import NOT_TRIED, RUN, Goal, Mark, is_beyond_the_candidate, why_not_tried
from memaccept.judge.crowding import LATE_ROUNDS, UNCONFIRMED, never_settling, was_late
from memaccept.judge.findings import Finding, doubt
from memaccept.judge.guarantees import REQUIRED_BY
from memaccept.judge.log.log import OperationLog
from memaccept.judge.model.fairness import IN_A_CONTROL, model_trouble, with_allowances
from memaccept.judge.model.usage import ModelUse
from memaccept.judge.policy import Policy
from memaccept.judge.prose import clip, listed, sentence
from memaccept.judge.rounds import judge_round, ledger_marks, untried
from memaccept.judge.verdicts import CaseResult, Check, RoundResult, Table, Verdict, worst
from memaccept.judge.wording import Words, in_words

Marks = frozenset[Mark]
_HARM = {guarantee: place for place, guarantee in enumerate(REQUIRED_BY)}
_EITHER_AT_FAULT = (
    " The adapter or the store may be at fault. If the store rewrites text, the adapter must declare that."
)
_THROTTLED, _LATE = "throttled", "late under load"
_THROTTLED_ROUNDS = (
    "The candidate throttled writes. Each such round is marked as throttled, and only its breaches count."
)
_REPEATED_CALLS = "The candidate throttled reads or the removal of scopes, and the kit made those calls again."
_shared_result = lru_cache(maxsize=1024)(RoundResult)  # The rounds of a long run share a few results.


class LedgerCheck(Protocol):
    """The one check that is not over the operation log. Its findings are by layer."""

    def round(self, round_: RecordedRound) -> Mapping[str, Finding]: ...

    def overall(self) -> Mapping[str, Finding]:
        """What only the rounds together show."""

    def tables(self) -> tuple[Table, ...]: ...

    def figures(self) -> dict[str, Any]:
        """JSON data for `reports/templates/scenarios/<scenario>.html.j2`."""

    def limits(self) -> list[str]: ...


@dataclass(frozen=True)
class Witness:
    """The first finding that had a mark."""

    words: Words
    round: int | None = None
    program: dict[str, Any] | None = None
    """The generated program that the round ran. Of those, the smallest is kept and not the first."""

    @property
    def size(self) -> int:
        return _size(self.program) if self.program else 0


@contextmanager
def _collector_paused() -> Iterator[None]:
    """All of a log lives until its round is judged. Searching it for garbage takes a third of a long round's time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class CaseJudge:
    """It is shown each round once, and keeps the round's marks and the first witness of each mark."""

    def __init__(self, case: Case, transcript: Transcript, policy: Policy, ledger: LedgerCheck | None) -> None:
        self.case = case
        self.goal = Goal(case)
        self.rounds_with: Counter[Marks] = Counter()
        self.latest: Marks = frozenset()
        self.late_parts: set[int] = set()
        """Those with a round that was late under load, until they have run alone."""
        self._transcript = transcript
        self._policy = policy
        self._ledger = ledger
        self._conditions = Conditions(self.goal.aim)
        self._model_use = ModelUse(case, transcript.settings)
        self._witnesses: dict[Mark, Witness] = {}
        self._verdicts: dict[Marks, Verdict] = {}
        self._rounds: list[RoundResult] = []
        self._last_reason: Finding | None = None
        self._replaced: Counter[str] = Counter()
        self._repeated_calls = 0

    @_collector_paused()
    def add(self, round_: RecordedRound) -> Marks:
        self._repeated_calls += sum(call.repeated for call in round_.calls)
        round_, replaced = _as_judged(round_), ""
        aim, calls = self.goal.aim, contenders(round_.calls)
        if not round_.start.crowded:
            self.late_parts.discard(round_.start.part)
        if round_.damaged:
            damage = Finding("unverified", "damaged", detail="An event of this round is missing.")
            found = {Mark("", damage.verdict, damage.kind, layer): damage for layer in aim.layers}
        elif self._was_late(round_):
            replaced, found = _LATE, self._breaches_however_late(round_)
            self.late_parts.add(round_.start.part)
        elif round_.end and round_.end.throttled:
            replaced, found = _THROTTLED, _breaches(self._judged(round_, self._ledger)[1])
        else:
            log, found = self._judged(round_, self._ledger)
            self._conditions.add(log, calls)
            self._model_use.add(round_)
            if aim.once:
                self._last_reason = model_trouble(round_) or why_not_tried(
                    round_, aim, self._transcript.settings, found
                )
            if aim.lowered_by == "none" and round_.calls[:-1]:  # The last call removes the scope.
                held = Finding("met", "own", detail="The test's own assertions held.")
                found[Mark("", "met", held.kind, next(iter(aim.layers)))] = held
        marks = frozenset(found)
        if marks not in self._verdicts:
            lowering = [mark.verdict for mark in marks if self.goal.lowers(mark, self._policy)]
            self._verdicts[marks] = worst(["met", *(verdict for verdict in lowering if verdict != "remark")])
        if marks not in self.rounds_with or "program" in round_.start.data:  # A later program may be smaller.
            self._keep_witnesses(round_, found)
        self.latest = marks
        self.rounds_with[marks] += 1
        verdict, label = self._verdicts[marks], round_.start.label
        if replaced:
            self._replaced[replaced] += 1
            verdict, label = worst([verdict, "unverified"]), f"{label} ({replaced})"
        self._rounds.append(_round_result(verdict, calls, label))
        return marks

    def _was_late(self, round_: RecordedRound) -> bool:
        """A buyer's own test keeps the verdict of its assertions, and can't be run again."""
        if not round_.start.crowded or self.goal.aim.lowered_by == "none":
            return False
        return was_late(round_, self._judged(round_, None)[1])

    def _breaches_however_late(self, round_: RecordedRound) -> dict[Mark, Finding]:
        remaining = _breaches(self._judged(never_settling(round_), None)[1])
        return {mark: each for mark, each in self._judged(round_, None)[1].items() if mark in remaining}

    def may_be_late(self, round_: RecordedRound, ledger: LedgerCheck | None) -> set[tuple[str, str]]:
        """The guarantee and kind of each breach in an open round that another look could show to be lateness."""
        round_ = _as_judged(round_)
        found = _breaches(self._judged(round_, ledger)[1])
        marks = {mark for mark in found if self._policy.extends in REQUIRED_BY[mark.guarantee]}
        if not marks or was_late(round_, found) or self.goal.aim.lowered_by == "none":
            return set()
        return {(mark.guarantee, mark.kind) for mark in marks - self._breaches_however_late(round_).keys()}

    def _judged(self, round_: RecordedRound, ledger: LedgerCheck | None) -> tuple[OperationLog, dict[Mark, Finding]]:
        log, of_ledger = OperationLog(round_, self.goal.aim.facts), ledger.round(round_) if ledger else {}
        return log, judge_round(log, self.goal, self._policy, self._transcript.settings, of_ledger)

    def _keep_witnesses(self, round_: RecordedRound, found: dict[Mark, Finding]) -> None:
        program = round_.start.data.get("program")
        for mark, finding in found.items():
            known = self._witnesses.get(mark)
            if known is None or (program and mark.verdict == "not-met" and _size(program) < known.size):
                self._witnesses[mark] = Witness(in_words(finding), round_.number, program)

    def is_witness(self, round_number: int) -> bool:
        return round_number in [witness.round for witness in self._witnesses.values()]

    def not_tested(self, policy: Policy) -> str:
        """Why a case that may not apply to a candidate doesn't apply to this one, or else nothing."""
        if self.goal.aim.if_undecided != "not-tested" or self.case.id not in self._transcript.ended:
            return ""
        witnesses = self.witnesses()
        open_ = [mark for mark in witnesses if mark.verdict != "met" and self.goal.lowers(mark, policy)]
        if not open_ or not all(map(is_beyond_the_candidate, open_)):
            return ""
        if self.goal.aim.controlled and any(mark.guarantee and mark.kind != NOT_TRIED for mark in open_):
            return ""  # It was tried, and what came of it is in doubt.
        return witnesses[min(open_, key=lambda mark: bool(mark.guarantee))].words.reason

    def witnesses(self) -> dict[Mark, Witness]:
        """Of the rounds, and of what only the case as a whole shows."""
        whole = ledger_marks(self._ledger.overall()) if self._ledger else {}
        first_layer = next(iter(self.goal.aim.layers))
        for unmet in (*self._conditions.unmet(), *self._model_use.unmet()):
            whole.setdefault(Mark("", unmet.verdict, unmet.kind, first_layer), unmet)
        for ending in self._transcript.ended.get(self.case.id, ()):
            if ending.throttled:
                reason = f"The candidate kept throttling the case: {ending.throttled}. Try a lower --mem-rate."
                whole[Mark("", "unverified", "throttled", first_layer)] = doubt("throttled", detail=reason)
        if self.late_parts:
            whole[Mark("", "unverified", "late", RUN)] = doubt("late", detail=UNCONFIRMED)
        for layer, entry, was_kept in self.goal.tried(frozenset([*self._witnesses, *whole])) if self._rounds else ():
            if not was_kept and entry in self.goal.aim.once:
                why = self._last_reason or untried(entry)
                whole.setdefault(Mark(entry.partition(":")[0], why.verdict, NOT_TRIED, layer), why)
        for problem in self._transcript.problems:
            if problem.case == self.case.id:
                broken = Finding("error", "problem", detail=sentence(clip(problem.message)))
                whole.setdefault(Mark("", "error", broken.kind, RUN), broken)
        return {mark: Witness(in_words(finding)) for mark, finding in whole.items()} | self._witnesses

    def checks(self, policy: Policy, not_run: str) -> tuple[Check, ...]:
        """The worst finding of each layer. A layer that no round reached is `unverified`."""
        witnesses, layers = self.witnesses(), self.goal.aim.layers
        endings = self._transcript.ended.get(self.case.id, [])
        absent = "No round reached this layer." if self._rounds or endings else not_run
        checks = {
            layer: self._check(layer, policy, witnesses) or Check(layer, "unverified", absent)
            for layer in (*layers, *[RUN] * any(mark.layer == RUN for mark in witnesses))
        }
        first, verdict = next(iter(layers)), worst(check.verdict for check in checks.values())
        if failure := next((ending.failure for ending in endings if ending.failure), None):
            reason = f"The test's own assertion failed: {clip(failure)}"
            checks[first] = Check(first, "not-met" if verdict == "met" else verdict, reason)
        elif self.goal.aim.lowered_by == "none" and checks[first].verdict == "met" and verdict == "error":
            checks[first] = Check(first, "unverified", "The test broke, so its assertions may not all have run.")
        ran = len(self._rounds)
        finished = (
            endings
            and len({ending.part for ending in endings}) == max(ending.parts for ending in endings)
            and self.case.rounds + self._replaced.total() <= ran == sum(ending.rounds for ending in endings)
        )
        if ran and not finished and all(check.verdict == "met" for check in checks.values()):
            checks[RUN] = Check(RUN, "unverified", f"The case stopped unfinished, after {ran} round{'s' * (ran != 1)}.")
        return tuple(checks.values())

    def _check(self, layer: str, policy: Policy, witnesses: dict[Mark, Witness]) -> Check | None:
        here = [mark for mark in witnesses if mark.layer == layer and mark.verdict != "remark"]
        if not here:
            return None
        lowering = [mark for mark in here if self.goal.lowers(mark, policy)]
        verdict = worst(["met", *(mark.verdict for mark in lowering if mark.verdict != "remark")])
        deciding = [mark for mark in lowering if mark.verdict == verdict]
        rounds = sum(count for marks, count in self.rounds_with.items() if not marks.isdisjoint(deciding))
        if verdict == "met":
            own = next((witnesses[mark].words.reason for mark in deciding if witnesses[mark].words.reason), "")
            names = [f"`{name}`" for name in REQUIRED_BY if any(mark.guarantee == name for mark in deciding)]
            reason = own or (f"Kept: {listed(names)}." if names else "The policy requires nothing of this layer.")
            return Check(layer, "met", reason, round=witnesses[deciding[0]].round if deciding else None, rounds=rounds)
        witness = witnesses[min(deciding, key=lambda mark: (*_precedence(mark), witnesses[mark].size))]
        reason, expected, observed, calls = witness.words
        reason += _EITHER_AT_FAULT * (self.case.id == SANITY and verdict == "not-met")
        return Check(layer, verdict, reason, expected, observed, witness.round, rounds, calls)

    def result(self, not_run: str) -> CaseResult:
        case, checks = self.case, self.checks(self._policy, not_run)
        return CaseResult(
            id=case.id,
            title=case.title or case.id,
            fixture=case.fixture,
            scenario=case.scenario,
            verdict=worst(check.verdict for check in checks),
            checks=checks,
            rounds=tuple(self._rounds),
            tables=(*(self._ledger or self._conditions).tables(), *self._model_use.tables()),
            figures=self._ledger.figures() if self._ledger else {},
            not_tested=self.not_tested(self._policy),
        )

    def limits(self) -> list[str]:
        """What this case didn't establish, and what it noticed about the guarantees that it names."""
        if not self._rounds:
            return []
        remarks = [
            witness.words.reason
            for mark, witness in self._witnesses.items()
            if mark.verdict == "remark"
            and (self._policy.requires if mark.kind == IN_A_CONTROL else self.goal.names)(mark.guarantee)
        ]
        of_ledger = self._ledger.limits() if self._ledger else ()
        remarks += [_THROTTLED_ROUNDS if reason == _THROTTLED else LATE_ROUNDS for reason in self._replaced]
        if self._repeated_calls:
            remarks.append(_REPEATED_CALLS)
        return [*remarks, *self.goal.aim.limits, *of_ledger, *self._model_use.limits()]


def _size(program: dict[str, Any]) -> int:
    """A step weighs more than a race, and a race as much as metadata."""
    steps = program["steps"]
    return sum(2 * len(step.get("together", [step])) + len(step.keys() & {"together", "metadata"}) for step in steps)


def _precedence(mark: Mark) -> tuple[bool, int]:
    """Trouble with the round itself explains most, and that a guarantee wasn't tried explains least."""
    return bool(mark.guarantee) and mark.kind == NOT_TRIED, _HARM.get(mark.guarantee, -1)


def _as_judged(round_: RecordedRound) -> RecordedRound:
    calls = [call for call in round_.calls if not call.repeated]
    return with_allowances(round_ if len(calls) == len(round_.calls) else replace(round_, calls=calls))


def _breaches(found: dict[Mark, Finding]) -> dict[Mark, Finding]:
    return {mark: finding for mark, finding in found.items() if mark.verdict == "not-met"}


def _round_result(verdict: Verdict, calls: list[Call], label: str) -> RoundResult:
    submitted = sorted(calls, key=attrgetter("started"))
    return _shared_result(
        verdict=verdict,
        concurrent=overlapped(calls),
        submitted=tuple([call.session for call in submitted]),
        completed=tuple([call.session for call in sorted(calls, key=attrgetter("ended"))]),
        outcomes=tuple([call.outcome or call.status for call in submitted]),
        label=label,
    )
