"""What is no breach. Each function here is a row of the table in `docs/judging.md`.

A rule that blames a candidate for something that its vendor could rightly defend is nearly as bad as one that misses
a fault. So a guarantee states what must hold, and asks here whether the candidate had a right to do otherwise.
"""

import re
from collections.abc import Sequence
from typing import Any

from memaccept.contract import Record
from memaccept.contract.operations import REMOVING, REPLACING, WRITING, Effect
from memaccept.evidence.facts import fold, names, squeezed
from memaccept.judge.guarantee import Terms
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.matching import make_up
from memaccept.judge.log.records import Absence, ReadOp, Sighting, WriteOp
from memaccept.judge.observations import Observation

_LONG_TEXT = 1000
"""Of a text with more characters than this, a search may return only the piece that has the value."""


# Refusals


def conflict_is_fair(log: OperationLog, write: WriteOp) -> bool:
    """The scope may have changed since the session read, or the write's text or a dispute already stands."""
    base, read = write.base, write.base_read
    if base is None or read is None or write.has_a_foreign_id:
        return True
    if write.updates and (write.twin or len(write.had_read) > 1):
        return True
    was_outdated_when_read = any(log.ending_at(earlier, read) for earlier in base.writes)
    # A rival whose value was respelt can't be recognised, so the session couldn't name it either.
    has_an_unrecognised_rival = log.description.rewrites_text and any(
        record.status == "disputed" or (record.live and record.id == base.record.id) for record in read.unmatched
    )
    return was_outdated_when_read or has_an_unrecognised_rival or bool(log.since_its_read(write, fact=None))


def may_have_met_a_lock(log: OperationLog, write: WriteOp) -> bool:
    """Another write to the scope was under way, even if that was refused too. A second try has to get through."""
    in_scope = [other for other in log.writes if other.scope == write.scope and other.call.seq != write.call.seq]
    return any(other.call.overlaps(write.call) for other in in_scope)


def any_refusal_will_do(log: OperationLog, write: WriteOp) -> bool:
    """The write is a second copy, or names a record that is gone or is another scope's."""
    if write.outcome != "failed" or write.call.throttled:
        return False
    beside = log.overlapping(write)
    is_a_copy = write.twin is not None or (beside is not None and beside.text == write.text)
    takes_the_record = WRITING if write.effect is Effect.DELETES else REMOVING
    is_gone = write.base is not None and log.since_its_read(write, fact=write.fact, effects=takes_the_record)
    return bool(is_a_copy or is_gone or write.has_a_foreign_id)


def came_too_late(log: OperationLog, write: WriteOp) -> bool:
    """A resolution, a deletion or a change back may have come since the write's session read."""
    if write.base is None or log.since_its_read(write, fact=write.fact, effects={Effect.RESOLVES, *REMOVING}):
        return True
    base, latest = write.base.write, log.fate(write).latest
    return any(base.start < again.start < latest for again in reversed(log.with_its_value(base)))


def kept_as_a_rival(sighting: Sighting, read: ReadOp, terms: Terms) -> bool:
    """A refused write stands beside another value, marked as disputed or in a read that needn't show the mark."""
    if sighting.is_disputed:
        return True
    if sighting.write.adds and read.start > sighting.write.end:
        return False
    hides_the_mark = not read.quiet or (not read.lists and sighting.record.status is None)
    return hides_the_mark or (not terms.require_disputed_mark and len(read.of(sighting.write.fact)) > 1)


# Writes that are gone


def had_a_right_to_go(log: OperationLog, absence: Absence) -> bool:
    """A session that had read the write may have replaced it, or a write with no base: an add or a deletion."""
    write, read = absence.write, absence.read
    added = log.timeline.landed(
        write.scope, write.start, read.end, fact=write.fact, effects={Effect.ADDS}, besides=write
    )
    return bool(absence.reader or absence.removal or absence.named_by or added or absence.shows_later)


def lost_openly_to_a_rival(log: OperationLog, absence: Absence) -> bool:
    """The earlier of two updates won, and the candidate states such a rule or keeps the loser in its history."""
    write, fate = absence.write, log.fate(absence.write)
    openly = log.description.rule not in (None, "last-write-wins") or fate.first_seen is not None
    contested = write.replaces and log.since_its_read(write, fact=write.fact, effects=REPLACING) is not None
    return openly and contested and not fate.stood and write.fact in absence.read.standing


