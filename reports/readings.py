"""A round's answers with their grades, and what a grader made of those that the rules couldn't read."""

from collections.abc import Iterator
from dataclasses import dataclass

from memaccept.contract import Record
from memaccept.evidence.events import CONFLICT, Answered
from memaccept.evidence.transcript import RecordedRound, Transcript
from memaccept.judge.answers.grade import Grade, grade
from memaccept.judge.answers.grader import answers_as_graded, readings_count


@dataclass(frozen=True)
class GradedAnswer:
    answered: Answered
    """As it was recorded, so with its reading even if that didn't count."""
    question: str
    retrieved: tuple[Record, ...]
    grade: Grade | None
    """None where the answerer failed."""
    readings_count: bool

    @property
    def counted(self) -> bool:
        """Whether the grader's reading gave it its grade."""
        return bool(self.grade and self.grade.by_the_grader)

    @property
    def reading_in_words(self) -> str:
        reading = self.answered.reading
        if reading and reading.error:
            return f"It failed: {reading.error.removesuffix('.')}."
        if reading is None or reading.says is None:
            return "It found neither one value nor a conflict."
        if reading.says == CONFLICT:
            return "The answer says that the values disagree, or asks which is right."
        return f"The answer gives {reading.says} as current."

    @property
    def effect_in_words(self) -> str:
        if self.counted:
            return "This counted."
        if not (self.answered.reading and self.answered.reading.says):
            return "So the answer stays unclear."
        if not self.readings_count:
            return "This didn't count, as the grader did too poorly on the labelled answers."
        return "This didn't count, as the rules read a part of the answer otherwise."


@dataclass(frozen=True)
class AnswerRead:
    """An answer that went to the grader, with nothing that tells one round from another."""

    question: str
    text: str
    reading: str
    effect: str
    counted: bool


def graded_answers(round_: RecordedRound, transcript: Transcript) -> Iterator[GradedAnswer]:
    case = transcript.cases.get(round_.start.case)
    facts = case.aim.facts if case and case.aim else ()
    for answered, as_graded in zip(round_.answers, answers_as_graded(round_), strict=True):
        call = next((call for call in reversed(round_.at(answered.step)) if call.session == answered.session), None)
        retrieved, query = (call.records, call.request.query) if call else ((), None)
        fact = next((fact for fact in facts if query and fact.question == query.question), None)
        graded = grade(as_graded, retrieved, fact) if fact and not answered.error else None
        question = query.question if query else ""
        yield GradedAnswer(answered, question, retrieved, graded, readings_count(round_.grader_trials))


def answers_read(round_: RecordedRound, transcript: Transcript) -> list[AnswerRead]:
    if not any(each.reading for each in round_.answers):
        return []
    return [
        AnswerRead(each.question, each.answered.text, each.reading_in_words, each.effect_in_words, each.counted)
        for each in graded_answers(round_, transcript)
        if each.answered.reading
    ]
