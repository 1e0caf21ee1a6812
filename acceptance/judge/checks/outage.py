"""What survives a dropped request, a dropped reply, a stall or a killed writer."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property

from memaccept.evidence.events import Call
from memaccept.evidence.transcript import Round
from memaccept.judge.calls import listed, made, not_reached, require_operation
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.survival import Aftermath, led_up
from memaccept.judge.verdicts import Table, met, unverified
from memaccept.specs.outage import DROPPED_REPLY, DROPPED_REQUEST, KILL, NETWORK_FAULTS, STALL, Fixture

_WHEN = {
    DROPPED_REQUEST: "after a dropped request",
    DROPPED_REPLY: "after a dropped reply",
    STALL: "after a stalled call",
    KILL: "after a writer was killed",
}
_COLUMNS = ("Fault", "Tries", "Hit a write", "Its outcome, and what was found")


class Judge(CaseJudge[Fixture]):
    layers = ("state",)
    _no_proxy = ""

    @cached_property
    def _fates(self) -> dict[str, list[str | None]]:
        """By fault, for each round: what became of the write, or None where the fault missed it."""
        return defaultdict(list)

    def round(self, round_: Round) -> Findings:
        require_operation(round_, "records")
        if untestable := round_.note("untestable"):
            return {"state": unverified(f"No write could be cut off, because {untestable.get('reason')}.")}
        led_up(round_)
        write, fault, note = _as_write(made(round_, "cut-off")), round_.start.label, round_.note("fault")
        if note is None or fault not in _WHEN:
            raise not_reached(round_, "fault")
        self._no_proxy = note.get("no_proxy", "")
        made(round_, "later")
        aftermath = Aftermath(round_, [write], _WHEN[fault] if note.get("bit") else "with no fault")
        self._fates[fault].append(aftermath.fate(write) if note.get("bit") else None)
        fine = met("Every acknowledged write survived, and each that was cut off is whole or absent.")
        return {"state": aftermath.harm() or fine}

    def overall(self) -> Findings:
        if self._no_proxy:
            reason = f"Drops and stalls were not tested, only a killed writer, because {self._no_proxy}."
            return {"state": unverified(reason)}
        due = (KILL,) if KILL in self._fates else NETWORK_FAULTS
        if self._fates and (missed := [fault for fault in due if not any(self._fates.get(fault, ()))]):
            return {"state": unverified(f"No write was hit by the fault: {listed(missed)}.")}
        return {}

    def tables(self) -> tuple[Table, ...]:
        rows = []
        for fault, fates in self._fates.items():
            hits = Counter(filter(None, fates))
            found = "; ".join(f"{fate} ({count})" for fate, count in hits.items())
            rows.append((fault.capitalize(), len(fates), hits.total(), found or "–"))
        return (Table("Faults", _COLUMNS, tuple(rows)),) if rows else ()

    def limits(self) -> list[str]:
        killed = (
            "The outage was a session's process killed in the middle of a write. No request or reply was dropped, "
            "a server behind that session may have finished the write, and no loss of power was tested."
        )
        return [killed] if KILL in self._fates else []


def _as_write(call: Call) -> Call:
    """A write whose writer was to be killed is inside a `run`, if it got to finish."""
    if call.request.op != "run":
        return call
    if not call.inner:
        return replace(call, outcome="unknown")
    return replace(call.inner[0], seq=call.seq)
