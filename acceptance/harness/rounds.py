"""One round: its scopes, and the record of what its sessions do."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from memaccept.contract import Listing
from memaccept.evidence.encoding import encode
from memaccept.evidence.events import (
    LOOKED_AGAIN,
    Answered,
    Call,
    Candidate,
    Note,
    Request,
    RoundEnded,
    RoundResumed,
    RoundSetAside,
)
from memaccept.evidence.log import Log
from memaccept.harness.pace import sleep_until
from memaccept.harness.pool import READERS, Order, Placement, Pool
from memaccept.harness.process import Reply
from memaccept.harness.release import now
from memaccept.harness.scopes import Custody, Removal, Scopes
from memaccept.harness.sessions import OBSERVER, OPERATOR, Later, Session
from memaccept.harness.writers import Writers

_HURRIED_SECONDS = 5.0
_CALLS_TO_REMOVE = 6
_QUICK_NS = 1_000_000
_BROKEN = ("timeout", "error", "unreachable")
_PATIENCE_IN_SETTLE_TIMES = 5


class RoundAborted(Exception):
    """The round can't go on. The reason is in its calls."""


@dataclass
class Pacing:
    """What one round has to know of the rounds before it."""

    write_ns: int = 0
    """The candidate's latency: a moving average of the quickest update in each step."""
    lists: bool = False
    """The candidate has been seen to answer `records`."""
    unreachable: bool = False
    writers: Writers = field(default_factory=Writers)
    abilities: set[str] = field(default_factory=set)
    """The operations that it offers and hasn't refused since, with `parallel` if one client takes two calls at once,
    `keys` if it takes idempotency keys, and `hold` if there is a gateway."""


