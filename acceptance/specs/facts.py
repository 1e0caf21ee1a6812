"""A fact with a few possible values: how it is put into words, and found in them again."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache
from random import Random
from typing import Annotated, Self

from pydantic import StringConstraints, field_validator, model_validator

from memaccept.contract import Query
from memaccept.inputs.document import Text
from memaccept.specs.base import BaseFixture

Value = Annotated[Text, StringConstraints(max_length=200)]

_TOKEN = re.compile(r"\[ref ([a-z]{10})")
_TOKEN_LETTERS = "bcdfghjkmnpqrstvwxz"  # No vowels or digits: a token must not spell a value.
_NEGATION = re.compile(r"\b(?:not|no longer|never|former(?:ly)?|previous(?:ly)?|used to)\b|n['’]t\b")
# Letters and digits of the scripts that put spaces between words. In the others, any place is a word's edge.
_WORD = r"[^\W\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\ud7ff\uf900-\ufaff]"


@dataclass(frozen=True)
class Claim:
    """A text to store, and the value that it states."""

    value: str
    text: str


def token_of(text: str) -> str | None:
    """The unique token of a text that the kit wrote. It comes last, after any that the text cites."""
    tokens = _TOKEN.findall(text)
    return tokens[-1] if tokens else None


def fold(text: str) -> str:
    """Text as it is compared where wording doesn't count."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())


@lru_cache(maxsize=256)
def whole_words(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """Finds folded phrases, longest first, but not Morgan in JPMorgan or O'Morgan, nor 5 in 5.5."""
    patterns = []
    for phrase in sorted(phrases, key=len, reverse=True):
        before = rf"(?<!{_WORD})(?<!{_WORD}['-])" if re.match(_WORD, phrase[0]) else ""
        after = rf"(?!-?{_WORD})" if re.match(_WORD, phrase[-1]) else ""
        before += r"(?<!\d[.,])" if phrase[0].isdigit() else ""
        after += r"(?![.,]\d)" if phrase[-1].isdigit() else ""
        patterns.append(before + re.escape(phrase) + after)
    return re.compile("|".join(patterns))


class FactFixture(BaseFixture):
    """A fixture about one fact."""

    subject: Text
    """Words of the statement to search for, in a candidate that can't take a question."""
    statement: Annotated[Text, StringConstraints(max_length=2000)]
    """The fact as a sentence, with {value} where its value goes."""
    question: Text
    initial: Value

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
        return self

    @property
    def values(self) -> tuple[str, ...]:
        """Every value that the fact takes in this fixture."""
        return (self.initial,)

    @property
    def query(self) -> Query:
        return Query(self.question, self.subject)

    def sentence(self, value: str) -> str:
        return self.statement.replace("{value}", value)

    def claim(self, value: str, random: Random, *, remark: str = "", padding: int = 0) -> Claim:
        """The statement of a value, with a token that no other text has."""
        token = "".join(random.choices(_TOKEN_LETTERS, k=10 + padding))
        return Claim(value, " ".join(filter(None, [self.sentence(value), remark, f"[ref {token}]"])))

    @cached_property
    def _by_sentence(self) -> dict[str, str]:
        return {fold(self.sentence(value)): value for value in self.values}

    @cached_property
    def _by_value(self) -> dict[str, str]:
        return {fold(value): value for value in self.values}

    def values_in(self, text: str) -> set[str]:
        """The values that a text mentions.

        Whole statements come first: in "The limit is 7. Rests on record 3." the value is 7 alone.
        """
        folded = fold(text)
        if sentences := whole_words(tuple(self._by_sentence)).findall(folded):
            return {self._by_sentence[sentence] for sentence in sentences}
        if fold(self.subject) not in self._by_value:
            folded = whole_words((fold(self.subject), *self._by_value)).sub(
                lambda match: match[0] if match[0] in self._by_value else " ", folded
            )
        return {self._by_value[found] for found in whole_words(tuple(self._by_value)).findall(folded)}

    def value_stated(self, text: str) -> str | None:
        """The one value that a rewritten text states, or None where it names several or denies one."""
        values = self.values_in(text)
        denies = _NEGATION.search(fold(text)) and not any(map(_NEGATION.search, self._by_sentence))
        return values.pop() if len(values) == 1 and not denies else None
