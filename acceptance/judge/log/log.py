"""A round's operations, what each snapshot lacks, and the questions about time that guarantees ask."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from math import inf
from operator import attrgetter

from memaccept.contract import Record
from memaccept.evidence.echoes import held_tokens
from memaccept.evidence.facts import TOKEN, Fact, names
from memaccept.evidence.transcript import RecordedRound
from memaccept.judge.log.building import Builder
from memaccept.judge.log.operations import REMOVALS, UPDATES, Absence, Ending, Fault, ReadOp, Sighting, WriteOp

_LATEST = attrgetter("latest")


class _Timeline:
    """Writes in the order of their starts, and for each prefix the two that may have taken effect last."""

    def __init__(self, writes: list[WriteOp]) -> None:
        self._starts = [write.start for write in writes]
        none: list[WriteOp] = []
        self._last = list(accumulate(writes, lambda two, new: sorted([*two, new], key=_LATEST)[-2:], initial=none))

    def between(self, after: float, before: float, besides: WriteOp | None) -> WriteOp | None:
        for write in reversed(self._last[bisect_left(self._starts, before)]):
            if write.latest > after and write is not besides:
                return write
        return None


class OperationLog:
    def __init__(self, round_: RecordedRound, facts: Sequence[Fact] = ()) -> None:
        built = Builder(round_, facts)
        self.round = round_
        self.facts = facts
        self.description = round_.candidate.description
        self.settle = built.settle
        self.writes = built.writes
        self.scopes = {operation.scope for operations in (built.writes, built.reads) for operation in operations}
        self.by_token = built.matcher.by_token
        self.look_alikes = built.look_alikes
        """By scope and fact: from when two records may rightly have one text, so that they can't be told apart."""
        self._timelines: dict[tuple[str, str | None, tuple[str, ...]], _Timeline] = {}
        self._latest: dict[tuple[ReadOp, str], WriteOp | None] = {}
        self._every_reply_came = "unknown" not in [write.outcome for write in self.writes]
        """Only a write whose reply was lost can take effect between two reads of one quiet spell."""
        self.mistranslated = [read for read in built.reads if self._is_mistranslated(read)]
        """Reads whose raw reply has a write that their records lack. That is the adapter's fault, and no evidence."""
        set_aside = set(self.mistranslated)
        self.reads = [read for read in built.reads if read not in set_aside]
        self.snapshots = [read for read in self.reads if read.quiet and read.complete]
        """Complete listings that overlap no write and no settle time. Only they can show that something isn't there."""
        self._snapshot_of = {(read.scope, read.quiet_since): read for read in self.snapshots}
        self.absences = list(self._absences())
        self.ended_but_standing = list(self._ended_but_standing())
        """Each record that stands although every write that it may be has been replaced or removed."""
        self.faults = self._faults()
        for write in self.writes:
            write.outdated_by = _outdated_by(write)

    @cached_property
    def _groups(self) -> dict[tuple[str, str | None], list[WriteOp]]:
        """The writes that may have taken effect, by scope and by fact. The removal of a scope has the fact ""."""
        groups = defaultdict(list)
        for write in self.writes:
            for fact in (None, write.fact) if write.possible else ():
                groups[write.scope, fact].append(write)
        return groups

    @cached_property
    def _by_origins(self) -> defaultdict[frozenset[WriteOp], list[WriteOp]]:
        by_origins = defaultdict(list)
        for write in self.writes:
            if write.text:
                by_origins[write.origins].append(write)
        return by_origins

    @cached_property
    def _by_value(self) -> defaultdict[tuple[str, str, str], list[WriteOp]]:
        by_value = defaultdict(list)
        for write in self.writes:
            if write.possible:
                by_value[write.scope, write.fact, write.value or write.text].append(write)
        return by_value

    def landed(
        self,
        scope: str,
        after: float,
        before: float,
        *,
        fact: str | None = None,
        kinds: tuple[str, ...] = (),
        besides: WriteOp | None = None,
    ) -> WriteOp | None:
        """A write to the scope, or to one fact of it, that may have taken effect between two moments."""
        for name in (None,) if fact is None else (fact, ""):
            if (scope, name) in self._groups:
                if (key := (scope, name, kinds)) not in self._timelines:
                    writes = [write for write in self._groups[scope, name] if not kinds or write.kind in kinds]
                    self._timelines[key] = _Timeline(writes)
                if found := self._timelines[key].between(after, before, besides):
                    return found
        return None

    def since_its_read(self, write: WriteOp, *, fact: str | None, kinds: tuple[str, ...] = ()) -> WriteOp | None:
        """Another write that may have taken effect after the session read its base, and before this one did."""
        read_at = write.base_read.start - self.settle if write.base_read else -inf
        return self.landed(write.scope, read_at, write.latest, fact=fact, kinds=kinds, besides=write)

    def refused_for_nothing(self, write: WriteOp) -> bool:
        """A refusal is fair if the scope may have changed since the session read, or its text or a dispute stands."""
        base = write.base
        if base is None or base.read is None or not write.had_read or (write.twin and write.kind == "update"):
            return False
        disputed = write.kind == "update" and len(write.had_read) > 1
        outdated = any(earlier.ending_at(base.read) for earlier in base.writes)
        # A rival whose value was respelt can't be recognised, so the session couldn't name it either.
        unrecognised = self.description.rewrites_text and any(
            record.status == "disputed" or (record.live and record.id == base.record.id)
            for record in base.read.unmatched
        )
        return not (disputed or outdated or unrecognised or self.since_its_read(write, fact=None))

    def came_too_late(self, write: WriteOp) -> bool:
        """Whether a resolution, a deletion or a change back may have come since the write's session read."""
        if write.base is None or self.since_its_read(write, fact=write.fact, kinds=("resolve", *REMOVALS)):
            return True
        base = write.base.write
        again = self._by_value[write.scope, write.fact, base.value or base.text]
        return any(base.start < other.start < write.latest for other in reversed(again))

    def had_a_right_to_go(self, absence: Absence) -> bool:
        """Whether a write may have been replaced by a session that had read it, or by a write that has no base."""
        write = absence.write
        added = self.landed(write.scope, write.start, absence.read.end, fact=write.fact, kinds=("add",), besides=write)
        return bool(absence.knowingly or absence.removal or added or absence.shows_later)

    def descendants(self, origins: frozenset[WriteOp]) -> list[WriteOp]:
        """An add, and the updates and resolutions that go back to it, in the order of their starts."""
        return self._by_origins[origins]

    def snapshot_beside(self, read: ReadOp) -> ReadOp | None:
        """A snapshot that shows the very state that a read had, as no write can have taken effect between them."""
        snapshot = self._snapshot_of.get((read.scope, read.quiet_since)) if read.quiet else None
        if snapshot is None or snapshot is read or self._every_reply_came:
            return snapshot
        first, last = sorted((snapshot.end, read.end))
        return None if self.landed(read.scope, first - self.settle, last) else snapshot

    def _ended_but_standing(self) -> Iterator[tuple[Sighting, ReadOp, Ending]]:
        for read in self.reads:
            for sightings in read.standing.values():
                for sighting in sightings:
                    ending = sighting.write.ending_at(read)
                    if ending and all(write.ending_at(read) for write in sighting.writes):
                        yield sighting, read, ending

    def _is_mistranslated(self, read: ReadOp) -> bool:
        """An adapter may rightly filter out other scopes and old revisions, so only a write that is due counts."""
        if not read.call.raw or read.foreign or read.unclear or any(each.form != "piece" for each in read.sightings):
            return False
        if any(TOKEN.search(record.text) for record in read.call.records):
            return False
        query = read.call.request.query
        held = held_tokens(read.call.raw, f"{query.question} {query.keywords}" if query else "")
        return any(
            write.scope == read.scope
            and write.possible
            and not any(ending.by.start < read.end for ending in write.endings)
            and not self.landed(read.scope, write.start, read.end, fact=write.fact, kinds=REMOVALS)
            for write in filter(None, map(self.by_token.get, held))
        )

    def _absences(self) -> Iterator[Absence]:
        """Each snapshot is set against the last one of its scope and the writes between the two."""
        waiting: defaultdict[str, list[WriteOp]] = defaultdict(list)
        for write in reversed(self.writes):
            waiting[write.scope].append(write)
        expected: defaultdict[str, list[WriteOp]] = defaultdict(list)
        not_read_back: defaultdict[str, list[WriteOp]] = defaultdict(list)
        unclear: dict[WriteOp, Record] = {}
        for read in self.snapshots:
            scope = read.scope
            while waiting[scope] and waiting[scope][-1].start < read.end:
                write = waiting[scope].pop()
                not_read_back[scope].append(write)
                if write.text and write.decided:
                    expected[scope].append(write)
            for write in not_read_back.pop(scope, ()) if read.independent else ():
                write.read_back = read
            due, expected[scope] = expected[scope], []
            for write in due:
                if write.was_ended(read.end):
                    continue
                if read.shows(write) or write.latest + self.settle > read.start:
                    expected[scope].append(write)
                    continue
                if self.description.rewrites_text and (record := self._may_be(write, read)):
                    unclear[write] = read.unclear.setdefault(write.fact, record)
                    expected[scope].append(write)
                yield self._absence(write, read, unclear.get(write))

    def _absence(self, write: WriteOp, read: ReadOp, unclear: Record | None) -> Absence:
        standing = self._latest_standing(read, write.fact)
        heir = standing if standing and standing.latest > write.first_sent else None
        removal = self.landed(read.scope, write.first_sent - self.settle, read.end, fact=write.fact, kinds=REMOVALS)
        readers = (reader for copy in write.copies() for reader in copy.readers)
        reader = next((r for r in readers if r is not write and r.possible and r.start < read.end), None)
        absence = Absence(write, read, heir, removal, reader is not None, unclear, self._shows_later(write, read))
        # What is seen to be gone has to stay so, for the whole time in which nothing can have changed.
        if write.possible and not unclear and absence.explained and not write.endings:
            by = removal or reader or heir
            assert by
            unsure = self.landed(read.scope, read.quiet_since - self.settle, read.end)
            ending = Ending(by, read.end + self.settle if unsure else read.quiet_since, direct=False)
            write.removed, write.replaced = (ending, None) if by is removal else (None, ending)
        return absence

    def _latest_standing(self, read: ReadOp, fact: str) -> WriteOp | None:
        if (read, fact) not in self._latest:
            writes = [write for sighting in read.standing.get(fact, ()) for write in sighting.writes]
            self._latest[read, fact] = max(writes, key=_LATEST, default=None)
        return self._latest[read, fact]

    def _shows_later(self, write: WriteOp, read: ReadOp) -> bool:
        shown = write.last_shown
        if shown is None or shown.start < read.start:
            return False
        alike = self._by_value[write.scope, write.fact, write.value or write.text]
        return not any(other.content == write.content and read.end < other.start < shown.end for other in alike)

    def _may_be(self, write: WriteOp, read: ReadOp) -> Record | None:
        """A name is there or it isn't, but a date or an amount has other spellings: January 5 for 2026-01-05."""
        respelt = write.value is None or any(map(str.isdigit, write.value))
        alone = write.fact not in read.standing
        for record in (record for record in read.unmatched if record.live):
            # Beside another value, "was Casey" is a note. With none, it may be how the candidate states a fact.
            if respelt or (alone and names(record.text, write.value or "")) or self._holds_token(record, write):
                return record
        return read.unclear.get(write.fact)

    def _holds_token(self, record: Record, write: WriteOp) -> bool:
        return any(self.by_token.get(token) is write for token in TOKEN.findall(record.text))

    def _faults(self) -> list[Fault]:
        """A workload notes each fault, and whether it hit. Where it can't know, a write that fails is the sign."""
        provoked, label = [write for write in self.writes if write.call.provoked], self.round.start.label
        notes = [note for note in self.round.notes if note.name == "fault"]
        if not notes:
            failed = [w for w in provoked if w.outcome in ("unknown", "failed") and not w.call.throttled]
            return [Fault(label, write.start, write) for write in failed[-1:]]
        faults = []
        for note in (note for note in notes if note.data.get("bit")):
            write = next((write for write in reversed(provoked) if write.call.seq < note.seq), None)
            before = max((call.ended for call in self.round.calls if call.seq < note.seq), default=0)
            faults.append(Fault(str(note.data.get("kind", label)), write.start if write else before, write))
        return faults


def _outdated_by(write: WriteOp) -> WriteOp | None:
    if write.kind not in UPDATES or not write.had_read or write.base is None:
        return None
    found = None
    for base in write.base.writes:
        sure = [ending.by for ending in (base.replaced, base.removed) if ending and _took_the_base(ending.by, write)]
        if not sure:
            return None
        found = sure[-1]
    return found


def _took_the_base(other: WriteOp, write: WriteOp) -> bool:
    """Whether another write surely took it away in time. An update with a twin may have changed nothing."""
    if other is write or not other.accepted:
        return False
    if other.kind in REMOVALS:  # It has no base of its own, so one that overlaps the update may have come after it.
        return other.end <= write.start
    return other.twin is None and (write.accepted or other.start < write.latest)
