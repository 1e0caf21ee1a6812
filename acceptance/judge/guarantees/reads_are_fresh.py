"""`reads-are-fresh`."""

from collections.abc import Iterator

from memaccept.evidence.events import Call
from memaccept.judge.findings import Finding, anomaly, kept, missing
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.operations import ReadOp
from memaccept.judge.policy import Policy


def check(log: OperationLog, policy: Policy) -> Iterator[Finding]:
    """Once the settle time is over, every session's reads show the latest state."""
    for absence in log.absences:
        if absence.write.accepted and absence.shows_later and not absence.explained:
            yield missing("shows-late", absence)._replace(calls=_call_of(absence.write.last_shown))
    for sighting, read, ending in log.ended_but_standing:
        newer, snapshot = ending.by, log.snapshot_beside(read)
        shown_elsewhere = newer.stood if newer.text else snapshot is not None and not snapshot.shows(sighting.write)
        if shown_elsewhere and not read.shows(newer):
            yield anomaly("older-state", sighting.write, newer, read)
    missed: dict[tuple[str, float, object], ReadOp] = {}
    for read in log.reads:
        if read.quiet and read.asks:
            yield from _recalled_late(log, read, missed)
        if read.quiet and read.independent:
            way = "listing" if read.kind == "records" else read.kind
            for sightings in read.standing.values():
                for sighting in sightings:
                    yield kept(f"{sighting.write.kind}-in-{way}")


def _recalled_late(
    log: OperationLog, read: ReadOp, missed: dict[tuple[str, float, object], ReadOp]
) -> Iterator[Finding]:
    """Recall needn't return everything, so a miss counts only against what the same query gets later."""
    assert read.asks
    key = (read.scope, read.quiet_since, read.call.request.query)
    found = read.standing.get(read.asks.name)
    if not found and read.asks.name not in read.unclear:
        missed.setdefault(key, read)
    elif (
        found
        and (earlier := missed.pop(key, None))
        and not log.landed(read.scope, earlier.start - log.settle, read.end)
    ):
        yield anomaly("shows-late", found[0].write, read=earlier)._replace(calls=(read.call,), by_absence=True)


def _call_of(read: ReadOp | None) -> tuple[Call, ...]:
    return (read.call,) if read else ()
