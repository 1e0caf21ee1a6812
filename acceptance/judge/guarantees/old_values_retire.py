"""`old-values-retire`."""

from collections.abc import Iterator

from memaccept.judge.findings import Finding, anomaly, doubt, nothing_in
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.operations import REMOVALS, UPDATES, WriteOp
from memaccept.judge.policy import Policy


def check(log: OperationLog, policy: Policy) -> Iterator[Finding]:
    """A value that was replaced or rejected is not current any more, and doesn't come back."""
    for sighting, read, ending in log.ended_but_standing:
        if ending.by.kind not in REMOVALS:
            yield anomaly("old-value-stands", sighting.write, ending.by, read)
    first_update: dict[str, WriteOp] = {}
    for write in log.writes:
        if write.kind in UPDATES and write.accepted and write.had_read:
            first_update.setdefault(write.scope, write)
            if write.read_back:
                yield nothing_in(write.read_back, write.fact, "listing")
    for read in log.reads:
        update = first_update.get(read.scope)
        if update and update.end < read.start and read.kind == "records" and read.independent and not read.complete:
            yield doubt("incomplete-listing", read=read)
