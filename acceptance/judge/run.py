"""From cases to the run's result."""

from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from memaccept import __version__
from memaccept.contract import InputError
from memaccept.evidence.events import SANITY, Call, Event
from memaccept.evidence.transcript import Round, Transcript
from memaccept.judge import VERSION
from memaccept.judge.calls import clip, sentence
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.conclusion import conclusion, limits, sharpness
from memaccept.judge.policy import Policy
from memaccept.judge.tally import Tally
from memaccept.judge.verdicts import CaseResult, Finding, Result, unverified, worst
from memaccept.specs.base import fixture_class, module_named


class RunJudge:
    """Judges rounds as a transcript hands them on, so that a long run needs no more memory than a short one."""

    def __init__(self, transcript: Transcript, policy: Policy) -> None:
        self.policy = policy
        self._transcript = transcript
        self._tallies: dict[str, Tally] = {}

    def add(self, round_: Round) -> Findings:
        planned = round_.start.case in self._transcript.cases
        return self._tally(round_.start.case).add(round_) if planned else {}

    def uses_policy(self, case_id: str) -> bool:
        return case_id in self._transcript.cases and self._tally(case_id).judge.uses_policy

    def contenders(self, round_: Round) -> list[Call]:
        return self._tally(round_.start.case).judge.contenders(round_)

    def _tally(self, case_id: str) -> Tally:
        if case_id not in self._tallies:
            case = self._transcript.cases[case_id]
            module = module_named("memaccept.judge.checks", case.scenario)
            if module is None:
                raise InputError(f"The evidence has a scenario, `{case.scenario}`, that needs a newer memaccept.")
            model = fixture_class(case.scenario)
            try:
                fixture = model.model_validate(self._transcript.fixtures.get(case.fixture)) if model else None
            except ValidationError:
                raise InputError(f"The evidence doesn't hold a valid fixture `{case.fixture}`.") from None
            judge: CaseJudge[Any] = module.Judge(fixture, case, self.policy, self._transcript.settings)
            self._tallies[case_id] = Tally(case, judge)
        return self._tallies[case_id]

    def case(self, case_id: str) -> CaseResult:
        return self._tally(case_id).result(self._transcript, self._why_not_run(case_id))

    def _why_not_run(self, case_id: str) -> str:
        if any(problem.case is None for problem in self._transcript.problems):
            return "Not run: the set-up broke."
        if case_id != SANITY and self._transcript.rounds[SANITY] and self.case(SANITY).verdict != "met":
            return "Not run: the lone add and update came first, and didn't pass."
        return "Not run: the case was skipped or deselected, or the run stopped before it."

    def result(self) -> Result:
        transcript, settings = self._transcript, self._transcript.settings
        sanity = self.case(SANITY) if SANITY in transcript.cases else None
        cases = [self.case(case_id) for case_id in transcript.cases if case_id != SANITY]
        gaps = self._gaps(cases, sanity)
        if sanity and sanity.verdict != "met" and sanity.rounds:
            cases.insert(0, sanity)
        problems = [Finding("error", sentence(clip(p.message))) for p in transcript.problems if p.case is None]
        verdict = worst([case.verdict for case in cases] + [finding.verdict for finding in problems + gaps])
        description = transcript.candidate.description
        case_limits = [limit for tally in self._tallies.values() for limit in tally.judge.limits()]
        breached = [case for case in cases if case.verdict == "not-met"]
        with_policy = any(self.uses_policy(case.id) for case in breached[:1] or cases)
        return Result(
            kit_version=__version__,
            judge_version=VERSION,
            run_id=transcript.header.run_id if transcript.header else "",
            started_at=transcript.header.started_at if transcript.header else "",
            verdict=verdict,
            complete=not gaps and all(case in transcript.ended for case in transcript.cases),
            conclusion=conclusion(transcript, self.policy if with_policy else None, verdict, cases, problems + gaps),
            candidate={"name": description.name, "version": description.version},
            policy={"name": self.policy.name, "digest": self.policy.digest},
            workflow=settings.workflow,
            answerer=settings.answerer,
            guard=settings.guard,
            suites=settings.suites,
            limits=limits(transcript, case_limits),
            control=sharpness(transcript),
            sanity=sanity,
            cases=tuple(cases),
        )

    def _gaps(self, cases: list[CaseResult], sanity: CaseResult | None) -> list[Finding]:
        transcript = self._transcript
        broke = bool(transcript.problems)
        signs = {
            f"The evidence is incomplete: {transcript.gap}.": transcript.gap,
            "The evidence is incomplete: it doesn't start with the run's settings.": not transcript.header,
            "The run is incomplete: its evidence has no end marker.": not transcript.end,
            f"The run is incomplete: {transcript.end and transcript.end.interrupted}.": (
                transcript.end and transcript.end.interrupted
            ),
            "The run is incomplete: no case was planned.": not cases,
            "The run is incomplete: no case was run.": not (broke or (sanity and sanity.rounds)),
            "The run is incomplete: it has no control race.": (
                sanity and sanity.verdict == "met" and not (broke or transcript.controls)
            ),
        }
        return [unverified(reason) for reason, seen in signs.items() if seen]


def judge(events: Iterable[Event | None], policy: Policy) -> Result:
    transcript = Transcript()
    run = RunJudge(transcript, policy)
    for event in events:
        if round_ := transcript.feed(event):
            run.add(round_)
    if round_ := transcript.close():
        run.add(round_)
    return run.result()
