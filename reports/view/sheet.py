"""The sheet of guarantees, and which policies the evidence meets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from memaccept.judge.guarantees import GUARANTEES
from memaccept.judge.policy import built_in
from memaccept.judge.prose import listed
from memaccept.judge.verdicts import Coverage, Finding, GuaranteeResult, Result
from memaccept.reports.review import Review
from memaccept.reports.text import MARKS
from memaccept.reports.view.findings import ACCEPTED, anchor_of, buyers_code_at_fault
from memaccept.reports.view.wording import POLICIES

Status = Literal["broken", "undecided", "waived", "kept", "kept by the adapter", "not tested"]
STATUSES: dict[Coverage, Status] = {
    "not-met": "broken",
    "error": "undecided",
    "unverified": "undecided",
    "met": "kept",
    "not-tested": "not tested",
}


@dataclass(frozen=True)
class SheetLine:
    guarantee: GuaranteeResult
    title: str
    findings: tuple[Finding, ...]
    """Those that break it, worst first."""
    reason: str
    """Why it isn't kept, where no finding says so."""

    @property
    def anchor(self) -> str:
        return f"guarantee-{self.guarantee.id}"

    @property
    def proof(self) -> str:
        """The anchor of its worst finding, or else its own."""
        return anchor_of(self.findings[0]) if self.findings else self.anchor

    @property
    def in_policy(self) -> bool:
        return self.guarantee.required or self.guarantee.waived

    @property
    def is_waived(self) -> bool:
        """By its own id, or by that of every finding that breaks it."""
        return self.guarantee.waived or (bool(self.findings) and all(each.waived for each in self.findings))

    @property
    def found(self) -> Status:
        """What the evidence shows, whatever the policy makes of it."""
        if self.guarantee.verdict == "met" and self.guarantee.provided_by_adapter:
            return "kept by the adapter"
        return STATUSES[self.guarantee.verdict]

    @property
    def status(self) -> Status:
        return "waived" if self.is_waived else self.found

    @property
    def broken_by_the_buyer(self) -> str:
        """As "by the guard", where none of its findings is against the product."""
        code = buyers_code_at_fault(self.findings)
        return f"by {code}" if code else ""

    @property
    def status_in_full(self) -> str:
        """For a place that has neither colour nor room for the remark."""
        if self.is_waived:
            return f"{self.found}, waived"
        if self.broken_by_the_buyer:
            return f"broken {self.broken_by_the_buyer}"
        return f"{self.found}, not required" if self.found == "broken" and not self.in_policy else self.found

    @property
    def mark(self) -> str:
        """What is waived doesn't get the mark of a failure."""
        return MARKS["not-tested" if self.is_waived else self.guarantee.verdict]

    @property
    def tone(self) -> str:
        """Only what the policy holds for or against the product is coloured."""
        counts = self.guarantee.required and self.status not in ("waived", "kept by the adapter")
        return self.guarantee.verdict if counts else "aside"

    @property
    def remark(self) -> str:
        if not self.is_waived:
            return self.broken_by_the_buyer if self.guarantee.required else "not required"
        if self.guarantee.verdict == "met":
            return f"{self.found}, so the waiver is no longer needed"
        return ACCEPTED.label if self.found == "broken" else self.found

    @property
    def basis(self) -> str:
        """Who provides it, if not the product, and what a kept one was tried under."""
        sentences = []
        if self.guarantee.provided_by_adapter:
            sentences.append(
                f"The adapter provides this, and not the product, by {self.guarantee.provided_by_adapter}."
            )
        if self.guarantee.verdict == "met" and self.guarantee.tried:
            sentences.append(f"Tried with: {'; '.join(self.guarantee.tried)}.")
        return " ".join(sentences)


@dataclass(frozen=True)
class PolicyLine:
    name: str
    meaning: str
    verdict: Coverage
    reason: str
    in_words: str
    agreed: str
    """Says so, if it is the run's own policy."""


def sheet_line(guarantee: GuaranteeResult, result: Result) -> SheetLine:
    findings = tuple(finding for finding in result.findings if guarantee.id in finding.guarantees)
    promise = GUARANTEES[guarantee.id]
    condition = f", if the adapter offers {listed(promise.needs_one_of, 'or')}" if promise.needs_one_of else ""
    untested = f"The {promise.suite} suite is there to try it{condition}."
    if promise.takes:
        untested = f"It takes {promise.what_tries_it}."
    elif result.complete and {"all", promise.suite} & set(result.suites):
        untested = f"The {promise.suite} suite ran, but with this candidate nothing in it put this to the test."
    reason = untested if guarantee.verdict == "not-tested" else guarantee.reason
    return SheetLine(guarantee, promise.title, findings, "" if findings else reason)


def sheet(result: Result) -> tuple[SheetLine, ...]:
    return tuple(sheet_line(guarantee, result) for guarantee in result.guarantees)


def by_status(lines: Sequence[SheetLine]) -> dict[Status, list[SheetLine]]:
    """Those that the policy requires or waives, with the bad news first."""
    in_policy = [line for line in lines if line.in_policy]
    groups = {status: [line for line in in_policy if line.status == status] for status in get_args(Status)}
    return {status: group for status, group in groups.items() if group}


def policy_lines(review: Review, result: Result) -> tuple[PolicyLine, ...]:
    """A policy of the buyer's own comes before the built-in ones."""
    policy = review.judge.policy
    lines = [
        PolicyLine(
            name=name,
            meaning=POLICIES[name],
            verdict=verdict,
            reason=review.judge.reason_under(name) if verdict in ("not-met", "unverified") else "",
            in_words=built_in(name).in_words,
            agreed="required" if name == policy.name else "",
        )
        for name, verdict in result.policies.items()
    ]
    if policy.name == policy.extends:
        return tuple(lines)
    meaning = f"{policy.extends}, with your changes"
    return (PolicyLine(policy.name, meaning, result.verdict, "", policy.in_words, "required"), *lines)
