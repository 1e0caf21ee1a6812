"""A finding, with the round that shows it most simply."""

from dataclasses import dataclass, replace
from functools import cached_property

from memaccept.evidence.events import Case, overlapped
from memaccept.evidence.transcript import RecordedRound, Transcript
from memaccept.judge.verdicts import Finding
from memaccept.reports.repro.steps import Step, steps_of
from memaccept.reports.review import Review


@dataclass(frozen=True)
class Example:
    finding: Finding
    run: Transcript
    rounds: dict[int, RecordedRound]
    """By number, those of the example's case that are at hand."""
    is_private: bool = False
    """It may hold the buyer's own facts, so it has neither words nor calls."""

    @classmethod
    def of(cls, finding: Finding, review: Review) -> "Example":
        return cls(finding, review.transcript, review.rounds(finding.case))

    def without_texts(self) -> "Example":
        finding = replace(self.finding, example="", expected="", observed="")
        rounds = {n: RecordedRound(each.start, n, each.candidate) for n, each in self.rounds.items()}
        return Example(finding, self.run, rounds, is_private=True)

    @property
    def case(self) -> Case:
        return self.run.cases[self.finding.case]

    @property
    def round(self) -> RecordedRound | None:
        """None where only the rounds of the case together show it."""
        return self.rounds.get(self.finding.round or 0)

    @cached_property
    def steps(self) -> list[Step]:
        return steps_of(self.round, self.finding.calls) if self.round else []

    @property
    def races(self) -> bool:
        return overlapped([step.call for step in self.steps])
