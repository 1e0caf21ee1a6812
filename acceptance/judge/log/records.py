"""What an operation log is made of.

A write and a read refer only to what came before them. What later became of a write is its `Fate`. Times are
nanoseconds, and `latest` and `since` are bounds: the judge never knows the moment at which a write took effect.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, Literal, NamedTuple

from memaccept.contract import Outcome, Record, Where
from memaccept.contract.operations import REMOVING, REPLACING, Effect, Operation
from memaccept.evidence.events import Answered, Call
from memaccept.evidence.facts import Fact


@dataclass(frozen=True, eq=False, slots=True, kw_only=True)
class WriteOp:
    """A write of one fact. Where the candidate rewrites text, a call that states several facts is one for each."""

    call: Call
    operation: Operation
    """An operator's decision is `resolve` even if it was sent as an update."""
    scope: str
    start: int
    end: int
    outcome: Outcome
    text: str
    sentence: str
    """The part of the text that states the value."""
    fact: str
    value: str | None
    content: Hashable
    """What a read can tell it by: its text or, where the candidate rewrites text, its fact and value."""
    base: "Sighting | None"
    """The record that it names, as its session read it."""
    base_read: "ReadOp | None"
    had_read: Sequence["Sighting"]
    """All that the same read showed of the fact. It is empty where the base is another scope's."""
    extends: "WriteOp | None"
    """For an append, which is an add with no base: the write whose record it is to join."""
    twin: "WriteOp | None"
    """A write of the same content that may have stood at the time. This one may be acknowledged as that record."""
    first_sent: int
    """The start of the first write under its key."""
    alone: bool
    """No other write went to its scope between the same two reads."""

    @property
    def effect(self) -> Effect:
        return self.operation.effect

    @property
    def adds(self) -> bool:
        return self.effect is Effect.ADDS

    @property
    def updates(self) -> bool:
        return self.effect is Effect.UPDATES

    @property
    def replaces(self) -> bool:
        """Whether it is an update or a resolution."""
        return self.effect in REPLACING

    @property
    def removes(self) -> bool:
        """Whether it is a deletion or the removal of a scope."""
        return self.effect in REMOVING

    @property
    def refused(self) -> bool:
        return self.outcome in ("conflict", "failed")

    @property
    def has_a_foreign_id(self) -> bool:
        """Whether it names a record of another scope."""
        return self.base is not None and self.base.write.scope != self.scope

    @property
    def where(self) -> Where | None:
        """The filter of a deletion."""
        return self.call.request.where

    @property
    def actor(self) -> str:
        return self.call.request.write.actor if self.call.request.write else ""

    @property
    def metadata(self) -> dict[str, Any] | None:
        return self.call.request.write.metadata if self.call.request.write else None


Form = Literal["as-written", "reworded", "piece", "changed"]


@dataclass(frozen=True, eq=False, slots=True)
class Sighting:
    """A record, and the writes that it may stand for. They all have one content, unless it is a piece."""

    record: Record
    writes: Sequence[WriteOp]
    form: Form

    @property
    def write(self) -> WriteOp:
        """The latest of them, to name it by."""
        return self.writes[-1]

    @property
    def is_shared(self) -> bool:
        """Whether it is a piece that several texts have."""
        return any(write.content != self.write.content for write in self.writes)

    @property
    def is_disputed(self) -> bool:
        return self.record.status == "disputed"


@dataclass(frozen=True, eq=False, slots=True, kw_only=True)
class ReadOp:
    call: Call
    operation: Operation
    scope: str
    start: int
    end: int
    quiet_since: float
    """When every write that began before it ended had had its reply and the settle time."""
    independent: bool
    """Neither its session nor its process had written, so no client's cache stands in for the store."""
    after_resolution: bool
    asks: Fact | None
    answer: Answered | None
    sightings: Sequence[Sighting]
    """Of its own scope's writes."""
    standing: Mapping[str, Sequence[Sighting]]
    """By fact, those that are current or disputed. A history has none."""
    contents: frozenset[Hashable]
    """The contents of those."""
    foreign: Sequence[Sighting]
    """Of another scope's writes."""
    unmatched: Sequence[Record]
    ambiguous: Mapping[str, Record]
    """By fact, a rewritten record that names a value and may or may not state it. See `OperationLog.unclear`."""

    @property
    def quiet(self) -> bool:
        """Whether it overlaps no write to its scope, and no write's settle time."""
        return self.start >= self.quiet_since

    @property
    def is_proof(self) -> bool:
        """Whether what it shows is what the store holds."""
        return self.quiet and self.independent

    @property
    def lists(self) -> bool:
        return self.operation.effect is Effect.LISTS

    @property
    def traces(self) -> bool:
        """Whether it is a history."""
        return self.operation.effect is Effect.TRACES

    @property
    def searches(self) -> bool:
        return self.operation.effect is Effect.SEARCHES

    @property
    def where(self) -> Where | None:
        """Its filter. Such a read asks about no fact, as it may rightly leave any out."""
        return self.call.request.where

    @property
    def complete(self) -> bool:
        """Whether it lists the whole scope. A recall never does."""
        return self.lists and self.call.complete

    def shows(self, write: WriteOp) -> bool:
        return write.content in self.contents

    def of(self, fact: str) -> Sequence[Sighting]:
        """What stands of a fact."""
        return self.standing.get(fact, ())

    def all_standing(self) -> list[Sighting]:
        return [sighting for sightings in self.standing.values() for sighting in sightings]