class Round:
    def __init__(self, pool: Pool, log: Log, candidate: Candidate, pacing: Pacing, custody: Custody, name: str) -> None:
        self.pool = pool
        self.description = candidate.description
        self.single_client = candidate.single_client
        self.name = name
        self.scope = name
        self.broken = False
        """A call hung or raised, so that more rounds would only do the same."""
        self.slowest_write = 0.0
        """In seconds, of those that nothing disturbed."""
        self.throttled = False
        """The candidate throttled a call that can't be made again: a write, or one of a race."""
        self.may_be_refused = False
        """Its writes have sizes or types that a product needn't take."""
        self._log = log
        self._pacing = pacing
        self._custody = custody
        self._keeping = Scopes(custody, self)
        self._strangers_before = len(custody.screen.strangers)
        self._scopes: list[str] = []
        self._passing: list[Placement] = []
        self._events = 0
        self._fresh = 0
        self._last_write = 0
        self._give_up_at = 0
        self._unsettled: dict[str, None] = {}
        self._last_reads: dict[str, list[Call]] = {}
        self._holding = False
        if not pacing.abilities:
            pacing.abilities = set(candidate.operations)
            if self.description.parallel_calls:
                pacing.abilities.add("parallel")
            if self.description.takes_keys:
                pacing.abilities.add("keys")
            if pool.traffic:
                pacing.abilities.add("hold")

    @property
    def scopes(self) -> tuple[str, ...]:
        return tuple(self._scopes)

    def can(self, operation: str) -> bool:
        """Whether the adapter offers it, and the candidate hasn't turned out to lack it."""
        return operation in self._pacing.abilities

    @property
    def can_batch_reads(self) -> bool:
        """Whether to send two reads at once: the candidate is so quick that the kit's own time is most of a round's."""
        quick = self._pacing.write_ns < _QUICK_NS and not (self.pool.pace.declared or self.pool.pace.interval)
        return quick and self._pacing.lists and not self.single_client

    @property
    def operator(self) -> Session:
        return Session(self, OPERATOR, self.scope)

    @property
    def observer(self) -> Session:
        """The session that reads back, from a process that never hosts a writer."""
        return Session(self, OBSERVER, self.scope)

    def session(self, name: str, *, options: Mapping[str, Any] | None = None) -> Session:
        """A session in a process of its own. With adapter `options` of its own, it lasts for this round."""
        placement = Placement(name, name, options or {})
        if options:
            self.pool.close_session(placement)
            self._passing.append(placement)
        return Session(self, placement, self.scope)

    def fresh(self) -> Session:
        """A new client, in a process that never hosts a writer."""
        self._fresh += 1
        placement = Placement(f"fresh-{self._fresh}", READERS)
        self._passing.append(placement)
        return Session(self, placement, self.scope)

    def new_scope(self, suffix: str = "", *, look_alike: bool = True) -> str:
        """Make a scope that is removed with the round. A look-alike's name is the round's, then `suffix`.

        Any other has `suffix` before the round's number, so that no scope's name starts with another's.
        """
        prefix = self.pool.context.prefix
        scope = self.name + suffix if look_alike else prefix + suffix + self.name.removeprefix(prefix)
        if self.can("create_scope"):
            call = self.operator.submit(Request("create_scope", scope), "create-scope")
            if not call.ok:
                raise RoundAborted
            scope = call.result
        self._scopes.append(scope)
        if not self._keeping.is_unused(scope):
            self.broken = True
            raise RoundAborted
        return scope

    @contextmanager
    def working_in(self, scope: str) -> Iterator[None]:
        """Meanwhile, the sessions that the round hands out work in another of its scopes."""
        own, self.scope = self.scope, scope
        try:
            yield
        finally:
            self.scope = own

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Meanwhile, other rounds may run."""
        self._record_model_calls()
        self._log.record(RoundSetAside())
        strangers = len(self._custody.screen.strangers)
        try:
            yield
        finally:
            self._strangers_before += len(self._custody.screen.strangers) - strangers
            self._log.record(RoundResumed(scope=self.name))

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Meanwhile a model call is held, so the candidate's background work may be unable to end."""
        self._holding = True
        try:
            yield
        finally:
            self._holding = False

    def race(self, *orders: Order, offsets_ns: Sequence[int] | None = None) -> list[Call]:
        """Release calls together, or each its offset after the same deadline."""
        return self.perform(orders, offsets_ns=offsets_ns or [0] * len(orders))

    def perform(
        self,
        orders: Sequence[Order],
        *,
        offsets_ns: Sequence[int] | None = None,
        meanwhile: Callable[[], object] | None = None,
        provoked: bool = False,
    ) -> list[Call]:
        """Make and record calls. `meanwhile` runs while they are under way; see `Call.provoked`."""
        for request in (order.job.request for order in orders):
            if request.op == "update" and not self.can("update"):  # Nearly every workload has one.
                self.note("untestable", lacking="update")
                raise RoundAborted
            if request.operation.writes and not self._keeping.may_change(request):
                self.note("untestable", reason=f"its `{request.op}` might have reached what the run didn't write")
                raise RoundAborted
        return self._perform(orders, offsets_ns, meanwhile, provoked, tries=1)

    def make(self, request: Request, step: str) -> Call:
        return self._perform([self._for_the_operator(request, step)], None, None, provoked=False, tries=1)[0]

    def peek(self, request: Request, step: str) -> Call:
        self._expect_time_for(1)
        call = self._unrecorded(self._for_the_operator(request, step))
        if call.status == "not-offered":
            self._pacing.abilities.discard(request.op)
        return call

    def keep(self, call: Call) -> None:
        self._observe(call)
        self._record(encode(call))

    def _for_the_operator(self, request: Request, step: str) -> Order:
        order = Later(OPERATOR, request.scope).submit(request, step)
        return replace(order, limit=_HURRIED_SECONDS) if self._give_up_at else order

    def _expect_time_for(self, calls: int) -> None:
        if self._give_up_at and max(now(), self.pool.pace.next_turn(calls)) > self._give_up_at:
            raise RoundAborted

    def _unrecorded(self, order: Order) -> Call:
        def ask() -> Call:
            replies: list[Reply] = []
            self._run([order], replies.append)
            return replies[0].call

        return self.pool.pace.make(ask)

    def _run(
        self,
        orders: Sequence[Order],
        keep: Callable[[Reply], object],
        offsets_ns: Sequence[int] | None = None,
        meanwhile: Callable[[], object] | None = None,
    ) -> None:
        """A read may show a write that it overlaps, so all that was sent is known before any reply is screened."""
        screen, replies = self._custody.screen, list[Reply]()
        for order in orders:
            screen.written.add(order.job.request, order.job.request.scope)
        try:
            self.pool.run(orders, replies.append, offsets_ns=offsets_ns, meanwhile=meanwhile)
        finally:
            for reply in replies:
                screen.learn(reply.call, reply.call.request.scope)
            for reply in replies:
                screened = screen.screened(reply.call)
                keep(reply if screened is reply.call else Reply.of(screened))

    def _perform(
        self,
        orders: Sequence[Order],
        offsets_ns: Sequence[int] | None,
        meanwhile: Callable[[], object] | None,
        provoked: bool,
        tries: int,
    ) -> list[Call]:
        calls: list[Call] = []
        pace = self.pool.pace

        def keep(reply: Reply) -> None:
            call, disturbance = reply.call, orders[len(calls)].disturbance
            if call.throttled and disturbance and disturbance.fault and disturbance.began:  # The 429 was the kit's own.
                call = replace(call, throttled=False, retry_after=None)
            repeatable = _can_be_repeated(call.request) and offsets_ns is None
            repeated = repeatable and pace.is_worth_repeating(call, tries)
            raised = call.outcome == "unknown" and call.status in ("ok", "error", "unavailable")
            refusable = self.may_be_refused and raised and not (provoked or call.throttled)
            if provoked or repeated or refusable:
                reply = Reply.of(replace(call, provoked=provoked, repeated=repeated, may_be_refused=refusable))
            self.throttled |= call.throttled and not repeatable
            self.broken |= call.throttled and repeatable and not repeated
            calls.append(reply.call)
            self._observe(reply.call)
            self._record(reply.body, reply.call)

        self._expect_time_for(len(orders))
        pace.wait(len(orders))
        self._run(orders, keep, offsets_ns, meanwhile)
        pace.count(calls, tries)
        self.broken |= bool(pace.out_of_quota)
        self._record_model_calls()
        if len(calls) < len(orders):
            raise RoundAborted
        if not (self._holding or any(order.disturbance for order in orders)):
            self.slowest_write = max([self.slowest_write, *((c.ended - c.started) / 1e9 for c in calls if c.outcome)])
        if updates := [c.ended - c.started for c in calls if c.ok and c.request.op == "update" and not c.throttled]:
            self._pacing.write_ns = (min(updates) + (self._pacing.write_ns or min(updates))) // 2
        return [
            self._perform([order], None, None, provoked, tries + 1)[0] if call.repeated else call
            for order, call in zip(orders, calls, strict=True)
        ]

    def _observe(self, call: Call) -> None:
        self._pacing.writers.observe(call)
        if call.request.operation.writes or call.request.op == "run":
            self._last_write = max(self._last_write, call.ended)
            self._unsettled[call.request.scope] = None
            self._last_reads.pop(call.request.scope, None)
        elif call.ok and call.request.operation.result is Listing and not call.throttled:
            self._last_reads.setdefault(call.request.scope, []).append(call)
        if call.request.op == "clear":
            del self._unsettled[call.request.scope]
        self._pacing.lists |= call.ok and call.request.op == "records"
        if call.status == "not-offered":
            self._pacing.abilities.discard(call.request.op)
        if not (call.provoked or call.may_be_refused):
            self.broken |= call.status in _BROKEN
            self._pacing.unreachable |= call.status == "unreachable"

    def settle(self) -> None:
        """Wait out the time that the candidate declares, counted from the last reply to any write, and then its
        background work.
        """
        sleep_until(self._last_write + int(self.description.settle_seconds * 1e9))
        if not self._unsettled:
            return
        asks = self.can("wait_for_background") and not self._holding
        if asks:
            for scope in list(self._unsettled):
                self._ask_to_wait(scope)
        if traffic := self.pool.traffic:
            # The candidate's settle time runs from when its model has answered.
            pause = max(traffic.pause, self.description.settle_seconds if traffic.works_in_background else 0)
            told = asks and self.can("wait_for_background")
            idle = traffic.wait_until_idle(0 if told else pause, pause + self.pool.context.timeout)
            if traffic.works_in_background and not (idle or told):
                self.note("untestable", reason="the candidate's model calls didn't stop, so nothing could be read back")
                raise RoundAborted
        if not self._holding:
            self._unsettled.clear()
            if traffic:
                traffic.settled()

    def look_again(self, seconds: float) -> None:
        """Repeat each scope's last reads for a while, to tell a write that is late from one that is lost."""
        latest = {repr(call.request): call for calls in self._last_reads.values() for call in calls}
        patience, since = max(seconds, _PATIENCE_IN_SETTLE_TIMES * self.description.settle_seconds), now()
        changed = False
        for share in (1 / 16, 1 / 4, 1 / 2, 1):
            if latest and not (changed or self.broken):
                sleep_until(since + int(share * patience * 1e9))
                pairs = ((call, self.observer.submit(call.request, "look-again")) for call in latest.values())
                changed = any(again.ok and _shown(again) != _shown(call) for call, again in pairs if not self.broken)
        self.note(LOOKED_AGAIN, changed=changed)

    def _ask_to_wait(self, scope: str) -> None:
        """The call goes into the evidence only if it fails."""
        call = self._unrecorded(Later(OBSERVER, scope).submit(Request("wait_for_background", scope), "settle"))
        if not call.ok:
            self.keep(call)
            if call.status != "not-offered":
                raise RoundAborted

    def _record_model_calls(self) -> None:
        if self.pool.traffic:
            for each in self.pool.traffic.take():
                self._record(encode(self._custody.screen.screened_model_call(each)))

    def note(self, name: str, /, **data: Any) -> None:
        self._record(encode(Note(name=name, data=data)))

    def record_answer(self, answered: Answered) -> None:
        self._record(encode(answered))

    def _record(self, body: bytes, decoded: Call | None = None) -> None:
        self._events += 1
        self._log.record_json(body, decoded)

    def finish(self, *, interrupted: bool, replaceable: bool, left_behind: list[str]) -> bool:
        """Remove the round's scopes, and add those that stay to `left_behind`. Says whether it has to be replaced."""
        left_behind += self._scopes
        if not interrupted:
            for placement in self._passing:
                self.pool.close_session(placement)
        removals = {}
        for scope in self._scopes:
            if interrupted:
                self._give_up_at = now() + int((_HURRIED_SECONDS + _CALLS_TO_REMOVE * self.pool.pace.declared) * 1e9)
            with suppress(RoundAborted):
                removals[scope] = self._keeping.remove(scope)
                if not removals[scope].failure:
                    left_behind.remove(scope)
        if self.pool.traffic:
            self.pool.traffic.forget()
            self._record_model_calls()
        left = tuple(scope for scope in self._scopes if scope in left_behind)
        throttled = self.throttled and replaceable and not (self.broken or interrupted or left)
        self._log.record(
            RoundEnded(
                events=self._events,
                interrupted=interrupted,
                left_behind=left,
                spared={scope: removal.spared for scope, removal in removals.items() if removal.spared},
                strangers=len(self._custody.screen.strangers) - self._strangers_before,
                throttled=throttled,
            )
        )
        return throttled

    def remove_left_behind(self, scope: str) -> Removal:
        """For a scope of an earlier run. If the candidate keeps it, the run's records are deleted one by one."""
        self._keeping.look_over(scope)
        removal = self._keeping.remove(scope)
        if removal.failure and self._custody.a_removal_was_ignored and not self._keeping.delete_own_records(scope):
            return Removal(failure=f"{removal.failure}, so the run's own were deleted by id")
        return removal


def _can_be_repeated(request: Request) -> bool:
    """A write that is judged is never sent twice, and a workload's own function may make one."""
    return not request.operation.has_outcome and request.op != "run"


def _shown(read: Call) -> set[tuple[str, str, str | None]]:
    return {(record.id, record.text, record.status) for record in read.records}