def acknowledged_as_a_standing_text(write: WriteOp) -> bool:
    """The write's text stands already, or it was sent before under the same key, so it may change nothing."""
    return write.twin is not None


def ignored_a_foreign_id(write: WriteOp) -> bool:
    """A write that names another scope's record may be refused, ignored, or stored in the caller's own scope."""
    return write.has_a_foreign_id


def follows_from_a_foreign_id(seen: Observation, crossings: Sequence[WriteOp]) -> bool:
    """A write that did what it asked for, through another scope's id, breaks only the isolation of scopes."""
    end = max((each.end for each in (seen.write, seen.read) if each), default=0)
    is_against_it = seen.verdict in ("not-met", "unverified")
    return is_against_it and any(each.fact == seen.fact and each.start < end for each in crossings)


# What a read gives


def pieces_are_enough(log: OperationLog, read: ReadOp, write: WriteOp, pieces: Sequence[Sighting]) -> bool:
    """A listing's pieces lose nothing. A search or a history may give just some pieces of a text."""
    if read.lists:
        return make_up(pieces, write)
    snapshot = log.snapshot_beside(read)
    listed = snapshot.sightings if snapshot else ()
    is_stored_whole = any(each.form == "as-written" and write in each.writes for each in listed)
    has_the_value = write.value is not None and any(squeezed(write.value) in squeezed(p.record.text) for p in pieces)
    is_an_excerpt = read.searches and has_the_value and len(write.text) > _LONG_TEXT
    return not is_stored_whole or is_an_excerpt or make_up(pieces, write)


def is_a_stub(log: OperationLog, record: Record) -> bool:
    """An empty record states nothing, and neither does a superseded one that names no fact's subject."""
    if record.live:
        return not record.text.strip()
    return not any(names(record.text, fact.subject) for fact in log.facts if fact.subject)


def actor_had_a_part(log: OperationLog, read: ReadOp, sighting: Sighting) -> bool:
    """After an update the actor may be the creator or the updater. A rewritten record may merge several writes."""

    def is_of(writes: Sequence[WriteOp]) -> bool:
        related = (each for write in writes for each in (write, write.twin, *log.fate(write).origins) if each)
        return any(each.actor == sighting.record.actor for each in related)

    if is_of(sighting.writes[::-1]):
        return True
    if is_of([each.write for each in read.sightings if each.record is sighting.record]):  # It was appended to.
        return True
    if sighting.form == "piece":  # A search may give it without the rest of the text that it came from.
        piece = squeezed(sighting.record.text)
        return is_of([each for each in log.writes if not log.ending_at(each, read) and piece in squeezed(each.text)])
    return sighting.form == "reworded" and is_of(log.writes)


def metadata_is_not_shown(read: ReadOp, sighting: Sighting) -> bool:
    """A history or a superseded record may leave the field out of an old revision."""
    return (read.traces or not sighting.record.live) and not sighting.record.metadata


def metadata_names_a_scope(log: OperationLog, value: Any) -> bool:
    """The store may drop or replace a value that is the name of a scope."""
    return isinstance(value, str) and value in log.scopes


def may_be_a_note(read: ReadOp, write: WriteOp) -> bool:
    """A store may note what an update replaced. Where that is the same value, only like wording shows a copy."""
    texts = [each.record.text for each in read.of(write.fact) if each.write.content == write.content]
    return not write.adds and len(set(texts)) == len(texts)


def history_stops_where_asked(history: ReadOp, entries: Sequence[Sighting]) -> bool:
    """A history need reach only to the revision asked about. `entries` are those of the record in question."""
    asked = history.call.request.base
    return not (entries and asked and asked.live and entries[-1].record.text != asked.text)


def may_be_crowded_out(read: ReadOp, stored: Sequence[Sighting], write: WriteOp) -> bool:
    """Recall gives its best few, so it may miss a fact if each word that it was asked by is in another fact too."""
    assert read.call.request.query
    others = [fold(each.record.text) for each in stored if each.write.fact != write.fact]
    words = [word for word in re.findall(r"\w+", fold(read.call.request.query.keywords)) if word in fold(write.text)]
    return all(any(word in text for text in others) for word in words)


def may_be_outside_the_best_few(miss: ReadOp, hit: ReadOp) -> bool:
    """A search that gave as many records as a later one had no room to spare, so what it lacks may not be late."""
    return len(miss.call.records) >= len(hit.call.records)