class Ending(NamedTuple):
    by: WriteOp
    since: float
    """From here on, the settle time included, the ended write must not stand."""
    direct: bool = True
    """It follows from what `by` is, and not from seeing the ended write gone. So no read may show both."""


class Fate(NamedTuple):
    """What became of a write."""

    outcome: Outcome
    origins: frozenset[WriteOp]
    """The adds that it descends from. Only writes with the same origins are rivals; two adds make two records."""
    latest: float = inf
    """When it had taken effect, if it ever did: at its reply or, with that lost, when it was first seen."""
    first_seen: ReadOp | None = None
    """The first read, a history too, with a record that can only be this write."""
    stood: bool = False
    """Such a record was current or disputed."""
    last_shown: ReadOp | None = None
    """The last read in which it may have stood."""
    read_back: ReadOp | None = None
    """The first snapshot after it by a session that had written nothing."""
    readers: tuple[WriteOp, ...] = ()
    """The updates and resolutions whose sessions had read it."""
    named_by: tuple[WriteOp, ...] = ()
    """The other writes that named its record: from another scope, or for another fact of the same text."""
    replaced: Ending | None = None
    removed: Ending | None = None
    outdated_by: WriteOp | None = None
    """For an update, the write that had surely replaced or removed its base. Of two from one base, one is outdated."""

    @property
    def accepted(self) -> bool:
        """It was acknowledged or, with its reply lost, was seen to stand."""
        return self.outcome == "applied" or (self.outcome == "unknown" and self.stood)

    @property
    def possible(self) -> bool:
        """It may have taken effect. A refused write has, where it was kept as a rival."""
        return self.stood or self.outcome in ("applied", "unknown")

    @property
    def decided(self) -> bool:
        """The candidate acknowledged it or refused it as a conflict, or a read showed what became of it."""
        return self.outcome in ("applied", "conflict") or (self.outcome == "unknown" and self.first_seen is not None)

    @property
    def endings(self) -> list[Ending]:
        return [ending for ending in (self.removed, self.replaced) if ending]

    def had_ended(self, moment: float) -> bool:
        return any(ending.since <= moment for ending in self.endings)


Fates = Mapping[WriteOp, Fate]


@dataclass(frozen=True, eq=False, slots=True, kw_only=True)
class Absence:
    """A write that is not in a snapshot, although it was sent since the last one or stood in that."""

    write: WriteOp
    read: ReadOp
    heir: WriteOp | None
    """A write of the same fact that stands there, and may have taken effect after this one."""
    removal: WriteOp | None
    """A deletion of the fact, or a removal of the scope, that may have."""
    reader: WriteOp | None
    """An update or a resolution that may have replaced it, from a session that had read it."""
    named_by: WriteOp | None
    """A write that named its record from another scope, or for another fact of the same text."""
    unclear: Record | None
    """A rewritten record that may be this write after all."""
    shows_later: bool
    """A later read has it, and nobody had sent its text again."""

    @property
    def explained(self) -> bool:
        """Whether another write to that fact or record accounts for it."""
        return bool(self.heir or self.removal or self.named_by)


@dataclass(frozen=True, eq=False, slots=True)
class Outlived:
    """A record that stands in a read, although every write that it may be has been replaced or removed."""

    write: WriteOp
    read: ReadOp
    ended_by: WriteOp


@dataclass(frozen=True)
class Fault:
    """An outage, a kill, a restart or a reopening that the workload brought about."""

    name: str
    start: int
    write: WriteOp | None
    """The write that it cut off."""
