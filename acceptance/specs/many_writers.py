"""Many sessions propose different values for one fact."""

from typing import Literal, Self

from pydantic import Field, model_validator

from memaccept.contract import InputError
from memaccept.evidence.events import Case, Settings
from memaccept.inputs.plan import MAX_WRITERS
from memaccept.specs.facts import FactFixture, Value
from memaccept.specs.statements import Rounds


class Fixture(FactFixture):
    scenario: Literal["many-writers"]
    writers: int = Field(ge=2, le=MAX_WRITERS)
    """How many sessions write, unless --mem-writers says otherwise."""
    proposals: tuple[Value, ...] = Field(min_length=2, max_length=MAX_WRITERS)
    """A value for each writer. The operator selects the second."""
    rounds: Rounds
    """How many races with overlapping calls the racing case tries for."""

    @model_validator(mode="after")
    def _has_a_value_for_each_writer(self) -> Self:
        if len(self.proposals) < self.writers:
            raise ValueError(f"expected {self.writers} `proposals`, one for each of the `writers`")
        return self

    @property
    def values(self) -> tuple[str, ...]:
        return (self.initial, *self.proposals)

    def cases(self, settings: Settings) -> list[Case]:
        writers = settings.writers or self.writers
        if writers > len(self.proposals):
            raise InputError(f"--mem-writers: the fixture {self.name} has `proposals` for only {len(self.proposals)}.")
        calls = 2 * writers + 4
        return [
            self.case("racing", f"{writers} at once", sessions=writers, rounds=self.rounds, calls=calls * self.rounds),
            self.case("in-turn", f"{writers} in turn (sequential)", sessions=writers, calls=calls + 5),
        ]
