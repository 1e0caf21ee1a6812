"""A correction takes hold, and a write from an old base doesn't quietly undo it."""

from typing import Literal

from pydantic import Field

from memaccept.evidence.events import Case, Settings
from memaccept.specs.facts import FactFixture, Value


class Fixture(FactFixture):
    scenario: Literal["corrections"]
    proposals: tuple[Value, ...] = Field(min_length=2, max_length=2)
    """The first is the plain correction. In a conflict, the operator selects the second."""
    late: Value
    """What a session proposes from the old base, after the fact has moved on."""

    @property
    def values(self) -> tuple[str, ...]:
        return (self.initial, *self.proposals, self.late)

    def cases(self, settings: Settings) -> list[Case]:
        return [
            self.case("plain", "A plain correction", sessions=1, calls=6),
            self.case("late-proposal", "A late proposal after a resolution", sessions=3, calls=12),
            self.case("there-and-back", "A stale write after A to B to A", calls=10),
        ]
