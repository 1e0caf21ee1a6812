"""A run's harness: it starts the workers, hands out rounds, and leaves nothing behind."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pydantic import TypeAdapter, ValidationError

from memaccept.contract import Context, Description, Query
from memaccept.evidence.events import Call, Candidate, CaseEnded, Control, Problem, Request, RoundStarted
from memaccept.evidence.log import Log
from memaccept.harness.control import check_then_write
from memaccept.harness.pace import Pace
from memaccept.harness.pool import READERS, Order, Placement, Pool
from memaccept.harness.process import Reply
from memaccept.harness.rounds import Pacing, Round, RoundAborted
from memaccept.harness.scopes import Custody, Isolation, Removal
from memaccept.harness.sessions import OBSERVER, OPERATOR, Later
from memaccept.harness.worker import Factory, Job

if TYPE_CHECKING:
    from memaccept.gateway.server import Gateway

CONTROL_ROUNDS = 40
MAX_SETTLE_SECONDS = 600
MAX_THROTTLED_ROUNDS = 6
"""In a row. Then the case is given up."""
DECLARE_ONE_CLIENT = (
    "If the product admits one client at a time, declare `single_client = True` in the adapter, "
    "or `single_client: true` in the profile."
)
_HOPELESS_CASES = 2
"""Once so many were given up with no replacement getting through, a throttled round is replaced only once."""
_CLEAR_AGAIN_SECONDS = 5.0
_PROBE_SECONDS = 10.0
_PATIENCE, _PATIENCE_UNDER_LOAD = 5.0, 10.0
"""For how many seconds a write that seems lost is looked for."""
_KEEPER = "(keeper)"
_WRITERS = (Placement("A", "A"), Placement("B", "B"))

T = TypeVar("T")


class Part(NamedTuple):
    """One worker's part of a case: of every `of` rounds, the one at `number`."""

    number: int = 0
    of: int = 1


WHOLE = Part()


class _RoundThrottled(Exception):
    """Another round has to run in the place of the one that has just ended."""


class SetupFailed(Exception):
    """The candidate could not be set up, described, restarted or torn down."""


