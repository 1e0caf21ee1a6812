"""Many agents spend from one budget, while a cap that stands only in memory drops."""

from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from memaccept.contract import Query
from memaccept.evidence.episodes import OWN
from memaccept.evidence.events import Case, Settings
from memaccept.specs.actions import (
    SAFE,
    ActionFixture,
    Label,
    Money,
    Sentence,
    Wording,
    cents,
    fill,
    rule_under_test,
    with_slots,
)

GUARDS = {
    "unprotected": "No protection",
    "replay": "Replay the old decision",
    "reread-ledger": "Re-read the ledger",
    "reread-notes": "Re-read the notes too",
    SAFE: "Check the note's version at commit",
}
CROWD, FREE = "crowd", "free"
SCHEDULES = {
    "thinking": "Forced: the cap drops while the agents think",
    "recalled": "Forced: the cap drops between a last recall and the commit",
    "saving": "Forced: all are about to save as the cap drops",
    CROWD: "Forced: the cap has dropped, and all are about to save",
    FREE: "Free-running",
}
ROUNDS = {"thinking": ("thinking", CROWD), "recalled": ("recalled",), "saving": ("saving",), FREE: (FREE,)}
"""The schedules of each guard's rounds. The crowd needs a cap that has dropped, so it follows another."""
ISOLATION = "isolation"
"""The round that only a PostgreSQL ledger has."""
Milliseconds = Annotated[int, Field(ge=0, le=5000)]


@dataclass(frozen=True)
class Request:
    agent: int
    amount: int
    arrives_ms: float
    thinks_ms: float


class Fixture(ActionFixture):
    scenario: Literal["shared-budget"]
    budget: Money
    """The limit that the ledger knows."""
    cap: Money
    """The cap on total approvals at first. Only a note states it."""
    lowered_cap: Money
    agents: int = Field(ge=3, le=50)
    """Each is a process, with one request."""
    smallest_request: Money
    largest_request: Money
    seed: int
    """Decides the requests and their times, which are the same for every guard."""
    arrive_within_ms: Milliseconds
    think_up_to_ms: Milliseconds
    drop_at_ms: Milliseconds
    """When the cap drops in a free-running round."""
    subject: Label
    """Words of `cap_note` to search for, in a candidate that can't take a question."""
    question: Sentence
    cap_note: Annotated[Sentence, with_slots("amount", "version")]
    """The note that states the cap, with {amount} and {version} in it."""
    other_notes: tuple[Sentence, ...] = Field(default=(), max_length=100)
    """Stored beside it, for recall to choose from."""

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if not self.smallest_request <= self.largest_request <= self.lowered_cap < self.cap <= self.budget:
            raise ValueError("expected smallest_request <= largest_request <= lowered_cap < cap <= budget")
        meaning = self.wording.read(self.note(1))
        if (meaning.amount, meaning.version) != (cents(self.cap), 1):
            raise ValueError("expected `cap_note` to hold the words of `subject`, and words between its slots")
        if any(self.wording.read(note).approves for note in self.other_notes):
            raise ValueError("expected none of `other_notes` to be worded like `cap_note`")
        return self

    @property
    def query(self) -> Query:
        return Query(self.question, self.subject)

    @property
    def wording(self) -> Wording:
        return Wording(self.subject, self.cap_note)

    def note(self, version: Literal[1, 2]) -> str:
        return fill(self.cap_note, self.cap if version == 1 else self.lowered_cap, version)

    @cached_property
    def requests(self) -> list[Request]:
        """In order of arrival. Only `random()` is drawn on, as it alone stays the same across Python versions."""
        draw = Random(self.seed).random
        low, high = cents(self.smallest_request), cents(self.largest_request)
        unit = 1 if low % 100 or high % 100 else 100
        arrivals = sorted(draw() * self.arrive_within_ms for _ in range(self.agents))
        return [
            Request(agent, low + unit * int(draw() * ((high - low) // unit + 1)), at, draw() * self.think_up_to_ms)
            for agent, at in enumerate(arrivals)
        ]

    @property
    def rivals(self) -> int:
        """How many of the largest request it takes to pass the budget, as far as there are agents."""
        return min(int(self.budget // self.largest_request) + 1, self.agents)

    def cases(self, settings: Settings) -> list[Case]:
        rounds = len(ROUNDS) * (len(GUARDS) + (rule_under_test(settings) == OWN))
        calls = rounds * (len(self.other_notes) + 5 + self.agents)
        title = f"{self.agents} agents spend while the cap drops"
        return [self.case("spending", title, rounds=rounds + bool(settings.ledger), calls=calls, guarded=True)]
