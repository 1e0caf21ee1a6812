"""How each run did on the buyer's own facts, and at the buyer's size."""

from collections.abc import Sequence

from memaccept.judge.prose import counted, quote
from memaccept.judge.verdicts import OwnQuestion
from memaccept.reports.comparison.cells import Cell, Grid, Item, Row
from memaccept.reports.comparison.runs import Run
from memaccept.reports.text import duration

ANCHOR = "own-facts"
_GUARANTEE = "questions-find-facts"
_MAX_QUESTIONS = 25


def in_brief(run: Run) -> Cell:
    own_data = run.result.own_data
    if own_data is None:
        return (Item("Not tested"),)
    items = []
    if run.settings.facts and run.settings.facts.questions:
        items.append(_found(run))
    if outdated := sum(bool(each.old_value) for each in own_data.after_changes):
        items.append(Item(f"{counted(outdated, 'question')} got a corrected or deleted text back", ANCHOR))
    largest = own_data.sizes[-1]
    if largest.recall:
        median = duration(largest.recall.median * 1e9)
        items.append(Item(f"A search takes {median}", ANCHOR, note=f"among {counted(largest.records, 'record')}"))
    return tuple(items)


def _found(run: Run) -> Item:
    own_data = run.result.own_data
    if not (own_data and own_data.questions):
        return Item("Its run ended before your questions were asked", run.anchor)
    notes = []
    if undecided := sum(each.is_undecided for each in own_data.questions):
        notes.append(f"Of {undecided:,} more it can't be told.")
    tone = run.lines[_GUARANTEE].tone
    if run.description.recall_ignores_query:
        notes.append("It doesn't search: it returns all that it holds.")
        tone = "aside"
    count = f"{own_data.found:,} of {len(own_data.questions):,}"
    return Item("questions found their fact", ANCHOR, count, tone, " ".join(notes))


def summary_grid(runs: Sequence[Run]) -> Grid:
    return Grid("Result", tuple(run.label for run in runs), (Row("own", "In all", tuple(map(in_brief, runs))),))


def questions_grid(runs: Sequence[Run]) -> tuple[Grid, int]:
    """The questions that some run missed, first those that another found, and how many more such there are."""
    asked = [_by_question(run) for run in runs]
    missed = list(dict.fromkeys(key for each in asked for key, question in each.items() if question.rank is None))
    missed.sort(key=lambda key: not any(each[key].rank for each in asked if key in each))
    rows = (
        Row(fact, question, tuple(_outcome(each.get((fact, question))) for each in asked))
        for fact, question in missed[:_MAX_QUESTIONS]
    )
    grid = Grid("A question that was missed", tuple(run.label for run in runs), tuple(rows))
    return grid, len(missed[_MAX_QUESTIONS:])


def _by_question(run: Run) -> dict[tuple[str, str], OwnQuestion]:
    own_data = run.result.own_data
    return {(each.text, each.question): each for each in own_data.questions} if own_data else {}


def _outcome(question: OwnQuestion | None) -> Cell:
    if question is None:
        return (Item(tag="not asked"),)
    if question.rank is not None:
        return (Item(tag="found", tone="met", note=f"as hit {question.rank:,}"),)
    if question.is_undecided:
        return (Item(tag="undecided", tone="unverified"),)
    note = f"First came {quote(question.in_its_place[0])}" if question.in_its_place else "Nothing came back."
    if question.is_refused:
        note = "The fact itself was refused."
    return (Item(tag="missed", tone="not-met", note=note),)
