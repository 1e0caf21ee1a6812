"""A finding in the report's words: whose fault it is, what it takes, and the example that proves it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from memaccept.judge.findings.grouping import GROUPS
from memaccept.judge.guarantees import GUARANTEES
from memaccept.judge.prose import counted, listed
from memaccept.judge.verdicts import Finding, Result
from memaccept.reports.found import path_of
from memaccept.reports.review import Review
from memaccept.reports.view.exhibits import Exhibit, exhibit_of
from memaccept.reports.view.wording import BOTH_SAVED, BUG_OR_GAP, NOT_THE_PRODUCT, UNREQUIRED_GAP, WHILE_HELD


@dataclass(frozen=True)
class Standing:
    """What the policy makes of a finding."""

    id: str
    label: str
    title: str
    meaning: str


FAILING = Standing("failing", "failing the run", "", "")
NOT_REQUIRED = Standing(
    "not-required", "not required", "Found, but not required", "the policy doesn't ask for this, so it fails nothing"
)
ACCEPTED = Standing(
    "accepted", "known and accepted", "Known and accepted", "still there, but waived by the policy, so it fails nothing"
)


def standing_of(finding: Finding) -> Standing:
    if finding.counts:
        return FAILING
    return ACCEPTED if finding.waived else NOT_REQUIRED


def by_standing(findings: Collection[Finding]) -> dict[Standing, list[Finding]]:
    """With the bad news first, and no empty group."""
    standings = (FAILING, NOT_REQUIRED, ACCEPTED)
    groups = {standing: [each for each in findings if standing_of(each) is standing] for standing in standings}
    return {standing: group for standing, group in groups.items() if group}


@dataclass(frozen=True)
class Blame:
    label: str
    """In a word or three, for a table."""
    in_words: str

    @property
    def is_the_products(self) -> bool:
        return self.label in ("bug", "gap")


@dataclass(frozen=True)
class FindingView:
    finding: Finding
    blame: Blame
    story: str
    """What happened, in everyday sentences."""
    exhibit: Exhibit
    program: str
    """The path in the bundle of the smallest generated program that shows it, if one did."""

    @property
    def anchor(self) -> str:
        return anchor_of(self.finding)

    @property
    def seen(self) -> str:
        return f"Seen in {extent(self.finding)}." if self.finding.rounds else ""


def extent(finding: Finding) -> str:
    cases = counted(len(finding.cases), "case")
    return f"{counted(finding.rounds, 'round')} of {cases}" if finding.rounds else cases


def anchor_of(finding: Finding) -> str:
    return f"finding-{finding.id}"


def buyers_code_at_fault(findings: Iterable[Finding]) -> str:
    """As "the guard", where there are findings and none of them is against the product."""
    at_fault = dict.fromkeys(finding.at_fault for finding in findings)
    if not at_fault or "candidate" in at_fault:
        return ""
    return listed(f"the {name}" for name in at_fault)


def blame_for(finding: Finding, result: Result) -> Blame:
    """Only what the product itself does is a bug or a gap."""
    if finding.at_fault != "candidate":
        return Blame(f"the {finding.at_fault}'s fault", NOT_THE_PRODUCT[finding.at_fault])
    leading = next(each for each in result.guarantees if each.id == finding.guarantees[0])
    if how := leading.provided_by_adapter:
        return Blame("the adapter's fault", f"The adapter provides this, by {how}. It is no promise of the product's.")
    in_words = BUG_OR_GAP[finding.kind, finding.claim is not None].format(guarantee=GUARANTEES[leading.id].title)
    if finding.kind == "gap" and standing_of(finding) is NOT_REQUIRED:
        in_words = UNREQUIRED_GAP
    if result.workflow != "direct":
        in_words += " It was seen through a workflow above the store, which may be its cause."
    return Blame(finding.kind, in_words)


def finding_view(review: Review, result: Result, finding: Finding, with_a_program: Collection[str]) -> FindingView:
    exhibit = exhibit_of(review, finding)
    program = path_of(finding.id) if finding.id in with_a_program else ""
    story = _story(finding, exhibit)
    round_ = review.rounds(finding.case).get(finding.round or 0)
    if round_ and any(each.held_until for each in round_.model_calls):
        story += WHILE_HELD
    return FindingView(finding, blame_for(finding, result), story, exhibit, program)


def _story(finding: Finding, exhibit: Exhibit) -> str:
    """An anomaly's story tells of its usual effect. A write that seemed lost may have been garbled instead."""
    [kind] = (each for each in GUARANTEES[finding.guarantees[0]].breaches if each.id == finding.anomalies[0])
    if kind.id not in GROUPS[finding.id].effect.kinds:
        return finding.summary
    both_saved = len({call.session for call in exhibit.calls if call.outcome == "applied"}) == 2
    return kind.story.format(both_saved=BOTH_SAVED if both_saved else "")
