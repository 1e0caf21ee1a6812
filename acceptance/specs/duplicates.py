"""One write that reaches the store twice."""

from typing import Literal

from memaccept.evidence.events import Case, Settings
from memaccept.specs.facts import FactFixture, Value
from memaccept.specs.statements import Rounds


class Fixture(FactFixture):
    scenario: Literal["duplicates"]
    correction: Value
    """The value of the update that is sent again."""
    rounds: Rounds
    """How many races with overlapping calls the racing case tries for."""

    @property
    def values(self) -> tuple[str, ...]:
        return (self.initial, self.correction)

    def cases(self, settings: Settings) -> list[Case]:
        return [
            self.case("twice-at-once", "One fact sent twice at once", rounds=self.rounds, calls=4 * self.rounds),
            self.case("resent", "Resent with the same key", rounds=2, calls=11),
        ]
