"""The second pass: tying each record to the writes that it may stand for, and each write to its base.

The two depend on each other, since a text that was sent twice stands for the write that hadn't been replaced by then.
So this goes through the round once, in the order of time, and each step uses only what the earlier ones found.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, NamedTuple

from memaccept.contract import Record, Where
from memaccept.contract.operations import Effect
from memaccept.evidence.events import Answered, Call
from memaccept.evidence.facts import Fact
from memaccept.evidence.transcript import RecordedRound
from memaccept.judge.answers.grader import answers_as_graded
from memaccept.judge.log import crowd
from memaccept.judge.log.calls import TimedRead, TimedWrite
from memaccept.judge.log.matching import Look, Matcher
from memaccept.judge.log.metadata import matches
from memaccept.judge.log.records import Ending, Fate, Fates, ReadOp, Sighting, WriteOp
from memaccept.judge.log.statements import Statement, Statements


@dataclass(frozen=True)
class Traced:
    writes: Sequence[WriteOp]
    reads: Sequence[ReadOp]
    fates: Fates
    """With the endings that follow from what each write is. Those that only a listing shows come later."""
    by_token: Mapping[str, WriteOp]
    look_alikes: Mapping[tuple[str, str], int]
    """By scope and fact: from when two records may rightly have one text, so that they can't be told apart."""


def trace(timed: Sequence[TimedRead | TimedWrite], round_: RecordedRound, facts: Sequence[Fact], settle: int) -> Traced:
    longest_call = max((each.call.ended - each.call.started for each in timed), default=0)
    tracer = _Tracer(round_, facts, settle, longest_call)
    for each in timed:
        if isinstance(each, TimedRead):
            tracer.read(each)
        else:
            tracer.write(each)
    return Traced(tuple(tracer.writes), tuple(tracer.reads), tracer.fates, tracer.matcher.by_token, tracer.look_alikes)


_NO_FACT = "(a filter)"
_RecordKey = tuple[str, str, str | None, str]
"""A session or a scope, and a record's id, revision and text."""


class _Named(NamedTuple):
    """The record that a write names: a sighting for each fact in it, and the read that gave it to the session."""

    sightings: Sequence[Sighting]
    read: ReadOp | None


