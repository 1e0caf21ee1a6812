"""Verdicts, and the shape of `result.json`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

Verdict = Literal["not-met", "error", "unverified", "met"]
Coverage = Verdict | Literal["not-tested"]
Severity = Literal["high", "medium", "low"]
AtFault = Literal["candidate", "guard", "answerer"]
"""The candidate, together with any workflow above it; or the buyer's own guard or answerer."""
RANK: dict[Verdict, int] = {"not-met": 0, "error": 1, "unverified": 2, "met": 3}


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """With nothing to go on, nothing is verified."""
    return min(verdicts, key=RANK.__getitem__, default="unverified")


@dataclass(frozen=True)
class Check:
    """The worst mark of one layer in one case."""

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
    """JSON data for the workload's own part of the report."""
    not_tested: str = ""
    """Why it doesn't apply to this candidate. Such a case is left out of the run's `cases`, and lowers nothing."""

    @property
    def deciding(self) -> Check:
        return min(self.checks, key=lambda check: RANK[check.verdict])


@dataclass(frozen=True)
class Anomaly:
    """One way in which a guarantee was broken, with its first witness."""

    guarantee: str
    kind: str
    summary: str
    expected: str
    observed: str
    case: str
    round: int | None
    calls: tuple[int, ...]
    """Event numbers in the evidence."""
    rounds: int
    """How many rounds of the run had it."""
    cases: tuple[str, ...]
    """Every case that had it."""
    counts: bool
    """Whether it lowers a case. It doesn't if it is waived."""


@dataclass(frozen=True)
class CitedClaim:
    text: str
    source: str


@dataclass(frozen=True, kw_only=True)
class Finding:
    """The anomalies that one behaviour explains."""

    id: str
    """The same for the same behaviour in every run, seed and product."""
    title: str
    summary: str
    needs: str
    """Its circumstance, in words."""
    guarantees: tuple[str, ...]
    """Those that it breaks, the leading one first."""
    severity: Severity
    kind: Literal["bug", "gap"]
    """The product breaks its own promise, or the buyer requires what the vendor never promised."""
    claim: CitedClaim | None
    """The claim that decided `kind`."""
    at_fault: AtFault
    caveat: str
    counts: bool
    """Whether it lowers the verdict. It doesn't if it is waived, or breaks only what the policy doesn't require."""
    waived: bool
    anomalies: tuple[str, ...]
    """Their kinds, that of the example first."""
    example: str
    """Its simplest anomaly. The fields from here to `calls` are that one's."""
    expected: str
    observed: str
    case: str
    round: int | None
    calls: tuple[int, ...]
    rounds: int
    """How many rounds of the run had it."""
    cases: tuple[str, ...]

    @property
    def why_it_does_not_count(self) -> str:
        if self.counts:
            return ""
        return "waived" if self.waived else "not required"


@dataclass(frozen=True)
class GuaranteeResult:
    id: str
    verdict: Coverage
    required: bool
    waived: bool
    rounds: int
    """How many rounds put it to the test."""
    reason: str
    """Why it is broken or undecided."""
    tried: tuple[str, ...] = ()
    """The circumstances that it held under."""
    provided_by_adapter: str = ""
    """How the adapter, and not the product, provides it."""
    found: int | None = None
    asked: int | None = None
    """For `questions-find-facts`: the buyer's questions at the full size, before any correction."""


@dataclass(frozen=True, kw_only=True)
class OwnQuestion:
    """One of the buyer's questions, asked once. Long texts are shortened."""

    fact: str
    """Where its text stands in the file, such as "line 7"."""
    text: str
    question: str
    rank: int | None
    """The text's place among the hits, from 1. None if it wasn't found."""
    is_undecided: bool
    """A rewritten record among the hits may be the fact."""
    is_refused: bool
    """The candidate didn't take the text in the first place."""
    in_its_place: tuple[str, ...]
    """After a miss, the first hits."""
    change: str
    """`corrected` or `deleted`, where the fact has been."""
    old_value: str
    """The corrected or deleted text, if that came back."""


@dataclass(frozen=True)
class Times:
    """Of one kind of call, in seconds."""

    calls: int
    median: float
    p95: float


@dataclass(frozen=True, kw_only=True)
class AtSize:
    records: int
    asked: int
    """Of the buyer's questions, those that were asked at every size."""
    found: int
    landmarks_asked: int
    """Facts of the kit's own that were stored before the crowd, and asked for in their own words."""
    landmarks_found: int
    write: Times | None
    recall: Times | None


@dataclass(frozen=True, kw_only=True)
class OwnData:
    """What came of `--mem-facts` and `--mem-crowd`."""

    sizes: tuple[AtSize, ...]
    questions: tuple[OwnQuestion, ...] = ()
    """At the full size, before any correction."""
    after_changes: tuple[OwnQuestion, ...] = ()
    """Those whose fact was then corrected or deleted, asked again."""

    @property
    def found(self) -> int:
        return sum(question.rank is not None for question in self.questions)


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
    guarantees: tuple[GuaranteeResult, ...]
    findings: tuple[Finding, ...]
    anomalies: tuple[Anomaly, ...]
    """Those that the findings are made of, in the order of harm."""
    policies: dict[str, Coverage]
    not_tested: dict[str, str]
    """By id, why each case that doesn't apply to the candidate doesn't."""
    own_data: OwnData | None
    sanity: CaseResult | None
    cases: tuple[CaseResult, ...]

    @property
    def explained_cases(self) -> set[str]:
        """The ids of those that showed a finding which counts."""
        return {case for finding in self.findings if finding.counts for case in finding.cases}