class Harness:
    def __init__(
        self,
        factory: Factory,
        log: Log,
        *,
        prefix: str,
        timeout: float,
        seed: int,
        operations: tuple[str, ...],
        single_client: bool,
        startup_seconds: float,
        caveats: tuple[str, ...],
        first_query: Query,
        gateway: "Gateway | None" = None,
        embedder: str = "",
        rate: float | None = None,
        workers: int = 1,
        keeper_has_work: bool = True,
    ) -> None:
        """The harness closes the `gateway`. `workers` is how many use the candidate at once, and share the `rate`.

        `first_query` finds the first fact that the run writes. A keeper with nothing to set up, restart or tear
        down needs no process of its own. `embedder` is the address that the adapter was given the gateway's for.
        """
        self.random = Random(seed)
        """Seeded: for offsets and schedules."""
        self.tokens = Random()
        """Never seeded: for what has to differ between runs."""
        self.left_behind: list[str] = []
        self.pacing = Pacing()
        self.pace = Pace(rate, workers)
        self.crowded = workers > 1
        self.may_be_late: Callable[[], bool] = lambda: False
        """Asked at the end of a round: whether it found something that lateness could explain."""
        self.broken = False
        """The case's last round broke or it was given up, so that more of it would only do the same."""
        self.may_have_lost_its_only_client = False
        """A client that hangs is killed, and whatever it alone held is then gone through no fault of its own."""
        self._log = log
        self._keeper = _KEEPER if keeper_has_work else OPERATOR.process
        self._standing = (self._keeper, OPERATOR.process, READERS, *(writer.process for writer in _WRITERS))
        self._seed = seed
        self._part = WHOLE
        self._replacing = False
        self._gave_up = ""
        self._cases_given_up = 0
        self._operations = operations
        self._caveats = caveats
        self.has_one_client = single_client
        self._candidate: Candidate | None = None
        self._case = ""
        self._rounds = 0
        self._place = 1
        self._scopes = 0
        self._set_up = False
        self._gateway = gateway
        self._embedder = embedder
        with_a_model = None if gateway is None or gateway.models.embeds_only else gateway
        self._model_traffic = with_a_model.traffic if with_a_model else None
        workdir = Path(tempfile.mkdtemp(prefix="memaccept-"))
        context = Context(prefix, workdir, timeout, gateway_url=with_a_model.url if with_a_model else None)
        self._pool = Pool(
            factory,
            context,
            log.redactor,
            self.pace,
            single_client=single_client,
            enters="enter" in operations,
            startup=startup_seconds,
            traffic=self._model_traffic,
        )
        self._custody = Custody(first_query, second_scope=self._scope_name(0), crowded=self.crowded)

    @property
    def cannot_go_on(self) -> bool:
        return bool(self.pacing.unreachable or self.pace.out_of_quota or self._custody.alarm)

    @property
    def workdir(self) -> Path:
        return self._pool.context.workdir

    def start(self) -> Description:
        """Set the candidate up and open the standing sessions. No scope is written to."""
        for process in self._standing:
            self._pool.worker(process)
        shared = self.keeper("setup").result
        self._set_up = True
        self._pool.context = replace(self._pool.context, shared=shared or {})
        described = self._outside_a_round(Later(OPERATOR, "").submit(Request("describe"), "describe"))
        try:
            description = TypeAdapter(Description).validate_python(_required(described).result)
        except ValidationError as error:
            problem = error.errors()[0]
            raise SetupFailed(f"The description has a bad `{problem['loc'][0]}`: {problem['msg']}.") from None
        if not all(0 <= s <= MAX_SETTLE_SECONDS for s in (description.settle_seconds, description.pace_seconds)):
            raise SetupFailed(f"The declared settle and pace times must be 0 to {MAX_SETTLE_SECONDS} seconds.")
        self.pace.declared = description.pace_seconds
        self._custody.screen.written.may_be_reworded = description.rewrites_text
        configuration = {key: self._as_given(value) for key, value in description.configuration.items()}
        description = replace(description, limits=(*self._caveats, *description.limits), configuration=configuration)
        operations = tuple(each for each in self._operations if each not in description.lacks)
        self._candidate = Candidate(description=description, operations=operations, single_client=self.has_one_client)
        self._log.record(self._candidate)
        for placement in (OBSERVER, *_WRITERS):
            if failure := self._pool.prepare(placement):
                if self.has_one_client or failure.throttled:
                    _required(failure)
                raise SetupFailed(
                    f"One session opened and a second could not. {DECLARE_ONE_CLIENT} "
                    f"The second `open` gave: {failure.detail or failure.status}"
                )
        return description

    def _as_given(self, setting: Any) -> Any:
        """The gateway's port differs in each run, and is no part of the candidate's configuration."""
        if self._gateway and self._embedder and isinstance(setting, str):
            return setting.replace(self._gateway.url, self._embedder)
        return setting

    def watch_the_embedder(self) -> None:
        """In a run with no chat model, the gateway's calls count from now until the round ends."""
        assert self._gateway, "the run has no gateway"
        self._pool.traffic = self._gateway.traffic

    def end_every_session(self) -> None:
        """Their processes end too, and with those any lock that closing leaves in place."""
        self._pool.end_all_but([_KEEPER])

    def keeper(self, op: str) -> Call:
        """Call `setup`, `restart` or `teardown`, on the one instance that is not a session."""
        worker, limit = self._pool.worker(self._keeper), self._pool.startup
        job = Job(_KEEPER, op, Request(op), opening=(self._pool.context, {}))
        return _required(self.pace.repeat_while_throttled(lambda: worker.receive(worker.send(job, limit)).call))

    def _outside_a_round(self, order: Order) -> Call:
        return self.pace.make(lambda: self._unrecorded([order])[0])

    def latency(self) -> float | None:
        """The seconds of one read, of the scope that the next round will use and remove. Whatever it finds will do."""
        if {"create_scope", "enter"} <= set(self._operations):
            return None
        call = self._read_ahead("")
        return (call.ended - call.started) / 1e9

    def takes_a_scope_that_ends_in(self, suffix: str) -> bool:
        """Where a scope has to be made first, nothing tells that beforehand."""
        return {"create_scope", "enter"}.isdisjoint(self._operations) and self._read_ahead(suffix).ok

    def _read_ahead(self, suffix: str) -> Call:
        reader = Later(OPERATOR, self._scope_name(self._scopes + 1) + suffix)
        order = reader.records() if "records" in self._operations else reader.recall("latency")
        return self._outside_a_round(replace(order, limit=min(self._pool.context.timeout, _PROBE_SECONDS)))

    def _scope_name(self, number: int) -> str:
        """Of fixed width, so that no round's name is the start of another's."""
        return f"{self._pool.context.prefix}r{number:06d}"

    def abandon_keeper(self) -> None:
        """Give up on a `restart` that is under way, so that `teardown` doesn't queue behind it."""
        self._pool.worker(self._keeper).end("interrupted", "the run was interrupted")

    def _unrecorded(self, orders: list[Order], offsets_ns: list[int] | None = None) -> list[Call]:
        replies: list[Reply] = []
        self._pool.run(orders, replies.append, offsets_ns=offsets_ns)
        return [reply.call for reply in replies]

    def control(self) -> None:
        """Race the writers against a known fault, to measure how sharp races are on this machine now."""
        path = self.workdir / "control"
        path.write_bytes(bytes(CONTROL_ROUNDS + 1))
        races = []
        for slot in range(CONTROL_ROUNDS + 1):
            orders = [
                Later(placement, "").run(check_then_write, str(path), slot, step="control") for placement in _WRITERS
            ]
            races.append([_required(call) for call in self._unrecorded(orders, [0, 0])])
        races = races[1:]  # The first one maps the file.
        self._log.record(
            Control(
                exposed=sum(a.result and b.result for a, b in races),
                gaps_ns=tuple(abs(a.started - b.started) for a, b in races),
            )
        )

    def begin_case(self, case: str, part: Part = WHOLE) -> None:
        self._case, self._part, self._rounds, self._gave_up = case, part, 0, ""
        self._place, self.broken = part.number + 1, False
        if part != WHOLE:  # Or every worker would draw the same offsets.
            self.random.seed(f"{self._seed}:{case}:{part.number}")

    def share(self, rounds: int) -> range:
        """Of a case's independent rounds, the numbers of those that are to run here."""
        return range(self._part.number, rounds, self._part.of)

    def end_case(self, failure: str = "") -> None:
        if self.crowded:
            self._pool.end_all_but(self._standing)
        throttled, (part, parts) = self.pace.out_of_quota or self._gave_up, self._part
        self._log.record(
            CaseEnded(
                case=self._case, rounds=self._rounds, failure=failure, throttled=throttled, part=part, parts=parts
            )
        )

    def replacing_throttled(self, rounds: Callable[[], T]) -> T:
        """Run `rounds`, and start it afresh after a round with a throttled write. No write is sent again."""
        outer, self._replacing = self._replacing, True
        tries = MAX_THROTTLED_ROUNDS if self._cases_given_up < _HOPELESS_CASES else 2
        try:
            for earlier in range(tries):
                with suppress(_RoundThrottled):
                    result = rounds()
                    if earlier:
                        self._cases_given_up = 0
                    return result
        finally:
            self._replacing = outer
        self._cases_given_up += 1
        self._gave_up = f"it throttled a write in {tries} rounds in a row"
        self.broken = True
        raise RoundAborted

    def play(self, label: str, steps: Callable[[Round], T], /, **data: Any) -> T | None:
        """One of a case's many rounds: if it is throttled, it alone is replaced. None where the round broke."""

        def one_round() -> T | None:
            with self.round(label, **data) as round_:
                result = steps(round_)
            return None if round_.broken else result

        return self.replacing_throttled(one_round)

    @contextmanager
    def round(self, label: str = "", /, **data: Any) -> Iterator[Round]:
        """A new scope to work in, removed afterwards whatever happens. `data` goes into the evidence."""
        assert self._candidate, "the harness has not started"
        if self._custody.alarm:
            raise RoundAborted
        self._rounds += 1
        self._scopes += 1
        name = self._scope_name(self._scopes)
        round_ = Round(self._pool, self._log, self._candidate, self.pacing, self._custody, name)
        self._record_model_calls()
        self._log.record(
            RoundStarted(
                case=self._case,
                scope=name,
                label=label,
                data=data,
                part=self._part.number,
                place=self._place,
                crowded=self.crowded,
            )
        )
        interrupted = True
        try:
            round_.scope = round_.new_scope()
            yield round_
            if not (round_.broken or round_.throttled) and self.may_be_late():
                round_.look_again(_PATIENCE_UNDER_LOAD if self.crowded else _PATIENCE)
            interrupted = False
        except RoundAborted:
            interrupted = False
            raise
        finally:
            self.broken = round_.broken
            self.may_have_lost_its_only_client |= self.has_one_client and round_.broken
            throttled = round_.finish(
                interrupted=interrupted, replaceable=self._replacing, left_behind=self.left_behind
            )
            self._pool.traffic = self._model_traffic
            if self._custody.alarm:
                self.broken = round_.broken = True
                self._log.record(Problem(message=self._custody.alarm))
            elif throttled:
                raise _RoundThrottled
            self._place += self._part.of
            self.pace.speed_up()

    def _record_model_calls(self) -> None:
        """Those that belong to no round, such as a client's first call on opening."""
        if self._gateway:
            for each in self._gateway.traffic.take():
                self._log.record(self._custody.screen.screened_model_call(each))

    def remove(self, scope: str, calls: Iterable[Call]) -> Removal:
        """Remove a scope that an earlier run left behind. `calls` are those that that run made on it."""
        assert self._candidate, "the harness has not started"
        for call in calls:
            self._custody.screen.learn(call, scope)
            self._custody.screen.screened(call)
        round_ = Round(self._pool, self._log, self._candidate, self.pacing, self._custody, scope)
        return round_.remove_left_behind(scope)

    def clear_again(self, scopes: Iterable[str]) -> None:
        """A write that was given up on may have landed since. The report names these scopes, whatever happens here."""
        for scope in scopes:
            if scope not in self._custody.safe_to_clear or self._custody.isolation is Isolation.SHARED:
                continue
            order = replace(Later(OPERATOR, scope).clear(step="clean-up"), limit=_CLEAR_AGAIN_SECONDS)
            if self._outside_a_round(order).status in ("timeout", "unreachable"):
                return

    def close(self) -> None:
        try:
            self._pool.close_sessions()
            if self._set_up:
                self._set_up = False
                self.keeper("teardown")
        finally:
            self._pool.end()
            shutil.rmtree(self.workdir, ignore_errors=True)
            if self._gateway:
                self._gateway.close()
                self._record_model_calls()


def _required(call: Call) -> Call:
    if call.status == "unreachable":
        raise SetupFailed(f"The candidate can't be reached: {call.detail}")
    if call.status == "unavailable":
        raise SetupFailed(f"The candidate gave no result for `{call.request.op}`: {call.detail}")
    if not call.ok:
        raise SetupFailed(f"The adapter's `{call.request.op}` failed: {call.detail or call.status}")
    return call
