"""`filters-are-exact`."""

import json
from collections.abc import Iterator

from memaccept.judge import excuses
from memaccept.judge.doubts import INCOMPLETE_LISTING, RECALL_FOUND_NOTHING, kept_if_complete
from memaccept.judge.guarantee import POLICIES, Guarantee, Terms
from memaccept.judge.guarantees.stored_as_written import METADATA_UNEXPOSED
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.metadata import matches
from memaccept.judge.log.records import Absence, ReadOp, Sighting, WriteOp
from memaccept.judge.observations import Breach, Observation, Trial, missing

_EXACT = "A filter reaches each record whose metadata has all of its keys with exactly those values, and no other."

GIVES_TOO_MUCH = Breach(
    "filter-gives-too-much",
    "{read} by {detail} returned {write}, which doesn't match",
    expected=_EXACT,
    title="A filter let the wrong record through",
    story="An agent asked only for records with certain labels. It was also given one that doesn't have them.",
)
GIVES_TOO_LITTLE = Breach(
    "filter-gives-too-little",
    "{read} by {detail} left out {write}, which matches",
    expected=_EXACT,
    title="A filter left a matching record out",
    story="An agent asked for the records with certain labels. One that has them was missing.",
)
DELETES_TOO_MUCH = Breach(
    "filter-deletes-too-much",
    "{other} also removed {write}, which doesn't match",
    expected=_EXACT,
    title="A deletion took records that it wasn't asked to",
    story="An agent deleted the records with certain labels. A record that doesn't have them is gone too.",
)
DELETES_TOO_LITTLE = Breach(
    "filter-deletes-too-little",
    "{other} was acknowledged, but {read} still had {write}, which matches",
    expected=_EXACT,
    title="A deletion left matching records behind",
    story="An agent deleted the records with certain labels, and was told that it was done. Some are still there.",
)
IN_A_LISTING = Trial("listing", under="filtered listings")
IN_RECALL = Trial("recall", under="filtered recall")
IN_A_DELETION = Trial("deletion", under="filtered deletions")


def check(log: OperationLog, terms: Terms) -> Iterator[Observation]:
    """A filtered read or deletion reaches all that match, and nothing else. Recall may give only its best few."""
    for read in log.reads:
        if read.where and (snapshot := log.snapshot_beside(read)):
            yield from _beside_the_whole_listing(log, read, snapshot)
    for absence in log.absences:
        if deletion := _the_only_explanation(log, absence):
            yield missing(DELETES_TOO_MUCH, absence, deletion)
    for outlived in log.outlived:
        if outlived.ended_by.where and outlived.read is log.fate(outlived.ended_by).read_back:
            yield DELETES_TOO_LITTLE.seen(outlived.write, outlived.ended_by, outlived.read)
    for deletion in (write for write in log.writes if write.where and write.base and log.fate(write).accepted):
        if read_back := log.fate(deletion).read_back:
            yield kept_if_complete(IN_A_DELETION, log, read_back, deletion.fact)


def _beside_the_whole_listing(log: OperationLog, read: ReadOp, snapshot: ReadOp) -> Iterator[Observation]:
    """The listing says what each record's metadata is, so that a store which changes it is blamed only for that."""
    assert read.where
    listed, detail = snapshot.all_standing(), json.dumps(read.where, ensure_ascii=False)
    if all(each.record.metadata is None for each in listed):
        yield METADATA_UNEXPOSED.seen(read=snapshot)
        return
    matching = [each for each in listed if matches(each.record.metadata, read.where)]
    contents = {each.write.content for each in matching}
    for sighting in read.all_standing():
        if snapshot.shows(sighting.write) and sighting.write.content not in contents:
            yield GIVES_TOO_MUCH.seen(sighting.write, read=read, detail=detail, also=(snapshot.call,))
    left_out = [each for each in matching if not read.shows(each.write) and each.write.fact not in log.unclear(read)]
    if read.searches:
        yield from _of_a_search(log, read, matching, left_out, detail)
    elif not read.call.complete:
        yield INCOMPLETE_LISTING.seen(read=read)
    elif left_out:
        yield GIVES_TOO_LITTLE.seen(left_out[0].write, read=read, detail=detail, also=(snapshot.call,), by_absence=True)
    elif matching:
        yield IN_A_LISTING.seen()


def _of_a_search(
    log: OperationLog, read: ReadOp, matching: list[Sighting], left_out: list[Sighting], detail: str
) -> Iterator[Observation]:
    """It has to give the fact that it asks for, if the same question found that with no filter."""
    fact, query = log.fact_asked_by(read), read.call.request.query
    missed = next((each.write for each in left_out if fact and each.write.fact == fact.name), None)
    if missed is None:
        if read.standing:
            yield IN_RECALL.seen()
        return
    unfiltered = (each for each in log.reads if each.call.request.query == query and not each.where)
    hit = next((each for each in unfiltered if each.shows(missed)), None)
    if hit and not (log.description.recall_ignores_query or excuses.may_be_crowded_out(read, matching, missed)):
        yield GIVES_TOO_LITTLE.seen(missed, read=read, detail=detail, also=(hit.call,), by_absence=True)
    else:
        yield RECALL_FOUND_NOTHING.seen(missed, read=read)


def _the_only_explanation(log: OperationLog, absence: Absence) -> WriteOp | None:
    """A filtered deletion that, apart from adds, is all that happened in the scope since the record last showed."""
    shown = log.fate(absence.write).last_shown
    if shown is None or absence.explained or absence.shows_later:
        return None
    meanwhile = [each for each in log.begun_between(shown.end, absence.read.end) if each.scope == absence.read.scope]
    changes = [each for each in meanwhile if not each.adds]
    return changes[0] if changes and all(each.where for each in changes) else None


GUARANTEE = Guarantee(
    check=check,
    title="A filter reaches exactly the records that match",
    rank=125,
    required_by=POLICIES,
    suite="explore",
    needs_one_of=("records_where", "recall_where", "delete_where"),
    breaches=(DELETES_TOO_MUCH, DELETES_TOO_LITTLE, GIVES_TOO_MUCH, GIVES_TOO_LITTLE),
    trials=(IN_A_LISTING, IN_RECALL, IN_A_DELETION),
)
