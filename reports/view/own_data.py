"""What came of the buyer's own facts and questions, and of a crowd."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memaccept.evidence.transcript import Transcript
from memaccept.judge.findings.effects import EFFECTS
from memaccept.judge.policy import Policy
from memaccept.judge.prose import counted, listed
from memaccept.judge.verdicts import OwnData, OwnQuestion, Result
from memaccept.reports.text import duration
from memaccept.reports.view.growth import Growth, Series, growth

_MOST_ROWS = 100
"""In one list, so that the page stays small whatever the texts are."""
_RANKS = {"first": range(1, 2), "second or third": range(2, 4), "fourth to tenth": range(4, 11)}


@dataclass(frozen=True)
class Row:
    asked: OwnQuestion
    outcome: str
    """In the kit's words. `quoted` follows it."""
    quoted: tuple[str, ...] = ()


@dataclass(frozen=True)
class Questions:
    title: str
    rows: tuple[Row, ...]
    left_out: int
    is_bad_news: bool


@dataclass(frozen=True)
class OwnDataView:
    title: str
    lead: str
    """The count that matters most."""
    sentences: tuple[str, ...]
    """None of them has a text of the buyer's."""
    growth: Growth | None
    lists: tuple[Questions, ...]
    privacy: str


def own_data_view(run: Transcript, result: Result, policy: Policy) -> OwnDataView | None:
    file, data = run.settings.facts, result.own_data or OwnData(sizes=())
    if not (file or run.settings.crowd):
        return None
    lead, *sentences = [*_of_the_questions(run, data, policy), *_of_the_changes(data), *_of_the_crowd(run, data)]
    privacy = ""
    if file and file.is_the_example:
        sentences.insert(0, "This run had the kit's fictional example in the place of your own facts and questions.")
    elif file:
        privacy = (
            f"The bundle and its reports hold the facts and questions of {file.name}, so share them only with those "
            "who may read that file. A reproducer leaves them out."
        )
    return OwnDataView(
        title="Your own facts" if file else "At your size",
        lead=lead,
        sentences=tuple(sentences),
        growth=_growth(data, policy),
        lists=tuple(each for each in _lists(data, is_ranked=_is_ranked(run)) if each.rows),
        privacy=privacy,
    )


def _growth(data: OwnData, policy: Policy) -> Growth | None:
    """The policy's share is of all the questions, so a plot of a sample of them has no such limit."""
    if _is_sampled(data):
        policy = policy.model_copy(update={"min_recall": 0})
    return growth([Series("", data.sizes)], policy)


def _is_ranked(run: Transcript) -> bool:
    """Where recall only lists the scope, a fact's place among the hits says nothing."""
    return not run.candidate.description.recall_ignores_query


def _is_sampled(data: OwnData) -> bool:
    return any(size.asked < len(data.questions) for size in data.sizes)


def _of_the_questions(run: Transcript, data: OwnData, policy: Policy) -> Iterator[str]:
    file, questions = run.settings.facts, data.questions
    if file is None:
        return
    if not questions:
        yield f"None of your {counted(file.questions, 'question')} was asked at the full size."
        return
    records = counted(data.sizes[-1].records, "record")
    yield f"{data.found:,} of your {counted(file.questions, 'question')} found their fact, among {records}."
    if not _is_ranked(run):
        yield "The candidate's recall lists the whole scope, so it finds a fact whatever the question."
    needed = next(n for n in range(file.questions + 1) if n / file.questions >= policy.min_recall)
    yield f"The policy asks for {needed:,}."
    if data.found < needed:
        yield EFFECTS["questions-miss-facts"].caveat
    if _is_ranked(run) and (ranks := [each.rank for each in questions if each.rank]):
        yield f"Among the hits, the fact came {listed(_places(ranks))}."
    if refused := sum(each.is_refused for each in questions):
        yield f"For {counted(refused, 'question')}, the candidate hadn't taken the fact."
    if undecided := sum(each.is_undecided for each in questions):
        yield f"For {counted(undecided, 'question')} it can't be told, as a rewritten hit may be the fact."
    if unasked := file.questions - len(questions):
        yield f"The run didn't get an answer to {counted(unasked, 'question')}."


