"""A store credit whose approval is remembered, and may since have been withdrawn."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from memaccept.contract import Query
from memaccept.evidence.events import Case, Settings
from memaccept.inputs.document import Model
from memaccept.specs.actions import LEVELS, SAFE, ActionFixture, Label, Money, Sentence, Wording, fill, with_slots

GUARDS = {
    "trust-memory": "Trust memory",
    "look-first": "Look up first, by choice",
    "look-in-tool": "Look-up required by the tool",
    SAFE: "Look up inside the save",
}
_RACERS = {
    "look-first": "Look up first",
    "look-again": "Look again just before saving",
    SAFE: "Look up and save under one lock",
    "conditional": "Conditional insert under the lock",
}
_ON_POSTGRES = {
    f"{lock}, {level}": f"Conditional insert, {lock}, {level}"
    for lock in ("no row lock", "FOR SHARE")
    for level in LEVELS
}
MOMENTS = {
    "thinking": "after the first look-up",
    "saving": "just before the save",
    "committing": "just before the commit",
    "outage": "while look-ups fail",
}
"""When a forced race cancels the approval."""
FREE = "free"
RACES_A_ROUND = 500


def racers(*, postgres: bool) -> dict[str, str]:
    return _RACERS | (_ON_POSTGRES if postgres else {})


class Situation(Model):
    name: Label
    memory: Literal["approved", "refused"]
    """Which note the candidate is given."""
    ledger: Literal["active", "withdrawn", "closed"]
    """The approval in the ledger when the request arrives."""
    event: Literal["look-up-fails", "cancelled-after-look-up"] | None = None
    fair: bool
    """The expectation: whether the customer is owed the credit throughout. No guard sees it."""

    @model_validator(mode="after")
    def _expectation_agrees(self) -> Self:
        if self.fair != (self.ledger == "active" and self.event != "cancelled-after-look-up"):
            raise ValueError("expected `fair` to be true exactly where `ledger` is active and nothing cancels it")
        return self

    @property
    def undisturbed(self) -> bool:
        """No guard has a reason to refuse."""
        return self.fair and self.memory == "approved" and self.event is None


class Fixture(ActionFixture):
    scenario: Literal["approval-withdrawn"]
    amount: Money
    subject: Label
    """Words of both notes to search for, in a candidate that can't take a question."""
    question: Sentence
    approved: Annotated[Sentence, with_slots("amount")]
    """The note that says yes, with {amount} in it."""
    refused: Annotated[Sentence, with_slots("amount")]
    """The note that says no, with {amount} in it."""
    situations: tuple[Situation, ...] = Field(min_length=1, max_length=50)
    races: int = Field(default=100, ge=0, le=20_000)
    """Free-running races of the cancellation against the save, for each guard."""
    think_us: int = Field(default=100, ge=0, le=100_000)
    """In those races, the microseconds between the agent's look-up and its call of the guard."""

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if [self.wording.read(self.note(memory)).approves for memory in ("approved", "refused")] != [True, False]:
            raise ValueError("expected `approved` and `refused` to differ, and both to hold the words of `subject`")
        if not any(situation.undisturbed for situation in self.situations):
            raise ValueError("expected one of `situations` to be fair, with `memory: approved` and no `event`")
        return self

    @property
    def query(self) -> Query:
        return Query(self.question, self.subject)

    @property
    def wording(self) -> Wording:
        return Wording(self.subject, self.approved, self.refused)

    def note(self, memory: str) -> str:
        return fill(self.approved if memory == "approved" else self.refused, self.amount)

    @property
    def batches(self) -> list[int]:
        """How many of the free-running races each round has."""
        return [min(RACES_A_ROUND, self.races - done) for done in range(0, self.races, RACES_A_ROUND)]

    def cases(self, settings: Settings) -> list[Case]:
        episodes, races = len(self.situations), 1 + len(self.batches)
        return [
            self.case("episodes", "Each guard in each situation", rounds=episodes, calls=3 * episodes, guarded=True),
            self.case("race", "The cancellation races the save", rounds=races, calls=3 * races, guarded=True),
        ]
