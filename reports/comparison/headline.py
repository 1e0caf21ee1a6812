"""Which candidate is closest, why, and what is left to do, in a few sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memaccept.judge.prose import counted, listed
from memaccept.reports.comparison.order import Field, Standing, advantage
from memaccept.reports.comparison.setups import unlike
from memaccept.reports.comparison.shortlist import Shortlist, quoted_titles
from memaccept.reports.view.findings import buyers_code_at_fault

_MAX_NAMED = 3


@dataclass(frozen=True)
class Headline:
    lead: str
    sentences: tuple[str, ...]
    tone: str = "aside"
    """That of a pass only where the closest candidate passed."""


def headline(shortlist: Shortlist) -> Headline:
    order = shortlist.order
    unplaced = tuple(
        f"{shortlist.names[each.candidate]} has no place, because {each.run.why_it_decides_nothing}."
        for each in order.undecided
    )
    if not order.fields:
        return Headline("These runs don't show which candidate is closest.", unplaced, "unverified")
    if len(order.fields) > 1:
        within = [_within(field, shortlist) for field in order.fields if len(field.standings) > 1]
        lead = "No candidate can be called closest, because they were not tested alike."
        return Headline(lead, (*within, *unplaced), "unverified")
    [field] = order.fields
    leaders = field.leaders
    names = listed(_name(each, shortlist) for each in leaders)
    sentences = []
    if len(field.standings) == 1:
        lead = f"{names} is the only candidate with a finished test, so there is nothing to hold it against."
    elif len(leaders) > 1:
        lead = f"{names} are level, and closest to what you need."
    else:
        lead = f"{names} is closest to what you need."
    if order.undecided and len(field.standings) > 1:
        lead = f"Of those with a finished test, {lead}"
    if len(leaders) < len(field.standings):
        runner_up = field.standings[len(leaders)]
        sentences.append(" ".join(_why(leaders, runner_up, shortlist)))
    for leader in leaders:
        sentences.append(" ".join(_what_is_left(leader, shortlist.names[leader.candidate])))
    if any(unlike([each.candidate.run for each in field.standings])):
        sentences.append(
            "Some tests didn't fit every candidate. What such a test found also counts against those that missed it."
        )
    passed = all(each.run.result.verdict == "met" and not each.problems for each in leaders)
    return Headline(lead, (*sentences, *unplaced), "met" if passed else "aside")


def _name(standing: Standing, shortlist: Shortlist) -> str:
    name = shortlist.names[standing.candidate]
    return name if standing.run is standing.candidate.run else f"{name} with the {standing.run.workflow} workflow"


def _why(leaders: Sequence[Standing], runner_up: Standing, shortlist: Shortlist) -> Iterator[str]:
    """With whatever would make the bare figures unfair to the next candidate."""
    subject = "It has" if len(leaders) == 1 else "They have"
    yield f"{subject} {advantage(leaders[0], runner_up)} than the next, {_name(runner_up, shortlist)}."
    if any(each.kind == "open" for each in runner_up.problems):
        yield "That counts what was not ruled out, as well as what was found."
    has_problems = bool(runner_up.candidate.found(runner_up.run))
    if leaders[0].run.workflow and has_problems and not any(run.workflow for run in runner_up.candidate.runs):
        yield "No workflow was tried above that one."


def _within(field: Field, shortlist: Shortlist) -> str:
    everyone = listed(shortlist.names[each.candidate] for each in field.standings)
    if len(field.leaders) == len(field.standings):
        return f"{everyone} sat the same test, and are level."
    closest = listed(_name(each, shortlist) for each in field.leaders)
    return f"{everyone} sat the same test. Closest of them: {closest}."


def _what_is_left(standing: Standing, subject: str) -> Iterator[str]:
    run = standing.run
    if code := buyers_code_at_fault(each for each in run.result.findings if each.counts):
        yield f"{subject} did not pass the test, but only {code} was at fault."
    elif run.result.verdict != "met":
        yield f"{subject} did not pass the test."
    elif accepted := sum(each.waived for each in run.result.findings):
        yield f"{subject} passed the test, with {counted(accepted, 'finding')} known and accepted."
    else:
        yield f"{subject} passed the test."
    if run.workflow:
        yield f"You would have to build the {run.workflow} workflow."
    if run.description.isolated_by_adapter:
        yield "You would have to keep tenants apart yourself."
    if found := standing.candidate.found(run):
        more = f" (and {len(found) - _MAX_NAMED} more)" if len(found) > _MAX_NAMED else ""
        titles = quoted_titles(found[:_MAX_NAMED]) + more
        them = "it" if len(found) == 1 else "them"
        yield f"You would have to solve or accept {titles}: nothing was shown to mend {them}."
    if open_ := len(standing.problems) - len(found):
        yield f"The test did not rule out {counted(open_, 'other problem' if found else 'problem')}."
