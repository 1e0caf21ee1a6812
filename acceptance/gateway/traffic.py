"""The calls that pass through the gateway: whose each one is, which are disturbed, and when all is quiet.

The harness tells it of the sessions' calls from the run's thread, and the server of model calls from its own.
"""

import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from memaccept.evidence.events import ModelCall, Request
from memaccept.evidence.facts import token_of
from memaccept.evidence.redaction import Redactor
from memaccept.gateway.recording import ModelExchange, now

Fault = Literal["500", "429", "hang", "cut-off", "not-json"]

_POLL_SECONDS = 0.02
_QUIET_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 10.0
_WATCHFUL_WAITS = 2
"""So many of a run's first waits allow for background work, before any has been seen."""


@dataclass(eq=False)
class Disturbance:
    """What is to happen to one of a write's model calls. With no `fault`, the call is held."""

    number: int
    deadline: float
    """The seconds for which another session may be kept waiting, or for which a call hangs."""
    fault: Fault | None = None
    lasts: float = 0.0
    """The seconds after which a failing model recovers, if the candidate is still trying by then."""
    embeddings_only: bool = False
    """Only calls for embeddings are counted, and so disturbed."""
    calls: int = 0
    """How many of the write's calls have been counted."""
    began: int = 0
    route: str = ""
    hung_up: bool = False
    """A hanging call outlasted the deadline, so the candidate has no shorter limit of its own."""
    over: bool = False


@dataclass(eq=False)
class SessionCall:
    """A session's call to the candidate, which model calls may be made for."""

    session: str
    request: Request
    disturbance: Disturbance | None
    started: int = 0
    """Known once it has had its reply."""
    model_calls: int = 0

    def is_quoted_in(self, body: str) -> bool:
        write, query = next(iter(self.request.writes), None), self.request.query
        return _quotes(body, token_of(write.text) or write.text if write else query.question if query else "")


