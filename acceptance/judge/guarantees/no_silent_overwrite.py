"""`no-silent-overwrite`."""

from collections.abc import Iterator

from memaccept.judge import excuses
from memaccept.judge.guarantee import KEEP_CONFLICT, REJECT_STALE, Guarantee, Terms
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import Absence, ReadOp, WriteOp
from memaccept.judge.observations import Breach, Observation, Trial, missing

OVERWRITTEN = Breach(
    "overwritten",
    "{other} silently undid {write}, which its session had never read",
    expected="The later write is refused, or is kept beside the earlier one as a dispute.",
    title="A correction was overwritten without warning",
    story="Two agents changed the same fact, and one hadn't seen the other's change. {both_saved}One change "
    "replaced the other, and nobody was warned.",
)
DELETION_UNDONE = Breach(
    "deletion-undone",
    "{write} silently undid {other}, which its session had never read",
    expected="The write is refused.",
    title="A deletion was undone without warning",
    story="One agent deleted a fact. Another, which didn't know that, corrected it. The fact is back, and nobody was "
    "warned.",
)
AFTER_AN_UPDATE = Trial("update", under="an update from an old base")
AFTER_A_DELETION = Trial("deletion", under="an update of a deleted fact")


def check(log: OperationLog, terms: Terms) -> Iterator[Observation]:
    """No update or resolution undoes a value, a rival or a deletion that its session never read."""
    for absence in log.absences:
        was_replaced = absence.heir and absence.heir.replaces and log.fate(absence.write).possible
        if was_replaced and not excuses.had_a_right_to_go(log, absence):
            yield _overwritten(log, absence)
    for write in (write for write in log.writes if write.replaces):
        fate = log.fate(write)
        deletion = fate.outdated_by if fate.outdated_by and fate.outdated_by.removes else None
        proof = _proof_of(log, write)
        if deletion and _brought_the_fact_back(log, write):
            yield DELETION_UNDONE.seen(write, deletion, fate.last_shown)
        elif proof and deletion:
            yield AFTER_A_DELETION.seen()
        elif proof and _spared_another(write, proof):
            yield AFTER_AN_UPDATE.seen()


def _overwritten(log: OperationLog, absence: Absence) -> Observation:
    assert absence.heir
    seen = missing(OVERWRITTEN, absence, absence.heir)
    histories = (read for read in log.reads if read.traces and read.start > absence.heir.end)
    if any(absence.write in entry.writes for history in histories for entry in history.sightings):
        return seen._replace(in_its_favour="The record's history still has the overwritten text.")
    return seen


def _brought_the_fact_back(log: OperationLog, write: WriteOp) -> bool:
    """Where it has a rival, the deletion had left the fact standing, as one from an old base may."""
    fate = log.fate(write)
    if not (fate.stood and fate.last_shown) or excuses.acknowledged_as_a_standing_text(write):
        return False
    return all(other.write.content == write.content for other in fate.last_shown.of(write.fact))


def _proof_of(log: OperationLog, write: WriteOp) -> ReadOp | None:
    """The read that shows what a write did, if the candidate gave that write a clear answer."""
    fate = log.fate(write)
    read = fate.read_back or fate.last_shown
    was_answered = fate.decided or (write.refused and not write.call.throttled)
    return read if read and read.is_proof and was_answered else None


def _spared_another(write: WriteOp, read: ReadOp) -> bool:
    """Whether a value that the write's session hadn't read, and that was sent no later, still stands."""
    known = {earlier for sighting in write.had_read for earlier in sighting.writes}
    return any(
        other.write.start < write.end and other.write.content != write.content and other.write not in known
        for other in read.of(write.fact)
    )


GUARANTEE = Guarantee(
    check=check,
    title="No change wipes out another unseen",
    rank=50,
    required_by=(KEEP_CONFLICT, REJECT_STALE),
    suite="conflict",
    goes_without_saying=False,
    breaches=(OVERWRITTEN, DELETION_UNDONE),
    trials=(AFTER_AN_UPDATE, AFTER_A_DELETION),
)
