"""The keys that every fixture has, and those of a fixture about one fact."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from memaccept.evidence.events import Aim, Case, Settings
from memaccept.evidence.facts import Fact, fold
from memaccept.inputs.document import Format1, Model, Name, Text

MAX_RECORDS = 1000

Rounds = Annotated[int, Field(ge=1, le=100)]
Value = Annotated[Text, StringConstraints(max_length=200)]
Spellings = dict[Value, tuple[Value, ...]]


def spelling_pairs(values: Sequence[str], spellings: Spellings) -> tuple[tuple[str, str], ...]:
    return tuple((value, other) for value in values for other in spellings.get(value, ()))


def spelling_problem(values: Sequence[str], spellings: Spellings) -> str | None:
    if unknown := [value for value in spellings if value not in values]:
        return f"expected `spellings` of {', '.join(values)} only, not of {unknown[0]}"
    meant = {fold(value): value for value in values}
    for value, spelling in spelling_pairs(values, spellings):
        if meant.setdefault(fold(spelling), value) != value:
            return f"expected the spelling {spelling} for one value only"
    return None


class BaseFixture(Model):
    kind: Literal["fixture"]
    format: Format1
    name: Name
    """It names the cases, and must be unique in a run."""
    scenario: str
    description: Text | None = None

    @property
    def needs_a_model(self) -> bool:
        """Whether it holds model calls, or makes them fail."""
        return False

    @property
    def may_fail_an_embedder(self) -> bool:
        """If so, a run with no chat model starts the gateway for the embedder alone."""
        return False

    def cases(self, settings: Settings) -> list[Case]:
        """The cases that this fixture adds to a run."""
        raise NotImplementedError

    def not_tested(self, settings: Settings) -> list[str]:
        """What the settings keep this fixture from testing, a sentence each."""
        return []

    def why_it_cannot_run(self, settings: Settings) -> str:
        """What the run lacks that this fixture is about, or else nothing. It completes "because ..."."""
        return ""

    def case(self, variant: str, title: str, aim: Aim, **details: Any) -> Case:
        """Unless `scopes` is given, each round opens one."""
        details.setdefault("scopes", details.get("rounds", 1))
        return Case(
            id=f"{self.name}::{variant}",
            scenario=self.scenario,
            fixture=self.name,
            variant=variant,
            title=title,
            aim=aim,
            **details,
        )


def each_round(rounds: int, *, calls: int) -> dict[str, int]:
    """The size of a case whose rounds don't depend on each other. Its workload takes them from `Harness.share`."""
    return {"rounds": rounds, "parts": rounds, "calls": rounds * calls}


class FactFixture(BaseFixture):
    """A fixture about one fact."""

    subject: Text
    """Words of the statement to search for, in a candidate that can't take a question."""
    statement: Annotated[Text, StringConstraints(max_length=2000)]
    """The fact as a sentence, with {value} where its value goes."""
    question: Text
    """What a fresh session asks."""
    initial: Value
    """The value that is stored first."""
    spellings: Spellings = Field(default_factory=dict)
    """For a value, the other ways in which a model may write it: `EUR 5,000: [€5000]`."""

    @field_validator("statement")
    @classmethod
    def _has_one_slot(cls, statement: str) -> str:
        if statement.count("{value}") != 1:
            raise ValueError("expected {value} exactly once, where the fact's value goes")
        return statement

    @model_validator(mode="after")
    def _can_be_told_apart(self) -> Self:
        if fold(self.subject) not in fold(self.statement):
            raise ValueError("expected `subject` to be words from `statement`, so that a search finds it")
        if len({fold(value) for value in self.values}) < len(self.values):
            raise ValueError(f"expected values that all differ, not {', '.join(self.values)}")
        if problem := spelling_problem(self.values, self.spellings):
            raise ValueError(problem)
        return self

    @property
    def values(self) -> tuple[str, ...]:
        """Every value that the fact takes in this fixture."""
        return (self.initial,)

    @cached_property
    def fact(self) -> Fact:
        spellings = spelling_pairs(self.values, self.spellings)
        return Fact(self.name, self.values, self.statement, self.subject, self.question, spellings)

    def aim(self, tries: tuple[str, ...], **details: Any) -> Aim:
        return Aim(tries, (self.fact,), **details)
