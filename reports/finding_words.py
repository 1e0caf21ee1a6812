"""A finding in the few sentences that the terminal, the JUnit file and the reproducer share."""

from memaccept.judge.prose import sentence
from memaccept.judge.verdicts import Finding, Result
from memaccept.reports.view.findings import blame_for, extent


def rating(finding: Finding, result: Result) -> str:
    """As in "high severity, bug"."""
    words = (f"{finding.severity} severity", blame_for(finding, result).label, finding.why_it_does_not_count)
    return ", ".join(filter(None, words))


def headline(finding: Finding) -> str:
    return f"{sentence(finding.title)} It takes {finding.needs}."


def vendors_claim(finding: Finding) -> str:
    """The claim that made it a bug or a gap, if one did."""
    if finding.claim is None:
        return ""
    stance = "promises otherwise" if finding.kind == "bug" else "doesn't promise otherwise"
    return f"The vendor {stance}: {sentence(finding.claim.text)} (In our words. Source: {finding.claim.source})"


def details(finding: Finding) -> list[str]:
    """The lines under a finding's id."""
    example = f"Seen in {extent(finding)}, such as {finding.case}: {finding.example}"
    return [line for line in (headline(finding), example, vendors_claim(finding), finding.caveat) if line]
