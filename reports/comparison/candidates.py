"""A candidate is a product in one set-up, together with the workflows that were tried above it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from memaccept.reports.comparison.findings import Behaviour
from memaccept.reports.comparison.problems import Problem, problems_of
from memaccept.reports.comparison.runs import Run
from memaccept.reports.comparison.setups import chosen_options, sat_alike


@dataclass(frozen=True)
class WithAWorkflow:
    """A run through a workflow, held against the run of the product alone."""

    run: Run
    mends: tuple[Problem, ...]
    brings: tuple[Problem, ...]
    """What was found only with the workflow."""
    why_it_does_not_count: str


@dataclass(frozen=True, eq=False)
class Candidate:
    run: Run
    """Of the product alone, unless it was tested only through a workflow."""
    through_workflows: tuple[Run, ...]
    behaviours: Sequence[Behaviour]
    """Those of the whole comparison."""

    @property
    def runs(self) -> tuple[Run, ...]:
        return (self.run, *self.through_workflows)

    @cached_property
    def problems(self) -> dict[Run, tuple[Problem, ...]]:
        return {run: problems_of(run, self.behaviours) for run in self.runs}

    def found(self, run: Run) -> list[Problem]:
        return [each for each in self.problems[run] if each.kind != "open"]

    @cached_property
    def workflows(self) -> tuple[WithAWorkflow, ...]:
        return tuple(map(self._with_a_workflow, self.through_workflows))

    def _with_a_workflow(self, run: Run) -> WithAWorkflow:
        gone = {each.id for each in self.behaviours if not each.findings_of(run) and self._is_mended(each, run)}
        had = {each.id for each in self.found(self.run)}
        why_not = run.why_it_decides_nothing
        if not (why_not or sat_alike(self.run, run)):
            why_not = "it sat another test than the product alone"
        return WithAWorkflow(
            run=run,
            mends=tuple(each for each in self.found(self.run) if each.id in gone),
            brings=tuple(each for each in self.found(run) if each.id not in had),
            why_it_does_not_count=why_not,
        )

    def _is_mended(self, behaviour: Behaviour, run: Run) -> bool:
        """Only the cases that showed it in this product matter, and not those that did in another."""
        own = Behaviour(behaviour.id, tuple(each for each in behaviour.seen if each[0] is self.run))
        return bool(own.seen) and own.absence_from(run) == "not found"


def candidates_of(runs: Sequence[Run], behaviours: Sequence[Behaviour]) -> list[Candidate]:
    """In the order given."""
    beneath = {run: _product_alone(run, runs) for run in runs}
    return [
        Candidate(run, tuple(each for each in runs if beneath[each] is run), behaviours)
        for run in runs
        if beneath[run] is None
    ]


def _product_alone(run: Run, runs: Sequence[Run]) -> Run | None:
    """For a run through a workflow: the same product's without one, by preference from the same test."""
    if not run.workflow:
        return None
    alone = [each for each in runs if not (each.workflow or each.why_it_decides_nothing)]
    same = [each for each in alone if _set_up(each) == _set_up(run)]
    return min(same, key=lambda each: not sat_alike(each, run), default=None)


def _set_up(run: Run) -> tuple[object, ...]:
    """All that makes the product what it is. A workflow gets no credit for a change in any of it."""
    settings = run.settings
    adapters = [code.sha256 for code in settings.own_code if code.role == "adapter"]
    adapter = (settings.adapter, adapters, chosen_options(run.judged))
    return (run.result.candidate, adapter, settings.installed, settings.stand_in, settings.upstream)
