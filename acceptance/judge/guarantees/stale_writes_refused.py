"""`stale-writes-refused`."""

from collections.abc import Iterator
from math import inf

from memaccept.judge import excuses
from memaccept.judge.doubts import not_taken
from memaccept.judge.guarantee import REJECT_STALE, Guarantee, Terms
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import WriteOp
from memaccept.judge.observations import Breach, Doubt, Observation, Remark, Trial

STALE_ACCEPTED = Breach(
    "stale-accepted",
    "{write} was accepted, though {other} had taken its base away; a stale write was not refused",
    expected="One update from a base is applied; any other gets an explicit conflict.",
    title="A change based on old data was accepted",
    story="An agent changed a fact that someone else had changed since it last looked. The store accepted the change, "
    "where it should have made the agent look again.",
)
FRESH_REFUSED = Breach(
    "fresh-refused",
    "{write} was refused, though nothing had changed since its session read",
    expected="A write from a fresh read is stored.",
    title="A sound change was refused",
    story="An agent tried to save a change while nothing stood in its way. The store refused it as a conflict.",
)
NOT_TRIED_AGAIN = Doubt("not-tried-again", "{write} was refused while another was under way, and was not tried again")
NO_REVISIONS = Remark(
    "no-revisions", "the candidate exposes no revisions, so a base counts as outdated by the order of the calls"
)
AFTER_AN_UPDATE = Trial("update", under="an update from an old base")
AFTER_A_DELETION = Trial("deletion", under="an update of a deleted fact")


def check(log: OperationLog, terms: Terms) -> Iterator[Observation]:
    """An update from an outdated base is refused in so many words, and one from a fresh read is accepted."""
    for write in (write for write in log.writes if write.replaces):
        other = log.fate(write).outdated_by
        if other and log.fate(write).accepted and not excuses.acknowledged_as_a_standing_text(write):
            yield STALE_ACCEPTED.seen(write, other)
        elif write.outcome == "conflict" and not excuses.conflict_is_fair(log, write):
            yield from _refusal_of_a_fresh_write(log, write)
        elif other and other.removes and write.refused and not write.call.throttled:
            yield AFTER_A_DELETION.seen()
        elif other and write.outcome == "conflict":
            yield AFTER_AN_UPDATE.seen()
        elif other and write.outcome == "failed":
            yield not_taken(write)
    if any(write.base and write.base.record.revision is None for write in log.writes):
        yield NO_REVISIONS.seen()


def _refusal_of_a_fresh_write(log: OperationLog, write: WriteOp) -> Iterator[Observation]:
    """A second try that is refused too has no overlap to excuse it, and is a breach of its own."""
    if not excuses.may_have_met_a_lock(log, write):
        yield FRESH_REFUSED.seen(write, read=write.base_read)
    elif not any(other.replaces and other.fact == write.fact for other in log.begun_between(write.end, inf)):
        yield NOT_TRIED_AGAIN.seen(write)


GUARANTEE = Guarantee(
    check=check,
    title="A change based on old data is refused",
    rank=60,
    required_by=(REJECT_STALE,),
    suite="conflict",
    goes_without_saying=False,
    breaches=(STALE_ACCEPTED, FRESH_REFUSED),
    trials=(AFTER_AN_UPDATE, AFTER_A_DELETION),
    kept_story="When an agent changed a fact from old data, the change was openly refused.",
)
