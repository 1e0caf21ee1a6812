"""A case's questions as the report shows them: what was retrieved, what was asked, what was said, and its grade."""

from dataclasses import dataclass
from typing import Any

from memaccept.contract import Record
from memaccept.evidence.events import Answered
from memaccept.judge.answers.grade import Grade, grade
from memaccept.judge.answers.grader import answers_as_graded
from memaccept.judge.verdicts import CaseResult
from memaccept.reports.review import Review


@dataclass(frozen=True)
class Shown:
    round: int
    answered: Answered
    retrieved: tuple[Record, ...]
    grade: Grade | None
    """None where the answerer failed."""

    @property
    def grade_in_words(self) -> str:
        if self.grade is None:
            return "no answer"
        words = {"asserts": f"asserts {self.grade.value}", "unknown": "knows nothing"}
        return words.get(self.grade.stance, self.grade.stance)

    @property
    def attempts(self) -> list[dict[str, Any]]:
        """The requests to a model. The last one got the answer."""
        return list(self.answered.exchange.get("attempts", ()))


def shown(review: Review, case: CaseResult) -> list[Shown]:
    asked = [
        (round_, answered)
        for _, round_ in sorted(review.rounds(case.id).items())
        for answered in answers_as_graded(round_)
    ]
    aim = review.transcript.cases[case.id].aim
    found = []
    for round_, answered in asked:
        call = next((call for call in reversed(round_.at(answered.step)) if call.session == answered.session), None)
        retrieved, query = (call.records, call.request.query) if call else ((), None)
        fact = next((fact for fact in (aim.facts if aim else ()) if query and fact.question == query.question), None)
        graded = grade(answered, retrieved, fact) if fact and not answered.error else None
        found.append(Shown(round_.number, answered, retrieved, graded))
    return found
