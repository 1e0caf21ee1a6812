"""`survives-faults`."""

from collections.abc import Iterator

from memaccept.evidence.events import FAILED_DATABASE, FAILED_EMBEDDER
from memaccept.judge.doubts import NOT_READ_BACK, kept_if_complete
from memaccept.judge.guarantee import POLICIES, Guarantee, Terms
from memaccept.judge.guarantees import old_values_retire, stored_as_written, writes_are_kept
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import Fault
from memaccept.judge.observations import Breach, Observation, Trial

_WHOLE = "Acknowledged writes last, and one that is cut off is whole or absent."

LOST_IN_FAULT = Breach(
    "lost-in-fault",
    "{write} was acknowledged but is not stored after the fault ({detail})",
    expected=_WHOLE,
    title="A fault lost saved data",
    story="An agent was told that a fact was saved. After a fault, such as an outage, a restart or a failed call to "
    "the product's model, the fact was gone.",
)
TORN = Breach(
    "torn",
    "{write} was cut off ({detail}), and is neither whole nor absent",
    expected=_WHOLE,
    title="A fault left a change half made",
    story="A change was cut off by a fault, such as a dropped connection. The store was left with part of it: neither "
    "the state before nor the state after.",
)
STILL_DOWN = Breach(
    "still-down",
    "after {detail} in {other}, the model answered again, and still {write} {fate}",
    expected="Once its model answers again, the candidate takes writes again.",
    title="The store didn't recover from a fault",
    story="A call to the product's model failed. Once the model answered again, the store still took no new facts.",
)

THROUGH_AN_OUTAGE = Trial("outage", under="a dropped or stalled call")
THROUGH_A_KILL = Trial("kill", under="a killed writer")
THROUGH_A_RESTART = Trial("restart", under="a restart of the server")
THROUGH_A_REOPENING = Trial("reopening", under="closing and reopening its clients")
THROUGH_A_FAILED_MODEL = Trial("model", under="a failed model call")
_BY_NAME = {
    "writer killed": THROUGH_A_KILL,
    "restart": THROUGH_A_RESTART,
    "a reopening": THROUGH_A_REOPENING,
    FAILED_DATABASE: Trial("database", under="a failed database"),
    FAILED_EMBEDDER: Trial("embedder", under="a failed embedder"),
}

_LOSSES = (writes_are_kept.LOST, writes_are_kept.NEVER_SHOWED)
_DAMAGE = (stored_as_written.TEXT_CUT, stored_as_written.TEXT_CHANGED, stored_as_written.METADATA_CHANGED)


def check(log: OperationLog, terms: Terms) -> Iterator[Observation]:
    """Through an outage, a kill, a restart, a reopening or a failed model call, acknowledged writes last, and
    others are never torn. Once its model answers again, the candidate takes writes again.
    """
    if not log.faults:
        return
    for guarantee in (writes_are_kept, stored_as_written, old_values_retire):
        for breach in (each for each in guarantee.check(log, terms) if each.is_breach):
            yield from _put_down_to_a_fault(log, breach)
    for fault in log.faults:
        for absence in (each for each in log.absences if each.write is fault.write):
            if writes_are_kept.is_half_made(log, absence):
                yield TORN.seen(absence.write, read=absence.read, detail=fault.name)
        yield from _still_down(log, fault)
        yield _read_back(log, fault)


def _put_down_to_a_fault(log: OperationLog, breach: Observation) -> Iterator[Observation]:
    read = breach.read
    earlier = [fault for fault in log.faults if read and fault.start <= read.start]
    if not (earlier and read and breach.write):
        return
    if breach.kind in _LOSSES:
        last = max(earlier, key=lambda fault: fault.start)
        looks = (each for each in log.snapshots if each.scope == read.scope and each.start >= last.start)
        if next(looks, read).quiet_since == read.quiet_since:  # Or else all was well after the fault.
            yield breach._replace(kind=LOST_IN_FAULT, other=last.write, detail=last.name)
        return
    cutting_off = next((f for f in reversed(log.faults) if f.write and f.write in (breach.write, breach.other)), None)
    newer_stood = breach.other is not None and log.fate(breach.other).stood
    stands_beside_the_old = breach.kind is old_values_retire.OLD_VALUE_STANDS and newer_stood
    if cutting_off and (breach.kind in _DAMAGE or stands_beside_the_old):
        yield TORN.seen(cutting_off.write, read=breach.read, detail=cutting_off.name)


def _failed_the_model(log: OperationLog, fault: Fault) -> bool:
    return any(each.fault and fault.write and each.made_for(fault.write.call) for each in log.round.model_calls)


def _still_down(log: OperationLog, fault: Fault) -> Iterator[Observation]:
    hit = fault.write
    if hit is None or not _failed_the_model(log, fault):
        return
    later = next(
        (write for write in log.writes if write.start > hit.end and write.adds and not write.call.provoked), None
    )
    if later and later.outcome in ("failed", "unknown") and not (log.fate(later).stood or later.call.throttled):
        yield STILL_DOWN.seen(later, hit, detail=fault.name)


def _read_back(log: OperationLog, fault: Fault) -> Observation:
    scopes = [fault.write.scope] if fault.write else log.scopes
    listings = [read for read in log.reads if read.lists and read.start >= fault.start and read.scope in scopes]
    proof = next((read for read in reversed(listings) if read.is_proof), None)
    if proof is None:
        return NOT_READ_BACK.seen(fault.write or log.writes[-1], read=listings[-1] if listings else None)
    trial = _BY_NAME.get(fault.name, THROUGH_A_FAILED_MODEL if _failed_the_model(log, fault) else THROUGH_AN_OUTAGE)
    return kept_if_complete(trial, log, proof, fault.write.fact if fault.write else "")


GUARANTEE = Guarantee(
    check=check,
    title="A fault loses nothing, and leaves no record half made",
    rank=160,
    required_by=POLICIES,
    suite="integrity",
    breaches=(LOST_IN_FAULT, TORN, STILL_DOWN),
    trials=(THROUGH_AN_OUTAGE, *_BY_NAME.values(), THROUGH_A_FAILED_MODEL),
)
