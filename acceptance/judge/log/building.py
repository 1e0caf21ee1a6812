"""Going through a round's calls in the order of time, to tie each read to writes and each write to its base."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from math import inf

from memaccept.contract import Record
from memaccept.evidence.events import WRITES, Call
from memaccept.evidence.facts import Fact
from memaccept.evidence.transcript import RecordedRound
from memaccept.judge.log.matching import Matcher
from memaccept.judge.log.operations import REMOVALS, SEARCHES, UPDATES, Ending, ReadOp, Sighting, WriteOp

_READS = frozenset({"records", "history", *SEARCHES})
_CHANGES = frozenset({"clear", *WRITES})
_Key = tuple[str, str, str | None, str]
"""A session or a scope, and a record's id, revision and text."""


class _Scope:
    """What the builder knows of a scope so far."""

    def __init__(self) -> None:
        self.busy_until: float = -inf
        self.batch: list[WriteOp] = []
        self.uncleared: list[WriteOp] = []
        self.first_sent: dict[tuple[str, str], WriteOp] = {}
        self.resolved = False


class Builder:
    def __init__(self, round_: RecordedRound, facts: Sequence[Fact]) -> None:
        description = round_.candidate.description
        self.settle = int(description.settle_seconds * 1e9)
        self.matcher = Matcher(facts, rewrites=description.rewrites_text)
        self.writes: list[WriteOp] = []
        self.reads: list[ReadOp] = []
        self.look_alikes: dict[tuple[str, str], int] = {}
        self._facts = facts
        self._one_process = round_.candidate.single_client
        self._answers = {(answer.session, answer.step): answer for answer in round_.answers}
        self._scopes: defaultdict[str, _Scope] = defaultdict(_Scope)
        self._writers: set[str | int] = set()
        self._last_read: dict[_Key, dict[str, list[Sighting]]] = {}
        self._by_base: defaultdict[_Key, list[WriteOp]] = defaultdict(list)
        calls = list(_operations(round_.calls))
        self._longest = max([call.ended - call.started for call in calls], default=0)
        # A write counts from its start and a read from its end, so a read may show any write that it overlaps.
        for call in sorted(calls, key=lambda c: (c.ended, 0) if c.request.op in _READS else (c.started, 1)):
            self._read(call) if call.request.op in _READS else self._write(call)

    def _read(self, call: Call) -> None:
        request, scope = call.request, self._scopes[call.request.scope]
        read = ReadOp(call, request.op, request.scope, call.started, call.ended)
        read.quiet_since = scope.busy_until + self.settle
        read.quiet = read.start >= read.quiet_since
        read.independent = call.session not in self._writers and (self._one_process or call.pid not in self._writers)
        read.after_resolution = scope.resolved
        if request.query:
            asked = (f for f in self._facts if f.name == request.fact or f.question == request.query.question)
            read.asks, read.answer = next(asked, None), self._answers.get((call.session, call.step))
        self.matcher.fill(read, horizon=read.start - self._longest)
        if read.asks and read.answer and not read.answer.error and _shares_a_value(read):
            read.answer = None
        by_record: defaultdict[int, list[Sighting]] = defaultdict(list)
        for sighting in read.sightings:
            self._seen(sighting, read)
            by_record[id(sighting.record)].append(sighting)
        for sightings in by_record.values() if read.kind != "history" else ():
            self._last_read.setdefault(_key(call.session, sightings[0].record), {})[read.scope] = sightings
        for fact, sightings in read.standing.items():
            if len(sightings) > 1 and _has_copies(sightings):
                self.look_alikes.setdefault((read.scope, fact), read.end)
        scope.batch = []
        self.reads.append(read)

    def _seen(self, sighting: Sighting, read: ReadOp) -> None:
        stands = sighting.record.live and read.kind != "history"
        for write in sighting.writes if stands else ():
            write.last_shown = read
        if len(sighting.writes) > 1:
            return
        write = sighting.write
        if write.first_seen is None:
            write.first_seen, write.latest = read, min(write.latest, read.end)
        if stands and not write.stood:
            write.stood = True
            if write.outcome == "unknown":
                self._end_what_it_replaces(write)

    def _write(self, call: Call) -> None:
        request, scope = call.request, self._scopes[call.request.scope]
        kind = "resolve" if request.resolves else request.op
        outcome = call.outcome or ("applied" if call.ok else "unknown")
        write = WriteOp(call, kind, request.scope, call.started, call.ended, outcome, call.text, request.value, None)
        write.first_sent, write.batch = write.start, scope.batch
        write.latest = inf if outcome == "unknown" else write.end
        self._find_base(write)
        if write.text:
            self._find_twin(write, scope)
            self.matcher.add(write)
            scope.uncleared.append(write)
        if outcome == "applied":
            self._end_what_it_replaces(write)
        scope.batch.append(write)
        scope.busy_until = max(scope.busy_until, write.end)
        scope.resolved |= kind == "resolve"
        self._writers.update((call.session, call.pid))
        self.writes.append(write)

    def _find_base(self, write: WriteOp) -> None:
        request = write.call.request
        write.fact = request.fact or next((fact.name for fact in self._facts if write.value in fact.values), "")
        write.origins = frozenset([write])
        if record := request.base or next(iter(request.seen), None):
            read_in = self._last_read.get(_key(write.call.session, record), {})
            found = read_in.get(write.scope) or next(iter(read_in.values()), None)
            found = found or self.matcher.sightings(record, write.scope)
            write.base = next(iter([each for each in found if each.write.fact == write.fact] or found), None)
        if (base := write.base) and base.write.scope == write.scope:
            write.fact = write.fact or base.write.fact
            write.origins = frozenset().union(*[earlier.origins for earlier in base.writes])
            self._share_origins(write, base.record)
            write.had_read = (base.read and base.read.standing.get(write.fact)) or [base, *self._also_seen(write, base)]
        write.fact = write.fact or write.text
        rewritten = self.matcher.rewrites and write.value
        write.content = (write.fact, write.value) if rewritten else write.text
        for sighting in write.had_read if write.kind in UPDATES else ():
            for earlier in sighting.writes:
                earlier.readers.append(write)

    def _share_origins(self, write: WriteOp, base: Record) -> None:
        """Updates of one record are rivals, also where its text was added again between their sessions' reads."""
        same_base = self._by_base[_key(write.scope, base)]
        if same_base and not write.origins & same_base[-1].origins:
            same_base.clear()  # A new record has taken the old one's id.
        same_base.append(write)
        if write.origins != same_base[0].origins:
            shared = write.origins | same_base[0].origins
            for each in same_base:
                each.origins = shared

    def _also_seen(self, write: WriteOp, base: Sighting) -> Iterator[Sighting]:
        """A resolution names the rivals that its session saw, even where the read that showed them is missing."""
        for record in write.call.request.seen:
            if record != base.record:
                yield from (s for s in self.matcher.sightings(record, write.scope) if s.write.fact == write.fact)

    def _find_twin(self, write: WriteOp, scope: _Scope) -> None:
        assert write.call.request.write
        first = scope.first_sent.setdefault((write.call.request.write.key, write.text), write)
        if first is not write and first.possible and write.call.request.write.key:
            write.twin, write.first_sent = first, first.start
        else:
            standing = self.matcher.may_stand(write.content, write.scope, write.start, write.start - self._longest)
            twins = [other for other in standing if other.possible]
            write.twin = twins[-1] if twins else None
            if _may_make_a_look_alike(write, twins):
                self.look_alikes.setdefault((write.scope, write.fact), write.start)

    def _end_what_it_replaces(self, write: WriteOp) -> None:
        ending = Ending(write, write.latest + self.settle)
        for earlier in self._replaced_by(write):
            if write.kind in REMOVALS:
                earlier.removed = earlier.removed or ending
            elif earlier.replaced is None or ending.since < earlier.replaced.since:
                earlier.replaced = ending

    def _replaced_by(self, write: WriteOp) -> Iterator[WriteOp]:
        """What must be gone once the write has taken effect. A deletion or a resolution may remove more."""
        if write.kind == "clear":
            scope = self._scopes[write.scope]
            yield from (earlier for earlier in scope.uncleared if earlier.latest <= write.start)
            scope.uncleared = [earlier for earlier in scope.uncleared if earlier.latest > write.start]
        if not (base := write.base) or (write.twin and write.kind == "update"):
            return
        for sighting in write.had_read:
            rival = sighting.write.origins == base.write.origins
            same_record = sighting.record.id == base.record.id
            if sighting is base or (write.kind == "resolve" and rival) or (write.kind == "delete" and same_record):
                # Of several writes with one content, the record can't have held one that was still under way.
                read_at = sighting.read.start - self.settle if sighting.read else write.start
                sure = len(sighting.writes) == 1
                yield from sighting.writes if sure else [each for each in sighting.writes if each.latest <= read_at]


