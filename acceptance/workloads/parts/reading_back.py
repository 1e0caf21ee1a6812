"""The reads that the kit adds to a program: after the settle time, and by a session that wrote nothing."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memaccept.contract import Record
from memaccept.evidence.events import Call
from memaccept.harness.rounds import Round
from memaccept.harness.sessions import Session
from memaccept.workloads.parts.program import Program
from memaccept.workloads.parts.step import Step
from memaccept.workloads.parts.steps import stating

_ALWAYS_READ = 8


class Touched(NamedTuple):
    """A step on a fact that has been written, and the record that its call named."""

    step: Step
    base: Record | None = None


class Observer:
    def __init__(self, round_: Round, program: Program, scopes: dict[str, str]) -> None:
        """`scopes` has the real name of each of the program's scopes."""
        self.listings: dict[str, Call] = {}
        """The latest of each scope."""
        self._round = round_
        self._program = program
        self._scopes = scopes
        self._changes: Counter[tuple[str, str]] = Counter()
        self._unread: dict[tuple[str, str], Touched] = {}
        """The latest change of each fact whose history hasn't been read since."""

    def read_back(self, touched: Sequence[Touched]) -> None:
        """Where the candidate can't list a scope, recall is all that there is."""
        self._round.settle()
        reads = self._program.read_back if self._round.can("records") else ("recall",)
        for read in reads:
            match read:
                case "listing":
                    self._list()
                case "recall":
                    self._recall(touched)
                case "history":
                    self._read_histories(touched)

    def _list(self) -> None:
        """Every scope is listed, since a write may reach into another."""
        for name in self._program.scopes:
            self.listings[name] = listing = self._within(name).records(step="read-back")
            if self._round.broken and not listing.ok:
                return

    def _recall(self, touched: Sequence[Touched]) -> None:
        for scope, query in dict.fromkeys((step.scope, self._program.facts[step.fact].query) for step, _ in touched):
            self._within(scope).recall(query, step="read-back")

    def _read_histories(self, touched: Sequence[Touched]) -> None:
        """A history grows with each change. So after its first few, it is read only when it has doubled."""
        changed = {(each.step.scope, each.step.fact): each for each in touched if each.step.update or each.step.resolve}
        self._changes.update(changed.keys())
        self._unread |= changed
        numbers = {key: self._changes[key] for key in changed}
        self._histories_of([key for key, n in numbers.items() if n <= _ALWAYS_READ or n.bit_count() == 1])

    def read_remaining_histories(self) -> None:
        self._histories_of(list(self._unread))

    def _histories_of(self, changed: Sequence[tuple[str, str]]) -> None:
        """Where ids change on update, a history may hang from either end."""
        for scope, name in changed:
            base = self._unread.pop((scope, name)).base
            facts, listing = self._program.facts, self.listings.get(scope)
            ends = stating(facts[name], listing, facts.values())[-1:] if listing else []
            if ends and base and base.id != ends[0].id:
                ends.append(base)
            for record in ends:
                if self._round.can("history"):
                    self._within(scope).history(record, step="read-back-history")

    def may_show_copies(self, step: Step) -> bool:
        """Whether the step's fact has several rewritten records, which one write alone might also have made."""
        facts, listing = self._program.facts, self.listings.get(step.scope)
        if not (listing and self._round.description.rewrites_text):
            return False
        return len(stating(facts[step.fact], listing, facts.values())) > 1

    def _within(self, scope: str) -> Session:
        return self._round.observer.within(self._scopes[scope])
