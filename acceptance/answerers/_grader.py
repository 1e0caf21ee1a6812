"""Having a grader read the answers that the rules can't, and the labelled answers that show how well it reads."""

from collections.abc import Callable, Sequence
from typing import Protocol

from memaccept.answerers._labelled import labelled_answers
from memaccept.contract import Record
from memaccept.evidence.events import CONFLICT, Answered, GraderTried, LabelledAnswer, Reading
from memaccept.evidence.facts import Fact

MAX_FAILURES_IN_A_ROW = 3

LeftUnread = Callable[[Answered, Sequence[Record], Fact], str | None]
"""Given an answer and what was retrieved for it, the text that is left for a grader to read, if there is any."""


class Reads(Protocol):
    """The buyer's function, or a model."""

    @property
    def credentials(self) -> Sequence[str]:
        """What has to be redacted."""

    def read(self, question: str, answer: str, values: tuple[str, ...]) -> Reading:
        """Whatever goes wrong is the reading's `error`."""

    def close(self) -> None: ...


class Grader:
    """Whoever has it read has to close it."""

    def __init__(self, reads: Reads, left_unread: LeftUnread) -> None:
        self.credentials = reads.credentials
        self._reads = reads
        self._left_unread = left_unread
        self._known: dict[tuple[str, str, tuple[str, ...]], Reading] = {}
        self._latest_failures: list[str] = []

    def reading_of(self, answered: Answered, retrieved: Sequence[Record], fact: Fact) -> Reading | None:
        text = self._left_unread(answered, retrieved, fact)
        return self.read(fact.question, text, fact.values) if text else None

    def read(self, question: str, answer: str, values: tuple[str, ...]) -> Reading:
        asked = (question, answer, values)
        if asked in self._known:
            return self._known[asked]
        if CONFLICT in values:
            return Reading(error=f"it was not asked, since `{CONFLICT}` is one of the fact's values")
        # One that hangs would otherwise cost the time limit for every answer.
        if len(self._latest_failures) == MAX_FAILURES_IN_A_ROW:
            last = self._latest_failures[-1]
            return Reading(error=f"it was given up on after {MAX_FAILURES_IN_A_ROW} failures in a row: {last}")
        reading = self._reads.read(*asked)
        if reading.error:
            self._latest_failures.append(reading.error)
        else:
            self._latest_failures.clear()
            self._known[asked] = reading
        return reading

    def try_out(self, say: Callable[[str], None]) -> GraderTried:
        """It is shown each labelled answer as it would be shown any other."""
        labelled = labelled_answers()
        say(f"trying the grader on {len(labelled)} labelled answers")
        readings = [self.read(each.question, each.text, each.values) for each in labelled]
        if errors := [reading.error for reading in readings if reading.error]:
            say(f"the grader failed on {len(errors)} of them: {errors[0]}")
        return GraderTried(
            answers=tuple(
                LabelledAnswer(id=each.id, label=each.label, due=each.due, reading=reading.says)
                for each, reading in zip(labelled, readings, strict=True)
            )
        )

    def close(self) -> None:
        self._reads.close()
