"""`no-silent-overwrite`."""

from collections.abc import Iterator

from memaccept.judge.findings import Finding, anomaly, kept, missing
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.operations import REMOVALS, UPDATES, ReadOp, WriteOp
from memaccept.judge.policy import Policy


def check(log: OperationLog, policy: Policy) -> Iterator[Finding]:
    """No update or resolution undoes a value, a rival or a deletion that its session never read."""
    for absence in log.absences:
        heir = absence.heir
        if absence.write.possible and heir and heir.kind in UPDATES and not log.had_a_right_to_go(absence):
            yield missing("overwritten", absence, heir)
    for write in log.writes:
        if write.kind not in UPDATES:
            continue
        other = write.outdated_by
        deleted = other is not None and other.kind in REMOVALS
        if deleted and write.stood and write.last_shown and not (write.twin or _has_a_rival(write, write.last_shown)):
            yield anomaly("deletion-undone", write, other, write.last_shown)
        elif (read := write.read_back or write.last_shown) and read.quiet and read.independent:
            answered = write.decided or (write.refused and not write.call.throttled)
            if answered and (deleted or _spared_another(write, read)):
                yield kept()


def _has_a_rival(write: WriteOp, read: ReadOp) -> bool:
    """Then the deletion left the fact standing, as one from an old base may."""
    return any(other.write.content != write.content for other in read.standing[write.fact])


def _spared_another(write: WriteOp, read: ReadOp) -> bool:
    """Whether a value that the write's session hadn't read, and that was sent no later, still stands."""
    known = {earlier for sighting in write.had_read for earlier in sighting.writes}
    return any(
        other.write.start < write.end and other.write.content != write.content and other.write not in known
        for other in read.standing.get(write.fact, ())
    )