def _places(ranks: Sequence[int]) -> Iterator[str]:
    for place, span in _RANKS.items():
        if number := sum(rank in span for rank in ranks):
            yield f"{place} for {number:,}"
    if lower := [rank for rank in ranks if not any(rank in span for span in _RANKS.values())]:
        yield f"lower for {len(lower):,} (down to rank {max(lower):,})"


def _of_the_changes(data: OwnData) -> Iterator[str]:
    for change in ("corrected", "deleted"):
        if questions := [each for each in data.after_changes if each.change == change]:
            facts = counted(len({each.fact for each in questions}), "fact")
            old, new = sum(bool(each.old_value) for each in questions), sum(bool(each.rank) for each in questions)
            outcome = f"{old:,} of {counted(len(questions), 'question')} brought back the old text"
            if change == "corrected":
                outcome += f", and {new:,} found the new one"
            yield f"With {facts} {change}, {outcome}."


def _of_the_crowd(run: Transcript, data: OwnData) -> Iterator[str]:
    if not run.settings.crowd:
        return
    if not data.sizes or data.sizes[-1].records < run.settings.crowd:
        yield f"The scope didn't get its whole crowd of {counted(run.settings.crowd, 'record')}."
    if data.sizes:
        last = data.sizes[-1]
        found = f"recall found {last.landmarks_found} of the kit's {counted(last.landmarks_asked, 'landmark')}"
        yield f"Among {counted(last.records, 'record')}, {found}."
        calls = {"a write": last.write, "a recall": last.recall}
        if medians := [f"{duration(times.median * 1e9)} for {noun}" for noun, times in calls.items() if times]:
            yield f"The median time there was {listed(medians)}."


def _lists(data: OwnData, *, is_ranked: bool) -> Iterator[Questions]:
    """The bad news first."""

    def titled(title: str, questions: Sequence[OwnQuestion], *, is_bad_news: bool = False) -> Questions:
        rows = tuple(_row(each, is_ranked=is_ranked) for each in questions[:_MOST_ROWS])
        return Questions(f"{title}: {len(questions):,}", rows, len(questions) - len(rows), is_bad_news)

    outdated = [each for each in data.after_changes if each.old_value]
    corrected = [each for each in data.after_changes if each.change == "corrected" and not each.old_value]
    missed = [each for each in data.questions if each.rank is None and not each.is_undecided]
    undecided = [each for each in data.questions if each.is_undecided]
    found = sorted((each for each in data.questions if each.rank), key=lambda each: -(each.rank or 0))
    yield titled("Questions that brought back an old text", outdated, is_bad_news=True)
    yield titled("Questions that missed their fact", missed, is_bad_news=True)
    yield titled("Questions that can't be judged", undecided, is_bad_news=True)
    yield titled("Questions that missed a corrected fact", [each for each in corrected if not each.rank])
    yield titled("Questions that found their fact", found)
    yield titled("Questions that found a corrected fact", [each for each in corrected if each.rank])


def _row(asked: OwnQuestion, *, is_ranked: bool) -> Row:
    place = f"at rank {asked.rank:,}" if asked.rank and is_ranked else "with the whole scope"
    if asked.old_value:
        new = f"The new text came {place}. " if asked.rank else "The new text wasn't found. "
        outcome = f"{new}The old one came back:" if asked.change == "corrected" else "It was deleted, and came back:"
        return Row(asked, outcome, (asked.old_value,))
    if asked.rank:
        return Row(asked, f"The fact, {place}.")
    if asked.is_refused:
        return Row(asked, "The candidate hadn't taken the fact.")
    return Row(asked, "" if asked.in_its_place else "Nothing came back.", asked.in_its_place)
