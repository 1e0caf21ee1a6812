"""A round's operations, and the questions that guarantees ask about them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import TypeVar

from memaccept.contract import Description, Record
from memaccept.contract.operations import WRITING, Effect
from memaccept.evidence.events import Call
from memaccept.evidence.facts import Fact
from memaccept.evidence.transcript import RecordedRound
from memaccept.judge.log import crowd, endings
from memaccept.judge.log.absences import find_absences
from memaccept.judge.log.calls import in_order_of_time
from memaccept.judge.log.faults import faults_of
from memaccept.judge.log.mistranslation import is_mistranslated
from memaccept.judge.log.records import Absence, Ending, Fate, Fates, Fault, Outlived, ReadOp, WriteOp
from memaccept.judge.log.timeline import Timeline
from memaccept.judge.log.tracing import trace

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True, eq=False, kw_only=True)
class OperationLog:
    round: RecordedRound
    facts: Sequence[Fact]
    settle: int
    """The declared settle time, in nanoseconds."""
    scopes: frozenset[str]
    writes: Sequence[WriteOp]
    """In the order of their starts."""
    reads: Sequence[ReadOp]
    """In the order of their ends."""
    snapshots: Sequence[ReadOp]
    """Complete listings that overlap no write and no settle time."""
    absences: Sequence[Absence]
    outlived: Sequence[Outlived]
    faults: Sequence[Fault]
    mistranslated: Sequence[ReadOp]
    """They are not among the `reads`."""
    by_token: Mapping[str, WriteOp]
    look_alikes: Mapping[tuple[str, str], int]
    """By scope and fact: from when two records may rightly have one text, so that they can't be told apart."""
    timeline: Timeline
    _fates: Fates
    _unclear: Mapping[ReadOp, Mapping[str, Record]]
    _snapshot_of_quiet_spell: Mapping[tuple[str, float], ReadOp]
    _by_origins: Mapping[frozenset[WriteOp], Sequence[WriteOp]]
    _by_value: Mapping[tuple[str, str, str], Sequence[WriteOp]]

    @property
    def description(self) -> Description:
        return self.round.candidate.description

    def is_in_a_crowd(self, call: Call) -> bool:
        """Whether the scope held a crowd of records by then, whose writes the log doesn't have."""
        return call.seq > (crowd.crowded_from(self.round) or inf)

    def fate(self, write: WriteOp) -> Fate:
        return self._fates[write]

    def unclear(self, read: ReadOp) -> Mapping[str, Record]:
        """By fact, a rewritten record of which it can't be told what it states."""
        return self._unclear.get(read, read.ambiguous)

    def ending_at(self, write: WriteOp, read: ReadOp) -> Ending | None:
        """Why a write must no longer stand in a read."""
        return endings.ending_at(write, read, self._fates)

    def are_of_one_record(self, first: WriteOp, second: WriteOp) -> bool:
        """Whether two writes go back to the same add. Only then can they be rivals."""
        return self._fates[first].origins == self._fates[second].origins

    def revisions_of(self, write: WriteOp) -> Sequence[WriteOp]:
        """The add that a write goes back to, with every update and resolution of it."""
        return self._by_origins.get(self._fates[write].origins, ())

    def with_its_value(self, write: WriteOp) -> Sequence[WriteOp]:
        """The writes that may have given its fact the same value."""
        return self._by_value.get(_value_of(write), ())

    def begun_between(self, after: float, before: float) -> Sequence[WriteOp]:
        first, last = (bisect_left(self.writes, moment, key=lambda write: write.start) for moment in (after, before))
        return self.writes[first:last]

    def overlapping(self, write: WriteOp) -> WriteOp | None:
        """Another write to its scope that may have taken effect while this one was under way."""
        return self.timeline.landed(write.scope, write.start, write.end, besides=write)

    def since_its_read(
        self, write: WriteOp, *, fact: str | None, effects: Collection[Effect] = WRITING
    ) -> WriteOp | None:
        """Another write that may have taken effect after the session read its base, and before this one did."""
        read_at = write.base_read.start - self.settle if write.base_read else -inf
        latest = self._fates[write].latest
        return self.timeline.landed(write.scope, read_at, latest, fact=fact, effects=effects, besides=write)

    def is_of_the_last_state(self, read: ReadOp) -> bool:
        """Whether nothing was written to its scope afterwards, so that another look can tell if it was only early."""
        return not any(write.scope == read.scope for write in self.begun_between(read.end, inf))

    def fact_asked_by(self, read: ReadOp) -> Fact | None:
        """Also for a read with a filter, which has no `asks`."""
        return next((fact for fact in self.facts if fact.name == read.call.request.fact), read.asks)

    def repeats_of(self, search: ReadOp) -> list[ReadOp]:
        """The searches, itself among them, that asked the same of the same state of its scope."""
        same = (search.scope, search.quiet_since, search.call.request.query)
        return [
            each
            for each in self.reads
            if each.quiet and (each.scope, each.quiet_since, each.call.request.query) == same
        ]

    def snapshot_beside(self, read: ReadOp) -> ReadOp | None:
        """A snapshot that shows the very state that a read had, as no write can have taken effect between them."""
        snapshot = self._snapshot_of_quiet_spell.get((read.scope, read.quiet_since)) if read.quiet else None
        if snapshot is None or snapshot is read:
            return snapshot
        # A write whose reply was lost may take effect even in a quiet spell.
        first, last = sorted((snapshot.end, read.end))
        return None if self.timeline.landed(read.scope, first - self.settle, last) else snapshot


def build_log(round_: RecordedRound, facts: Sequence[Fact] = ()) -> OperationLog:
    description = round_.candidate.description
    settle = int(description.settle_seconds * 1e9)
    traced = trace(in_order_of_time(crowd.with_a_listing_of_its_record(round_), settle), round_, facts, settle)
    timeline = Timeline(traced.writes, traced.fates)
    mistranslated = {read: None for read in traced.reads if is_mistranslated(read, traced, timeline)}
    reads = tuple(read for read in traced.reads if read not in mistranslated)
    snapshots = tuple(read for read in reads if read.quiet and read.complete)
    missing = find_absences(snapshots, traced, timeline, settle, rewrites=description.rewrites_text)
    fates = endings.with_seen_endings(traced.fates, missing.absences, timeline, settle)
    fates = endings.with_read_backs_and_bases(fates, snapshots)
    return OperationLog(
        round=round_,
        facts=facts,
        settle=settle,
        scopes=frozenset(each.scope for operations in (traced.writes, traced.reads) for each in operations),
        writes=traced.writes,
        reads=reads,
        snapshots=snapshots,
        absences=missing.absences,
        outlived=tuple(endings.outlived(reads, fates)),
        faults=faults_of(round_, traced.writes),
        mistranslated=tuple(mistranslated),
        by_token=traced.by_token,
        look_alikes=traced.look_alikes,
        timeline=timeline,
        _fates=fates,
        _unclear=missing.unclear,
        _snapshot_of_quiet_spell={(read.scope, read.quiet_since): read for read in snapshots},
        _by_origins=_grouped((each for each in traced.writes if each.text), lambda write: fates[write].origins),
        _by_value=_grouped((each for each in traced.writes if fates[each].possible), _value_of),
    )


def _value_of(write: WriteOp) -> tuple[str, str, str]:
    return write.scope, write.fact, write.value or write.text


def _grouped(writes: Iterable[WriteOp], key: Callable[[WriteOp], K]) -> dict[K, list[WriteOp]]:
    groups: defaultdict[K, list[WriteOp]] = defaultdict(list)
    for write in writes:
        groups[key(write)].append(write)
    return dict(groups)
