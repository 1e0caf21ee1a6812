"""What the lab keeps of each run, so that a part can be run again and the tables still be whole."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

from pydantic import TypeAdapter

from lab import CHECKOUT
from memaccept.judge.verdicts import RANK, CaseResult, Result, Verdict

FILE = CHECKOUT / "lab/results.json"


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    reason: str
    """Empty where it was met."""

    @classmethod
    def of(cls, cases: list[CaseResult]) -> Self:
        worst = min(cases, key=lambda case: RANK[case.verdict])
        return cls(worst.verdict, "" if worst.verdict == "met" else worst.deciding.reason)


@dataclass(frozen=True)
class Row:
    """One run under one policy."""

    product: str
    version: str
    policy: str
    date: str
    outcome: Outcome
    fixtures: dict[str, Outcome]
    refused: int
    races: int
    """Rounds whose writes overlapped, and in how many of them one was refused."""

    @classmethod
    def of(cls, result: Result, only: str | None = None) -> Self:
        """With `only`, the row is about that one case."""
        cases = [case for case in result.cases if only in (None, case.id)]
        names = dict.fromkeys(case.fixture for case in cases)
        fixtures = {name: Outcome.of([case for case in cases if case.fixture == name]) for name in names}
        outcome = Outcome(result.verdict, result.conclusion)
        started = result.sanity is not None and result.sanity.verdict == "met"
        if started and (of_cases := Outcome.of(cases)) and (only or of_cases.verdict == result.verdict):
            outcome = of_cases
        races = Counter("conflict" in r.outcomes for case in cases for r in case.rounds if r.concurrent)
        product, version = result.candidate["name"], result.candidate["version"]
        date = result.started_at[:10]
        return cls(product, version, result.policy["name"], date, outcome, fixtures, races[True], races.total())


Results = dict[str, list[Row]]
"""By the name of a run or a pair."""
_FORMAT = TypeAdapter(Results)


def load() -> Results:
    return _FORMAT.validate_json(FILE.read_bytes()) if FILE.exists() else {}


def save(results: Results) -> None:
    FILE.write_bytes(_FORMAT.dump_json(dict(sorted(results.items())), indent=1) + b"\n")
