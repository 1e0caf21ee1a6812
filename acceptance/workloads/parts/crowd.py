"""Filling a scope with invented records. There are too many for the evidence, which has only the last few."""

from collections.abc import Callable, Sequence
from itertools import product
from random import Random
from secrets import token_hex

from memaccept.contract import Query, Write
from memaccept.evidence.events import CROWD, Call, Request
from memaccept.evidence.facts import Fact, token_of, without_token
from memaccept.harness.rounds import Round

BATCH = 100
TIMED_WRITES = 20
"""The last records before each size are added one by one, and give the time of a write."""

_MOST_REFUSALS = 50
"""In a row."""
_SPOT_CHECKS = 3
_BAR = 30
_SYLLABLES = ["".join(letters) for letters in product("bdfgklmnprstvz", "aeiou")]


def sizes_up_to(crowd: int) -> list[int]:
    """None, each power of ten from 100, and the whole crowd."""
    on_the_way = (10**power for power in range(2, len(str(crowd))))
    return sorted({0, *on_the_way, crowd})


class Crowd:
    def __init__(
        self, round_: Round, sentences: Sequence[str], total: int, tokens: Random, progress: Callable[[str], None]
    ) -> None:
        self._round = round_
        self._sentences = sentences
        self._total = total
        self._tokens = tokens
        self._progress = progress
        self._words = Random(0)  # Every candidate gets the same crowd.
        self._invented = self._stored = self._refusals = 0
        self._takes_batches = round_.can("batch")
        self._latest: Call | None = None

    def grow_to(self, size: int) -> bool:
        """Says whether the scope got there. If not, the round has the reason."""
        if size and not self._stored:
            self._round.note(CROWD)
        self._latest = None
        while self._stored < size:
            unrecorded = size - TIMED_WRITES - self._stored
            call = self._load(min(unrecorded, BATCH)) if unrecorded > 0 else self._timed_add()
            if not self._count(call):
                return False
        self._round.settle()
        return self._is_really_there()

    def _text(self) -> str:
        self._invented += 1
        name = " ".join("".join(self._words.choices(_SYLLABLES, k=3)).capitalize() for _ in range(2))
        sentence = self._sentences[self._invented % len(self._sentences)]
        sentence = sentence.replace("{name}", name).replace("{number}", str(self._words.randrange(2, 1000)))
        return Fact("", (sentence,)).stating(sentence, self._tokens).text

    def _timed_add(self) -> Call:
        return self._round.operator.add(self._text(), step="crowd")

    def _load(self, most: int) -> Call:
        scope, count = self._round.scope, most if self._takes_batches else 1
        adds = tuple(Request("add", scope, Write(self._text(), "operator", key=token_hex(8))) for _ in range(count))
        call = self._round.peek(Request("batch", scope, parts=adds) if self._takes_batches else adds[0], "crowd")
        if call.outcome == "applied":
            self._latest = call
        elif call.status == "not-offered" or (call.ok and call.outcome != "unknown"):
            self._takes_batches = False
        else:
            self._round.keep(call)
        return call

    def _count(self, call: Call) -> bool:
        """A store may turn down a text as too like another. It then gets a new one."""
        if call.outcome == "applied":
            self._stored, self._refusals = self._stored + len(call.request.writes), 0
            filled = _BAR * self._stored // self._total
            self._progress(f"crowd [{'#' * filled:.<{_BAR}}] {self._stored:,} of {self._total:,}")
            return True
        self._refusals += 1
        if call.outcome == "unknown" or self._round.broken or self._refusals > _MOST_REFUSALS:
            why = call.detail or call.outcome
            return self._give_up(f"the candidate took {self._stored:,} records of the crowd, and no more ({why})")
        return True

    def _is_really_there(self) -> bool:
        """An acknowledgement proves nothing, so some of the last that were loaded are searched for."""
        if self._latest is None:
            return True
        writes, ids = self._latest.request.writes, {record.id for record in self._latest.records}
        for write in writes[-_SPOT_CHECKS:]:
            sentence = without_token(write.text)
            hits = self._round.peek(Request("recall", self._round.scope, query=Query(sentence, sentence)), "crowd")
            if any(hit.id in ids or token_of(hit.text) == token_of(write.text) for hit in hits.records):
                return True
        return self._give_up("a search found none of the last records of the crowd, so they may not be stored")

    def _give_up(self, reason: str) -> bool:
        self._round.note("untestable", reason=reason)
        return False
