"""Reading a round whose scope holds a crowd: records that the round has no write for, and too many to list."""

from collections.abc import Sequence
from dataclasses import replace

from memaccept.contract import Record
from memaccept.contract.operations import Effect
from memaccept.evidence.events import CROWD, WITHHELD, Call, Request
from memaccept.evidence.facts import names, token_of
from memaccept.evidence.transcript import RecordedRound


def crowded_from(round_: RecordedRound) -> int | None:
    """The number of the event from which on the scope has a crowd."""
    return next((note.seq for note in round_.notes if note.name == CROWD), None)


def beside_the_crowd(unmatched: Sequence[Record], round_: RecordedRound) -> tuple[Record, ...]:
    """Those of a read's unmatched records that are surely not the crowd's, or may be a reworded write."""
    rewrites = round_.candidate.description.rewrites_text
    return tuple(each for each in unmatched if each.text == WITHHELD or (rewrites and not token_of(each.text)))


def with_a_listing_of_its_record(round_: RecordedRound) -> RecordedRound:
    """For a round that works on one record in another round's scope.

    Its last recall and histories stand for a listing, if between them they say what became of every update.
    """
    writes = [call for call in round_.calls if call.request.write]
    if not (writes and (round_.note(CROWD) or {}).get("by_another_round")):
        return round_
    reads = [call for call in round_.calls if call.ok and call.request.operation.reads and call.seq > writes[-1].seq]
    stated = [each for read in reads for each in read.records if any(_states(each, write) for write in writes)]
    traced = [each for read in reads if read.request.operation.effect is Effect.TRACES for each in read.records]
    marked = {each.text: each for each in stated if each in traced and each.status}
    recalled = {each.text: each for read in reads[:1] for each in read.records if each in stated}
    known = list((recalled | marked).values())
    standing = tuple(each for each in known if each.live)
    acknowledged = [write for write in writes if write.request.base and write.outcome in ("applied", "unknown")]
    is_whole = all(any(_states(each, write) for each in known) for write in acknowledged)
    hides_marks = len(standing) > 1 and not all(each.status for each in standing)
    if not standing or not is_whole or hides_marks:
        return round_
    request = Request("records", reads[0].request.scope)
    listing = replace(reads[0], request=request, ended=reads[-1].ended, records=standing, complete=True, raw="")
    after = round_.calls.index(reads[-1]) + 1
    return replace(round_, calls=[*round_.calls[:after], listing, *round_.calls[after:]])


def _states(record: Record, write: Call) -> bool:
    return names(record.text, write.request.value or write.text)
