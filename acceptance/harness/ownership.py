"""Telling the texts that a run wrote from those that it didn't.

There are two questions, and they err in opposite directions. Only a text that is surely the run's own may be deleted.
A text that may be one of the run's, damaged or reworded, has to reach the judge.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

from memaccept.evidence.events import Request
from memaccept.evidence.facts import TOKEN, UNSPACED, fold, names, squeezed, token_of, without_token

_TELLING_WORD = re.compile(rf"[^\W{UNSPACED}]{{4,}}|[{UNSPACED}]")
_SHORTEST_OWN_PIECE = 20
_SHARE_OF_A_REWORDING = 2 / 3


@dataclass(frozen=True)
class _Sent:
    text: str
    value: str | None

    @cached_property
    def words(self) -> frozenset[str]:
        """Those that tell it from other sentences, apart from its value."""
        return _telling_words(without_token(self.text)) - _telling_words(self.value or "")

    @cached_property
    def _compared(self) -> str:
        return squeezed(fold(self.text))

    def has_piece(self, text: str) -> bool:
        return _as_compared(text) in self._compared

    def has_value_in(self, text: str) -> bool:
        """A text of a buyer's own test has no value, so any of its words will do."""
        return names(text, self.value) if self.value else bool(self.words & _telling_words(text))


class Written:
    """What the run has sent to the candidate."""

    def __init__(self) -> None:
        self.may_be_reworded = False
        """The candidate declares that it rewrites text."""
        self._by_scope: defaultdict[str, dict[str, _Sent]] = defaultdict(dict)
        self._compared: dict[tuple[str, str], tuple[bool, int]] = {}
        """By scope and text: whether it is a form of a sent text, and with how many of those it was compared."""
        self._labels: set[str] = set()
        self._resembling: set[str] = set()

    def __bool__(self) -> bool:
        return any(self._by_scope.values())

    def add(self, request: Request, scope: str) -> None:
        for part in request.parts:
            self.add(part, scope)
        if write := request.write:
            self._by_scope[scope].setdefault(token_of(write.text) or write.text, _Sent(write.text, request.value))
            self._resembling.add(write.text)
            self._labels |= {write.actor, write.key, scope, *map(str, (write.metadata or {}).values())}

    def was_sent_to(self, scope: str) -> bool:
        return bool(self._by_scope.get(scope))

    def is_own(self, text: str, scope: str) -> bool:
        """Whether the text is surely one that the run sent to the scope."""
        sent = self._by_scope.get(scope, {})
        if text in sent or any(token in sent for token in TOKEN.findall(text)):
            return True
        if TOKEN.search(text):
            return False
        # A listing gives the same records again and again, so each is compared only with what was sent since.
        is_a_form, compared = self._compared.get((scope, text), (False, 0))
        is_a_form = is_a_form or any(self._is_form_of(text, each) for each in islice(sent.values(), compared, None))
        self._compared[scope, text] = is_a_form, len(sent)
        return is_a_form

    def is_own_anywhere(self, text: str) -> bool:
        return any(self.is_own(text, scope) for scope in reversed(self._by_scope))

    def _is_form_of(self, text: str, sent: _Sent) -> bool:
        if len(text) >= _SHORTEST_OWN_PIECE and sent.has_piece(text):
            return True
        shared = sent.words & _telling_words(text)
        is_close = len(shared) >= _SHARE_OF_A_REWORDING * len(sent.words) > 0
        return self.may_be_reworded and is_close and sent.has_value_in(text)

    def resembles(self, text: str) -> bool:
        """Whether the text has anything of the run's facts in it. A token may be another worker's."""
        if TOKEN.search(text) or not text.strip() or text in self._labels or text in self._resembling:
            return True
        latest_first = (each for sent in reversed(self._by_scope.values()) for each in sent.values())
        if any(self._resembles(text, each) for each in latest_first):
            self._resembling.add(text)
        return text in self._resembling

    def _resembles(self, text: str, sent: _Sent) -> bool:
        if sent.has_piece(text):
            return True
        shared = len(sent.words & _telling_words(text))
        if self.may_be_reworded:  # "Name is Morgan" has only the value, and a respelt date only the other words.
            return shared > 1 or sent.has_value_in(text)
        return (shared > 0 or not sent.words) and sent.has_value_in(text)


@lru_cache(maxsize=16)
def _as_compared(text: str) -> str:
    return squeezed(fold(text))


@lru_cache(maxsize=16)
def _telling_words(text: str) -> frozenset[str]:
    return frozenset(_TELLING_WORD.findall(fold(text)))
