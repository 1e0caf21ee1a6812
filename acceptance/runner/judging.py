"""All that the runner and the plugin ask the judge while a run is under way."""

from memaccept.evidence.events import SANITY
from memaccept.judge.verdicts import CaseResult
from memaccept.reports import terminal
from memaccept.reports.review import Review


class Judging:
    """The first three methods answer the `Questions` of whatever runs cases."""

    def __init__(self, review: Review) -> None:
        self._review = review

    def objection_to_opening_check(self) -> str | None:
        result = self.result(SANITY)
        only_late = result.verdict == "unverified" and self.late_parts(SANITY)
        if only_late or not self._review.judge.opening_failed():
            return None
        return self.explained(result)

    def breaches_that_may_be_late(self) -> set[tuple[str, str]]:
        return self._review.judge.may_be_late()

    def latest_breaches(self, case_id: str) -> set[str]:
        return self._review.judge.latest_breaches(case_id)

    def result(self, case_id: str) -> CaseResult:
        return self._review.judge.case(case_id)

    def explained(self, result: CaseResult) -> str:
        return terminal.explain(self._review, result)

    def accepted_breaches(self, case_id: str) -> list[str]:
        return self._review.judge.accepted_breaches(case_id)

    def late_parts(self, case_id: str) -> list[int]:
        """The parts of a case that were late under load, and so have to run again alone."""
        return sorted(self._review.judge.of_case(case_id).late_parts)

    def parts_to_shrink(self, case_id: str) -> list[int]:
        """For each finding that isn't waived, the part with the smallest program that showed it."""
        rounds, parts = self._review.rounds(case_id), dict[str, int]()
        for _, mark, witness in sorted(self._review.breaches_that_count(case_id), key=lambda each: each.witness.size):
            if witness.round:
                parts.setdefault(mark.finding, rounds[witness.round].start.part)
        return list(parts.values())
