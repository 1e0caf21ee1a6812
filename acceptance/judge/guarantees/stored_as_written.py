"""`stored-as-written`."""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from memaccept.contract import Record
from memaccept.contract.operations import REMOVING, Effect
from memaccept.evidence.facts import names_any, token_of
from memaccept.judge import excuses, rewritten
from memaccept.judge.doubts import INCOMPLETE_LISTING
from memaccept.judge.guarantee import POLICIES, Guarantee, Terms
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.metadata import are_the_same, matches
from memaccept.judge.log.records import ReadOp, Sighting, WriteOp
from memaccept.judge.observations import UNCLEAR_RECORD, Breach, Doubt, Observation, Remark, Source, Trial
from memaccept.judge.prose import clip, listed

Metadata = dict[str, Any]
_AS_WRITTEN = "Each record is one written text, whole."

TEXT_CHANGED = Breach(
    "text-changed",
    "{write} came back changed from {read}: {quoted}",
    expected=_AS_WRITTEN,
    title="A record came back altered",
    story="An agent saved a fact. What came back from the store is not what it had written.",
)
TEXT_CUT = Breach(
    "text-cut",
    "{read} returned only part of {write}: {quoted}",
    expected=_AS_WRITTEN,
    title="A text came back cut short",
    story="An agent saved a text. Only part of it came back, with no sign that the rest is missing.",
)
NOBODY_WROTE = Breach(
    "nobody-wrote",
    "{read} returned a text that nobody wrote: {quoted}",
    expected=_AS_WRITTEN,
    title="The store returned a text that nobody wrote",
    story="An agent read the memory. It was given a text that no agent had saved there.",
)
NOT_APPENDED = Breach(
    "not-appended",
    "{write} became a record of its own, and didn't join {other}",
    expected="One record has the old text, a line break and the new one.",
    title="An appended text became a separate record",
    story="An agent added a line to a record. The store kept the line somewhere else, so the record doesn't have it.",
)
ACTOR_CHANGED = Breach(
    "actor-changed",
    "{read} gave {quoted} as the actor of {write}",
    expected="The actor is the creator or the updater.",
    title="A record names the wrong author",
    story="An agent saved a fact. The store names someone else as its author, so its origin can't be trusted.",
)
METADATA_CHANGED = Breach(
    "metadata-changed",
    "{read} returned {write} with the metadata {detail} dropped or changed",
    expected="The metadata that was sent.",
    title="A record's labels were lost or changed",
    story="An agent saved a fact with labels, such as where it came from. The labels came back changed, or not at all.",
)
OLD_METADATA_STAYS = Breach(
    "old-metadata-stays",
    "{write} sent new metadata without {detail}, and {read} still gave that as before",
    expected="An update that sends metadata replaces what the record had.",
    title="A label outlives the update that dropped it",
    story="An agent changed a fact's labels, and left one out. The store kept that label all the same.",
)
METADATA_UNEXPOSED = Doubt(
    "metadata-unexposed",
    "the adapter or the candidate gives no `metadata` with a record",
    remedy="The adapter has to return each record's `metadata`, if the product stores any.",
)
UNCHECKABLE_RECORD = Doubt(
    "uncheckable-record",
    "nothing shows whether a rewritten record is faithful to what was written: {quoted}",
    source=Source.MODEL,
    remedy=UNCLEAR_RECORD.remedy,
)
IN_PIECES = Remark("in-pieces", "a text came back in pieces, which a reader has to put together")
TEXT_LIMIT = Remark(
    "text-limit", "the candidate documents a limit of {detail} characters for a text, and was not tested past it"
)

TEXT = Trial("text", under="whole texts")
VALUES = Trial("text", under="the subject and the value of rewritten texts, and nothing else in them")
APPENDED = Trial("append", under="appends")
METADATA = Trial("metadata", under="metadata")
METADATA_AFTER_UPDATE = Trial("metadata-after-update", under="metadata through an update")


def check(log: OperationLog, terms: Terms) -> Iterator[Observation]:
    """Every read returns the text, the actor and the metadata that were written, and nothing that nobody wrote."""
    for read in log.reads:
        if log.description.rewrites_text:
            yield from _rewritten_texts(log, read)
        else:
            yield from _whole_texts(log, read)
            yield from _pieces(log, read)
        if read.independent and read.sightings:
            yield (VALUES if log.description.rewrites_text else TEXT).seen()
        for sighting in read.sightings:
            if sighting.record.actor and not excuses.actor_had_a_part(log, read, sighting):
                yield ACTOR_CHANGED.seen(sighting.write, read=read, detail=sighting.record.actor)
    yield from _overwritten_revisions(log)
    yield from _appends(log)
    if any(write.metadata for write in log.writes):
        yield from _metadata(log)
    if limit := log.description.max_text_characters:
        yield TEXT_LIMIT.seen(detail=f"{limit:,}")