class _Tracer:
    def __init__(self, round_: RecordedRound, facts: Sequence[Fact], settle: int, longest_call: int) -> None:
        self._rewrites = round_.candidate.description.rewrites_text
        self.writes: list[WriteOp] = []
        self.reads: list[ReadOp] = []
        self.fates: dict[WriteOp, Fate] = {}
        self.look_alikes: dict[tuple[str, str], int] = {}
        self.matcher = Matcher(facts, self.fates, rewrites=self._rewrites, longest_call=longest_call)
        self._round = round_
        self._crowded_from = crowd.crowded_from(round_) or inf
        self._facts = facts
        self._settle = settle
        self._statements = Statements(facts, rewrites=self._rewrites)
        self._answers = {(answer.session, answer.step): answer for answer in answers_as_graded(round_)}
        self._last_read: defaultdict[_RecordKey, dict[str, _Named]] = defaultdict(dict)
        self._by_base: defaultdict[_RecordKey, list[WriteOp]] = defaultdict(list)
        self._first_under_key: dict[tuple[str, str, str, Hashable], WriteOp] = {}
        self._last_seen: dict[WriteOp, Sighting] = {}
        self._uncleared: defaultdict[str, list[WriteOp]] = defaultdict(list)

    def _note(self, write: WriteOp, **learnt: Any) -> None:
        self.fates[write] = self.fates[write]._replace(**learnt)

    # Reads

    def read(self, timed: TimedRead) -> None:
        read = self._read_op(timed)
        self.reads.append(read)
        for sighting in read.sightings:
            self._note_as_seen(sighting, read)
        if not read.traces:
            self._remember_as_bases(read)
        for fact, sightings in read.standing.items():
            if self._has_copies(sightings):
                self.look_alikes.setdefault((read.scope, fact), read.end)

    def _read_op(self, timed: TimedRead) -> ReadOp:
        call, operation = timed.call, timed.call.request.operation
        look = Look(call.request.scope, call.started, operation.effect)
        matched = self.matcher.match(call.records, look)
        standing: dict[str, list[Sighting]] = {}
        for sighting in matched.sightings:
            if look.takes_as_standing(sighting.record):
                standing.setdefault(sighting.write.fact, []).append(sighting)
        asks, unmatched = self._asked_about(call), matched.unmatched
        if call.seq > self._crowded_from:
            unmatched = crowd.beside_the_crowd(unmatched, self._round)
        return ReadOp(
            call=call,
            operation=operation,
            scope=look.scope,
            start=call.started,
            end=call.ended,
            quiet_since=timed.quiet_since,
            independent=timed.independent,
            after_resolution=timed.after_resolution,
            asks=asks,
            answer=self._answer_to(call, asks, matched.sightings),
            sightings=matched.sightings,
            standing=standing,
            contents=frozenset(w.content for found in standing.values() for each in found for w in each.writes),
            foreign=matched.foreign,
            unmatched=unmatched,
            ambiguous=matched.ambiguous,
        )

    def _asked_about(self, call: Call) -> Fact | None:
        request = call.request
        if request.query is None or request.where is not None:
            return None
        return next((f for f in self._facts if f.name == request.fact or f.question == request.query.question), None)

    def _answer_to(self, call: Call, asks: Fact | None, sightings: Sequence[Sighting]) -> Answered | None:
        """Where a record of another fact has a value of the one asked about, an answer with it may mean either."""
        answer = self._answers.get((call.session, call.step)) if call.request.query else None
        if asks is None or answer is None or answer.error:
            return answer
        own = {id(sighting.record) for sighting in sightings if sighting.write.fact == asks.name}
        others = [each.record for each in sightings if id(each.record) not in own]
        return None if any(asks.values_in(record.text) for record in others) else answer

    def _note_as_seen(self, sighting: Sighting, read: ReadOp) -> None:
        stands = sighting.record.live and not read.traces
        if stands:
            for write in sighting.writes:
                self._note(write, last_shown=read)
                self._last_seen[write] = sighting
        if len(sighting.writes) > 1:
            return
        write, fate = sighting.write, self.fates[sighting.write]
        if fate.first_seen is None:
            self._note(write, first_seen=read, latest=min(fate.latest, read.end))
        if stands and not fate.stood:
            self._note(write, stood=True)
            if write.outcome == "unknown":
                self._end_what_it_replaces(write)

    def _remember_as_bases(self, read: ReadOp) -> None:
        by_record: defaultdict[int, list[Sighting]] = defaultdict(list)
        for sighting in read.sightings:
            by_record[id(sighting.record)].append(sighting)
        for sightings in by_record.values():
            self._last_read[_key(read.call.session, sightings[0].record)][read.scope] = _Named(sightings, read)

    def _has_copies(self, sightings: Sequence[Sighting]) -> bool:
        """Whether the candidate made a record of each of two adds of one text."""
        seen: set[Hashable] = set()
        for sighting in (each for each in sightings if len(each.writes) > 1):
            which = (sighting.write.content, sighting.record.text if sighting.form == "piece" else None)
            if which in seen and len({self.fates[write].origins for write in sighting.writes}) > 1:
                return True
            seen.add(which)
        return False

    # Writes

    def write(self, timed: TimedWrite) -> None:
        if where := timed.call.request.where:
            self._delete_where(timed, where)
            return
        named = self._named_by(timed.call)
        first, *further = self._statements.of(timed.call.request)
        writes = [self._write(timed, first, named)]
        for statement in further:  # It replaces what the record said of its fact, or else is new.
            of_its_fact = [each for each in named.sightings if each.write.fact == statement.fact]
            writes.append(self._write(timed, statement, _Named(of_its_fact, named.read)))
        self._note_what_else_it_names(writes, named)

    def _delete_where(self, timed: TimedWrite, where: Where) -> None:
        """It is a deletion of each record that matches, and of nothing else. The log has it even if none does."""
        self._write(timed, Statement(_NO_FACT, None, ""), _Named((), None))
        for write in list(self._uncleared[timed.call.request.scope]):
            fate, sighting = self.fates[write], self._last_seen.get(write)
            if fate.possible and not fate.had_ended(timed.call.started) and matches(self._metadata_of(write), where):
                record = sighting or Sighting(Record(write.text, write.text), (write,), "as-written")
                self._write(timed, Statement(write.fact, None, ""), _Named([record], None))

    def _metadata_of(self, write: WriteOp) -> dict[str, Any] | None:
        """As the candidate last showed it or, failing that, as it was sent or kept."""
        sighting, earlier = self._last_seen.get(write), write.base.write if write.base else write.extends
        if sighting and sighting.record.metadata is not None:
            return sighting.record.metadata
        return self._metadata_of(earlier) if write.metadata is None and earlier else write.metadata

    def _named_by(self, call: Call) -> _Named:
        record = call.request.base or next(iter(call.request.seen), None)
        if record is None:
            return _Named((), None)
        by_scope = self._last_read[_key(call.session, record)]
        found = by_scope.get(call.request.scope) or next(iter(by_scope.values()), None)
        return found or _Named(self.matcher.sightings(record, call.request.scope), None)

    def _write(self, timed: TimedWrite, statement: Statement, named: _Named) -> WriteOp:
        write = self._write_op(timed, statement, named)
        self.writes.append(write)
        latest = inf if write.outcome == "unknown" else write.end
        self.fates[write] = Fate(outcome=write.outcome, origins=frozenset([write]), latest=latest)
        if write.base and not write.has_a_foreign_id:
            self._descend(write, write.base)
        if write.text:
            self._file(write)
        if write.outcome == "applied":
            self._end_what_it_replaces(write)
        return write

    def _write_op(self, timed: TimedWrite, statement: Statement, named: _Named) -> WriteOp:
        call, scope = timed.call, timed.call.request.scope
        of_its_fact = [each for each in named.sightings if each.write.fact == statement.fact]
        base = next(iter(of_its_fact or named.sightings), None)
        fact, had_read, extends = statement.fact, [], None
        if timed.operation.effect is Effect.ADDS and base:
            extends = base.write
            base = None
        if base and base.write.scope == scope:
            fact = fact or base.write.fact
            had_read = list(named.read.of(fact)) if named.read else []
            had_read = had_read or [base, *self._also_seen(call, fact, base)]
        fact = fact or call.text or (base.write.fact if base else "")
        content = (fact, statement.value) if self._rewrites and statement.value else call.text
        resent = self._sent_under_its_key(call, content)
        twins = self._may_be_acknowledged_as(call, content)
        return WriteOp(
            call=call,
            operation=timed.operation,
            scope=scope,
            start=call.started,
            end=call.ended,
            outcome=call.outcome or ("applied" if call.ok else "unknown"),
            text=call.text,
            sentence=statement.sentence,
            fact=fact,
            value=statement.value,
            content=content,
            base=base,
            base_read=named.read if base else None,
            had_read=tuple(had_read),
            extends=extends,
            twin=resent or (twins[-1] if twins else None),
            first_sent=resent.start if resent else call.started,
            alone=timed.alone,
        )

    def _also_seen(self, call: Call, fact: str, base: Sighting) -> Iterator[Sighting]:
        """A resolution names the rivals that its session saw, even where the read that showed them is missing."""
        for record in call.request.seen:
            if record != base.record:
                yield from (s for s in self.matcher.sightings(record, call.request.scope) if s.write.fact == fact)

    def _sent_under_its_key(self, call: Call, content: Hashable) -> WriteOp | None:
        """The earlier write that this one sends again."""
        if not (call.request.write and call.request.write.key):
            return None
        first = self._first_under_key.get((call.request.scope, call.request.write.key, call.text, content))
        return first if first and self.fates[first].possible else None

    def _may_be_acknowledged_as(self, call: Call, content: Hashable) -> list[WriteOp]:
        standing = self.matcher.may_stand(content, call.request.scope, call.started) if call.text else []
        return [other for other in standing if self.fates[other].possible]

    def _descend(self, write: WriteOp, base: Sighting) -> None:
        self._note(write, origins=frozenset().union(*(self.fates[earlier].origins for earlier in base.writes)))
        self._share_origins(write, base.record)
        if write.replaces:
            for earlier in (earlier for sighting in write.had_read for earlier in sighting.writes):
                self._note(earlier, readers=(*self.fates[earlier].readers, write))

    def _share_origins(self, write: WriteOp, base: Record) -> None:
        """Updates of one record are rivals, also where its text was added again between their sessions' reads."""
        same_base, own = self._by_base[_key(write.scope, base)], self.fates[write].origins
        if same_base and not own & self.fates[same_base[-1]].origins:
            same_base.clear()  # A new record has taken the old one's id.
        same_base.append(write)
        if own != (others := self.fates[same_base[0]].origins):
            for each in same_base:
                self._note(each, origins=own | others)

    def _file(self, write: WriteOp) -> None:
        """From now on, a record may be this write."""
        assert write.call.request.write
        is_resent = write.first_sent != write.start
        if not is_resent and self._may_make_a_look_alike(write):
            self.look_alikes.setdefault((write.scope, write.fact), write.start)
        self._first_under_key.setdefault((write.scope, write.call.request.write.key, write.text, write.content), write)
        self._uncleared[write.scope].append(write)
        self.matcher.add(write)

    def _may_make_a_look_alike(self, write: WriteOp) -> bool:
        """An update may give a record the text of another, or take one away just before it is added again."""
        fates = self.fates
        twins = self._may_be_acknowledged_as(write.call, write.content)
        of_other_records = [other for other in twins if fates[other].origins != fates[write].origins]
        if write.adds:
            return any(not other.adds and fates[other].latest > write.start for other in of_other_records)
        bases = write.base.writes if write.base else ()
        being_added_again = len(bases) > 1 and any(base.adds and fates[base].latest > write.start for base in bases)
        return bool(of_other_records) or being_added_again

    def _note_what_else_it_names(self, writes: Sequence[WriteOp], named: _Named) -> None:
        """A write takes the whole record that it names, which may be another scope's, or state a further fact."""
        write = writes[0]
        if write.base is None or not (write.replaces or write.removes):
            return
        facts, texts = {each.fact for each in writes}, {each.text for each in write.base.writes}
        for earlier in (earlier for sighting in named.sightings for earlier in sighting.writes):
            if write.has_a_foreign_id or (earlier.fact not in facts and earlier.text in texts):
                self._note(earlier, named_by=(*self.fates[earlier].named_by, write))

    def _end_what_it_replaces(self, write: WriteOp) -> None:
        ending = Ending(write, self.fates[write].latest + self._settle)
        for earlier in self._cleared_by(write) if write.effect is Effect.CLEARS else self._replaced_by(write):
            fate = self.fates[earlier]
            if write.removes:
                self._note(earlier, removed=fate.removed or ending)
            elif fate.replaced is None or ending.since < fate.replaced.since:
                self._note(earlier, replaced=ending)

    def _cleared_by(self, removal: WriteOp) -> list[WriteOp]:
        writes = self._uncleared[removal.scope]
        self._uncleared[removal.scope] = [write for write in writes if self.fates[write].latest > removal.start]
        return [write for write in writes if self.fates[write].latest <= removal.start]

    def _replaced_by(self, write: WriteOp) -> Iterator[WriteOp]:
        """What must be gone once the write has taken effect. A deletion or a resolution may remove more."""
        if not (write.replaces or write.removes) or (write.twin and write.updates):
            return
        for sighting in write.had_read:
            if self._is_taken_by(write, sighting):
                # Of several writes with one content, the record can't have held one that was still under way.
                read_at = write.base_read.start - self._settle if write.base_read else write.start
                is_sure = len(sighting.writes) == 1
                yield from (each for each in sighting.writes if is_sure or self.fates[each].latest <= read_at)

    def _is_taken_by(self, write: WriteOp, sighting: Sighting) -> bool:
        assert write.base
        if write.effect is Effect.RESOLVES:
            return self.fates[sighting.write].origins == self.fates[write.base.write].origins
        if write.effect is Effect.DELETES:
            return sighting.record.id == write.base.record.id
        return sighting is write.base


def _key(owner: str, record: Record) -> _RecordKey:
    return owner, record.id, record.revision, record.text
