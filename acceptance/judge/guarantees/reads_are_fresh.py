"""`reads-are-fresh`."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil

from memaccept.contract import Query
from memaccept.contract.operations import ON_RECORDS, REPLACING, Effect
from memaccept.judge import excuses
from memaccept.judge.guarantee import POLICIES, Guarantee, Terms
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import Absence, Outlived, ReadOp
from memaccept.judge.observations import Breach, Observation, Trial, missing
from memaccept.judge.prose import duration

_MARGIN = 1.5

SHOWS_LATE = Breach(
    "shows-late",
    "{read} lacked {write} after the declared settle time, and a later read had it",
    expected="After the settle time, every read shows the latest state.",
    title="An agent was shown an outdated state",
    story="An agent saved a change. After the delay that the product allows itself, the store still showed the state "
    "from before it.",
)
OLDER_STATE = replace(
    SHOWS_LATE,
    id="older-state",
    says="after the declared settle time, {read} still showed the state from before {other}",
)

_WAYS = {row: ("listing", "listings") if row.effect is Effect.LISTS else (row.name, row.name) for row in ON_RECORDS}
_TRIALS = {
    (write, read): Trial(f"{write.name}-in-{_WAYS[read][0]}", under=_WAYS[read][1])
    for read in ON_RECORDS
    if read.effect in (Effect.LISTS, Effect.SEARCHES) and "where" not in read.more
    for write in ON_RECORDS
    if write.effect in (Effect.ADDS, *REPLACING)
}
"""For each operation that stores a text, in each that gives what stands: `add-in-listing`, `update-in-recall`."""


def check(log: OperationLog, terms: Terms) -> Iterator[Observation]:
    """Once the settle time is over, every session's reads show the latest state."""
    for absence in log.absences:
        fate = log.fate(absence.write)
        if fate.accepted and fate.last_shown and absence.shows_later and not absence.explained:
            yield _with_its_delay(missing(SHOWS_LATE, absence), _first_to_show(log, absence))
    for outlived in log.outlived:
        if _another_read_is_newer(log, outlived):
            yield OLDER_STATE.seen(outlived.write, outlived.ended_by, outlived.read)
    yield from _recalled_late(log)
    for read in (read for read in log.reads if read.is_proof and not read.where):
        for operation in {sighting.write.operation: None for sighting in read.all_standing()}:
            yield _TRIALS[operation, read.operation].seen()


def _another_read_is_newer(log: OperationLog, outlived: Outlived) -> bool:
    """If no read shows the change, the store never made it. If this read has both, it isn't behind."""
    newer, read = outlived.ended_by, outlived.read
    if newer.text and (read.shows(newer) or not log.fate(newer).stood):
        return False
    if newer.text and read.lists:
        return True
    # A search may lack the newer record just for being outside its best few, so only a listing can tell.
    snapshot = log.snapshot_beside(read)
    return snapshot is not None and not snapshot.shows(outlived.write)


def _recalled_late(log: OperationLog) -> Iterator[Observation]:
    """Recall needn't return everything, so a miss counts only against what the same query gets later."""
    first_misses: dict[tuple[str, float, Query | None], ReadOp] = {}
    for read in log.reads:
        if not (read.quiet and read.asks):
            continue
        same_question, found = (read.scope, read.quiet_since, read.call.request.query), read.of(read.asks.name)
        if not found and read.asks.name not in log.unclear(read):
            first_misses.setdefault(same_question, read)
        miss = first_misses.pop(same_question, None) if found else None
        if miss is None or excuses.may_be_outside_the_best_few(miss, read):
            continue
        if all(log.ending_at(write, miss) for sighting in found for write in sighting.writes):
            continue  # It was right to lack what had been deleted or replaced.
        if not log.repeats_of(read)[-1].of(read.asks.name):
            continue  # It is missed again, so no settle time would have helped.
        if not log.timeline.landed(read.scope, miss.start - log.settle, read.end):
            yield _with_its_delay(SHOWS_LATE.seen(found[0].write, read=miss, by_absence=True), read)


def _first_to_show(log: OperationLog, absence: Absence) -> ReadOp:
    later = (read for read in log.reads if read.scope == absence.read.scope and read.start >= absence.read.start)
    return next(read for read in later if read.shows(absence.write))


def _with_its_delay(seen: Observation, showing: ReadOp) -> Observation:
    assert seen.write
    delay = showing.end - seen.write.end
    postscript = (
        f"It had come {duration(delay)} after its acknowledgement. If that delay is by design, declare a "
        f"`settle_seconds` of at least {ceil(delay * _MARGIN / 1e8) / 10:g}."
    )
    return seen._replace(also=(showing.call,), postscript=postscript)


GUARANTEE = Guarantee(
    check=check,
    title="Every agent sees the latest state",
    rank=130,
    required_by=POLICIES,
    suite="integrity",
    breaches=(SHOWS_LATE, OLDER_STATE),
    trials=tuple(_TRIALS.values()),
)