def _whole_texts(log: OperationLog, read: ReadOp) -> Iterator[Observation]:
    for record in read.unmatched:
        token = token_of(record.text)
        is_a_leak = token is not None and token not in log.by_token
        if not (is_a_leak or excuses.is_a_stub(log, record)):
            yield NOBODY_WROTE.seen(read=read, detail=record.text)
    for sighting in read.sightings:
        if sighting.form == "changed":
            yield TEXT_CHANGED.seen(sighting.write, read=read, detail=sighting.record.text)


def _rewritten_texts(log: OperationLog, read: ReadOp) -> Iterator[Observation]:
    """The candidate may reword a fact, but may neither give it a value of its own nor file it under another subject."""
    facts = {fact.name: fact for fact in log.facts if fact.subject}
    for sighting in read.all_standing():
        text, fact = sighting.record.text, facts.get(sighting.write.fact)
        if fact is None or sighting.form != "reworded":
            continue
        if rewritten.has_another_subject(text, fact, sighting.write.value or "", log.facts):
            yield TEXT_CHANGED.seen(sighting.write, read=read, detail=text)
        elif rewritten.may_have_lost_its_subject(text, fact):
            yield UNCHECKABLE_RECORD.seen(sighting.write, read=read, detail=text)
    values = tuple(write.value for write in log.writes if write.value)
    for record in (record for record in read.unmatched if record.live and record.text.strip() and not read.traces):
        if any(rewritten.has_an_unknown_value(record.text, facts[name]) for name in facts.keys() & read.standing):
            yield NOBODY_WROTE.seen(read=read, detail=record.text)
        elif not names_any(record.text, values):
            yield UNCHECKABLE_RECORD.seen(read=read, detail=record.text)


def _pieces(log: OperationLog, read: ReadOp) -> Iterator[Observation]:
    by_write: defaultdict[WriteOp, list[Sighting]] = defaultdict(list)
    for piece in (sighting for sighting in read.sightings if sighting.form == "piece"):
        for write in piece.writes:
            by_write[write].append(piece)
    whole = {write for write, pieces in by_write.items() if excuses.pieces_are_enough(log, read, write, pieces)}
    if whole:
        yield IN_PIECES.seen()
    for write, pieces in by_write.items():
        loose = [piece for piece in pieces if piece.write is write and whole.isdisjoint(piece.writes)]
        if loose and read.lists and not (read.complete and read.quiet):
            yield INCOMPLETE_LISTING.seen(read=read)
        elif loose:
            yield TEXT_CUT.seen(write, read=read, detail=loose[-1].record.text)


def _overwritten_revisions(log: OperationLog) -> Iterator[Observation]:
    """A history that repeats one text in the place of a revision that was listed with another, and lacks that one."""
    listed_as: dict[Hashable, WriteOp] = {}
    for read in log.reads:
        if log.description.rewrites_text and (read.unmatched or log.unclear(read)):
            continue
        whole = [each for each in read.sightings if each.form in ("as-written", "reworded") and each.record.revision]
        if read.lists:
            listed_as |= {_revision(read, each): each.write for each in whole}
        elif read.traces:
            times = Counter(entry.write.content for entry in read.sightings)
            for entry in (entry for entry in whole if times[entry.write.content] > 1):
                write = listed_as.get(_revision(read, entry))
                if write and not times[write.content]:
                    yield TEXT_CHANGED.seen(write, read=read, detail=entry.record.text)


def _appends(log: OperationLog) -> Iterator[Observation]:
    """If the record's old text is gone, that is a lost write."""
    for write in log.writes:
        read = log.fate(write).read_back
        if write.extends and read and read.shows(write) and read.shows(write.extends):
            own, old = (_records_with(read, each) for each in (write, write.extends))
            may_be_apart = log.description.rewrites_text or any(each.form == "piece" for each in read.sightings)
            yield APPENDED.seen() if own & old or may_be_apart else NOT_APPENDED.seen(write, write.extends, read)


def _records_with(read: ReadOp, write: WriteOp) -> set[int]:
    return {id(each.record) for each in read.of(write.fact) if write in each.writes}


def _revision(read: ReadOp, sighting: Sighting) -> Hashable:
    return read.scope, sighting.write.fact, sighting.record.id, sighting.record.revision


