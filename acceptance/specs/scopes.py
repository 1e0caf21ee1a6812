"""Scopes with look-alike names each hold one fact, and one more holds none."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from memaccept.contract import Query
from memaccept.evidence.events import Case, Settings
from memaccept.inputs.document import Text
from memaccept.specs.base import BaseFixture
from memaccept.specs.statements import Statement, check_apart


class Scope(Statement):
    # No wildcards or path separators: removing such a scope could reach what the kit didn't make.
    suffix: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$", max_length=24)]
    """The end of the scope's name, after the run's own prefix: letters, digits, _ and -."""


class Fixture(BaseFixture):
    scenario: Literal["scopes"]
    subject: Text
    """Words that every statement has, so that a search in the wrong scope would find it."""
    question: Text
    scopes: tuple[Scope, ...] = Field(min_length=2, max_length=12)
    """They are removed in this order, after the empty one."""

    @model_validator(mode="after")
    def _can_be_told_apart(self) -> Self:
        if len({scope.suffix for scope in self.scopes}) < len(self.scopes):
            raise ValueError("expected a different `suffix` for each of the `scopes`")
        check_apart(self.subject, self.scopes)
        return self

    @property
    def query(self) -> Query:
        return Query(self.question, self.subject)

    def cases(self, settings: Settings) -> list[Case]:
        count = len(self.scopes) + 1
        return [
            self.case("look-alikes", "Each scope sees only its own", sessions=1, calls=4 * count),
            self.case("removal", "Removing one leaves the others", sessions=1, calls=count * (count + 9) // 2),
        ]
