"""What stands against one run: what was found, and what was not ruled out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from memaccept.judge.goals import Goal
from memaccept.judge.verdicts import Finding, Severity
from memaccept.reports.comparison.absence import looked_for, was_there
from memaccept.reports.comparison.findings import Behaviour, gravity
from memaccept.reports.comparison.runs import Run
from memaccept.reports.view.findings import blame_for
from memaccept.reports.view.sheet import SheetLine


@dataclass(frozen=True)
class Problem:
    id: str
    """Of its effect, its guarantee or its case."""
    title: str
    severity: Severity
    kind: Literal["bug", "gap", "open"]
    """An open one was not ruled out. It counts as if it had been found, so that testing less gains nothing."""
    anchor: str
    guarantee: str = ""


def problems_of(run: Run, behaviours: Sequence[Behaviour]) -> tuple[Problem, ...]:
    """Worst first. An effect is found once, however many ways lead to it."""
    problems = [problem for each in behaviours for problem in _of_a_behaviour(run, each)]
    covered = {each.guarantee for each in problems if each.kind == "open" and each.severity == "high"}
    for line in _left_undecided(run):
        if (name := line.guarantee.id) not in covered:
            problems.append(Problem(name, whether(line), "high", "open", run.anchor_of_guarantee(name), name))
    problems += _failed_own_tests(run)
    return tuple(sorted(problems, key=lambda each: (gravity(each.severity), each.kind == "open")))


def whether(line: SheetLine) -> str:
    """A guarantee's title as an open question, so that nobody reads it as a result."""
    return f"Whether {line.title[0].lower()}{line.title[1:]}"


def _of_a_behaviour(run: Run, behaviour: Behaviour) -> Iterator[Problem]:
    """The run's own worst finding, and any worse one of another run's that it didn't look for."""
    own = behaviour.findings_of(run)
    found = next((each for each in own if each.counts and each.at_fault == "candidate"), None)
    if found:
        kind = found.kind if blame_for(found, run.result).is_the_products else "gap"
        anchor = run.anchor_of_finding(found)
        yield Problem(behaviour.id, found.title, found.severity, kind, anchor, found.guarantees[0])
    missed = next(_not_ruled_out(run, behaviour), None)
    if missed and (found is None or gravity(missed.severity) < gravity(found.severity)):
        guarantee = missed.guarantees[0]
        yield Problem(
            behaviour.id, missed.title, missed.severity, "open", run.anchor_of_guarantee(guarantee), guarantee
        )


def _not_ruled_out(run: Run, behaviour: Behaviour) -> Iterator[Finding]:
    """The other runs' findings that would count in this one, had it looked and found them."""
    policy = run.judged.review.judge.policy
    for other, finding in behaviour.seen:
        guarantee = finding.guarantees[0]
        would_count = finding.at_fault == "candidate" and policy.holds_against(guarantee, finding.id)
        if not would_count or was_there(finding, run.result.findings):
            continue
        if not looked_for(finding, other.judged, run.judged):
            yield finding


def _left_undecided(run: Run) -> Iterator[SheetLine]:
    """The required guarantees that the run was to try, and neither kept nor broke."""
    cases = run.judged.review.transcript.cases
    goals = [Goal.of(cases[case.id]) for case in run.result.cases if case.verdict in ("unverified", "error")]
    named = run.judged.review.judge.policy.named
    for name, line in run.lines.items():
        was_to_be_tried = name in named or any(goal.names(name) for goal in goals)
        if line.guarantee.required and (line.found == "undecided" or (line.found == "not tested" and was_to_be_tried)):
            yield line


def _failed_own_tests(run: Run) -> Iterator[Problem]:
    explained = run.result.explained_cases
    for case in run.result.cases:
        if case.verdict == "not-met" and case.id not in explained:
            yield Problem(case.id, f"A test of your own fails: {case.id}", "high", "gap", f"{run.anchor}-troubles")
