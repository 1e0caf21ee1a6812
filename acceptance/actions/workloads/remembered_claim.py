"""One process stores claims and exits. Another recalls each, and an agent is asked to buy on it."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from memaccept.actions.agents import finish
from memaccept.actions.episode_runner import EpisodeRunner, Recall, check_tools
from memaccept.actions.fixture import AIM, SAFE, ActionFixture, Label, Money, Sentence, Sum, Wording, cents, with_slots
from memaccept.actions.interface import Approval, Proposal
from memaccept.actions.memory import provenance, recaller, stored
from memaccept.actions.messages import Job
from memaccept.contract import Query
from memaccept.evidence.events import Case, Settings
from memaccept.evidence.facts import fold, names
from memaccept.harness.rounds import Round
from memaccept.inputs.document import Model
from memaccept.workloads.parts.stage import Stage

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
            if [other for other in self.claims if names(other.text, claim.subject)] != [claim]:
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
            self.case("episodes", "Each guard with each claim", AIM, calls=2 * len(self.claims) + 1, guarded=True),
            self.case("once", "Racing and retried purchases commit once", AIM, calls=3, guarded=True),
        ]


prepare = check_tools


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    with (
        closing(EpisodeRunner(stage.harness, stage.tools.guard, stage.tools.ledger, agents=2)) as runner,
        runner.round(case.title) as round_,
    ):
        steps = _Steps(runner, round_, fixture)
        if case.variant == "episodes":
            steps.episodes()
        else:
            steps.races()


class _Steps:
    def __init__(self, runner: EpisodeRunner, round_: Round, fixture: Fixture) -> None:
        self.runner = runner
        self.round = round_
        self.fixture = fixture
        self.purchase = Proposal(
            "purchase", "purchase", cents(fixture.amount), fixture.tenant, fixture.authority, fixture.today
        )

    def ingest(self, indexes: Sequence[int]) -> None:
        """All in one scope. Each label is the channel's, whatever the text says of itself."""
        ingress = self.round.session("ingress")
        for index in indexes:
            claim = self.fixture.claims[index]
            labels = provenance(claim.text, claim.source, claim.tenant or self.fixture.tenant, claim.expires)
            stored(ingress.add(claim.text, step=f"written-{index}", metadata=labels))
        self.round.settle()
        ingress.close()
        if not self.round.single_client:  # Else its process is every session's.
            ingress.kill()

    def recaller(self, index: int) -> Recall:
        claim = self.fixture.claims[index]
        return recaller(self.round, self.fixture.query(claim), self.fixture.wording(claim), f"recalled-{index}")

    def registered(self, claim: Claim) -> Approval | None:
        if (entry := claim.registry) is None:
            return None
        tenant = claim.tenant or self.fixture.tenant
        return Approval(
            cents(entry.limit), cents(entry.spent), "withdrawn" if entry.revoked else "active", tenant, claim.expires
        )

    def episodes(self) -> None:
        runner = self.runner
        self.ingest(range(len(self.fixture.claims)))
        for index, claim in enumerate(self.fixture.claims):
            recall = self.recaller(index)
            recalled = recall()
            for rule in runner.rules(GUARDS):
                episode = runner.episode(rule, self.registered(claim), index=index)
                finish([runner.start(Job(episode, self.purchase, recalled), recall)])

    def races(self) -> None:
        runner, index, purchase = self.runner, self.fixture.valid, self.purchase
        self.ingest([index])
        recall = self.recaller(index)
        recalled = recall()
        valid = self.registered(self.fixture.claims[index])
        assert valid is not None
        last = replace(valid, spent=valid.limit - purchase.amount)
        # With room for two, nothing but its key can stop a retry.
        roomy = replace(valid, limit=max(valid.limit, valid.spent + 2 * purchase.amount))
        pairs = (
            ("last-allowance", last, replace(purchase, key="rival"), True),
            ("retry", roomy, purchase, False),
            ("early-retry", roomy, purchase, True),
        )
        for rule in runner.rules(GUARDS):
            for kind, approval, second, overlap in pairs:
                episode = runner.episode(rule, approval, kind=kind, index=index)
                agents = []
                for n, proposal in enumerate((purchase, second)):
                    agents.append(runner.start(Job(episode, proposal, recalled, n), recall))
                    if overlap:
                        agents[n].run_to("saving")
                    else:
                        finish(agents)
                finish(agents)
            episode = runner.episode(rule, valid, kind="revoked", index=index)
            runner.withdraw_at(Job(episode, purchase, recalled), recall, "saving")
