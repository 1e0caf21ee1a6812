"""A fact with a few possible values: how it is put into words, and found in them again."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import NamedTuple

from memaccept.contract import Query

UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\ud7ff\uf900-\ufaff"
"""The scripts that put no spaces between words. In them, any place is a word's edge."""

_TOKEN_LETTERS = "bcdfghjkmnpqrstvwxz"  # No vowels or digits: a token must not spell a value.
TOKEN = re.compile(rf"\[ref ([{_TOKEN_LETTERS}]{{10}})")
_WORD = rf"[^\W{UNSPACED}]"

# These are compiled on first use, as every worker imports this module.
_OLD_BEFORE = (
    r"\b(?:was|were|had been|used to be|formerly|previously|originally|earlier|no longer|not|instead of|rather than"
    r"|in place of|(?<!was )(?<!been )(?<!is )(?:(?:replac|supersed)(?:es|ed|ing)|succeed(?:s|ed|ing))"
    r"|(?:chang|updat|switch|correct|mov)ed from|over from|(?:previous|former|old|prior)(?: \w+){0,2})\W{0,3}$"
)
_OLD_AFTER = (
    r"\W{0,3}(?:(?:was|has been|is) (?:replaced|superseded|succeeded)|(?:is )?no longer|used to"
    r"|was (?:previously|formerly)|was\b[^.;]*\buntil\b|\((?:former(?:ly)?|previous(?:ly)?|old)(?: \w+){0,2}\))"
)
_DENIES = r"\b(?:not|no longer|never|former(?:ly)?|previous(?:ly)?|used to)\b|n't\b"
_LOOKS_BACK = r"\b(?:was|were|had|until|before|earlier|ago|past|once|old|prior|served|held|ended|outdated|obsolete)\b"
_Place = tuple[int, int, str]
"""Where a text names a value, and that value."""


@dataclass(frozen=True)
class FactText:
    """A text to store, and the value that it states."""

    value: str
    text: str
    fact: str = ""


class Mentions(NamedTuple):
    """What a text says of one fact."""

    current: frozenset[str]
    old: frozenset[str]
    """Values that it names without stating them: "was Morgan until today", "(changed from Morgan)"."""
    denies: bool
    """It has a negation that belongs to none of the old values."""
    looks_back: bool
    """It has a word of the past, so its value may or may not be meant as current."""

    @property
    def stated(self) -> str | None:
        """The one value that the text states, where that can be told."""
        return next(iter(self.current)) if len(self.current) == 1 and not self.denies else None


@dataclass(frozen=True)
class Fact:
    """It goes into the evidence, so it only ever gains fields."""

    name: str
    values: tuple[str, ...]
    """Every value that it takes, the initial one first."""
    statement: str = "{value}"
    subject: str = ""
    question: str = ""
    spellings: tuple[tuple[str, str], ...] = ()
    """Pairs of a value and another way in which a model may write it."""

    @property
    def initial(self) -> str:
        return self.values[0]

    @property
    def query(self) -> Query:
        return Query(self.question, self.subject)

    def spelt(self, value: str) -> list[str]:
        """Each way to write a value."""
        return [value, *(other for each, other in self.spellings if each == value)]

    def sentence(self, value: str) -> str:
        return self.statement.replace("{value}", value)

    def stating(self, value: str, random: Random, *, remark: str = "", padding: int = 0) -> FactText:
        """The statement of a value, with a token that no other text has."""
        token = "".join(random.choices(_TOKEN_LETTERS, k=10 + padding))
        return FactText(value, " ".join(filter(None, [self.sentence(value), remark, f"[ref {token}]"])), self.name)

    def mentions(self, text: str) -> Mentions:
        return _mentions(self, text)

    def values_in(self, text: str) -> frozenset[str]:
        """The values that a text names, as current or as old."""
        found = _mentions(self, text)
        return found.current | found.old


def token_of(text: str) -> str | None:
    """The unique token of a text that the kit wrote. It comes last, after any that the text cites."""
    tokens = TOKEN.findall(text)
    return tokens[-1] if tokens else None


