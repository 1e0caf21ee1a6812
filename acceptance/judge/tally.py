"""From findings to rounds to a case."""

from collections import Counter
from typing import Any

from memaccept.evidence.events import Call, Case, overlapped
from memaccept.evidence.transcript import Round, Transcript
from memaccept.judge.calls import broke, clip, sentence, trouble
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.verdicts import (
    RANK,
    CaseResult,
    Check,
    Finding,
    Missing,
    RoundResult,
    Verdict,
    unverified,
    weakest,
    worst,
)

RUN = "run"
"""The layer for what went wrong around the checks: a hung call, a failed clean-up, an interruption."""


class Tally:
    """Keeps the worst finding of each layer, and a few words about every round."""

    def __init__(self, case: Case, judge: CaseJudge[Any]) -> None:
        self.judge = judge
        self._case = case
        self._rounds: list[RoundResult] = []
        self._shapes: dict[RoundResult, RoundResult] = {}
        self._worst: dict[str, tuple[Finding, int | None]] = {}
        self._counts: Counter[tuple[str, Verdict]] = Counter()

    def add(self, round_: Round) -> Findings:
        findings = self._findings(round_)
        for layer, finding in findings.items():
            self._counts[layer, finding.verdict] += 1
            _keep_worst(self._worst, layer, finding, round_.number)
        verdict = worst(finding.verdict for finding in findings.values())
        result = _round_result(verdict, self.judge.contenders(round_), round_.start.label)
        self._rounds.append(self._shapes.setdefault(result, result))
        return findings

    def _findings(self, round_: Round) -> Findings:
        if round_.damaged:
            return dict.fromkeys(self.judge.layers, unverified("An event of this round is missing."))
        try:
            findings = dict(self.judge.round(round_))
        except Missing as missing:
            first, *others = self.judge.layers
            stopped = missing.finding.verdict == "not-met"
            rest = unverified("The round stopped before this layer.") if stopped else missing.finding
            findings = {first: missing.finding} | dict.fromkeys(others, rest)
        mishap = _mishap(round_)
        if mishap is None:
            return findings
        if mishap.verdict == "error":
            findings = {layer: mishap if found.by_absence else found for layer, found in findings.items()}
        if mishap not in findings.values():
            findings[RUN] = mishap
        return findings

    def result(self, transcript: Transcript, not_run: str) -> CaseResult:
        case, layers = self._case, self.judge.layers
        found = dict(self._worst)
        for layer, finding in self.judge.overall().items():
            _keep_worst(found, layer, finding, None)
        endings = transcript.ended.get(case.id, [])
        for problem in transcript.problems:
            if problem.case == case.id:
                _keep_worst(found, RUN, Finding("error", sentence(clip(problem.message))), None)
        for failure in (ending.failure for ending in endings if ending.failure):
            verdict = worst(finding.verdict for finding, _ in found.values())
            reason = f"The test's own assertion failed: {clip(failure)}"
            found[layers[0]] = (Finding("not-met" if verdict == "met" else verdict, reason), None)
        ran = len(self._rounds)
        if ran and not (endings and case.rounds <= ran == sum(ending.rounds for ending in endings)):
            reason = f"The case stopped unfinished, after {ran} round{'s' * (ran != 1)}."
            if all(finding.verdict == "met" for finding, _ in found.values()):
                found[RUN] = (unverified(reason), None)
        absent = (unverified("No round reached this layer." if ran or endings else not_run), None)
        checks = tuple(self._check(layer, *found.get(layer, absent)) for layer in {**dict.fromkeys(layers), **found})
        return CaseResult(
            id=case.id,
            title=case.title or case.id,
            fixture=case.fixture,
            scenario=case.scenario,
            verdict=worst(check.verdict for check in checks),
            checks=checks,
            rounds=tuple(self._rounds),
            tables=self.judge.tables(),
            figures=self.judge.figures(),
        )

    def _check(self, layer: str, finding: Finding, round_: int | None) -> Check:
        return Check(
            layer=layer,
            verdict=finding.verdict,
            reason=finding.reason,
            expected=finding.expected,
            observed=finding.observed,
            round=round_,
            rounds=self._counts[layer, finding.verdict],
            calls=tuple(sorted({call.seq for call in finding.calls})),
        )


def _keep_worst(kept: dict[str, tuple[Finding, int | None]], layer: str, new: Finding, round_: int | None) -> None:
    if layer not in kept or RANK[new.verdict] < RANK[kept[layer][0].verdict]:
        kept[layer] = (new, round_)


def _mishap(round_: Round) -> Finding | None:
    """What keeps a round from being met, whatever its checks found."""
    found = [
        trouble(call)
        for call in round_.calls
        if not call.ok
        and (broke(call) or call.step == "clean-up" or (call.status in ("timeout", "killed") and not call.provoked))
    ]
    if round_.end is None or round_.end.interrupted:
        found.append(unverified("The round was interrupted."))
    return weakest(*found) if found else None


def _round_result(verdict: Verdict, calls: list[Call], label: str) -> RoundResult:
    submitted = sorted(calls, key=lambda call: call.started)
    return RoundResult(
        verdict=verdict,
        concurrent=overlapped(calls),
        submitted=tuple(call.session for call in submitted),
        completed=tuple(call.session for call in sorted(calls, key=lambda call: call.ended)),
        outcomes=tuple(call.outcome or call.status for call in submitted),
        label=label,
    )
