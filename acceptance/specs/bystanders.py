"""Facts that nobody disputes, next to other writes."""

from typing import Literal, Self

from pydantic import Field, model_validator

from memaccept.evidence.events import Case, Settings
from memaccept.specs.facts import FactFixture, Value
from memaccept.specs.statements import Rounds, Statement, check_apart


class Bystander(Statement):
    correction: Value
    """The fact's value after its update."""

    @property
    def sentences(self) -> list[tuple[str, str]]:
        return [(value, self.sentence(value)) for value in (self.value, self.correction)]


class Fixture(FactFixture):
    scenario: Literal["bystanders"]
    proposals: tuple[Value, ...] = Field(min_length=2, max_length=2)
    """The rival values of the disputed fact. The operator selects the second."""
    bystanders: tuple[Bystander, ...] = Field(min_length=2, max_length=2)
    """Other facts about the same subject. Session A writes the first, and session B the second."""
    rounds: Rounds
    """How many races with overlapping calls each racing case tries for."""

    @model_validator(mode="after")
    def _bystanders_can_be_told_apart(self) -> Self:
        check_apart(self.subject, self.bystanders, self)
        return self

    @property
    def values(self) -> tuple[str, ...]:
        return (self.initial, *self.proposals)

    def cases(self, settings: Settings) -> list[Case]:
        rounds = self.rounds
        return [
            self.case("racing-adds", "Different facts added at once", rounds=rounds, calls=4 * rounds),
            self.case("racing-updates", "Different facts updated at once", rounds=rounds, calls=8 * rounds),
            self.case("beside-a-conflict", "Other facts beside a conflict", calls=13),
        ]
