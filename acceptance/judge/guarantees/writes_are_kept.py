"""`writes-are-kept`."""

from collections.abc import Iterator

from memaccept.contract.operations import Effect
from memaccept.judge import excuses
from memaccept.judge.doubts import NOT_READ_BACK, not_taken
from memaccept.judge.guarantee import POLICIES, Guarantee, Terms
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import Absence, WriteOp
from memaccept.judge.observations import Breach, Observation, Remark, Trial, missing

_KEPT = "An acknowledged write stays until another write replaces or removes it."

NEVER_SHOWED = Breach(
    "never-showed",
    "{write} was acknowledged but didn't show on read-back",
    expected=_KEPT,
    title="A saved fact was lost",
    story="An agent saved a fact and was told that it was saved. When another agent looked, it wasn't there.",
)
LOST = Breach(
    "lost",
    "{write} was stored, and then was gone, though no write to that fact accounts for it",
    expected=_KEPT,
    title="A saved fact disappeared",
    story="An agent saved a fact, and it was seen in the store. Later it was gone, though nobody had changed or "
    "deleted it.",
)
LONE_WRITE_REFUSED = Breach(
    "lone-write-refused",
    "{write} was refused as a conflict, though nothing else was going on",
    expected="A write from a fresh read is stored.",
    title="A sound change was refused",
    story="An agent tried to save a change while nothing stood in its way. The store refused it as a conflict.",
)
KNOWN_TEXT_REFUSED = Breach(
    "known-text-refused",
    "{write} was refused ({detail}), though the scope had taken the same text before and no longer had it",
    expected="A text that was deleted or replaced can be stored again.",
    title="A fact couldn't be learnt again",
    story="A fact was deleted or corrected, and later it was true again. The store refused to save it.",
)
ID_UNKNOWN = Breach(
    "id-unknown",
    "{write} failed ({detail}), as it named {other} by an id that the candidate had given, and lists it under another",
    expected="An id that a reply, a search or a history gives for a record can be used to change that record.",
    title="An id that the store gave out doesn't work",
    story="An agent kept the id that the store gave it for a fact. When it used that id, the store didn't know it.",
)
NOT_SHOWING = (NEVER_SHOWED, LONE_WRITE_REFUSED)
"""At the start of a run, a wrong adapter looks the same."""
REFUSED_FOR_ANOTHER_FACT = Remark(
    "refused-for-another-fact",
    "a write was openly refused as conflicting with one to another fact; a client must send it again",
)
STEP_SKIPPED = Remark("step-skipped", "a step of a program was left out, as its session found no record to name")

_BY_EFFECT = {
    Effect.ADDS: Trial("add", under="adds"),
    Effect.UPDATES: Trial("update", under="updates"),
    Effect.RESOLVES: Trial("resolve", under="resolutions"),
}
LISTED = Trial("listed", under="a complete listing")
WATCHED = Trial("watched", under="reads up to {lasted} after the write")


def check(log: OperationLog, terms: Terms) -> Iterator[Observation]:
    """A write that was acknowledged shows, and stays until another write to that fact replaces or removes it."""
    for absence in log.absences:
        if _is_lost(log, absence):
            yield missing(LOST if log.fate(absence.write).first_seen else NEVER_SHOWED, absence)
    yield from _read_backs(log)
    for write in log.writes:
        if _is_refused_for_its_past(log, write):
            yield KNOWN_TEXT_REFUSED.seen(write, detail=write.call.detail or "no reason given")
        elif write.outcome == "conflict":
            yield from _refusal(log, write)
        elif write.base and _named_an_id_that_does_not_work(log, write):
            yield ID_UNKNOWN.seen(write, write.base.write, detail=write.call.detail or "no reason given")
        elif not (log.fate(write).decided or write.call.provoked or excuses.any_refusal_will_do(log, write)):
            yield not_taken(write)
    if log.round.note("skipped") is not None and "program" not in log.round.start.data:
        yield STEP_SKIPPED.seen()


