"""Telling which examples may hold the buyer's own facts or questions, which no reproducer copies."""

import re
from collections.abc import Iterable, Iterator

from memaccept.evidence.encoding import to_json
from memaccept.evidence.escapes import readings
from memaccept.evidence.events import OWN_DATA, Call, Case
from memaccept.evidence.facts import UNSPACED, fold, token_of
from memaccept.evidence.transcript import RecordedRound
from memaccept.judge.verdicts import Finding
from memaccept.reports.review import Review

_WORDS_IN_A_PIECE = 5
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
"""In a script that has no spaces, each character counts as a word."""

Piece = tuple[str, ...]


def has_own_data(case: Case) -> bool:
    return case.scenario == OWN_DATA


class PrivateTexts:
    """A product may reword a fact, or make an id of it, so all of the case that stored the facts is private.

    A round of another case is private if it quotes one, as a store that leaks between scopes can make it do.
    """

    def __init__(self, review: Review) -> None:
        run = review.transcript
        self._cases = {case.id for case in run.cases.values() if run.settings.has_private_facts and has_own_data(case)}
        self._are_all_known = all(len(review.rounds(case)) == run.rounds[case] for case in self._cases)
        calls = (call for case in self._cases for round_ in review.rounds(case).values() for call in round_.calls)
        self._pieces: set[Piece] = set()
        for words in filter(None, map(_words, _sent_for_the_buyer(calls))):
            self._pieces.update(_runs_of(words, min(len(words), _WORDS_IN_A_PIECE)))

    def may_be_in(self, finding: Finding, round_: RecordedRound | None) -> bool:
        if finding.case in self._cases or not self._are_all_known:
            return True
        if not self._pieces:
            return False
        if round_ is None:
            return bool(self._pieces_in(finding))
        recorded = (finding, round_.calls, round_.answers, round_.notes, round_.model_calls)
        the_rounds_own = [(call.request.writes, call.request.query) for call in round_.calls]
        return bool(self._pieces_in(recorded) - self._pieces_in(the_rounds_own))

    def _pieces_in(self, value: object) -> set[Piece]:
        found: set[Piece] = set()
        for words in (_words(reading.text) for reading in readings(to_json(value))):
            for length in range(1, _WORDS_IN_A_PIECE + 1):
                found |= self._pieces.intersection(_runs_of(words, length))
        return found


def _sent_for_the_buyer(calls: Iterable[Call]) -> Iterator[str]:
    """The kit's own texts have a token, and its own questions name no fact."""
    for call in calls:
        if call.text and not token_of(call.text):
            yield call.text
        if call.request.query and call.request.fact:
            yield call.request.query.question


def _words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def _runs_of(words: list[str], length: int) -> Iterator[Piece]:
    return (tuple(words[start : start + length]) for start in range(len(words) - length + 1))
