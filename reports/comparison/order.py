"""The order of the candidates. It follows a stated rule, step by step, and there is no score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from memaccept.judge.verdicts import Severity
from memaccept.reports.comparison.candidates import Candidate
from memaccept.reports.comparison.problems import Problem
from memaccept.reports.comparison.runs import Run
from memaccept.reports.comparison.setups import fixtures_with_no_case, sat_alike, thoroughness
from memaccept.reports.view.sheet import SheetLine

RULE = (
    "The candidate with the fewest serious problems comes first. Where that is level, the next of these decides: "
    "fewer of them are bugs, fewer medium problems, fewer minor ones, less to build, less left untested, more of your "
    "own questions answered. A problem that a workflow was shown to mend no longer counts. One that another candidate "
    "has, and that was not ruled out here, counts as if it had been found, and a requirement that was left undecided "
    "counts as serious. Only candidates that sat the same test to its end are put in order. There is no score."
)


@dataclass(frozen=True)
class Standing:
    """A candidate at its best: alone, or with a workflow that leaves it fewer problems."""

    candidate: Candidate
    run: Run

    @property
    def problems(self) -> tuple[Problem, ...]:
        return self.candidate.problems[self.run]

    def count(self, severity: Severity) -> int:
        return sum(each.severity == severity for each in self.problems)

    @property
    def serious_bugs(self) -> int:
        """What was not ruled out may be one."""
        return sum(each.severity == "high" and each.kind != "gap" for each in self.problems)

    @property
    def parts_to_build(self) -> int:
        return bool(self.run.workflow) + bool(self.run.description.isolated_by_adapter)

    @property
    def untested(self) -> list[SheetLine]:
        return [line for line in self.run.lines.values() if line.guarantee.required and line.found == "not tested"]

    @property
    def count_untested(self) -> int:
        return len(self.untested) + len(fixtures_with_no_case(self.run))

    @property
    def own_questions_found(self) -> int:
        """A recall that lists the whole scope has found nothing."""
        own_data = self.run.result.own_data
        return own_data.found if own_data and not self.run.description.recall_ignores_query else 0


@dataclass(frozen=True)
class Step:
    advantage: str
    """What the better candidate has."""
    figure: Callable[[Standing], int]
    more_is_better: bool = False

    def key(self, standing: Standing) -> int:
        return -self.figure(standing) if self.more_is_better else self.figure(standing)


_STEPS = (
    Step("fewer serious problems", lambda each: each.count("high")),
    Step("fewer serious problems that are or may be bugs", lambda each: each.serious_bugs),
    Step("fewer medium problems", lambda each: each.count("medium")),
    Step("fewer minor problems", lambda each: each.count("low")),
    Step("fewer parts for you to build", lambda each: each.parts_to_build),
    Step("less left untested", lambda each: each.count_untested),
    Step("more of your own questions answered", lambda each: each.own_questions_found, more_is_better=True),
)


@dataclass(frozen=True)
class Field:
    """Candidates that sat the same test to its end, the closest first."""

    standings: tuple[Standing, ...]

    def place_of(self, standing: Standing) -> int:
        """From 1. Those that the rule doesn't tell apart share a place."""
        return 1 + sum(_key(other) < _key(standing) for other in self.standings)

    @property
    def leaders(self) -> list[Standing]:
        return [each for each in self.standings if self.place_of(each) == 1]


@dataclass(frozen=True)
class Order:
    fields: tuple[Field, ...]
    """The most thorough test first."""
    undecided: tuple[Standing, ...]
    """Those whose run broke, was cut short or is unverified. They have no place."""

    @property
    def decided(self) -> list[Standing]:
        return [standing for field in self.fields for standing in field.standings]

    @property
    def standings(self) -> list[Standing]:
        return [*self.decided, *self.undecided]

    def place_of(self, standing: Standing) -> int | None:
        """None also for a candidate with no other in its field."""
        field = next((each for each in self.fields if standing in each.standings), None)
        return field.place_of(standing) if field and len(field.standings) > 1 else None


def order_of(candidates: Sequence[Candidate]) -> Order:
    groups: list[list[Candidate]] = []
    undecided = []
    for candidate in candidates:
        if candidate.run.why_it_decides_nothing:
            undecided.append(Standing(candidate, candidate.run))
        elif group := next((each for each in groups if sat_alike(each[0].run, candidate.run)), None):
            group.append(candidate)
        else:
            groups.append([candidate])
    groups.sort(key=lambda group: thoroughness(group[0].run), reverse=True)
    return Order(tuple(Field(tuple(sorted(map(_at_its_best, group), key=_key))) for group in groups), tuple(undecided))


def advantage(better: Standing, worse: Standing) -> str:
    """The step of the rule that puts the one before the other, as in "fewer serious problems (1 against 3)"."""
    step = next(step for step in _STEPS if step.key(better) != step.key(worse))
    return f"{step.advantage} ({step.figure(better):,} against {step.figure(worse):,})"


def _key(standing: Standing) -> tuple[int, ...]:
    return tuple(step.key(standing) for step in _STEPS)


def _at_its_best(candidate: Candidate) -> Standing:
    helping = [each.run for each in candidate.workflows if each.mends and not each.why_it_does_not_count]
    return min((Standing(candidate, run) for run in (candidate.run, *helping)), key=_key)
