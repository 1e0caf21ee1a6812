"""`rivals-are-kept`."""

from collections.abc import Iterator

from memaccept.judge.findings import Finding, kept, missing
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.operations import ReadOp, Sighting, WriteOp
from memaccept.judge.policy import Policy


def check(log: OperationLog, policy: Policy) -> Iterator[Finding]:
    """Several updates from the same base are all kept, as rivals, until someone who has read them decides."""
    for absence in log.absences:
        write = absence.write
        rival = _rival(write, absence.read)
        if rival and not log.had_a_right_to_go(absence) and not (write.refused and log.came_too_late(write)):
            yield missing("rival-dropped", absence, rival)
    for write in log.writes:
        if write.kind == "update" and (read := write.read_back):
            rival = _rival(write, read)
            if rival and read.shows(write) and read.shows(rival):
                yield kept()
            elif write.refused and not write.call.throttled and log.came_too_late(write):
                yield kept("late")


def _rival(write: WriteOp, read: ReadOp) -> WriteOp | None:
    """Another update from the same base, sent before the read."""
    if write.kind != "update" or write.base is None or not write.had_read:
        return None
    base = write.base
    for earlier in base.writes:
        for other in earlier.readers:
            # An update to the text that stands already is no change, so it is nobody's rival.
            changes = write.twin not in base.writes and other.twin not in base.writes and other.content != write.content
            if changes and other.decided and other.start < read.end and _updates(other, base):
                return other
    return None


def _updates(write: WriteOp, base: Sighting) -> bool:
    """One record stands for more writes once its text has been added again."""
    own = write.base if write.kind == "update" else None
    return own is not None and (list(own.writes) == list(base.writes) or own.record == base.record)
