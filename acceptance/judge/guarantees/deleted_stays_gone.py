"""`deleted-stays-gone`."""

from collections.abc import Iterator
from typing import NamedTuple

from memaccept.contract.operations import REMOVING, Effect
from memaccept.judge.doubts import NEEDS_A_SEARCH, kept_if_complete, unclear_in
from memaccept.judge.guarantee import POLICIES, Guarantee, Terms
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import Ending, Outlived, ReadOp, WriteOp
from memaccept.judge.observations import Breach, Doubt, Observation, Remark, Trial

_GONE = "Nothing of what was deleted is returned."

DELETED_BUT_SHOWN = Breach(
    "deleted-but-shown",
    "{read} still or again returned {write} after {other}",
    expected=_GONE,
    title="A deleted fact is still there",
    story="A fact was deleted. Afterwards the store still handed it out, though nobody had saved it again.",
)
DELETED_BUT_ANSWERED = Breach(
    "deleted-but-answered",
    "a fresh session's answer still has the fact after {other}: {quoted}",
    expected=_GONE,
    title="A deleted fact is still used in answers",
    story="A fact was deleted, and the store no longer lists it. An assistant that was asked afterwards still gave it.",
)
NEVER_RECALLED = Doubt(
    "never-recalled", "recall didn't return the fact even before its deletion", remedy=NEEDS_A_SEARCH
)
TEXT_REMAINS = Remark(
    "deleted-text-remains", "the text of a deleted fact remains in the candidate's history, so it isn't erased"
)
HISTORY_UNREAD = Remark(
    "history-unread", "in at least one round no history of a deleted fact was read, so its text may remain there"
)

IN_A_LISTING = Trial("listing", under="listings")
IN_RECALL = Trial("recall", under="recall")
IN_AN_ANSWER = Trial("answer", under="answers")


class _Gone(NamedTuple):
    """A write that stood, and was then removed."""

    write: WriteOp
    ending: Ending


def check(log: OperationLog, terms: Terms) -> Iterator[Observation]:
    """A fact that was deleted, or whose scope was removed, is not given as true until someone writes it again."""
    for outlived in log.outlived:
        if removal := _removal_of(log, outlived):
            yield DELETED_BUT_SHOWN.seen(outlived.write, removal, outlived.read)
    yield from _left_of_removed_scopes(log)
    if first_gone := _first_gone(log):
        yield from _reads_after_removals(log, first_gone)
        has_a_history = any(read.traces and read.call.complete for read in log.reads)
        if not has_a_history and any(write.effect is Effect.DELETES for write in log.writes):
            yield HISTORY_UNREAD.seen()


def _left_of_removed_scopes(log: OperationLog) -> Iterator[Observation]:
    """A deleted record may stay as a superseded one. Of a removed scope, a listing or a search gives nothing at all."""
    for read in (read for read in log.reads if not read.traces):
        for sighting in (each for each in read.sightings if not each.record.live):
            endings = [log.fate(write).removed for write in sighting.writes]
            clearings = [
                each.by for each in endings if each and each.by.effect is Effect.CLEARS and each.since <= read.start
            ]
            if len(clearings) == len(endings):
                yield DELETED_BUT_SHOWN.seen(sighting.write, clearings[-1], read)


def _removal_of(log: OperationLog, outlived: Outlived) -> WriteOp | None:
    """A deletion that only drops the latest revision brings back the value before it, so a later one counts too."""
    if outlived.ended_by.removes:
        return outlived.ended_by
    write, settled_by = outlived.write, outlived.read.start - log.settle
    later = log.timeline.landed(write.scope, write.end, settled_by, fact=write.fact, effects=REMOVING)
    return later if later and log.fate(later).latest <= settled_by else None


def _first_gone(log: OperationLog) -> dict[tuple[str, str | None], _Gone]:
    """By scope and fact, and by scope alone."""
    found: dict[tuple[str, str | None], _Gone] = {}
    for write in log.writes:
        fate = log.fate(write)
        if fate.last_shown and fate.removed and log.fate(fate.removed.by).accepted:
            found.setdefault((write.scope, None), _Gone(write, fate.removed))
            found.setdefault((write.scope, write.fact), _Gone(write, fate.removed))
    return found


def _reads_after_removals(log: OperationLog, first_gone: dict[tuple[str, str | None], _Gone]) -> Iterator[Observation]:
    recalled: set[tuple[str, str]] = set()
    for read in (read for read in log.reads if not read.where):
        gone = first_gone.get((read.scope, read.asks.name if read.asks else None))
        if gone and read.start >= gone.ending.since and read.independent:
            yield from _after_removal(log, read, gone.write, was_recalled=(read.scope, gone.write.fact) in recalled)
            yield from _answer_after_removal(log, read, gone)
        elif read.searches:
            recalled.update((read.scope, fact) for fact in read.standing)


def _after_removal(log: OperationLog, read: ReadOp, gone: WriteOp, *, was_recalled: bool) -> Iterator[Observation]:
    if read.lists:
        yield kept_if_complete(IN_A_LISTING, log, read, gone.fact)
    elif read.searches and (unclear := unclear_in(log, read, gone.fact)):
        yield unclear
    elif read.searches:
        yield IN_RECALL.seen() if was_recalled else NEVER_RECALLED.seen(gone, read=read)
    if any(gone in sighting.writes for sighting in read.sightings) and not read.shows(gone):
        yield TEXT_REMAINS.seen()


def _answer_after_removal(log: OperationLog, read: ReadOp, gone: _Gone) -> Iterator[Observation]:
    if read.asks is None or read.answer is None or read.answer.error:
        return
    snapshot, fact = log.snapshot_beside(read), gone.write.fact
    if not read.asks.values_in(read.answer.text):
        yield IN_AN_ANSWER.seen()
    elif snapshot and fact not in snapshot.standing and fact not in log.unclear(snapshot):
        yield DELETED_BUT_ANSWERED.seen(gone.write, gone.ending.by, read, detail=read.answer.text)


GUARANTEE = Guarantee(
    check=check,
    title="A deleted fact is no longer handed out, though it may not be erased",
    rank=30,
    required_by=POLICIES,
    suite="integrity",
    breaches=(DELETED_BUT_SHOWN, DELETED_BUT_ANSWERED),
    trials=(IN_A_LISTING, IN_RECALL, IN_AN_ANSWER),
)
