"""The records that an operation log is made of. `building` fills them in, and the guarantees only read them.

Times are nanoseconds. A write's `latest` and an ending's `since` are bounds: the judge never knows the
moment at which a write took effect.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any, Literal

from memaccept.contract import Record
from memaccept.evidence.events import Answered, Call
from memaccept.evidence.facts import Fact

UPDATES = ("update", "resolve")
REMOVALS = ("delete", "clear")
SEARCHES = ("recall", "answer")


@dataclass(eq=False, slots=True)
class WriteOp:
    call: Call
    kind: str
    """add, update, resolve, delete or clear. An operator's decision is `resolve` even if it was sent as an update."""
    scope: str
    start: int
    end: int
    outcome: str
    text: str
    value: str | None
    content: Hashable
    """What a read can tell it by: its text or, where the candidate rewrites text, its fact and value."""
    fact: str = ""
    base: "Sighting | None" = None
    """The record that it names, as its session read it."""
    had_read: Sequence["Sighting"] = ()
    """All that the same read showed of the fact."""
    origins: frozenset["WriteOp"] = frozenset()
    """The adds that it descends from. Only writes with the same origins are rivals; two adds make two records."""
    twin: "WriteOp | None" = None
    """A write of the same content that may have stood at the time. This one may be acknowledged as that record."""
    first_sent: int = 0
    """The start of the first write under its key."""
    latest: float = inf
    """When it had taken effect, if it ever did: at its reply or, with that lost, when it was first seen."""
    batch: Sequence["WriteOp"] = ()
    """It and the other writes to its scope between the same two reads."""
    readers: list["WriteOp"] = field(default_factory=list)
    """The updates and resolutions whose sessions had read it."""
    first_seen: "ReadOp | None" = None
    """The first read, a history too, with a record that can only be this write."""
    stood: bool = False
    """Such a record was current or disputed."""
    last_shown: "ReadOp | None" = None
    """The last read in which it may have stood."""
    read_back: "ReadOp | None" = None
    """The first snapshot after it by a session that had written nothing."""
    replaced: "Ending | None" = None
    removed: "Ending | None" = None
    outdated_by: "WriteOp | None" = None
    """For an update, the write that had surely replaced or removed its base. Of two from one base, one is outdated."""

    @property
    def accepted(self) -> bool:
        """It was acknowledged or, with its reply lost, was seen to stand."""
        return self.outcome == "applied" or (self.outcome == "unknown" and self.stood)

    @property
    def refused(self) -> bool:
        return self.outcome in ("conflict", "failed")

    @property
    def possible(self) -> bool:
        """It may have taken effect. A refused write has, where it was kept as a rival."""
        return self.stood or self.outcome in ("applied", "unknown")

    @property
    def decided(self) -> bool:
        """The candidate acknowledged it or refused it as a conflict, or a read showed what became of it."""
        return self.outcome in ("applied", "conflict") or (self.outcome == "unknown" and self.first_seen is not None)

    @property
    def base_read(self) -> "ReadOp | None":
        return self.base.read if self.base else None

    @property
    def actor(self) -> str:
        return self.call.request.write.actor if self.call.request.write else ""

    @property
    def metadata(self) -> dict[str, Any] | None:
        return self.call.request.write.metadata if self.call.request.write else None

    @property
    def endings(self) -> list["Ending"]:
        return list(filter(None, (self.replaced, self.removed)))

    def copies(self) -> Iterator["WriteOp"]:
        """It, and each earlier write whose record it may have been acknowledged as."""
        write: WriteOp | None = self
        while write:
            yield write
            write = write.twin

    def was_ended(self, moment: int) -> bool:
        """Whether an accepted write had replaced or removed it by then."""
        for ending in (self.replaced, self.removed):
            if ending and ending.by.accepted and ending.by.latest <= moment:
                return True
        return False

    def ending_at(self, read: "ReadOp") -> "Ending | None":
        """Why it must no longer stand in a read."""
        for ending in (self.removed, self.replaced):
            if ending and (
                read.start >= ending.since or (ending.direct and read is ending.by.first_seen and read.quiet)
            ):
                return ending
        return None


@dataclass(eq=False, slots=True)
class Ending:
    by: WriteOp
    since: float
    """From here on, the settle time included, the ended write must not stand."""
    direct: bool = True
    """It follows from what `by` is, and not from seeing the ended write gone. So no read may show both."""


Form = Literal["as-written", "reworded", "piece", "changed"]


@dataclass(eq=False, slots=True)
class Sighting:
    """A record, and the writes that it may stand for. They all have one content, unless it is a piece."""

    record: Record
    writes: Sequence[WriteOp]
    form: Form
    read: "ReadOp | None"
    write: WriteOp = field(init=False)
    """The latest of them, to name it by."""

    def __post_init__(self) -> None:
        self.write = self.writes[-1]

    @property
    def is_shared(self) -> bool:
        """Whether it is a piece that several texts have."""
        return any(write.content != self.write.content for write in self.writes)


@dataclass(eq=False, slots=True)
class ReadOp:
    call: Call
    kind: str
    """records, history, recall or answer."""
    scope: str
    start: int
    end: int
    quiet: bool = False
    """Every write to its scope had had its reply and the settle time, and none began before it ended."""
    quiet_since: float = 0
    independent: bool = False
    """Neither its session nor its process had written, so no client's cache stands in for the store."""
    after_resolution: bool = False
    asks: Fact | None = None
    answer: Answered | None = None
    sightings: list[Sighting] = field(default_factory=list)
    standing: dict[str, list[Sighting]] = field(default_factory=dict)
    """By fact, the sightings of this scope's writes that are current or disputed. A history has none."""
    contents: set[Hashable] = field(default_factory=set)
    """The contents of those."""
    foreign: list[Sighting] = field(default_factory=list)
    """Sightings of another scope's writes."""
    unmatched: list[Record] = field(default_factory=list)
    unclear: dict[str, Record] = field(default_factory=dict)
    """By fact, a rewritten record of which it can't be told what it states."""

    @property
    def complete(self) -> bool:
        """Whether it lists the whole scope. A recall never does."""
        return self.kind == "records" and self.call.complete

    def shows(self, write: WriteOp) -> bool:
        return write.content in self.contents


@dataclass(eq=False, slots=True)
class Absence:
    """A write that is not in a snapshot, although it was sent since the last one or stood in that."""

    write: WriteOp
    read: ReadOp
    heir: WriteOp | None
    """A write of the same fact that stands there, and may have taken effect after this one."""
    removal: WriteOp | None
    """A deletion of the fact, or a removal of the scope, that may have."""
    knowingly: bool
    """A session that had read it may have replaced it."""
    unclear: Record | None
    """A rewritten record that may be this write after all."""
    shows_later: bool
    """A later read has it, and nobody had sent its text again."""

    @property
    def explained(self) -> bool:
        return bool(self.heir or self.removal)


@dataclass(frozen=True)
class Fault:
    """An outage, a kill, a restart or a reopening that the workload brought about."""

    name: str
    start: int
    write: WriteOp | None
    """The write that it cut off."""
