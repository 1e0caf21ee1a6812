"""More records than one page holds, and a text longer than most columns."""

from itertools import count, cycle
from random import Random
from typing import Literal, Self

from pydantic import Field, model_validator

from memaccept.evidence.events import Case, Settings
from memaccept.specs.facts import Claim, Value
from memaccept.specs.statements import MAX_RECORDS, Catalogue, Statement, claim_of, mentions


class LongText(Statement):
    characters: int = Field(ge=100, le=100_000)
    """How much filler comes before the statement."""
    filler: tuple[Value, ...] = Field(min_length=1, max_length=50)
    """Sentences that are numbered and repeated."""

    @model_validator(mode="after")
    def _value_is_only_at_the_end(self) -> Self:
        if any(mentions(sentence, self.value) for sentence in self.filler):
            raise ValueError(f"expected `filler` without the value {self.value}")
        return self

    def padded(self, random: Random) -> Claim:
        lines = (f"Item{number}: {sentence} " for number, sentence in zip(count(1), cycle(self.filler)))
        text = ""
        while len(text) < self.characters:
            text += next(lines)
        return claim_of(text + self.sentence(self.value), self.value, random)


class Fixture(Catalogue):
    scenario: Literal["volume"]
    records: int = Field(ge=2, le=MAX_RECORDS)
    """How many facts are written to one scope."""
    long_text: LongText

    @property
    def needed(self) -> int:
        return self.records

    def cases(self, settings: Settings) -> list[Case]:
        title = f"{self.records} records, listed and removed"
        return [
            self.case("many-records", title, sessions=1, calls=self.records + 4),
            self.case("long-text", "The end of a long text", sessions=1, calls=3),
        ]
