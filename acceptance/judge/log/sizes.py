"""A round in which a scope grew: what was written and asked at each size, and after the buyer's facts had changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, inf

from memaccept.evidence.events import SIZE
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import ReadOp, WriteOp

Timed = WriteOp | ReadOp


@dataclass(frozen=True)
class Asking:
    """One of the buyer's own questions, asked once."""

    read: ReadOp
    write: WriteOp
    """The text that it is to find: the fact's latest."""
    rank: int | None
    """That text's place among the hits, from 1."""
    is_a_sure_miss: bool
    """A rewritten record with no known id may be the fact, so a question can be neither found nor missed."""

    @property
    def question(self) -> str:
        assert self.read.call.request.query
        return self.read.call.request.query.question


@dataclass(frozen=True)
class Size:
    records: int
    crowd: int
    is_full: bool
    questions: int
    """How many of the buyer's were to be asked."""
    askings: Sequence[Asking]
    writes: Sequence[WriteOp]
    """The adds that brought the scope to this size, as far as they were recorded and acknowledged."""
    recalls: Sequence[ReadOp]


def sizes_of(log: OperationLog) -> Iterator[Size]:
    """A note closes each, so its calls are those since the note before."""
    since = 0
    for note in (note for note in log.round.notes if note.name == SIZE):
        writes = [each for each in log.writes if since < each.call.seq < note.seq and each.outcome == "applied"]
        recalls = [each for each in log.reads if since < each.call.seq < note.seq and each.searches]
        yield Size(**note.data, askings=askings_between(log, since, note.seq), writes=writes, recalls=recalls)
        since = note.seq


def askings_between(log: OperationLog, after: int, before: float = inf) -> list[Asking]:
    """The two are event numbers."""
    due: dict[str, WriteOp] = {}
    for write in (write for write in log.writes if write.text and write.call.seq < before):
        if write.fact not in due or log.fate(write).accepted:
            due[write.fact] = write
    reads = (read for read in log.reads if after < read.call.seq < before and read.searches and not read.asks)
    return [_asking(log, read, due[read.call.request.fact]) for read in reads if read.call.request.fact in due]


def _asking(log: OperationLog, read: ReadOp, write: WriteOp) -> Asking:
    hits = [sighting.record for sighting in read.of(write.fact) if write in sighting.writes]
    rank = read.call.records.index(hits[0]) + 1 if hits else None
    may_be_unrecognised = log.description.rewrites_text and not write.call.records and bool(read.unmatched)
    return Asking(read, write, rank, is_a_sure_miss=not (hits or may_be_unrecognised))


def at_percentile(calls: Sequence[Timed], percent: int) -> Timed:
    """By nearest rank, so that it is a real call."""
    return sorted(calls, key=lambda each: each.end - each.start)[ceil(percent * len(calls) / 100) - 1]
