"""Which sessions have been able to write, to notice a product that admits only one."""

from memaccept.contract.operations import Effect
from memaccept.evidence.events import Call


class Writers:
    def __init__(self) -> None:
        self._able: set[str] = set()
        self._failed: dict[str, None] = {}

    def observe(self, call: Call) -> None:
        if call.outcome == "applied":
            self._able.add(call.session)
        elif _may_have_met_a_lock(call):
            self._failed[call.session] = None

    @property
    def shut_out(self) -> str | None:
        """A session whose writes have all failed, unless two others have shown that there can be several writers."""
        if len(self._able) > 1:
            return None
        return next((name for name in self._failed if name not in self._able), None)


def _may_have_met_a_lock(call: Call) -> bool:
    if call.provoked or call.throttled or call.may_be_refused:
        return False
    if call.request.operation.effect is Effect.CLEARS:
        return call.status in ("error", "unavailable", "timeout")
    return bool(call.request.writes) and call.outcome in ("failed", "unknown") and call.status != "unreachable"
