"""A case's questions as the report shows them: what was retrieved, what was asked, what was said, and its grade."""

from dataclasses import dataclass
from typing import Any

from memaccept.judge.verdicts import CaseResult
from memaccept.reports.readings import GradedAnswer, graded_answers
from memaccept.reports.review import Review


@dataclass(frozen=True)
class Shown:
    round: int
    answer: GradedAnswer

    @property
    def grade_in_words(self) -> str:
        grade = self.answer.grade
        if grade is None:
            return "no answer"
        words = {"asserts": f"asserts {grade.value}", "unknown": "knows nothing"}
        return words.get(grade.stance, grade.stance)

    @property
    def attempts(self) -> list[dict[str, Any]]:
        """The requests to a model. The last one got the answer."""
        return list(self.answer.answered.exchange.get("attempts", ()))


def shown(review: Review, case: CaseResult) -> list[Shown]:
    rounds = sorted(review.rounds(case.id).items())
    return [Shown(number, answer) for number, round_ in rounds for answer in graded_answers(round_, review.transcript)]
