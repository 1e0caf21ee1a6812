"""A fact is corrected and then deleted, while other facts stay."""

from typing import Literal, Self

from pydantic import Field, model_validator

from memaccept.evidence.events import Case, Settings
from memaccept.specs.facts import FactFixture, Value
from memaccept.specs.statements import Statement, check_apart


class Fixture(FactFixture):
    scenario: Literal["forgetting"]
    correction: Value
    """The fact's value when it is deleted."""
    bystanders: tuple[Statement, ...] = Field(min_length=2, max_length=2)
    """Other facts about the same subject. The first is written before the deletion, and the second after it."""
    wait_seconds: float = Field(ge=0, le=120)
    """How long after that last write the kit looks again."""

    @model_validator(mode="after")
    def _bystanders_can_be_told_apart(self) -> Self:
        check_apart(self.subject, self.bystanders, self)
        return self

    @property
    def values(self) -> tuple[str, ...]:
        return (self.initial, self.correction)

    def cases(self, settings: Settings) -> list[Case]:
        return [self.case("deleted", "A deleted fact stays away", calls=17)]
