"""The last pass: completing each write's fate, with what only the snapshots show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from memaccept.judge.log.records import Absence, Ending, Fates, Outlived, ReadOp, WriteOp
from memaccept.judge.log.timeline import Timeline


def with_seen_endings(fates: Fates, absences: Sequence[Absence], timeline: Timeline, settle: int) -> Fates:
    """What is seen to be gone has to stay so, for the whole time in which nothing can have changed."""
    ended = dict(fates)
    for absence in absences:
        write, read, fate = absence.write, absence.read, ended[absence.write]
        if not fate.possible or fate.endings or absence.unclear:
            continue
        may_be_recent = timeline.landed(read.scope, read.quiet_since - settle, read.end)
        since = read.end + settle if may_be_recent else read.quiet_since
        if absence.removal:
            ended[write] = fate._replace(removed=Ending(absence.removal, since, direct=False))
        elif absence.heir:
            ended[write] = fate._replace(replaced=Ending(absence.reader or absence.heir, since, direct=False))
    return ended


def with_read_backs_and_bases(fates: Fates, snapshots: Sequence[ReadOp]) -> Fates:
    read_backs = _read_backs(list(fates), snapshots)
    return {
        write: fate._replace(read_back=read_backs.get(write), outdated_by=_outdated_by(write, fates))
        for write, fate in fates.items()
    }


def _read_backs(writes: Sequence[WriteOp], snapshots: Sequence[ReadOp]) -> dict[WriteOp, ReadOp]:
    waiting: defaultdict[str, list[WriteOp]] = defaultdict(list)
    for write in reversed(writes):
        waiting[write.scope].append(write)
    found = {}
    for read in (read for read in snapshots if read.independent):
        while waiting[read.scope] and waiting[read.scope][-1].start < read.end:
            found[waiting[read.scope].pop()] = read
    return found


def _outdated_by(write: WriteOp, fates: Fates) -> WriteOp | None:
    """Only where every write that its base may be was surely taken away."""
    if not write.replaces or write.base is None or not write.had_read:
        return None
    taker = None
    for base in write.base.writes:
        taker = next((ending.by for ending in fates[base].endings if _took_the_base(ending.by, write, fates)), None)
        if taker is None:
            return None
    return taker


def _took_the_base(other: WriteOp, write: WriteOp, fates: Fates) -> bool:
    """Whether another write surely took it away in time. An update with a twin may have changed nothing."""
    if other is write or not fates[other].accepted:
        return False
    if other.removes:  # It has no base of its own, so one that overlaps the update may have come after it.
        return other.end <= write.start
    return other.twin is None and (fates[write].accepted or other.start < fates[write].latest)


def ending_at(write: WriteOp, read: ReadOp, fates: Fates) -> Ending | None:
    """Why a write must no longer stand in a read."""
    for ending in fates[write].endings:
        shows_its_ender = ending.direct and read.quiet and read is fates[ending.by].first_seen
        if read.start >= ending.since or shows_its_ender:
            return ending
    return None


def outlived(reads: Sequence[ReadOp], fates: Fates) -> Iterator[Outlived]:
    for read in reads:
        for sighting in read.all_standing():
            ending = ending_at(sighting.write, read, fates)
            if ending and all(ending_at(write, read, fates) for write in sighting.writes):
                yield Outlived(sighting.write, read, ending.by)
