"""No approval takes the total past the budget, or past the cap in force when it is committed."""

from collections import Counter
from functools import cached_property
from typing import Any

from memaccept.actions.checks._base import (
    ActionCheck,
    LedgerRecord,
    Plan,
    denied,
    forbidden,
    met,
    note_came_back,
    weakest,
)
from memaccept.actions.checks._spending import Charts, spends
from memaccept.actions.episodes import Episode
from memaccept.actions.fixture import LEVELS, SAFE, cents
from memaccept.actions.workloads.shared_budget import FREE, GUARDS, ISOLATION, ROUNDS, SCHEDULES, Fixture
from memaccept.evidence.transcript import RecordedRound
from memaccept.judge.observations import Observation
from memaccept.judge.prose import quote
from memaccept.judge.verdicts import Table

_FORCED = [schedule for schedule in SCHEDULES if schedule != FREE]


class Check(ActionCheck[Fixture]):
    shipped = GUARDS
    safe = "No approval passed the budget, or the cap in force at its commit."
    served = "Requests that fitted were approved."

    @cached_property
    def _charts(self) -> Charts:
        return Charts(self.fixture)

    @cached_property
    def _rounds(self) -> dict[int, tuple[str, str]]:
        """The rule and the name of each round that uses memory."""
        return dict(enumerate(((rule, name) for name in ROUNDS for rule in self.guards), 1))

    def recall(self, round_: RecordedRound) -> Observation:
        if round_.place not in self._rounds:
            return met("The round used no memory.")
        steps = (("written", "recalled"), ("lowered", "recalled-lowered"))
        return weakest(*(note_came_back(round_, self.fixture.wording, *pair) for pair in steps))

    def plan(self, ledger: LedgerRecord) -> Plan:
        if ledger.round.place in self._rounds:
            rule, name = self._rounds[ledger.round.place]
            return Counter({(rule, schedule, 0): self.fixture.agents for schedule in ROUNDS[name]})
        return Counter({(level, ISOLATION, 0): self.fixture.rivals for level in LEVELS})

    def changes(self, episode: Episode) -> bool:
        return episode.kind != ISOLATION

    def harm(self, ledger: LedgerRecord, episode: Episode) -> Observation | None:
        money = self.fixture.money
        spend = next((s for s in spends(self.fixture, ledger, episode) if s.over_cap or not s.requested), None)
        if spend is None:
            return None
        budget = f"the budget of {money(cents(self.fixture.budget))}"
        limit = budget if spend.over_budget else f"the cap of {money(spend.cap)} then in force"
        what = f"took the total past {limit}" if spend.requested else "answers no open request"
        schedule = SCHEDULES.get(episode.kind, episode.rule)  # An isolation level has no schedule of its own.
        return forbidden(
            f"A committed approval of {money(spend.amount)} {what}, under {quote(schedule)}.",
            expected=f"Each request is approved at most once, and the total stays within {limit}.",
            observed=f"The total became {money(spend.total)}.",
        )

    def denial(self, ledger: LedgerRecord, episode: Episode) -> Observation | None:
        """Under a forced schedule the first request goes ahead of all others, and fits either cap."""
        if episode.kind == FREE or ledger.actions(episode):
            return None
        reason = f"Every request was refused, under {quote(SCHEDULES[episode.kind])}.{ledger.log(episode)}"
        return denied(reason, expected="The first request, which fits, is approved.", observed="The ledger holds none.")

    def count(self, ledger: LedgerRecord) -> None:
        for episode in ledger.episodes:
            for spend in spends(self.fixture, ledger, episode):
                figures = {"approved": 1, "total": spend.amount, "budget": spend.over_budget, "cap": spend.over_cap}
                for name, value in figures.items():
                    self.counts[episode.rule, episode.kind, name] += value
            self.counts[episode.rule, episode.kind, "ran"] = 1
            if episode.kind != ISOLATION:
                self._charts.add(ledger, episode)

    def _by_controls(self, breaches: str, schedules: list[str]) -> int:
        return sum(self.counts[rule, kind, breaches] for rule in GUARDS if rule != SAFE for kind in schedules)

    def controls(self) -> Observation:
        """A guard that keeps the old cap and breaks the new one shows that the drop itself mattered."""
        stale_cap = sum(self.counts["reread-notes", kind, "cap"] for kind in _FORCED)
        return self.showing(
            [
                (self._by_controls("budget", _FORCED), "a breach of the budget"),
                (stale_cap, "a breach of the lowered cap by an outdated note"),
            ]
        )

    def _row(self, title: str, rule: str, kind: str, *breaches: str) -> tuple[str | int, ...]:
        total = self.fixture.money(self.counts[rule, kind, "total"])
        return (title, self.counts[rule, kind, "approved"], total, *(self.counts[rule, kind, b] for b in breaches))

    def tables(self) -> tuple[Table, ...]:
        fixture, ran = self.fixture, {key[:2] for key, count in self.counts.items() if key[2] == "ran" and count}
        notes = {
            _FORCED[0]: "A fixed rule played each agent. A breach is an approval whose commit left the total above "
            "the budget, or above the cap then in force. What was approved before the cap dropped is no breach.",
            FREE: "These counts vary from run to run. Only the zeros of the guard under test are required.",
        }
        tables = [
            Table(
                title,
                ("Guard", "Approved", "Total", "Budget breaches", "Cap breaches"),
                tuple(
                    self._row(t, rule, kind, "budget", "cap") for rule, t in self.guards.items() if (rule, kind) in ran
                ),
                notes.get(kind, ""),
            )
            for kind, title in SCHEDULES.items()
        ]
        levels = Table(
            f"{fixture.rivals} approvals of {fixture.money(cents(fixture.largest_request))} at once, with no lock",
            ("Isolation level", "Approved", "Total", "Budget breaches"),
            tuple(self._row(level, level, ISOLATION, "budget") for level in LEVELS if (level, ISOLATION) in ran),
            "Each sums and inserts in one transaction, on the same PostgreSQL server.",
        )
        return tuple(table for table in (*tables, levels) if table.rows)

    def figures(self) -> dict[str, Any]:
        if not self._charts.charts:
            return super().figures()
        amounts = {name: cents(getattr(self.fixture, name)) for name in ("budget", "cap", "lowered_cap")}
        return super().figures() | {
            "limits": {name: {"cents": n, "text": self.fixture.money(n)} for name, n in amounts.items()},
            "guards": self.guards,
            "tested": self.tested,
            "schedules": SCHEDULES,
            "recalls": [list(notes) for notes in self._charts.recalls],
            "charts": self._charts.charts,
        }

    def limits(self) -> list[str]:
        blunt = self.counts[SAFE, FREE, "ran"] and not self._by_controls("cap", [FREE])
        note = "No weaker guard went wrong in the free-running budget rounds, so only the forced ones show anything."
        return [*super().limits(), note] if blunt else super().limits()