class Traffic:
    def __init__(self, redactor: Redactor, *, keeps_all: bool = True) -> None:
        """Unless it `keeps_all`, a model call that comes while no session's call is watched leaves no trace."""
        self._keeps_all = keeps_all
        self.works_in_background = False
        """A model call has outlasted the write that it was made for."""
        self._redactor = redactor
        self._changed = threading.Condition()
        self._calls: list[SessionCall] = []
        """Those under way, and the writes since the candidate was last quiet."""
        self._open: dict[ModelExchange, SessionCall | None] = {}
        self._held: set[ModelExchange] = set()
        self._done: list[tuple[ModelExchange, SessionCall | None]] = []
        self._latest_write: SessionCall | None = None
        self._credentials: set[str] = set()
        self._last_activity = 0
        self._longest_pause = 0.0
        self._waits = 0
        self._closed = False

    # For the harness

    def watch(self, session: str, request: Request, disturbance: Disturbance | None = None) -> SessionCall:
        with self._changed:
            self._calls.append(call := SessionCall(session, request, disturbance))
            self._latest_write = call if request.operation.has_outcome else self._latest_write
            self._last_activity = now()
            return call

    def replied(self, call: SessionCall, started: int) -> None:
        """It comes before the call is recorded, since a reply may repeat the key that the model was sent."""
        with self._changed:
            call.started, self._last_activity = started, now()
            if not call.request.operation.has_outcome:
                self._calls.remove(call)
            elif not call.disturbance:
                self.works_in_background |= any(o is call and not each.status for each, o in self._open.items())
            self._redactor.add(self._credentials)

    def end(self, disturbance: Disturbance) -> None:
        with self._changed:
            disturbance.over, self._last_activity = True, now()
            self._changed.notify_all()

    @property
    def pause(self) -> float:
        """The seconds for which the gateway has to be idle, before no more background calls are expected."""
        expected = self.works_in_background or self._waits < _WATCHFUL_WAITS
        return min(_QUIET_SECONDS + 2 * self._longest_pause, _LONGEST_PAUSE_SECONDS) if expected else 0.0

    @property
    def idle_seconds(self) -> float:
        """For how long nothing has happened. It is negative while a call that isn't held is open."""
        return -1.0 if self._open.keys() - self._held else (now() - self._last_activity) / 1e9

    @property
    def calls_of_latest_write(self) -> int:
        return self._latest_write.model_calls if self._latest_write else 0

    def wait_until_idle(self, pause: float, limit: float) -> bool:
        return self.wait_until(lambda: self.idle_seconds >= pause, limit)

    def wait_until(self, happened: Callable[[], bool], limit: float) -> bool:
        give_up = time.monotonic() + limit
        with self._changed:
            while not (happened() or self._closed):
                if time.monotonic() > give_up:
                    return False
                self._changed.wait(_POLL_SECONDS)
        return True

    def settled(self) -> None:
        """No later model call is for a write that has had its reply."""
        with self._changed:
            self._waits += 1
            self._calls = [call for call in self._calls if not call.started]

    def forget(self) -> None:
        """A round is over, and with it the calls that never had a reply."""
        with self._changed:
            self._calls = []
            self._done = [(exchange, None) for exchange, _ in self._done]
            self._open = dict.fromkeys(self._open)

    def take(self) -> list[ModelCall]:
        """The model calls that are ready for the evidence. Each is given out once."""
        with self._changed:
            ready = [(each, call) for each, call in self._done if call is None or call.started]
            self._done = [(each, call) for each, call in self._done if call and not call.started]
            self._redactor.add(self._credentials)
        return [
            each.event(self._redactor, call.session, call.started) if call else each.event(self._redactor)
            for each, call in sorted(ready, key=lambda pair: pair[0].started)
        ]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    # For the server

    def arrive(self, exchange: ModelExchange, session: str, credentials: set[str]) -> Disturbance | None:
        """`session` is the one whose URL the call came to, if any. Returns what is to happen to the call."""
        with self._changed:
            self._credentials |= credentials
            if not (self._keeps_all or self._calls):
                return None
            call = self._made_for(exchange.request.decode(errors="replace"), session)
            if call and call.started:
                self.works_in_background = True
                if not call.disturbance:
                    self._longest_pause = max(self._longest_pause, self.idle_seconds)
            self._open[exchange], self._last_activity = call, now()
            if call is None:
                return None
            call.model_calls += 1
            disturbance = call.disturbance
            if disturbance is None or disturbance.over or not _hits(disturbance, exchange):
                return None
            if not disturbance.fault:
                self._held.add(exchange)
            self._changed.notify_all()
            return disturbance

    def hold(self, exchange: ModelExchange, disturbance: Disturbance) -> None:
        """Until it is released, or until another session's call has made no headway within the deadline."""

        def keeps_another_waiting() -> bool:
            others = any(not call.started and call.disturbance is not disturbance for call in self._calls)
            return others and self.idle_seconds >= disturbance.deadline

        with self._changed:
            self.wait_until(lambda: disturbance.over or keeps_another_waiting(), float("inf"))
            self._held.remove(exchange)
            exchange.held_until = self._last_activity = now()

    def leave(self, exchange: ModelExchange) -> None:
        with self._changed:
            if exchange in self._open:
                exchange.ended = self._last_activity = now()
                self._done.append((exchange, self._open.pop(exchange)))
                self._changed.notify_all()

    def _made_for(self, body: str, session: str) -> SessionCall | None:
        """The one call that is left when each sign has ruled others out."""
        calls = [call for call in self._calls if call.request.op != "wait_for_background"]
        under_way = [call for call in calls if not call.started]
        possible = under_way if under_way and not self.works_in_background else calls
        signs: tuple[Callable[[SessionCall], bool], ...] = (
            lambda call: call.session == session,
            lambda call: call.is_quoted_in(body),
            lambda call: _quotes(body, call.request.value or ""),
        )
        for sign in signs:
            if len(possible) > 1:
                possible = list(filter(sign, possible)) or possible
        return possible[0] if len(possible) == 1 else None


def _hits(disturbance: Disturbance, exchange: ModelExchange) -> bool:
    """A retry may differ from the call that failed, so all that the write sends to that route fails from then on."""
    if disturbance.embeddings_only and not ModelCall.is_for_embeddings(exchange.route):
        return False
    disturbance.calls += 1
    if disturbance.calls == disturbance.number:
        disturbance.began, disturbance.route = exchange.started, exchange.route
        return True
    failing = disturbance.fault and exchange.started < disturbance.began + disturbance.lasts * 1e9
    return bool(failing) and exchange.route == disturbance.route


def _quotes(body: str, text: str) -> bool:
    return bool(text) and any(json.dumps(text, ensure_ascii=escaped)[1:-1] in body for escaped in (True, False))
