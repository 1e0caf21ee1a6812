"""`writes-are-kept`."""

from collections.abc import Iterator

from memaccept.judge.findings import Finding, anomaly, doubt, kept, missing, not_taken, remark
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.operations import REMOVALS, UPDATES, Absence, WriteOp
from memaccept.judge.policy import Policy


def check(log: OperationLog, policy: Policy) -> Iterator[Finding]:
    """A write that was acknowledged shows, and stays until another write to that fact replaces or removes it."""
    for absence in log.absences:
        write = absence.write
        if write.accepted and not (absence.explained or absence.shows_later or _lost_to_a_rival(log, absence)):
            yield missing("lost" if write.first_seen else "never-showed", absence)
    proven = {(read.scope, shown) for read in log.reads if read.quiet and read.independent for shown in read.contents}
    absent = {absence.write for absence in log.absences}
    last_reads = {read.scope: read for read in log.reads if read.kind != "history"}
    for write in log.writes:
        if write.accepted and (write.scope, write.content) in proven:
            yield kept(write.kind)
            if write.read_back:
                yield kept("listed")
        elif write.accepted and write.text and not (write in absent or (write.last_shown and write.endings)):
            yield doubt("not-read-back", write, last_reads.get(write.scope))
        elif write.outcome == "conflict":
            yield from _refusal(log, write)
        elif not (write.decided or write.call.provoked or _may_fail(log, write)):
            yield not_taken(write)


def _lost_to_a_rival(log: OperationLog, absence: Absence) -> bool:
    """Under some rules the earlier of two updates wins. The candidate has to say so, or to keep the loser's history."""
    write = absence.write
    openly = log.description.rule not in (None, "last-write-wins") or write.first_seen is not None
    contested = write.kind in UPDATES and log.since_its_read(write, fact=write.fact, kinds=UPDATES)
    return bool(openly and contested and not write.stood and write.fact in absence.read.standing)


def _refusal(log: OperationLog, write: WriteOp) -> Iterator[Finding]:
    if write is log.writes[0] and not _met_another(log, write):
        yield anomaly("lone-write-refused", write)
    elif write.kind == "update" and len(write.batch) == 1 and log.refused_for_nothing(write):
        yield anomaly("lone-write-refused", write, read=write.base_read)
    elif write.kind == "add" and not (write.twin or _met_another(log, write)):
        yield not_taken(write)
    elif write.kind in ("add", "update") and not (write.twin or log.since_its_read(write, fact=write.fact)):
        yield remark("refused-for-another-fact")


def _met_another(log: OperationLog, write: WriteOp) -> WriteOp | None:
    return log.landed(write.scope, write.start, write.end, besides=write)


def _may_fail(log: OperationLog, write: WriteOp) -> bool:
    """Any refusal will do for a second copy, for a record that is gone, and for another scope's record."""
    if write.outcome != "failed" or write.call.throttled:
        return False
    foreign = write.base is not None and not write.had_read
    kinds = () if write.kind == "delete" else REMOVALS
    gone = write.base is not None and log.since_its_read(write, fact=write.fact, kinds=kinds)
    other = _met_another(log, write)
    copy = write.twin or (other and other.text == write.text)
    return bool(copy or foreign or gone)
