"""A session: what a workload calls the candidate through."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from memaccept.contract import Query
from memaccept.evidence.events import Call, Request
from memaccept.harness.operations import Operations
from memaccept.harness.pool import READERS, Order, Placement
from memaccept.harness.worker import Job

if TYPE_CHECKING:
    from memaccept.harness.rounds import Round

OPERATOR = Placement("operator", "operator")
OBSERVER = Placement("observer", READERS)


class Later(Operations[Order]):
    """A session's calls, prepared but not made: the arguments of `Round.race`."""

    def __init__(self, placement: Placement, scope: str) -> None:
        self._placement = placement
        self.name = placement.name
        self.scope = scope

    def submit(self, request: Request, step: str) -> Order:
        return Order(self._placement, Job(self.name, step, request))

    def run(self, function: Callable[..., Any], *arguments: Any, step: str, limit: float | None = None) -> Order:
        job = Job(self.name, step, Request("run", self.scope), task=(function, arguments))
        return Order(self._placement, job, limit)


class Session(Operations[Call]):
    """One independent client of the candidate, working in one scope."""

    def __init__(self, round_: "Round", placement: Placement, scope: str) -> None:
        self._round = round_
        self.placement = placement
        self.name = placement.name
        self.scope = scope
        self.later = Later(placement, scope)

    def submit(self, request: Request, step: str) -> Call:
        if self.placement.process == READERS and request.operation.writes:
            raise ValueError(f"{self.name} only reads; write with `round.session(name)`")
        return self._round.perform([self.later.submit(request, step)])[0]

    def within(self, scope: str) -> "Session":
        """The same client, working in another scope of the round."""
        return Session(self._round, self.placement, scope)

    def read(self, query: Query | str, *, step: str = "read") -> Call:
        """List the scope or, where the candidate can't, recall from it."""
        if self._round.can("records") and (call := self.records(step=step)).status != "not-offered":
            return call
        return self.recall(query, step=step)

    def run(self, function: Callable[..., Any], *arguments: Any, step: str, limit: float | None = None) -> Call:
        """Call `function(client, *arguments)` in this session's process. Its JSON value is the `result`."""
        return self._round.perform([self.later.run(function, *arguments, step=step, limit=limit)])[0]

    def kill(self) -> None:
        """Kill this session's process. Its next call starts a new one."""
        self._round.pool.worker(self.placement.process).end("killed", "the session's process was killed")

    def close(self) -> None:
        self._round.pool.close_session(self.placement)
