"""Running a program's steps in one round."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Literal

from memaccept.answerers import Answerer
from memaccept.contract import Query, Record
from memaccept.contract.operations import EXPIRY_SLACK_SECONDS
from memaccept.evidence.events import Call, overlapped
from memaccept.harness import disturbing
from memaccept.harness.pool import Order
from memaccept.harness.proxy import Outage
from memaccept.harness.rounds import Round
from memaccept.harness.sessions import Session
from memaccept.workloads.parts import faults, steps
from memaccept.workloads.parts.program import Program
from memaccept.workloads.parts.reading_back import Observer, Touched
from memaccept.workloads.parts.stage import Stage
from memaccept.workloads.parts.step import EVERYONE, MAIN_SCOPE, OBSERVER, OPERATOR, Step
from memaccept.workloads.parts.writing import Writer

_MAX_DELETES = 8

Control = Literal["first", "last"]
"""A control has a program's steps with nothing held or failed. A held write comes before the others', or after."""


class Interpreter:
    def __init__(
        self, stage: Stage, round_: Round, program: Program, number: int, control: Control | None = None
    ) -> None:
        """`number` counts the program's rounds, so that its races get different offsets."""
        self.overlapped = False
        self.gave_up = False
        """The program can't be run to its end on this candidate."""
        self.unmade: set[str] = set()
        """The facts of which a step was left out, or was turned down for another reason than a conflict."""
        self.outages: list[tuple[Step, Outage]] = []
        """What came of each step with `fail` or `cut`."""
        self._stage = stage
        self._harness = harness = stage.harness
        self._round = round_
        self._program = program
        self._number = number
        self._control = control
        self._holding = False
        self._resolved = False
        self._scopes = {name: self._open(name) for name in program.scopes if name != MAIN_SCOPE}
        self._scopes[MAIN_SCOPE] = self._open(MAIN_SCOPE) if control else round_.scope
        self._writer = Writer(program, round_.description, self._scopes, harness.tokens)
        self._observer = Observer(round_, program, self._scopes)
        self._removed: set[str] = set()
        self._written: dict[tuple[str, str], Record | None] = {}
        """By scope and fact, for those that have been written: the record that the latest write named."""
        self._reads: dict[tuple[str, str], list[Call]] = {}
        """By session and scope: its last complete listing, and its reads since."""
        self._own_values: dict[tuple[str, str, str], str] = {}
        """By session, scope and fact: the value that the session last sent."""
        self._replies: dict[str, Record] = {}
        """By its text, the record that a write's reply gave."""
        self._lifetimes: dict[tuple[str, str], int] = {}
        """By scope and fact, for a record that expires."""
        self._expiries: list[float] = []
        """When each is to expire, counted from its add and from each update."""

    def run(self, answerer: Answerer | None) -> None:
        for _ in self.play(answerer):
            pass

    def play(self, answerer: Answerer | None) -> Iterator[None]:
        """It yields before each wait, so that its caller can use the time."""
        for control in self._controls():
            serial = Interpreter(self._stage, self._round, self._program, self._number, control)
            yield from serial.play(answerer)
            self.gave_up = serial.gave_up
            if self._stopped:
                return
        remaining = iter(self._program.steps)
        for step in remaining:
            if step.wait is not None:
                until = self._past_expiries(time.monotonic() + step.wait)
                yield
                time.sleep(max(until - time.monotonic(), 0))
                self._read_back([])
            elif step.reopen:
                self._reopen(step.reopen)
            elif step.restart:
                self._restart()
            elif step.ask:
                self._ask(answerer, step.scope, step.ask, "ask-again" if self._resolved else "ask")
            elif step.hold:
                self._held(step, list(takewhile(lambda later: not later.release, remaining)))
            else:
                self._take([step])
            if self._stopped:
                return
        self._finish(answerer)

    @property
    def _stopped(self) -> bool:
        return self._round.broken or self.gave_up

    def _past_expiries(self, until: float) -> float:
        """A read shows nothing while a record may be expiring."""
        for due in sorted(self._expiries):
            if due - EXPIRY_SLACK_SECONDS <= until:
                until = max(until, due + EXPIRY_SLACK_SECONDS + self._round.description.settle_seconds)
        return until

    def _controls(self) -> list[Control]:
        """A model may choose badly with no race or failure at all, and these show whether it does."""
        if self._control or not self._program.needs_a_model:
            return []
        return ["first", "last"] if any(step.hold for step in self._program.steps) else ["first"]

    def _open(self, name: str) -> str:
        return self._new_scope(self._program.scopes.get(name, ""))

    def _new_scope(self, ending: str) -> str:
        # A store that takes a name for a prefix would show its model the controls' records, and spoil the comparison.
        look_alike = self._program.look_alike_scopes or self._round.pool.traffic is None
        scope = self._round.new_scope((self._control or "") + ending, look_alike=look_alike)
        if self._control:
            self._round.note("control", scope=scope)
        return scope

    def _take(self, sequence: Sequence[Step]) -> None:
        for step in sequence:
            if self._stopped:
                return
            if step.together:
                self._together(step.together)
            else:
                self._in_turn(step.members)

    def _in_turn(self, sequence: Sequence[Step]) -> None:
        for step in sequence:
            self._make(step)
            if self._stopped:
                return
            if self._round.throttled:
                break  # Another round will run in this one's place.
        if any(step.writes for step in sequence):
            self._read_back(sequence)
        elif self._program.strict and all(step.read for step in sequence):
            self._require_the_same_base(sequence)

    def _require_the_same_base(self, reads: Sequence[Step]) -> None:
        found = [self._last_read(read, read.scope) for read in reads]
        states = {frozenset((record.revision, record.text) for record in records) for records in found}
        if not all(found):
            self.gave_up = True
        elif len(states) > 1:
            self._give_up("the sessions didn't read the same revision, so none wrote")

    def _make(self, step: Step) -> None:
        for number in step.numbers or [""]:
            if number and step.update:
                self._round.settle()
                self._look(step, step.scope)
            for order in self._orders(step, number):
                if step.fail and not self._control:
                    call, outage = faults.fail(self._stage, self._round, order, step, self._program.deadline)
                    self.outages.append((step, outage))
                elif step.cut and (way := faults.way_to_cut(self._stage.tools)) and not self._round.single_client:
                    call, outage = faults.cut(self._round, way, order, step.cut)
                    self.outages.append((step, outage))
                elif step.cut:
                    self._give_up("no proxy fits between a session and the candidate")
                    return
                else:
                    [call] = self._round.perform([order])
                self._made(step, call)
            if self._round.broken:
                return

    def _together(self, together: Sequence[Step]) -> None:
        # The writes come first, so that the evidence has them side by side.
        in_order = sorted(together, key=lambda step: not step.writes)
        ready = [(step, orders[0]) for step in in_order if (orders := self._orders(step, ""))]
        sessions = [order.placement.name for _, order in ready]
        if len(set(sessions)) < len(sessions):
            if not self._round.can("parallel"):
                self._give_up("the adapter doesn't declare that one client takes two calls at once")
            ready = [(step, replace(order, job=order.job._replace(beside=True))) for step, order in ready]
        if ready and not self._stopped:
            offsets = steps.swept_offsets(self._harness, self._number, len(ready))
            calls = steps.race(self._round, [order for _, order in ready], offsets)
            self.overlapped |= overlapped([call for call in calls if call.outcome])
            for (step, _), call in zip(ready, calls, strict=True):
                self._made(step, call, raced=True)
            self._read_back(together)

    def _held(self, step: Step, between: list[Step]) -> None:
        """The write has the same base whether it is held, or comes first or last."""
        assert step.hold
        orders, taken = self._orders(step, ""), self._control == "last"
        others = [each for other in between for each in other.members]

        def meanwhile() -> None:
            self._holding = True
            self._take(between)
            self._holding = False

        if taken:
            self._take(between)
        if orders and not self._stopped:
            if self._control:
                [call] = self._round.perform(orders)
            else:
                deadline, calls = self._program.deadline, sum(each.count or 1 for each in others)
                call, taken = disturbing.hold(self._round, orders[0], step.hold, deadline, meanwhile, calls)
            self._made(step, call)
            self._read_back([step, *others] if taken else [step])
        if not taken:
            self._take(between)

    def _orders(self, step: Step, number: str) -> list[Order]:
        """A step's calls. There are none where the session found no record to name."""
        operation, first = step.operation, step.singles[0]
        if operation and not (step.resolve or self._round.can(operation.name)):
            self._lacking(step, operation.name)
            return []
        if step.remove_scope:
            return [self._session(step, step.remove_scope).later.clear(step="remove")]
        if step.writes and first.scope in self._removed and self._round.can("create_scope"):
            if not first.add:
                return []
            self._scopes[first.scope] = self._open(first.scope)
            self._removed.remove(first.scope)
        later = self._session(first, first.scope).later
        if step.batch:
            return [later.batch([self._writer.write(each, n) for each in step.batch for n in each.numbers or [""]])]
        if operation is None:
            query = self._program.facts[step.fact].query
            return [later.records(step="read") if self._round.can("records") else later.recall(query, step="read")]
        if not operation.names_a_record:
            return [self._order(step, number, None)]
        if seen := self._seen(step):
            return self._orders_on(seen, step, number)
        self.unmade.add(step.record)
        if self._program.strict:
            self.gave_up = True
        else:
            self._round.note("skipped", action=step.action, fact=step.record, control=self._control)
        return []

    def _seen(self, step: Step) -> list[Record]:
        """The fact's records as the session last read them. One that has read none reads now."""
        source = step.id_from or step.scope
        seen = self._last_read(step, source)
        if not seen:
            self._look(step, source)
            seen = self._last_read(step, source)
        listing = self._observer.listings.get(step.scope)
        # Where each scope numbers its own records, another scope's id may simply name one of these.
        if step.id_from and listing and {record.id for record in seen} & {record.id for record in listing.records}:
            return []
        return seen

    def _orders_on(self, seen: list[Record], step: Step, number: str) -> list[Order]:
        later, fact = self._session(step, step.scope).later, self._program.facts[step.record]
        seen = [self._with_the_id_that_it_names(step, record) for record in seen]
        if step.delete:
            return [later.delete(record) for record in {record.id: record for record in seen}.values()][:_MAX_DELETES]
        own_value = self._own_values.get((later.name, step.id_from or step.scope, step.fact))
        wanted = step.value if step.resolve else own_value
        chosen = next((record for record in seen if fact.mentions(record.text).current == {wanted}), None)
        base = chosen or steps.latest(self._round, fact, seen)
        if not step.resolve:
            return [self._order(step, number, base)]
        stated, details = self._writer.write(step, number, base)
        if self._round.can("resolve"):
            return [later.resolve(chosen, seen, stated, **details)]
        return [later.update(base, stated, step="resolve", resolves=True, **details)]

    def _with_the_id_that_it_names(self, step: Step, listed: Record) -> Record:
        """Only the id is taken from elsewhere, since a reply or a search needn't give a revision."""
        session, given = self._session(step, step.id_from or step.scope), list[Record]()
        if step.id_by == "reply" and listed.text in self._replies:
            given = [self._replies[listed.text]]
        elif step.id_by == "recall":
            given = list(session.recall(self._program.facts[step.record].query, step="for-the-id").records)
        elif step.id_by == "history" and self._round.can("history"):
            given = list(session.history(listed, step="for-the-id").records)
        return next((replace(listed, id=each.id) for each in reversed(given) if each.text == listed.text), listed)

    def _order(self, step: Step, number: str, base: Record | None) -> Order:
        """The step's operation, with the arguments that its row names."""
        later, operation = self._session(step, step.scope).later, step.operation
        assert operation
        more = {name: getattr(step, name) for name in operation.more}
        if "where" in more:
            more["where"] = self._writer.filled_in(step.where or step.delete_where or {})
        if "query" in operation.arguments:
            fact = self._program.facts[step.fact]
            query = Query(step.words or step.question or fact.question, step.words or fact.subject)
            return later.call(operation.name, query=query, fact=fact.name, **more)
        if "write" not in operation.arguments:
            return later.call(operation.name, base=base, **more)
        stated, details = self._writer.write(step, number, base)
        return later.call(operation.name, stated, base=base, **details, **more)

    def _made(self, step: Step, call: Call, *, raced: bool = False) -> None:
        self._replies |= {record.text: record for record in call.records if call.outcome}
        if step.expires_in:
            self._lifetimes[step.scope, step.fact] = step.expires_in
        if step.value and (lifetime := self._lifetimes.get((step.scope, step.fact))):
            self._expiries.append(time.monotonic() + lifetime)
        may_have_lost_a_race = raced and call.request.base is not None
        if call.outcome in ("failed", "unknown") and not (step.cut or step.fail or may_have_lost_a_race):
            self.unmade |= {each.record for each in step.singles}
        if call.status == "not-offered" and step.action in ("resolve", "read") and not step.where:
            self._make(step)  # The round knows by now to use an update, or recall.
        elif call.status == "not-offered":
            self._lacking(step, call.request.op)
        elif step.batch:
            self._written |= {(each.scope, each.fact): None for each in step.batch if not each.count}
        elif step.read and not step.where:
            self._remember(step, call, step.scope)
        elif step.remove_scope:
            self._removed.add(step.remove_scope)
        elif call.request.value:
            self._resolved |= bool(step.resolve)
            self._own_values[step.session or OPERATOR, step.scope, step.fact] = call.request.value
            if not (step.add and step.count):
                for fact in step.values:
                    self._written[step.scope, fact] = None if step.id_from else call.request.base

    def _look(self, step: Step, scope: str) -> None:
        self._remember(step, self._session(step, scope).read(self._program.facts[step.record].query), scope)

    def _remember(self, step: Step, read: Call, scope: str) -> None:
        key = (step.session or OPERATOR, scope)
        if read.ok:
            self._reads[key] = [read] if read.complete else [*self._reads.get(key, []), read]

    def _last_read(self, step: Step, scope: str) -> list[Record]:
        """The records of the step's fact, from the session's last read that had any."""
        facts, reads = self._program.facts, self._reads.get((step.session or OPERATOR, scope), [])
        found = (steps.stating(facts[step.record], read, facts.values()) for read in reversed(reads))
        return next(filter(None, found), [])

    def _read_back(self, after: Sequence[Step]) -> None:
        if self._holding:
            return  # With a write under way no listing is a snapshot, and the read might wait for the release.
        singles = [each for step in after for each in step.singles]
        written = [step for step in singles if (step.scope, step.fact) in self._written]
        self._observer.read_back([Touched(step, self._written[step.scope, step.fact]) for step in written])
        for step in written:
            if step.repeat and not self._stopped and self._observer.may_show_copies(step):
                self._write_alone(step)

    def _write_alone(self, step: Step) -> None:
        """A store that rewrites text may make several records of one write, so a lone one is the yardstick."""
        fact, scope = self._program.facts[step.fact], self._new_scope(f"lone{len(self._round.scopes)}")
        self._session(step, step.scope).within(scope).add(fact.stating(fact.initial, self._harness.tokens), step="lone")
        self._round.settle()
        self._round.observer.within(scope).records(step="lone-read-back")

    def _finish(self, answerer: Answerer | None) -> None:
        last = self._program.steps[-1]
        ends_with_the_kits_reads = last.writes or last.action in ("together", "wait", "release", "ask")
        if not (ends_with_the_kits_reads or last.session == OBSERVER):
            self._read_back([])
        self._observer.read_remaining_histories()
        if self._program.ask_at_end:
            for number, (scope, fact) in enumerate(self._written, 1):
                self._ask(answerer, scope, fact, f"ask-{number}")

    def _ask(self, answerer: Answerer | None, scope: str, name: str, step: str) -> None:
        fact = self._program.facts[name]
        if self._control:
            step = f"{step}-{self._control}"
        with self._round.working_in(self._scopes[scope]):
            if answerer:
                answerer.ask(self._round, fact, step)
            else:
                self._round.observer.recall(fact.query, step=step)

    def _reopen(self, name: str) -> None:
        self._round.settle()
        if name == EVERYONE or self._round.single_client:
            self._round.pool.close_sessions()
        else:
            self._round.session(name).close()
        self._round.note("fault", bit=True, kind="a reopening")
        self._read_back([])

    def _restart(self) -> None:
        if steps.lacks(self._round, "records"):  # Only a listing shows that the server is back.
            self.gave_up = True
            return
        if not faults.can_restart(self._stage, self._round) or self._harness.crowded:
            self._give_up("the server can't be restarted in this run")
            return
        self._round.settle()
        try:
            faults.restart(self._stage)
        finally:
            self._round.pool.close_sessions()
        self._round.note("fault", bit=True, kind="restart")
        faults.await_return(self._round)
        self._read_back([])

    def _lacking(self, step: Step, operation: str) -> None:
        """The observer only adds evidence, so the program can do without its reads."""
        if step.session != OBSERVER:
            self._round.note("untestable", lacking=operation)
            self.gave_up = True

    def _give_up(self, reason: str) -> None:
        self._round.note("untestable", reason=reason)
        self.gave_up = True

    def _session(self, step: Step, scope: str) -> Session:
        session = self._round.observer if step.session == OBSERVER else self._round.session(step.session or OPERATOR)
        return session.within(self._scopes[scope])