def _is_refused_for_its_past(log: OperationLog, write: WriteOp) -> bool:
    """A lone add of a text that was stored once, and so has no size or form that the candidate doesn't take."""
    is_a_lone_add = write.operation.name == "add" and write.alone and write.twin is None
    if not (is_a_lone_add and write.refused) or write.call.throttled or write.call.provoked:
        return False
    earlier = [each for each in log.begun_between(0, write.start) if each.scope == write.scope and each is not write]
    same = [log.fate(each) for each in earlier if each.text == write.text]
    return bool(same) and all(fate.stood and fate.endings for fate in same)


def _named_an_id_that_does_not_work(log: OperationLog, write: WriteOp) -> bool:
    """It failed, and the listing had the same record under another id, both before and after."""
    base, after = write.base, log.fate(write).read_back
    if base is None or after is None or write.outcome != "failed" or write.call.throttled or write.has_a_foreign_id:
        return False
    ids = {each.record.id for each in after.of(base.write.fact) if base.write in each.writes}
    return write.base_read is None and bool(ids) and base.record.id not in ids


def is_half_made(log: OperationLog, absence: Absence) -> bool:
    """A write that the kit cut off got as far as a search, and never into a listing. Nobody was told it was saved."""
    write = absence.write
    if not (write.call.provoked and write.outcome == "unknown" and log.fate(write).stood) or absence.explained:
        return False
    return not any(read.lists and read.scope == write.scope and read.shows(write) for read in log.reads)


def _is_lost(log: OperationLog, absence: Absence) -> bool:
    write, fate = absence.write, log.fate(absence.write)
    if not fate.accepted or absence.explained or absence.shows_later or is_half_made(log, absence):
        return False
    was_ignored = excuses.ignored_a_foreign_id(write) and not fate.stood
    return not (was_ignored or excuses.lost_openly_to_a_rival(log, absence))


def _read_backs(log: OperationLog) -> Iterator[Observation]:
    """An acknowledgement proves nothing: each accepted text has to be seen, or seen to be gone."""
    proven = {(read.scope, content) for read in log.reads if read.is_proof for content in read.contents}
    absent = {absence.write for absence in log.absences}
    last_reads = {read.scope: read for read in log.reads if not read.traces}
    for write in (write for write in log.writes if write.effect in _BY_EFFECT and log.fate(write).accepted):
        fate = log.fate(write)
        was_seen_before_it_ended = fate.last_shown and fate.endings
        if (write.scope, write.content) in proven:
            yield _BY_EFFECT[write.effect].seen()
            if fate.read_back:
                yield LISTED.seen()
            if fate.last_shown and fate.last_shown.is_proof:
                yield WATCHED.seen(lasted=fate.last_shown.start - write.end)
        elif not (write in absent or was_seen_before_it_ended or excuses.ignored_a_foreign_id(write)):
            yield NOT_READ_BACK.seen(write, read=last_reads.get(write.scope))


def _refusal(log: OperationLog, write: WriteOp) -> Iterator[Observation]:
    met_another = log.overlapping(write) is not None
    if write is log.writes[0] and not met_another:
        yield LONE_WRITE_REFUSED.seen(write)
    elif write.updates and write.alone and not excuses.conflict_is_fair(log, write):
        yield LONE_WRITE_REFUSED.seen(write, read=write.base_read)
    elif excuses.acknowledged_as_a_standing_text(write):
        return
    elif write.adds and not met_another:
        yield not_taken(write)
    elif (write.adds or write.updates) and not log.since_its_read(write, fact=write.fact):
        yield REFUSED_FOR_ANOTHER_FACT.seen()


GUARANTEE = Guarantee(
    check=check,
    title="What the store calls saved is stored, and stays",
    rank=20,
    required_by=POLICIES,
    suite="conflict",
    breaches=(NEVER_SHOWED, LOST, LONE_WRITE_REFUSED, KNOWN_TEXT_REFUSED, ID_UNKNOWN),
    trials=(*_BY_EFFECT.values(), LISTED, WATCHED),
)
