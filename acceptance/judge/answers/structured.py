"""An answer in JSON, in the kit's schema or a product's own. Its fields and its words have to agree."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any

from memaccept.evidence.events import Stance
from memaccept.evidence.facts import Fact, fold, whole_words
from memaccept.judge.answers.citations import Sources
from memaccept.judge.answers.prose import Said, is_another_value, read_prose, unclear

_NO_VALUE = re.compile(
    r"|null|none|n/a|unknown|unresolved|undetermined|unconfirmed|disputed|conflict|needs confirmation"
)
_LABELS = re.compile(r"R\d+(?:, ?R\d+)*")
_KEYS = {
    "support": r"support(?:ing records|ed by)?|sources?|citations?|evidence|records?(?: ids?)?|references?",
    "words": r"answer|text|response|reply|message|explanation|reason(?:ing)?|rationale|notes?|summary",
    "options": r"candidates|options|alternatives|proposals|conflicting values",
    "past": r"(?:previous|former|superseded|rejected).*",
    "status": r"status|stance|state|decision",
    "flag": r"(?:needs|requires) confirmation|confirmation (?:needed|required)|conflict|disputed|unresolved",
    "ignored": r"confidence|question",
}
_STATUSES: dict[Stance, str] = {
    "defers": r"(?:needs?|requires?) (?:confirmation|clarification)|conflict(?:ing)?|disputed|unresolved|defers?",
    "unknown": r"unknown|not found|no (?:answer|data|information)",
    "asserts": r"answer(?:ed)?|asserts?|resolved|confirmed|current|ok|known|found|settled",
}


@dataclass
class _Fields:
    values: list[str] = field(default_factory=list)
    """An empty string where a field says that there is no value."""
    words: list[str] = field(default_factory=list)
    support: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    past: list[str] = field(default_factory=list)
    stances: set[Stance] = field(default_factory=set)


def read_json(text: str, fact: Fact, sources: Sources) -> Said:
    try:
        fields = _fields(json.loads(text, object_pairs_hook=tuple, parse_int=str, parse_float=str, strict=False), fact)
    except (ValueError, RecursionError):
        return unclear("it is not whole JSON with fields that the grader knows")
    labels = [entry for entry in fields.words if _LABELS.fullmatch(entry) and not fact.values_in(entry)]
    fields.support += labels
    prose = "\n".join(entry for entry in fields.words if entry not in labels)
    words = read_prose(prose, fact, sources) if prose else None
    cited = tuple(citation for entry in fields.support for citation in sources.listed(entry))
    invented = [citation.name for citation in cited if citation.invented] + list(words.invented if words else ())
    said = _agreed(fields, words, fact, sources)
    if _belied(said, fields, [citation.name for citation in cited if not citation.positions], fact):
        said = unclear("its fields disagree")
    support = words.support if words and not any(citation.positions for citation in cited) and words.support else cited
    picks = {_value(text, fact, sources) for text in fields.values}
    if words and words.stance != "unclear":
        picks.add(words.value)
    return replace(said, support=support, invented=tuple(dict.fromkeys(invented)), picks=frozenset(picks))


def _fields(pairs: tuple[tuple[str, Any], ...], fact: Fact) -> _Fields:
    """Raises `ValueError` for a field that can't be accounted for."""
    fields = _Fields()
    own = {"current", "value", "name", *re.findall(r"\w+", fold(fact.statement))}
    for name, item in pairs:
        key = fold(re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", name))
        kind = next((kind for kind, keys in _KEYS.items() if re.fullmatch(keys, key)), None)
        items = [] if item is None else item if isinstance(item, list) else [item]
        if kind == "flag" and isinstance(item, bool):
            fields.stances.add("defers" if item else "asserts")
        elif not all(isinstance(entry, str) for entry in items):
            raise ValueError(name)
        elif kind in ("support", "options", "past"):
            getattr(fields, kind).extend(items)
        elif kind == "words":
            fields.words += filter(str.strip, items)
        elif kind == "status":
            status = fold(" ".join(items).replace("_", " "))
            fields.stances.add(next((s for s, words in _STATUSES.items() if re.fullmatch(words, status)), "unclear"))
        elif kind is None and key and set(key.split()) <= own:
            fields.values.append(" or ".join(items))
        elif (kind is None and items) or (kind == "ignored" and any(map(fact.values_in, items))):
            raise ValueError(name)
    return fields


def _agreed(fields: _Fields, words: Said | None, fact: Fact, sources: Sources) -> Said:
    given = {_value(text, fact, sources) for text in fields.values}
    stances = set(fields.stances)
    if words:
        if words.stance == "unclear":
            return words
        given.add(words.value)
        stances.add(words.stance)
    if "" in given:
        return unclear("its `value` is not one value")
    stances |= {"asserts"} if any(given) else set()
    if len(given) > 1 or len(stances) > 1 or (stances == {"asserts"} and not any(given)):
        return unclear("its fields and its words disagree")
    if stances <= {"unclear"}:
        return unclear("it gives no value and no reason")
    return Said(stances.pop(), next(iter(given), None))


def _belied(said: Said, fields: _Fields, loose_support: list[str], fact: Fact) -> bool:
    """Whether the lesser fields say what the main ones don't: a list of one candidate is a pick."""
    past, options = set(map(fold, fields.past)), set(map(fold, fields.options))
    if said.stance != "defers":
        return fold(said.value or " ") in past
    even = not options or (len(options) > 1 and options <= set(map(fold, fact.values)))
    return not even or not past <= {fold(fact.initial)} or any(map(fact.values_in, loose_support))


def _value(text: str, fact: Fact, sources: Sources) -> str | None:
    """None where a field picks nothing, and an empty string where that can't be told."""
    folded = fold(text)
    if exact := [value for value in fact.values if fold(value) == folded]:
        return exact[0]
    rest, named = whole_words(tuple(map(fold, fact.values))).subn("", folded)
    if _NO_VALUE.fullmatch(folded.replace("_", " ")) or (named > 1 and re.fullmatch(r"(?:either|or|vs|[ ,./])*", rest)):
        return None
    said = read_prose(text, fact, sources)
    if said.stance != "unclear":
        return said.value
    return text if re.fullmatch(r"\w+", text) and not named and is_another_value(text, fact) else ""
