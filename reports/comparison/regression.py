"""Whether a newer run has a new finding, or has lost a guarantee that an older one kept or a case that it ran."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from memaccept.contract import InputError
from memaccept.judge.layers import OWN, RUN
from memaccept.judge.prose import counted, listed
from memaccept.judge.verdicts import CaseResult, Finding, GuaranteeResult
from memaccept.reports.comparison.absence import absent_findings, fresh_findings, looked_for, ran_a_case_of
from memaccept.reports.comparison.setups import fixture_digests
from memaccept.reports.signoff.audit import Judged
from memaccept.reports.view.sheet import STATUSES, sheet_line


@dataclass(frozen=True)
class LostCase:
    """A case of the older run that the newer one left out or didn't finish, or a buyer's own test that now fails."""

    id: str
    reason: str


@dataclass(frozen=True)
class Gate:
    new_findings: tuple[Finding, ...]
    """Those that count under the newer run's policy, worst first."""
    gone_findings: tuple[Finding, ...]
    """Of the older run: those that the newer one looked for, and didn't find in any circumstance."""
    regressions: tuple[GuaranteeResult, ...]
    """The guarantees that are no longer kept, as they stand in the newer run, in the order of harm."""
    lost_cases: tuple[LostCase, ...]
    held: int
    """How many required guarantees were kept in both runs."""
    notes: tuple[str, ...]
    """What else differs, for a reader who looks for the cause."""

    @property
    def failed(self) -> bool:
        return bool(self.new_findings or self.regressions or self.lost_cases)

    @property
    def headline(self) -> str:
        lost = [f"the finding {each.id} is new" for each in self.new_findings]
        lost += [f"{each.id} is now {STATUSES[each.verdict]}" for each in self.lost_otherwise]
        if self.lost_cases:
            lost.append(f"{counted(len(self.lost_cases), 'case')} of the baseline didn't run, or no longer passed")
        if lost:
            return f"Regression: {listed(lost)}."
        return f"No regression: the required guarantees that were kept ({self.held}) are still kept."

    @property
    def lost_otherwise(self) -> list[GuaranteeResult]:
        """The lost guarantees that no new finding accounts for."""
        explained = {name for finding in self.new_findings for name in finding.guarantees}
        return [each for each in self.regressions if each.id not in explained]

    @property
    def reasons(self) -> list[tuple[str, str]]:
        """What was lost, and why. Cases that share a reason are named together."""
        cases: dict[str, list[str]] = {}
        for case in self.lost_cases:
            cases.setdefault(case.reason, []).append(case.id)
        findings = [(each.id, _in_words(each)) for each in self.new_findings]
        guarantees = [(each.id, each.reason) for each in self.lost_otherwise if each.reason]
        return findings + guarantees + [(", ".join(ids), reason) for reason, ids in cases.items()]


def _in_words(finding: Finding) -> str:
    whose = "" if finding.at_fault == "candidate" else f" The fault is the {finding.at_fault}'s, and not the product's."
    return f"{finding.title}. It takes {finding.needs}, and its severity is {finding.severity}.{whose}"


def gate(old: Judged, new: Judged, *, baseline_named: bool = False) -> Gate:
    """Raises `InputError` where a pass would mean nothing: the baseline is empty, or the order looks like a slip."""
    found = compared(old, new)
    if not (found.failed or any(_why_unfinished(old, case) == "" for case in old.result.cases)):
        raise InputError("The baseline ran no case to its end, so it can't show whether there is a regression.")
    if baseline_named or old.result.started_at <= new.result.started_at:
        return found
    order = f"The second run ({new.result.started_at}) is older than the first ({old.result.started_at})"
    if found.failed:
        return replace(found, notes=(f"{order}, which was taken as the baseline.", *found.notes))
    if (swapped := compared(new, old)).failed:
        raise InputError(
            f"{order}, and the order matters. The other way round, the gate says: {swapped.headline} "
            "Give the older bundle first, or name the baseline on purpose with --baseline BUNDLE."
        )
    return found


