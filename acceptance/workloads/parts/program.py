"""A program as the interpreter runs it, whether it comes from a user's file or from a scenario."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from math import inf
from typing import Literal

from memaccept.evidence.facts import Fact
from memaccept.workloads.parts.step import MAIN_SCOPE, OBSERVER, Part, Step

DEADLINE_SECONDS = 3.0

Read = Literal["listing", "recall", "history"]


@dataclass(frozen=True)
class Filler:
    """What comes with a fact's statement, to make a long text."""

    characters: int = 0
    sentences: tuple[str, ...] = ("The committee read the previous minutes and had nothing to add.",)
    follows: bool = False
    """It comes after the statement, and not before."""

    def text(self, room: float = inf) -> str:
        """The sentences, numbered and repeated until there are enough characters, or no more fit in the `room`."""
        text = ""
        for number, sentence in enumerate(cycle(self.sentences), 1):
            longer = f"{text}Item{number}: {sentence} "
            if len(text) >= self.characters or len(longer) > room:
                break
            text = longer
        return text


@dataclass(frozen=True)
class Program:
    """The defaults are a scenario's, to which the kit adds only a listing after each write."""

    facts: Mapping[str, Fact]
    """By the names that the steps use."""
    steps: Sequence[Step]
    scopes: Mapping[str, str] = field(default_factory=lambda: {MAIN_SCOPE: ""})
    """By the names that the steps use: what each scope's real name has after the round's."""
    look_alike_scopes: bool = False
    """The round's name starts each scope's even where the candidate has a model."""
    fillers: Mapping[str, Filler] = field(default_factory=dict)
    read_back: tuple[Read, ...] = ("listing",)
    ask_at_end: bool = False
    deadline: float = DEADLINE_SECONDS
    strict: bool = True
    """Each step rests on those before it. So the round ends where a session finds no record to work on, or where
    sessions that read in turn don't get the same revision."""

    @property
    def single_steps(self) -> list[Step]:
        """The steps, with those of each group in its place."""
        return [each for step in self.steps for each in step.singles]

    @property
    def sessions(self) -> list[str]:
        named = (step.session for step in self.single_steps)
        return list(dict.fromkeys(name for name in named if name and name != OBSERVER))

    @property
    def needs_a_model(self) -> bool:
        return "model" in self.failing or any(step.hold for step in self.steps)

    @property
    def failing(self) -> set[Part]:
        """What it makes fail behind the product."""
        return {step.failing for step in self.steps if step.fail}

    @property
    def races(self) -> bool:
        """Whether it releases two writes at once."""
        groups = [step.together for step in self.steps if step.together]
        return any(sum(each.writes and not each.remove_scope for each in group) > 1 for group in groups)

    @property
    def expected_calls(self) -> int:
        """About how many calls a round makes: the steps', a read-back after each write or wait, and the clean-up."""
        own = sum(step.count or 1 for step in self.single_steps)
        read_backs = sum(step.writes or step.wait is not None for step in self.steps)
        return own + read_backs * (len(self.scopes) + len(self.read_back) - 1) + len(self.scopes)


def numbered(name: str, number: str) -> str:
    """The name of one of the facts that a step with a `count` adds."""
    return f"{name}#{number}" if number else name