def _may_make_a_look_alike(write: WriteOp, twins: list[WriteOp]) -> bool:
    """An update may give a record the text of another, or take one away just before it is added again."""
    others = [other for other in twins if other.origins != write.origins]
    if write.kind == "add":
        return any(other.kind != "add" and other.latest > write.start for other in others)
    bases = write.base.writes if write.base else ()
    return bool(others) or (len(bases) > 1 and any(b.kind == "add" and b.latest > write.start for b in bases))


def _has_copies(sightings: list[Sighting]) -> bool:
    """Whether the candidate made a record of each of two adds of one text."""
    seen: set[Hashable] = set()
    for sighting in [each for each in sightings if len(each.writes) > 1]:
        which = (sighting.write.content, sighting.form == "piece" and sighting.record.text)
        if which in seen and len({write.origins for write in sighting.writes}) > 1:
            return True
        seen.add(which)
    return False


def _shares_a_value(read: ReadOp) -> bool:
    """Whether a record of another fact has a value of the one asked about. An answer with it may mean either."""
    assert read.asks
    own = {id(sighting.record) for sighting in read.sightings if sighting.write.fact == read.asks.name}
    return any(id(each.record) not in own and read.asks.values_in(each.record.text) for each in read.sightings)


def _key(owner: str, record: Record) -> _Key:
    return owner, record.id, record.revision, record.text


def _operations(calls: Sequence[Call]) -> Iterator[Call]:
    """The writes, and the reads that gave a result. The removals that end a round have no read to judge them by."""
    last = len(calls)
    while last and calls[last - 1].request.op == "clear":
        last -= 1
    for call in calls[:last]:
        request = call.request
        if request.op == "run" and call.inner:
            yield from _operations([replace(inner, seq=call.seq, provoked=call.provoked) for inner in call.inner])
        elif request.op == "run" and request.write:  # Its writer was killed.
            yield replace(call, request=replace(request, op="update" if request.base else "add"), outcome="unknown")
        elif call.ok if request.op in _READS else request.op in _CHANGES and call.status != "not-offered":
            yield call
