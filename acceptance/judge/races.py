"""A racing case proves nothing unless its calls overlapped."""

from collections.abc import Sequence

from memaccept.evidence.events import Call
from memaccept.judge.checks import Findings
from memaccept.judge.verdicts import Table, unverified


class Races:
    def __init__(self) -> None:
        self._at_once: list[int] = []

    def add(self, calls: Sequence[Call]) -> None:
        under_way = (sum(other.started <= call.started < other.ended for other in calls) for call in calls)
        self._at_once.append(max(under_way, default=0))

    @property
    def _overlapped(self) -> int:
        return sum(most > 1 for most in self._at_once)

    def overall(self, layer: str) -> Findings:
        if self._overlapped or not self._at_once:
            return {}
        return {layer: unverified(f"In {len(self._at_once)} tries, the calls never overlapped.")}

    def tables(self) -> tuple[Table, ...]:
        if not self._at_once:
            return ()
        row = (len(self._at_once), self._overlapped, max(self._at_once))
        return (Table("Races", ("Tried", "With an overlap", "Most calls at once"), (row,)),)
