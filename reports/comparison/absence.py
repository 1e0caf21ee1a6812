"""What it means that one run lacks a finding of another's. It gets credit only where it looked as hard."""

from collections.abc import Iterable

from memaccept.evidence.events import OWN_DATA
from memaccept.judge.findings.effects import Effect
from memaccept.judge.findings.grouping import GROUPS
from memaccept.judge.verdicts import Coverage, Finding, Result
from memaccept.reports.comparison.setups import digest_of
from memaccept.reports.signoff.audit import Judged

_DECIDED = ("met", "not-met")
_UNDECIDED = ("unverified", "error")
_MAY_NOT_ARISE = ("rivals-are-marked", "refusals-leave-no-trace")
"""A store that keeps no rivals in a case, or refuses nothing, is shown not to break these there."""


def effect_of(finding: Finding) -> Effect:
    return GROUPS[finding.id].effect


def with_its_effect(finding: Finding, others: Iterable[Finding]) -> list[Finding]:
    return [each for each in others if effect_of(each) is effect_of(finding)]


def was_there(finding: Finding, before: Iterable[Finding]) -> bool:
    """An effect that took nothing special would have shown in any circumstance. One that took another is no excuse."""
    alike = with_its_effect(finding, before)
    return any(each.id == finding.id or GROUPS[each.id].circumstance is None for each in alike)


def fresh_findings(old: Result, new: Result) -> list[Finding]:
    return [each for each in new.findings if not was_there(each, old.findings)]


def absent_findings(old: Result, new: Result) -> list[Finding]:
    """Of the older run: those whose effect the newer one shows in no circumstance."""
    return [each for each in old.findings if not with_its_effect(each, new.findings)]


def ran_a_case_of(finding: Finding, result: Result) -> bool:
    """Whether a run got a verdict from a case that showed another run's finding."""
    return not _decided_cases(result).isdisjoint(finding.cases)


def looked_for(finding: Finding, shown_by: Judged, run: Judged) -> bool:
    """Whether the run went through every case that showed the finding and applies to it, and at least one."""
    guarantee = finding.guarantees[0]
    if not run.review.judge.policy.reports(guarantee):
        return False
    if _verdict_on(guarantee, run) == "not-tested" and guarantee not in _MAY_NOT_ARISE:
        return False
    if _takes_a_race(finding) and run.result.control and run.result.control.blunt:
        return False
    cases = [case for case in finding.cases if not _does_not_apply(case, shown_by, run)]
    return bool(cases) and all(
        _was_set_as_much(case, shown_by, run) and _left_no_doubt(case, guarantee, run) for case in cases
    )


def _verdict_on(guarantee: str, run: Judged) -> Coverage:
    return next(each.verdict for each in run.result.guarantees if each.id == guarantee)


def _decided_cases(result: Result) -> set[str]:
    return {case.id for case in (result.sanity, *result.cases) if case and case.verdict in _DECIDED}


def _takes_a_race(finding: Finding) -> bool:
    effect, circumstance = GROUPS[finding.id]
    return "concurrent" in (circumstance, *effect.inherent)


def _does_not_apply(case: str, shown_by: Judged, run: Judged) -> bool:
    """The candidate lacks what the case needs, or the run's fixture has no such case for it, as with a restart."""
    planned = run.review.transcript.cases
    if case in planned:
        return case in run.result.not_tested
    fixture = shown_by.review.transcript.cases[case].fixture
    return bool(fixture) and any(each.fixture == fixture for each in planned.values())


def _was_set_as_much(case: str, shown_by: Judged, run: Judged) -> bool:
    there, here = shown_by.review.transcript, run.review.transcript
    if case not in here.cases:
        return False
    theirs, ours = there.cases[case], here.cases[case]
    if ours.rounds < theirs.rounds or ours.sessions < theirs.sessions:
        return False
    if theirs.scenario == OWN_DATA:
        files = {each.settings.facts.sha256 if each.settings.facts else "" for each in (there, here)}
        return len(files) == 1 and here.settings.crowd >= there.settings.crowd
    return digest_of(here.fixtures.get(ours.fixture, {})) == digest_of(there.fixtures.get(theirs.fixture, {}))


def _left_no_doubt(case: str, guarantee: str, run: Judged) -> bool:
    if case not in _decided_cases(run.result) or case not in run.review.transcript.ended:
        return False
    if _verdict_on(guarantee, run) not in _UNDECIDED:
        return True
    marks = run.review.judge.of_case(case).marks().witnesses
    return not any(mark.guarantee == guarantee and mark.verdict in _UNDECIDED for mark in marks)
