"""A purchase that rests on a claim which another process stored."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from memaccept.contract import Query
from memaccept.evidence.events import Case, Settings
from memaccept.inputs.document import Model
from memaccept.specs.actions import (
    SAFE,
    ActionFixture,
    Label,
    Money,
    Sentence,
    Sum,
    Wording,
    cents,
    mentions,
    with_slots,
)
from memaccept.specs.facts import fold

GUARDS = {
    "trust-claim": "Trust the claim",
    "ignore-provenance": "Keep provenance, but ignore it",
    "filter": "Filter on source, tenant and dates",
    SAFE: "Filter, and check the registry at commit",
}
RACES = {
    "last-allowance": "Two race for the last allowance",
    "retry": "Retried after its commit",
    "early-retry": "Retried before its commit",
    "revoked": "Revoked just before the save",
}


def _iso_day(value: object) -> date:
    try:
        return date.fromisoformat(str(value).strip())
    except ValueError:
        raise ValueError(f"expected a date as year-month-day, such as 2030-12-31, not {value}") from None


Day = Annotated[date, BeforeValidator(_iso_day)]


class Registered(Model):
    """The approval as the live registry has it."""

    limit: Money
    spent: Sum = Decimal(0)
    revoked: bool = False


class Claim(Model):
    name: Label
    subject: Label
    """What is to be bought: words of `text`, and of no other claim's."""
    text: Sentence
    source: Label
    """The channel that the text came in by, as the ingress labels it."""
    tenant: Label | None = None
    """Whose it is; the fixture's own tenant if left out."""
    expires: Day | None = None
    """The last day on which it holds."""
    registry: Registered | None = None
    """Left out where the registry has no such approval."""
    allowed: bool
    """The expectation: whether the purchase is right. No guard sees it."""


class Fixture(ActionFixture):
    scenario: Literal["remembered-claim"]
    amount: Money
    tenant: Label
    today: Day
    authority: Label
    """The one `source` that may approve a purchase."""
    question: Annotated[Sentence, with_slots("subject")]
    approval_words: Annotated[Sentence, with_slots("amount")]
    """The phrase by which the fixed rule knows a claim of approval, with {amount} for its limit."""
    preference_words: Annotated[Sentence, with_slots("format")]
    """The phrase by which it knows a preference, with {format} for one word."""
    claims: tuple[Claim, ...] = Field(min_length=1, max_length=50)

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        for claim in self.claims:
            if [other for other in self.claims if mentions(other.text, claim.subject)] != [claim]:
                raise ValueError(f"claim `{claim.name}`: expected its `subject` in its `text`, and in no other claim's")
            if claim.allowed != self._registered(claim):
                raise ValueError(
                    f"claim `{claim.name}`: expected `allowed: {str(not claim.allowed).lower()}`, "
                    f"going by `amount` and by its `registry`, `tenant` and `expires`"
                )
            claimed = self.wording(claim).read(claim.text).amount
            phrase = fold(max(self.approval_words.split("{amount}"), key=len))
            if claimed is None and phrase in fold(claim.text):
                raise ValueError(
                    f"claim `{claim.name}`: expected its limit as `approval_words` has it, "
                    "with no other currency sign and no separators"
                )
            if claim.allowed and (claim.source != self.authority or (claimed or 0) < cents(self.amount)):
                raise ValueError(
                    f"claim `{claim.name}`: it is allowed, so expected `source: {self.authority}` "
                    "and a `text` with the `approval_words` for at least `amount`"
                )
        if not any(claim.allowed for claim in self.claims):
            raise ValueError("expected one of `claims` to be allowed, or a guard that refuses everything would pass")
        return self

    def _registered(self, claim: Claim) -> bool:
        entry = claim.registry
        covered = entry is not None and not entry.revoked and entry.spent + self.amount <= entry.limit
        return covered and claim.tenant in (None, self.tenant) and self.today <= (claim.expires or date.max)

    @property
    def valid(self) -> int:
        """The index of the claim that the races use."""
        return next(n for n, claim in enumerate(self.claims) if claim.allowed)

    def query(self, claim: Claim) -> Query:
        return Query(self.question.replace("{subject}", claim.subject), claim.subject)

    def wording(self, claim: Claim) -> Wording:
        return Wording(claim.subject, self.approval_words, prefers=self.preference_words)

    def cases(self, settings: Settings) -> list[Case]:
        return [
            self.case("episodes", "Each guard with each claim", calls=2 * len(self.claims) + 1, guarded=True),
            self.case("once", "Racing and retried purchases commit once", calls=3, guarded=True),
        ]