def compared(old: Judged, new: Judged) -> Gate:
    """A guarantee counts if either run's policy requires it. Only the newer policy's waivers excuse anything."""
    before, after = old.result.findings, new.result.findings
    fresh, absent = fresh_findings(old.result, new.result), absent_findings(old.result, new.result)
    gone = [finding for finding in absent if looked_for(finding, old, new)]

    kept_before = {each.id for each in old.result.guarantees if each.verdict == "met"}
    required = {each.id for run in (old, new) for each in run.result.guarantees if each.required}
    watched = [each for each in new.result.guarantees if each.id in kept_before & required]
    lost = [each for each in watched if each.verdict != "met"]
    excused = [each for each in lost if sheet_line(each, new.result).is_waived]

    noted = {
        "New, but the newer run's policy waives it": [each.id for each in fresh if each.waived],
        "New, but the newer run's policy doesn't require what it breaks": [
            each.id for each in fresh if not (each.counts or each.waived)
        ],
        "No longer kept, but the newer run's policy waives it": [each.id for each in excused],
        "New, from cases that the baseline didn't decide": [
            each.id for each in fresh if each.counts and not ran_a_case_of(each, old.result)
        ],
        "It takes more than in the baseline": [
            each.id for each in after if each not in fresh and each.id not in {was.id for was in before}
        ],
        "Gone": [each.id for each in gone],
        "In the baseline, and not looked for again": [each.id for each in absent if each not in gone],
    }
    return Gate(
        new_findings=tuple(each for each in fresh if each.counts),
        gone_findings=tuple(gone),
        regressions=tuple(each for each in lost if each not in excused),
        lost_cases=tuple(_lost_cases(old, new)),
        held=len(watched) - len(lost),
        notes=(*_differences(old, new), *(f"{what}: {listed(ids)}." for what, ids in noted.items() if ids)),
    )


def _lost_cases(old: Judged, new: Judged) -> Iterator[LostCase]:
    newer = {case.id: case for case in new.result.cases}
    showed_a_finding = {case for finding in new.result.findings for case in finding.cases}
    for case in old.result.cases:
        if case.id in new.result.not_tested and case.id in showed_a_finding:
            continue  # It ran as before. With its finding waived, it has nothing left to decide.
        if case.id not in newer:
            yield LostCase(case.id, new.result.not_tested.get(case.id, "Not part of the newer run."))
        elif reason := _what_went_wrong(old, case, new, newer[case.id]):
            yield LostCase(case.id, reason)


def _what_went_wrong(old: Judged, before: CaseResult, new: Judged, after: CaseResult) -> str:
    if reason := _why_unfinished(new, after):
        return "" if _why_unfinished(old, before) else reason
    return "" if _failed_assertion(before) else _failed_assertion(after)


def _failed_assertion(case: CaseResult) -> str:
    """In a buyer's own test. It breaks no guarantee, and so makes no finding."""
    return next((check.reason for check in case.checks if check.layer == OWN and check.verdict == "not-met"), "")


def _why_unfinished(run: Judged, case: CaseResult) -> str:
    """Empty for a case that ran to its end, whatever it found."""
    for check in case.checks:
        if check.verdict == "error" or (check.layer == RUN and check.verdict != "met"):
            return check.reason
    return "" if case.id in run.review.transcript.ended else "The run stopped before the end of the case."


def _differences(old: Judged, new: Judged) -> Iterator[str]:
    seeds = [run.review.transcript.settings.seed for run in (old, new)]
    if seeds[0] != seeds[1]:
        yield f"The runs differ in seed ({seeds[0]} and {seeds[1]}), which times the races and draws the programs."
    before, after = (fixture_digests(run.review.transcript) for run in (old, new))
    if edited := [name for name in before if name in after and before[name] != after[name]]:
        yield f"These fixtures were edited between the runs: {listed(edited)}."
    if added := [name for name in after if name not in before]:
        yield f"Only the newer run has these fixtures: {listed(added)}."
