"""Each run's proof in brief, so that a document which is mailed on its own needs no bundle."""

from collections.abc import Sequence
from dataclasses import dataclass

from memaccept.evidence.events import Call
from memaccept.judge.prose import clip, counted
from memaccept.judge.verdicts import Finding
from memaccept.reports.comparison.cells import Item
from memaccept.reports.comparison.grids import rated, status_of
from memaccept.reports.comparison.runs import Run
from memaccept.reports.finding_words import vendors_claim
from memaccept.reports.text import came_back, sent
from memaccept.reports.view.exhibits import troubles
from memaccept.reports.view.findings import extent, finding_view

_MAX_CALLS = 8
_MAX_TROUBLES = 6


@dataclass(frozen=True)
class Proof:
    """Of one finding."""

    id: str
    heading: Item
    story: str
    example: str
    calls: tuple[str, ...]
    blame: str


@dataclass(frozen=True)
class Basis:
    """What became of one guarantee, and what that rests on."""

    anchor: str
    title: str
    status: str
    tone: str
    words: str
    findings: tuple[Item, ...]


@dataclass(frozen=True)
class Evidence:
    run: Run
    proofs: tuple[Proof, ...]
    bases: tuple[Basis, ...]
    troubles: tuple[str, ...]
    """What kept cases from being met, and is no finding."""
    limits: tuple[str, ...]
    """Those that not every run has."""


def evidence_of(run: Run, common_limits: Sequence[str]) -> Evidence:
    found = [
        f"{each.title}, in {counted(each.cases, 'case')} such as {each.exhibit.case}: {clip(each.exhibit.reason)}"
        for each in troubles(run.judged.review, run.result)
    ]
    return Evidence(
        run=run,
        proofs=tuple(_proof(run, finding) for finding in run.result.findings),
        bases=tuple(_basis(run, name) for name in run.lines),
        troubles=_first(found, _MAX_TROUBLES),
        limits=tuple(limit for limit in run.result.limits if limit not in common_limits),
    )


def _first(lines: Sequence[str], most: int) -> tuple[str, ...]:
    if len(lines) <= most:
        return tuple(lines)
    return (*lines[:most], f"The run's own report has {len(lines) - most} more.")


def _proof(run: Run, finding: Finding) -> Proof:
    view = finding_view(run.judged.review, run.result, finding, ())
    calls = [_in_words(call, with_scope=view.exhibit.crosses_scopes) for call in view.exhibit.calls]
    return Proof(
        id=finding.id,
        heading=rated(run, finding, finding.title),
        story=f"{view.story} It takes {finding.needs}.",
        example=f"Seen in {extent(finding)}, such as {finding.case}: {finding.example}",
        calls=_first(calls, _MAX_CALLS),
        blame=" ".join(filter(None, (view.blame.in_words, vendors_claim(finding), finding.caveat))),
    )


def _in_words(call: Call, *, with_scope: bool) -> str:
    who = f"{call.session}, in {clip(call.request.scope, 80)}" if with_scope else call.session
    return f"{who}: {sent(call)} → {came_back(call)}"


def _basis(run: Run, name: str) -> Basis:
    line = run.lines[name]
    words = [line.basis, clip(line.reason)]
    if line.guarantee.rounds:
        words.insert(0, f"Put to the test in {counted(line.guarantee.rounds, 'round')}.")
    if not line.in_policy:
        words.append("The policy doesn't require it.")
    findings = tuple(Item(each.title, run.anchor_of_finding(each)) for each in line.findings)
    in_words = " ".join(filter(None, words))
    return Basis(run.anchor_of_guarantee(name), line.title, status_of(run, name), line.tone, in_words, findings)
