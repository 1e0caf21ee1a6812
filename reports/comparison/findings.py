"""The runs' findings by effect, since products may take different ways to one, and what each run shows of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from memaccept.judge.verdicts import Finding, Severity
from memaccept.reports.comparison.absence import effect_of, looked_for
from memaccept.reports.comparison.runs import Run

Absence = Literal[
    "not found", "kept by the adapter", "not required", "not tested", "undecided", "not found, but tried differently"
]


def gravity(severity: Severity) -> int:
    """The worst sorts first."""
    return get_args(Severity).index(severity)


@dataclass(frozen=True, eq=False)
class Behaviour:
    """One effect, in all the runs that have it."""

    id: str
    seen: tuple[tuple[Run, Finding], ...]
    """The worst first."""

    @property
    def worst(self) -> Finding:
        return self.seen[0][1]

    def findings_of(self, run: Run) -> list[Finding]:
        return [finding for each, finding in self.seen if each is run]

    def absence_from(self, run: Run) -> Absence:
        """For a run that has no such finding."""
        line = run.lines[self.worst.guarantees[0]]
        if all(looked_for(finding, other.judged, run.judged) for other, finding in self.seen):
            return "kept by the adapter" if line.found == "kept by the adapter" else "not found"
        if not run.judged.review.judge.policy.reports(line.guarantee.id):
            return "not required"
        if line.found in ("not tested", "undecided"):
            return line.found
        return "not found, but tried differently"


def behaviours(runs: Sequence[Run]) -> tuple[Behaviour, ...]:
    """Worst first, by the worst that any run has."""
    findings = [(run, finding) for run in runs for finding in run.result.findings]
    seen: dict[str, list[tuple[Run, Finding]]] = {}
    for run, finding in sorted(findings, key=lambda each: (gravity(each[1].severity), not each[1].counts)):
        seen.setdefault(effect_of(finding).id, []).append((run, finding))
    return tuple(Behaviour(effect, tuple(found)) for effect, found in seen.items())
