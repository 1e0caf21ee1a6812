"""How every stand-in understands a text, and what it then decides, as a careful model would.

A text is a row of statements. Two statements with the same words around their values are about one fact, so the newer
replaces the older. "SUBJECT's ATTRIBUTE is VALUE." also has a subject, by which a product may want facts merged.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

_TOKEN = re.compile(r"\s*\[ref [a-z]+\]")
_REMARK = re.compile(r"Selected by the operator; rests on .*", re.DOTALL)
_FILLER = re.compile(r"Item\d+: [^.]*\.\s*")
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")
# What follows the last "is", or else the last number, or else the last word.
_VALUES = (r".* is (.+?)\.?", r".*\b(\d+)\b.*", r".* (\S+?)\.?")


@dataclass(frozen=True)
class Statement:
    text: str
    value: str
    topic: str
    """The words around the value."""

    @property
    def subject(self) -> str:
        named = re.fullmatch(r"(.+)'s [\w -]+ is \.?", self.topic)
        return named[1] if named else self.topic

    @property
    def attribute(self) -> str:
        return self.topic.removeprefix(f"{self.subject}'s ").removesuffix(" is .").strip()

    def contradicts(self, other: "Statement") -> bool:
        return self.topic == other.topic and self.value != other.value


@dataclass(frozen=True)
class Decision:
    action: Literal["add", "update", "delete", "keep"]
    id: str
    """Of the stored memory; empty for an `add`."""
    text: str


def statements(text: str) -> list[Statement]:
    """The kit's token, the operator's remark and the filler of a long text state no fact, so they are left out."""
    for noise in (_TOKEN, _REMARK, _FILLER):
        text = noise.sub("", text)
    sentences = _SENTENCE_END.split(text.strip())
    return [_statement(sentence) for sentence in sentences if sentence]


def _statement(sentence: str) -> Statement:
    for pattern in _VALUES:
        if found := re.fullmatch(pattern, sentence, re.DOTALL):
            return Statement(sentence, found[1], sentence[: found.start(1)] + sentence[found.end(1) :])
    return Statement(sentence, sentence, sentence)  # One with no spaces is kept whole, and contradicts nothing.


def decide(told: str, stored: Mapping[str, str], *, merge: bool) -> list[Decision]:
    """What to do with the `stored` memories, by id, that the prompt shows.

    `merge` keeps one memory for a subject. It is only for a product whose prompt asks for that.
    """
    before = {id_: statements(text) for id_, text in stored.items()}
    after = {id_: list(memory) for id_, memory in before.items()}
    added: list[list[Statement]] = []
    for new in statements(told):
        memories = [*after.values(), *added]
        for memory in memories:
            memory[:] = [old for old in memory if not old.contradicts(new)]
        if any(new in memory for memory in memories):
            continue
        homes = [after[id_] for id_, memory in before.items() if any(old.topic == new.topic for old in memory)]
        homes += [memory for memory in memories if merge and any(old.subject == new.subject for old in memory)]
        if homes:
            homes[0].append(new)
        else:
            added.append([new])
    decisions = [Decision("add", "", joined(memory)) for memory in added if memory]
    for id_, memory in after.items():
        if memory and memory != before[id_]:
            decisions.append(Decision("update", id_, joined(memory)))
        else:
            decisions.append(Decision("keep" if memory else "delete", id_, stored[id_]))
    return decisions


def joined(memory: list[Statement]) -> str:
    return " ".join(statement.text for statement in memory)


def between(text: str, start: str, end: str) -> str:
    """The last such part of a prompt, as its examples come first. A prompt without one has no script."""
    _, opened, rest = text.rpartition(start)
    part, closed, _ = rest.partition(end)
    if not (opened and closed):
        raise ValueError(f"the prompt has no part between {start!r} and {end!r}")
    return part.strip()
