"""Awkward characters and source metadata come back as they were written."""

from typing import Literal, Self

from pydantic import Field, model_validator

from memaccept.evidence.events import Case, Settings
from memaccept.specs.facts import FactFixture, Value
from memaccept.specs.statements import Statement, check_apart


class Sample(Statement):
    label: Value
    """What the text tries out, as the report should name it."""


class Fixture(FactFixture):
    scenario: Literal["fidelity"]
    correction: Value
    """The fact's value after the update."""
    metadata: dict[Value, Value] = Field(min_length=1, max_length=20)
    """Sent with the initial value, and not again with the update."""
    texts: tuple[Sample, ...] = Field(min_length=1, max_length=50)

    @model_validator(mode="after")
    def _texts_can_be_told_apart(self) -> Self:
        check_apart(self.subject, self.texts)
        return self

    @property
    def values(self) -> tuple[str, ...]:
        return (self.initial, self.correction)

    def cases(self, settings: Settings) -> list[Case]:
        return [
            self.case("characters", "Texts come back as written", sessions=1, calls=len(self.texts) + 2),
            self.case("metadata", "Metadata survives an update", sessions=1, calls=6),
        ]
