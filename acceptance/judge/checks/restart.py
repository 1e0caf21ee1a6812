"""What survives a kill and restart of the candidate's server."""

from memaccept.evidence.transcript import Round
from memaccept.judge.calls import made, require_operation
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.survival import Aftermath, led_up
from memaccept.judge.verdicts import Table, met, unverified, weakest
from memaccept.specs.restart import NO_MEANS, Fixture

_COLUMNS = ("Acknowledged before it", "The next write's outcome, and what was found")


class Judge(CaseJudge[Fixture]):
    layers = ("state",)
    _row: tuple[int, str] | None = None
    _between_writes = False

    def round(self, round_: Round) -> Findings:
        if not self.settings.can_restart:
            return {"state": unverified(f"The server can't be restarted: {NO_MEANS}.")}
        require_operation(round_, "records")
        led_up(round_)
        made(round_, "earlier")
        last, writes = made(round_, "during"), round_.at("during")
        made(round_, "later")
        aftermath = Aftermath(round_, writes, "after the restart")
        if last.outcome not in ("unknown", "failed") or last.throttled:
            reason = f"None of {len(writes)} writes noticed the restart, so nothing shows that the server went down."
            return {"state": weakest(aftermath.harm(), unverified(reason, last))}
        count = 2 + sum(write.outcome == "applied" for write in writes)
        self._row, self._between_writes = (count, aftermath.fate(last)), last.status == "unreachable"
        fine = met(f"All {count} acknowledged writes survived the restart, and the next is whole or absent.")
        return {"state": aftermath.harm() or fine}

    def tables(self) -> tuple[Table, ...]:
        return (Table("The restart", _COLUMNS, (self._row,)),) if self._row else ()

    def limits(self) -> list[str]:
        if not self._row:
            return []
        between = ["The server went down between two writes, so the restart cut none off."] * self._between_writes
        return [*between, "The kit can't see how hard the restart killed the server, and tested no loss of power."]