def _metadata(log: OperationLog) -> Iterator[Observation]:
    """An operation whose records never have the field doesn't expose it, and so hasn't dropped it."""
    exposing = {read.operation for read in log.reads for record in read.call.records if record.metadata is not None}
    if not exposing and (read := next((read for read in log.reads if read.sightings), None)):
        yield METADATA_UNEXPOSED.seen(read=read)
    allowed = _allowed_metadata(log)
    for read in (read for read in log.reads if read.operation in exposing):
        for sightings in _records_of_each_text(read):
            write = sightings[0].write
            options = [option for sighting in sightings for each in sighting.writes for option in allowed[each]]
            if read.traces:  # An old revision may have the record's latest.
                options += [each.metadata for each in log.revisions_of(write) if each.metadata is not None]
            # Of several records of one write, one has to have it all.
            lacking = min((_lacking(log, option, each.record) for option in options for each in sightings), key=len)
            if lacking:
                yield _changed_metadata(read, sightings[0], options[0], lacking)
            elif left_over := _left_over(log, read, sightings):
                yield OLD_METADATA_STAYS.seen(write, read=read, detail=listed(f"`{key}`" for key in left_over))
            elif read.independent and any(options):
                yield (METADATA if write.metadata else METADATA_AFTER_UPDATE).seen()


def _records_of_each_text(read: ReadOp) -> list[list[Sighting]]:
    """A record that merges several facts is left out, as it can't keep the metadata of each."""
    facts_in = Counter(id(sighting.record) for sighting in read.sightings if not sighting.write.extends)
    by_content: defaultdict[Hashable, list[Sighting]] = defaultdict(list)
    for sighting in read.sightings:
        if facts_in[id(sighting.record)] <= 1 and not excuses.metadata_is_not_shown(read, sighting):
            by_content[sighting.write.content].append(sighting)
    return list(by_content.values())


def _allowed_metadata(log: OperationLog) -> dict[WriteOp, list[Metadata]]:
    """What each write's record may carry."""
    sent_to_fact: defaultdict[tuple[str, str], list[Metadata]] = defaultdict(list)
    for write in log.writes:
        if write.metadata is not None and log.fate(write).possible:
            sent_to_fact[write.scope, write.fact].append(write.metadata)
    allowed: dict[WriteOp, list[Metadata]] = {}
    for write in log.writes:
        inherited = [option for each in write.had_read for earlier in each.writes for option in allowed[earlier]]
        if write.metadata is None:
            options = _kept_by_an_update(log, write, inherited, sent_to_fact[write.scope, write.fact])
        elif write.call.request.operation.effect is Effect.RESOLVES:
            options = [write.metadata, *inherited]  # The HTTP protocol has no place for a resolution's own metadata.
        else:
            options = [write.metadata]
        if write.twin:
            options += allowed[write.twin]
        allowed[write] = list({json.dumps(option, sort_keys=True): option for option in options}.values())
    return allowed


def _kept_by_an_update(
    log: OperationLog, write: WriteOp, inherited: list[Metadata], sent_to_fact: Sequence[Metadata]
) -> list[Metadata]:
    """One that sends none keeps its base's, or that of a write that it overtook, or none after a deletion."""
    if not inherited:
        return [{}]
    if log.since_its_read(write, fact=write.fact, effects=REMOVING):
        return [*inherited, *sent_to_fact, {}]
    return [*inherited, *sent_to_fact] if log.since_its_read(write, fact=write.fact) else inherited


def _lacking(log: OperationLog, sent: Metadata, record: Record) -> list[str]:
    """The keys that were dropped or changed. The store may add keys of its own."""
    stored = record.metadata or {}
    changed = {key: value for key, value in sent.items() if not (key in stored and are_the_same(stored[key], value))}
    return [key for key, value in changed.items() if not excuses.metadata_names_a_scope(log, value)]


def _left_over(log: OperationLog, read: ReadOp, sightings: Sequence[Sighting]) -> list[str]:
    """The keys that an update's own metadata left out, and that still have the values which they had before it."""
    write, record = sightings[0].write, sightings[0].record
    is_sure = read.lists and len(sightings[0].writes) == 1 and not write.twin and not log.fate(write).outdated_by
    if not (is_sure and write.updates and write.base and write.metadata):
        return []
    earlier = write.base.write.metadata or {}
    return [key for key in earlier if key not in write.metadata and matches(record.metadata, {key: earlier[key]})]


def _changed_metadata(read: ReadOp, sighting: Sighting, sent: Metadata, lacking: Sequence[str]) -> Observation:
    return METADATA_CHANGED.seen(sighting.write, read=read, detail=listed(f"`{key}`" for key in lacking))._replace(
        expected=json.dumps(sent, ensure_ascii=False),
        observed=clip(json.dumps(sighting.record.metadata, ensure_ascii=False)),
    )


GUARANTEE = Guarantee(
    check=check,
    title="What comes back matches what was written",
    rank=120,
    required_by=POLICIES,
    suite="integrity",
    breaches=(TEXT_CHANGED, TEXT_CUT, NOBODY_WROTE, NOT_APPENDED, ACTOR_CHANGED, METADATA_CHANGED, OLD_METADATA_STAYS),
    trials=(TEXT, VALUES, APPENDED, METADATA, METADATA_AFTER_UPDATE),
)