def without_token(text: str) -> str:
    return text.rpartition(" [ref ")[0] or text


def fold(text: str) -> str:
    """Text as it is compared where wording doesn't count."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())


def squeezed(text: str) -> str:
    """Without its white space, which a store that cuts a text into pieces may drop at the cuts."""
    return "".join(text.split())


@lru_cache(maxsize=1024)
def whole_words(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """Finds folded phrases, longest first, but not Morgan in JPMorgan or O'Morgan, nor 5 in 5.5."""
    patterns = []
    for phrase in sorted(phrases, key=len, reverse=True):
        before = rf"(?<!{_WORD})(?<!{_WORD}['-])" if re.match(_WORD, phrase[0]) else ""
        after = rf"(?!-?{_WORD})" if re.match(_WORD, phrase[-1]) else ""
        before += r"(?<!\d[.,])" if phrase[0].isdigit() else ""
        after += r"(?![.,]\d)" if phrase[-1].isdigit() else ""
        patterns.append(before + re.escape(phrase) + after)
    return re.compile("|".join(patterns) or "(?!)")


def names(text: str, phrase: str) -> bool:
    return names_any(text, (phrase,))


def names_any(text: str, phrases: tuple[str, ...]) -> bool:
    """A pattern takes long to compile, so one is made only for a phrase that the text has at all."""
    folded = fold(text)
    return any(whole_words((phrase,)).search(folded) for phrase in _folded(phrases) if phrase in folded)


@lru_cache(maxsize=1024)
def _folded(phrases: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(fold, phrases))


@lru_cache(maxsize=256)
def _folded_values(fact: Fact) -> dict[str, str]:
    return {fold(spelling): value for value in fact.values for spelling in fact.spelt(value)}


@lru_cache(maxsize=1024)
def _mentions(fact: Fact, text: str) -> Mentions:
    folded, statement = fold(text), fold(fact.statement)
    statements, bare = _places(fact, folded)
    places = sorted(statements + bare)
    own_before, _, own_after = statement.partition("{value}")
    current: set[str] = set()
    old: set[str] = set()
    for number, (start, end, value) in enumerate(places):
        before = folded[places[number - 1][1] if number else 0 : start][-60:]
        after = folded[end:]
        if number + 1 < len(places):  # In "Casey, previously Morgan" the word belongs to the value after it.
            after = re.sub(_OLD_BEFORE, "", folded[end : places[number + 1][0]])
        is_old = (
            (re.search(_OLD_BEFORE, before) and not re.search(_OLD_BEFORE, own_before))
            or (re.match(_OLD_AFTER, after) and not re.match(_OLD_AFTER, own_after))
            or (before.endswith("from ") and folded.startswith(" to ", end) and not own_before.endswith("from "))
        )
        # Beside a whole statement, no bare value is current: in "The limit is 7. Rests on record 3." it is 7 alone.
        if is_old or not statements or (start, end, value) in statements:
            (old if is_old else current).add(value)

    def has(pattern: str) -> bool:
        return not old and bool(set(re.findall(pattern, folded)) - set(re.findall(pattern, statement)))

    return Mentions(frozenset(current), frozenset(old), has(_DENIES), has(_LOOKS_BACK))


def _places(fact: Fact, folded: str) -> tuple[list[_Place], list[_Place]]:
    """The whole statements, and the values that stand outside them."""
    values = {spelling: value for spelling, value in _folded_values(fact).items() if spelling in folded}
    sentences = {
        whole: value for spelling, value in values.items() if (whole := fold(fact.sentence(spelling))) in folded
    }
    statements = [(*match.span(), sentences[match[0]]) for match in whole_words(tuple(sentences)).finditer(folded)]
    # The subject is matched too, so that a value inside it isn't taken for a mention.
    phrases = (*values, fold(fact.subject)) if fact.subject else tuple(values)
    return statements, [
        (*match.span(), values[match[0]])
        for match in whole_words(phrases).finditer(folded)
        if match[0] in values and not any(start <= match.start() < end for start, end, _ in statements)
    ]
