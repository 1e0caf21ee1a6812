"""`deleted-stays-gone`."""

from collections.abc import Iterator

from memaccept.judge.findings import Finding, anomaly, doubt, kept, nothing_in, remark
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.operations import REMOVALS, SEARCHES, ReadOp, WriteOp
from memaccept.judge.policy import Policy


def check(log: OperationLog, policy: Policy) -> Iterator[Finding]:
    """A fact that was deleted, or whose scope was removed, doesn't show until someone writes it again."""
    if not any(write.kind in REMOVALS for write in log.writes):
        return
    for sighting, read, ending in log.ended_but_standing:
        write = sighting.write
        # A deletion that only drops the latest revision brings back the value before it.
        later = log.landed(read.scope, write.end, read.start - log.settle, fact=write.fact, kinds=REMOVALS)
        removal = ending.by if ending.by.kind in REMOVALS else later
        if removal and (removal is ending.by or removal.latest + log.settle <= read.start):
            yield anomaly("deleted-but-shown", write, removal, read)
    first_removed: dict[tuple[str, str | None], WriteOp] = {}
    for write in log.writes:
        if write.removed and write.removed.by.accepted and write.last_shown:
            first_removed.setdefault((write.scope, None), write)
            first_removed.setdefault((write.scope, write.fact), write)
    if first_removed and not any(read.kind == "history" and read.call.complete for read in log.reads):
        yield from (remark("history-unread") for write in log.writes if write.kind == "delete")
    recalled: set[tuple[str, str]] = set()
    for read in log.reads:
        fact = read.asks.name if read.asks else None
        gone = first_removed.get((read.scope, fact))
        if gone and gone.removed and read.start >= gone.removed.since and read.independent:
            yield from _after_removal(log, read, gone, recalled_before=(read.scope, gone.fact) in recalled)
        elif read.kind in SEARCHES:
            recalled.update((read.scope, name) for name in read.standing)


def _after_removal(log: OperationLog, read: ReadOp, gone: WriteOp, *, recalled_before: bool) -> Iterator[Finding]:
    assert gone.removed
    if read.kind == "records":
        yield nothing_in(read, gone.fact, "listing")
    elif read.kind in SEARCHES and gone.fact in read.unclear:
        yield doubt("unclear-record", read=read, detail=read.unclear[gone.fact].text)
    elif read.kind in SEARCHES:
        yield kept("recall") if recalled_before else doubt("never-recalled", gone, read)
    if any(gone in sighting.writes for sighting in read.sightings) and not read.shows(gone):
        yield remark("deleted-text-remains")
    if read.asks and read.answer and not read.answer.error:
        snapshot = log.snapshot_beside(read)
        if not read.asks.values_in(read.answer.text):
            yield kept("answer")
        elif snapshot and gone.fact not in snapshot.standing and gone.fact not in snapshot.unclear:
            yield anomaly("deleted-but-answered", gone, gone.removed.by, read, read.answer.text)
