"""The first screen: what each candidate would cost, and what is said once because it holds for all of them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from memaccept.judge.prose import clip, listed, quote, sentence
from memaccept.reports.comparison import own_facts
from memaccept.reports.comparison.candidates import Candidate, WithAWorkflow
from memaccept.reports.comparison.cells import SEVERITIES, Cell, Item, Part
from memaccept.reports.comparison.order import Order, Standing
from memaccept.reports.comparison.problems import Problem, whether
from memaccept.reports.comparison.runs import Run
from memaccept.reports.comparison.setups import fixtures_with_no_case

_MAX_ITEMS = 4
_ONLY_SHARED = "Only those listed below for all"


@dataclass(frozen=True)
class Card:
    place: int | None
    name: str
    anchor: str
    remarks: tuple[str, ...]
    """What it is, how many problems are left, and why it has no place."""
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Shortlist:
    order: Order
    names: dict[Candidate, str]

    @property
    def cards(self) -> list[Card]:
        return [self._card(standing) for standing in self.order.standings]

    @property
    def shared(self) -> list[Part]:
        """Each problem links to the first candidate's proof. The table of findings links to the others'."""
        count = len(self.order.decided)
        everyone, nobody = ("Both", "Neither") if count == 2 else (f"All {count}", f"None of the {count}")
        which = " with a finished test" if self.order.undecided else ""
        parts = [
            Part(f"{everyone}{which} have these problems", tuple(map(_item, self._shared_problems.values()))),
            Part(f"{nobody}{which} was tested for these", tuple(self._shared_untested.values())),
        ]
        return [part for part in parts if part.items]

    @cached_property
    def _shared_problems(self) -> dict[str, Problem]:
        found = [
            {_likeness(each): each for each in one.candidate.found(one.candidate.run)} for one in self.order.decided
        ]
        return {key: found[0][key] for key in _in_all(found)}

    @cached_property
    def _shared_untested(self) -> dict[str, Item]:
        untested = [_untested(standing) for standing in self.order.decided]
        return {key: untested[0][key] for key in _in_all(untested)}

    def _card(self, standing: Standing) -> Card:
        candidate = standing.candidate
        parts = [
            Part("Bugs", self._found(standing, "bug")),
            Part("Gaps", self._found(standing, "gap")),
            Part("What you would have to build", tuple(_to_build(standing))),
            Part("Not tested", self._not_tested(standing)),
        ]
        if any(run.result.own_data for each in self.order.standings for run in each.candidate.runs):
            parts.append(Part("On your own data", own_facts.in_brief(standing.run)))
        place, name = self.order.place_of(standing), self.names[candidate]
        return Card(place, name, candidate.run.anchor, tuple(self._remarks(standing)), tuple(parts))

    def _remarks(self, standing: Standing) -> Iterator[str]:
        run = standing.candidate.run
        if run.settings.label:
            yield run.full_name
        if run.is_reference:
            yield "The kit's own reference: no product."
        if run.why_it_decides_nothing:
            yield f"No place, because {run.why_it_decides_nothing}."
            return
        if len(self.order.fields) > 1:
            [field] = (each for each in self.order.fields if standing in each.standings)
            rivals = [self.names[each.candidate] for each in field.standings if each is not standing]
            yield f"Placed only against {listed(rivals)}." if rivals else "No place, because no other sat its test."
        with_workflow = " left with the workflow" if standing.run is not run else ""
        yield f"Problems{with_workflow}: {_tally(standing.candidate.found(standing.run))}."
        if open_ := [each for each in standing.problems if each.kind == "open"]:
            yield f"Not ruled out, and so counted too: {_tally(open_)}."

    def _found(self, standing: Standing, kind: str) -> Cell:
        candidate, run = standing.candidate, standing.candidate.run
        found = [each for each in candidate.found(run) if each.kind == kind]
        own = found
        if not run.why_it_decides_nothing:
            own = [each for each in found if _likeness(each) not in self._shared_problems]
        mended = {each.id for tried in candidate.workflows if tried.run is standing.run for each in tried.mends}
        items = [_item(each, is_mended=each.id in mended) for each in own]
        if items:
            return _shortened(items, run)
        if found:
            return (Item(_ONLY_SHARED, "shared"),)
        if any(each.kind == kind and not each.counts for each in run.result.findings):
            return (Item("None that your policy counts", "set-aside"),)
        return (Item("None so far" if run.why_it_decides_nothing else "None found", run.anchor),)

    def _not_tested(self, standing: Standing) -> Cell:
        run = standing.run
        if run.why_it_decides_nothing:
            required = [line for line in run.lines.values() if line.guarantee.required]
            without = sum(line.found in ("undecided", "not tested") for line in required)
            why = "" if run.result.verdict == "not-met" else clip(run.result.conclusion, 240)
            return (Item(f"{without} of your {len(required)} requirements have no result", run.anchor, note=why),)
        items = [_item(each) for each in standing.problems if each.kind == "open"]
        items += [item for key, item in _untested(standing).items() if key not in self._shared_untested]
        if items:
            return _shortened(items, run)
        return (Item(_ONLY_SHARED, "shared") if _untested(standing) else Item("Nothing that you require", run.anchor),)


def _tally(problems: Sequence[Problem]) -> str:
    counts = Counter(SEVERITIES[each.severity] for each in problems)
    return ", ".join(f"{count} {severity}" for severity, count in counts.items()) or "none"


def _in_all(entries: Sequence[Collection[str]]) -> list[str]:
    """Nothing is shared where there is only one."""
    if len(entries) < 2:
        return []
    return [key for key in entries[0] if all(key in each for each in entries)]


def _likeness(problem: Problem) -> str:
    """A problem that is worse in one candidate than in another is a difference between them."""
    return f"{problem.id}: {problem.severity} {problem.kind}"


def _item(problem: Problem, *, is_mended: bool = False) -> Item:
    severity = SEVERITIES[problem.severity]
    if problem.kind == "open":
        tag = "undecided" if problem.id == problem.guarantee else "not ruled out"
        return Item(problem.title, problem.anchor, tag, "unverified", f"Counted as {severity}.")
    if is_mended:
        return Item(problem.title, problem.anchor, severity, "aside", "The workflow mends it.")
    return Item(problem.title, problem.anchor, severity, problem.severity)


def _untested(standing: Standing) -> dict[str, Item]:
    """By their ids, the required guarantees that no problem already stands for, and the idle fixtures."""
    said = {each.guarantee for each in standing.problems if each.kind == "open"}
    names = {line.guarantee.id: whether(line) for line in standing.untested if line.guarantee.id not in said}
    items = {name: Item(title, standing.run.anchor_of_guarantee(name)) for name, title in names.items()}
    for name in fixtures_with_no_case(standing.run):
        items[f"fixture {name}"] = Item(f"The test {quote(name)}", standing.run.anchor, note=standing.run.about(name))
    return items


def _shortened(items: Sequence[Item], run: Run) -> Cell:
    """What is serious is never left out."""
    serious = sum(item.tone == "high" for item in items)
    most = max(_MAX_ITEMS, serious)
    if len(items) <= most + 1:
        return tuple(items)
    return (*items[:most], Item(f"and {len(items) - most} more", run.anchor))


def quoted_titles(problems: Sequence[Problem]) -> str:
    return listed(quote(each.title) for each in problems)


def _to_build(standing: Standing) -> Iterator[Item]:
    candidate, run = standing.candidate, standing.candidate.run
    if run.workflow:
        note = f"{_must_build(run)} The product was not tested without it."
        yield Item(f"The {run.workflow} workflow", run.anchor, note=note)
    for workflow in candidate.workflows:
        yield _with_a_workflow(workflow, is_taken=workflow.run is standing.run)
    if how := run.description.isolated_by_adapter:
        anchor = run.anchor_of_guarantee("scopes-are-isolated")
        yield Item("Keeping tenants apart", anchor, note=f"The test's adapter did it, by {clip(how, 200)}.")
    if run.why_it_decides_nothing:
        yield Item("Unknown")
    elif candidate.found(standing.run):
        what = "its problems" if standing.run is run else "the rest"
        note = "No fix was shown to work."
        if not (candidate.workflows or run.workflow):
            note = "No fix was shown to work, as no workflow (code of your own above the store) was tried."
        elif any(workflow.mends for workflow in candidate.workflows if workflow.run is not standing.run):
            note = "No other fix was shown to work."
        yield Item(f"A fix of your own for {what}", note=note)
    elif not standing.parts_to_build:
        yield Item("Nothing, for what was tested")


def _must_build(run: Run) -> str:
    return sentence(f"You must build {clip(run.description.must_build, 400)}")


def _with_a_workflow(workflow: WithAWorkflow, *, is_taken: bool) -> Item:
    run, notes = workflow.run, []
    if workflow.mends:
        notes += [f"It mends {quoted_titles(workflow.mends)}.", _must_build(run)]
    else:
        notes.append("It was not shown to mend anything.")
    if workflow.brings:
        notes.append(f"With it comes {quoted_titles(workflow.brings)}.")
    if workflow.why_it_does_not_count:
        notes.append(f"It has no part in the order, because {workflow.why_it_does_not_count}.")
    text = f"The {run.workflow} workflow" if is_taken else f"Tried: the {run.workflow} workflow"
    return Item(text, run.anchor, note=" ".join(notes))
