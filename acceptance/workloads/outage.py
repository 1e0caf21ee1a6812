"""Session A has writes acknowledged, and its next is cut off. Session B then writes, and a third reads."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

from pydantic import Field

from memaccept.evidence.events import Aim, Call, Case, Request, Settings
from memaccept.harness.crash import kill_during
from memaccept.harness.detour import Detour, NoDetour, detour
from memaccept.harness.pool import Order
from memaccept.harness.proxy import EVERY_TRY_DROPPED, NETWORK_FAULTS, STALL, proxy_for
from memaccept.harness.rounds import Round
from memaccept.harness.sessions import Session
from memaccept.workloads.parts import steps
from memaccept.workloads.parts.stage import Stage
from memaccept.workloads.parts.statements import Catalogue
from memaccept.workloads.parts.tries import until_provoked

_KILL_AT = (0.25, 0.75, 0.5, 0.1, 0.9)
"""Shares of the time that the write before took. The first two hit each half of a write of two requests."""
_SOONER = 0.8
_MAX_EXCHANGES = 4
_RETRYING_SECONDS = 10

KILL = "writer killed"
METADATA = {"source": "logbook"}
"""Sent with each add: a record that has its text and not this was written only in part."""


class Fixture(Catalogue):
    scenario: Literal["outage"]
    kills: int = Field(ge=1, le=20)
    """For an embedded candidate: how many times each case kills a writer in the middle of its write."""
    stall_seconds: float = Field(gt=0, le=60)
    """How much longer than usual a stalled call is waited for."""

    @property
    def needed(self) -> int:
        return 4

    def cases(self, settings: Settings) -> list[Case]:
        limit = (
            "An outage is a dropped request or reply, a stall or, where no proxy fits in between, a killed writer. "
            "A server behind a killed session may have finished the write, and no loss of power was tested."
        )
        tries = ("survives-faults", "writes-are-kept")
        aim = Aim(tries, once=("survives-faults",), limits=(limit,))
        return [
            self.case("add", "An add is cut off", aim, calls=28, scopes=4),
            self.case("update", "An update is cut off", aim, calls=36, scopes=4),
        ]


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    rounds = _Rounds(stage, fixture, case.variant)
    try:
        way = detour(stage.tools.network_option, stage.tools.adapter_options)
    except NoDetour as reason:
        rounds.kills(no_proxy=str(reason))
    else:
        if way:
            rounds.network_faults(way)
        else:
            rounds.kills()


class _Rounds:
    def __init__(self, stage: Stage, fixture: Fixture, op: str) -> None:
        self.harness = stage.harness
        self.fixture = fixture
        self.op = op
        self.exchanges = 0
        """How many the latest undisturbed write took."""
        self.stopped = False

    def repeat(self, fault: str, play: Callable[[Round, int], bool | None]) -> None:
        """Until the fault has hit a write once."""

        def guarded(round_: Round, misses: int) -> bool | None:
            hit = None
            if round_.single_client:
                round_.note("untestable", reason="the candidate can't be opened twice")
            elif not steps.lacks(round_, "records"):
                hit = play(round_, misses)
            self.stopped = hit is None or round_.broken
            return hit

        if not self.stopped:
            until_provoked(self.harness, fault, 1, guarded)

    def kills(self, no_proxy: str = "") -> None:
        for number in range(self.fixture.kills):
            self.repeat(KILL, partial(self.kill, _KILL_AT[number % len(_KILL_AT)], no_proxy))

    def kill(self, share: float, no_proxy: str, round_: Round, misses: int) -> bool | None:
        writer = round_.session("A")
        if not (ready := self.lead_up(round_, writer, lambda order: round_.perform([order])[0])):
            return None
        rehearsal, write = ready
        call = kill_during(round_, writer, write, share * _SOONER**misses * _seconds(rehearsal))
        round_.note("fault", bit=call.status == "killed", no_proxy=no_proxy)
        self.carry_on(round_)
        self.read_back(round_)
        return call.status == "killed"

    def network_faults(self, way: Detour) -> None:
        """A write may be several exchanges. A drop is tried at its last few and its first, a stall at its last."""
        for fault in NETWORK_FAULTS:
            self.repeat(fault, partial(self.disturb, way, fault, 0))
            if fault == STALL:
                continue
            for back in range(1, min(self.exchanges, _MAX_EXCHANGES)):
                from_last = back if back < _MAX_EXCHANGES - 1 else self.exchanges
                self.repeat(fault, partial(self.disturb, way, fault, from_last))
        if not way.tunnel:  # Inside TLS, one request can't be told from another.
            self.repeat(EVERY_TRY_DROPPED, partial(self.outlast_retries, way))

    def outlast_retries(self, way: Detour, round_: Round, _misses: int) -> bool | None:
        """A client that tries again gets past one drop, and so hides what it reports once it gives up."""
        with proxy_for(way) as proxy:
            writer = round_.session("A", options=way.options(proxy.port))
            if not (ready := self.lead_up(round_, writer, lambda order: round_.perform([order], provoked=True)[0])):
                return None
            rehearsal, write = ready
            proxy.bar(_around_the_value(write.job.request))
            round_.perform([replace(write, limit=_RETRYING_SECONDS + 2 * _seconds(rehearsal))], provoked=True)
            if proxy.hit:  # Where the text travels in another form, this was an ordinary write, and lowers nothing.
                round_.note("fault", bit=True)
            writer.close()
        self.carry_on(round_)
        self.read_back(round_)
        return True

    def disturb(self, way: Detour, fault: str, from_last: int, round_: Round, misses: int) -> bool | None:
        with proxy_for(way) as proxy:

            def counted(order: Order) -> Call:
                proxy.arm()
                # Provoked, or else trouble with the proxy would pass for a candidate that can't be reached.
                call = round_.perform([order], provoked=True)[0]
                self.exchanges = proxy.exchanges if call.request.write else self.exchanges
                return call

            writer = round_.session("A", options=way.options(proxy.port))
            if not (ready := self.lead_up(round_, writer, counted)):
                return None
            if not self.exchanges:
                round_.note("untestable", reason="the adapter's writes didn't pass through the proxy")
                return None
            rehearsal, write = ready
            exchange = max(self.exchanges - from_last - misses, 1)
            proxy.arm(fault, exchange)
            patience = self.fixture.stall_seconds * (1 + misses) + 2 * _seconds(rehearsal)
            round_.perform([replace(write, limit=patience) if fault == STALL else write], provoked=True)
            proxy.arm()
            round_.note("fault", bit=(hit := proxy.hit), exchange=exchange, exchanges=self.exchanges)
            self.carry_on(round_)
            proxy.release(round_.pool.context.timeout)
            writer.close()
        if fault == STALL:
            time.sleep(round_.description.settle_seconds)
        self.read_back(round_)
        return hit

    def lead_up(self, round_: Round, writer: Session, make: Callable[[Order], Call]) -> tuple[Call, Order] | None:
        """The last acknowledged write, and one of the same kind that is ready to be cut off."""
        entry = partial(self.fixture.entry, random=self.harness.tokens)
        if self.op == "add":
            for number in range(2):
                earlier = make(writer.later.add(entry(number), step="earlier", metadata=METADATA))
                if earlier.outcome != "applied":
                    return None
            return earlier, writer.later.add(entry(2), step="cut-off", metadata=METADATA)
        seeds = [entry(0), entry(1)]
        if any(round_.operator.add(seed, step="seed").outcome != "applied" for seed in seeds):
            return None
        round_.settle()

        def update(number: int, step: str) -> Order | None:
            base = steps.find(round_, make(writer.later.records(step="read")), seeds[number])
            return writer.later.update(base, entry(number, corrected=True), step=step) if base else None

        if not (first := update(0, "earlier")) or (earlier := make(first)).outcome != "applied":
            return None
        return (earlier, second) if (second := update(1, "cut-off")) else None

    def carry_on(self, round_: Round) -> None:
        """A lock that was never released, or a half-written file, shows in the next write."""
        round_.session("B").add(self.fixture.entry(3, self.harness.tokens), step="later")

    def read_back(self, round_: Round) -> None:
        round_.settle()
        round_.observer.records(step="read-back")


def _around_the_value(request: Request) -> str:
    """With the word on either side, because an embedding may have the number's digits by chance."""
    assert request.write
    return str(re.findall(f"[A-Za-z]* ?{request.value} ?[A-Za-z]*", request.write.text)[0])


def _seconds(call: Call) -> float:
    return (call.ended - call.started) / 1e9
