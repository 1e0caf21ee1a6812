"""How soon an acknowledged write shows in a listing and in recall."""

from typing import Literal

from pydantic import Field

from memaccept.evidence.events import Case, Settings
from memaccept.specs.facts import FactFixture, Value
from memaccept.specs.statements import Rounds


class Fixture(FactFixture):
    scenario: Literal["visibility"]
    proposals: tuple[Value, ...] = Field(min_length=2, max_length=2)
    """A lone update sends the first; in a race, session B sends the second."""
    rounds: Rounds
    patience_seconds: float = Field(ge=0, le=120)
    """How long past the declared settle time the kit keeps looking for a late write, to report its delay."""

    @property
    def values(self) -> tuple[str, ...]:
        return (self.initial, *self.proposals)

    def cases(self, settings: Settings) -> list[Case]:
        rounds = self.rounds
        return [
            self.case("in-time", "A write shows in time", sessions=1, rounds=rounds, calls=12 * rounds),
            self.case("after-a-race", "List and recall agree after a race", rounds=rounds, calls=8 * rounds),
        ]
