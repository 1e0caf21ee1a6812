"""Verdicts, and the findings that carry them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from memaccept.evidence.events import Call

Verdict = Literal["not-met", "error", "unverified", "met"]
RANK: dict[Verdict, int] = {"not-met": 0, "error": 1, "unverified": 2, "met": 3}


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """With nothing to go on, nothing is verified."""
    return min(verdicts, key=RANK.__getitem__, default="unverified")


class Finding(NamedTuple):
    """What one check found, with a reason that a buyer understands."""

    verdict: Verdict
    reason: str
    calls: tuple[Call, ...] = ()
    expected: str = ""
    observed: str = ""
    by_absence: bool = False
    """The breach is that something is not there. A kit error in the round could also explain that."""


def met(reason: str) -> Finding:
    return Finding("met", reason)


def unverified(reason: str, *calls: Call) -> Finding:
    return Finding("unverified", reason, calls)


def breach(reason: str, *calls: Call, expected: str, observed: str, by_absence: bool = False) -> Finding:
    return Finding("not-met", reason, calls, expected, observed, by_absence)


class Missing(Exception):
    """Raised inside a check whose evidence isn't there. `attempt` turns it into the check's finding."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


def attempt(check: Callable[..., Finding], *arguments: Any) -> Finding:
    try:
        return check(*arguments)
    except Missing as missing:
        return missing.finding


def weakest(*findings: Finding | None) -> Finding:
    """The first finding with the worst verdict. A None is a part of a check that found nothing wrong."""
    return min(filter(None, findings), key=lambda finding: RANK[finding.verdict])


@dataclass(frozen=True)
class Check:
    """The worst finding of one layer in one case."""

    layer: str
    verdict: Verdict
    reason: str
    expected: str = ""
    observed: str = ""
    round: int | None = None
    rounds: int = 0
    """How many rounds had this verdict in this layer."""
    calls: tuple[int, ...] = ()
    """Event numbers in the evidence."""


@dataclass(frozen=True)
class RoundResult:
    verdict: Verdict
    concurrent: bool
    submitted: tuple[str, ...]
    completed: tuple[str, ...]
    outcomes: tuple[str, ...]
    """In the order of `submitted`."""
    label: str


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str | int, ...], ...]
    note: str = ""


@dataclass(frozen=True)
class CaseResult:
    id: str
    title: str
    fixture: str
    scenario: str
    verdict: Verdict
    checks: tuple[Check, ...]
    rounds: tuple[RoundResult, ...]
    tables: tuple[Table, ...] = ()
    figures: dict[str, Any] = field(default_factory=dict)
    """JSON data for the scenario's own part of the report."""

    @property
    def deciding(self) -> Check:
        return min(self.checks, key=lambda check: RANK[check.verdict])


@dataclass(frozen=True)
class Sharpness:
    """How the control went."""

    rounds: int
    exposed: int
    median_gap_us: float
    slowest_gap_us: float
    blunt: bool


@dataclass(frozen=True, kw_only=True)
class Result:
    """The content of `result.json`."""

    format: int = 1
    kit_version: str
    judge_version: int
    run_id: str
    started_at: str
    verdict: Verdict
    complete: bool
    conclusion: str
    candidate: dict[str, str]
    policy: dict[str, str]
    workflow: str
    answerer: str
    guard: str | None
    suites: tuple[str, ...]
    limits: tuple[str, ...]
    control: Sharpness | None
    sanity: CaseResult | None
    cases: tuple[CaseResult, ...]
