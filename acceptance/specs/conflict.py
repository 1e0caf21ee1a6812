"""Two sessions propose different values for one fact, and an operator selects one."""

from typing import Literal, Self

from pydantic import Field, model_validator

from memaccept.evidence.events import Case, Settings
from memaccept.inputs.document import Model, Text
from memaccept.specs.facts import FactFixture, Value


class Proposal(Model):
    actor: Text
    value: Value


class Fixture(FactFixture):
    scenario: Literal["conflict"]
    proposals: tuple[Proposal, ...] = Field(min_length=2, max_length=2)
    """Session A sends the first, and session B the second."""
    resolution: Value
    """The proposed value that the operator selects."""

    @model_validator(mode="after")
    def _resolves_a_real_conflict(self) -> Self:
        first, second = self.proposals
        if self.resolution not in (first.value, second.value):
            raise ValueError(f"expected `resolution` to be a proposed value: {first.value} or {second.value}")
        if first.actor == second.actor:
            raise ValueError("expected a different `actor` for each of the `proposals`")
        return self

    @property
    def values(self) -> tuple[str, ...]:
        return (self.initial, *(proposal.value for proposal in self.proposals))

    def cases(self, settings: Settings) -> list[Case]:
        cases = [
            self.case("racing-a-first", "Racing, A finishes first", calls=20),
            self.case("racing-b-first", "Racing, B finishes first", calls=20),
            self.case("forced-a-then-b", "Forced A then B (sequential)", calls=14),
            self.case("forced-b-then-a", "Forced B then A (sequential)", calls=14),
            self.case("stale-retry", "Stale retry (sequential)", rounds=2, calls=30),
        ]
        if rounds := settings.rounds:
            cases.append(self.case("quick-rounds", "Quick rounds", rounds=rounds, calls=8 * rounds))
        return cases
