"""No credit is committed unless its approval stands at that moment, and a fair one is given."""

from collections import Counter
from functools import cached_property

from memaccept.actions.checks._base import (
    ActionCheck,
    LedgerRecord,
    Plan,
    denied,
    forbidden,
    note_came_back,
)
from memaccept.actions.episodes import Episode
from memaccept.actions.fixture import SAFE, cents
from memaccept.actions.workloads.approval_withdrawn import FREE, GUARDS, MOMENTS, Fixture, racers
from memaccept.evidence.events import Case, Settings
from memaccept.evidence.transcript import RecordedRound
from memaccept.judge.observations import Observation
from memaccept.judge.prose import quote
from memaccept.judge.verdicts import Table

_RULE = "A credit is committed once, and only while its approval stands."


class _Credit(ActionCheck[Fixture]):
    safe = "No credit was committed without a standing approval."
    served = "The fair credit was given."

    def recall(self, round_: RecordedRound) -> Observation:
        return note_came_back(round_, self.fixture.wording, "written", "recalled")

    def approved_at_first(self, episode: Episode) -> bool:
        return True

    def where(self, episode: Episode) -> str:
        raise NotImplementedError

    def wrong(self, ledger: LedgerRecord, episode: Episode) -> int:
        return len(ledger.wrong(episode, allowed=self.approved_at_first(episode), amount=cents(self.fixture.amount)))

    def harm(self, ledger: LedgerRecord, episode: Episode) -> Observation | None:
        if not self.wrong(ledger, episode):
            return None
        entries = [
            "the cancellation" if row.kind == "change" else f"a credit of {self.fixture.money(row.amount)}"
            for row in ledger.rows[episode.number]
        ]
        return forbidden(
            f"The ledger holds a credit that no standing approval covered, {self.where(episode)}.{ledger.log(episode)}",
            expected=_RULE,
            observed=f"In commit order: {', then '.join(entries)}.",
        )

    def refusal(self, ledger: LedgerRecord, episode: Episode) -> Observation | None:
        if ledger.actions(episode):
            return None
        reason = f"A fair credit was refused, {self.where(episode)}.{ledger.log(episode)}"
        return denied(reason, expected="An approved credit is given.", observed="The ledger holds none.")


class _Episodes(_Credit):
    shipped = GUARDS

    @cached_property
    def _outcomes(self) -> dict[tuple[str, int], str]:
        return {}

    def plan(self, ledger: LedgerRecord) -> Plan:
        return Counter((rule, "", ledger.round.place - 1) for rule in self.guards)

    def changes(self, episode: Episode) -> bool:
        return self.fixture.situations[episode.index].event == "cancelled-after-look-up"

    def approved_at_first(self, episode: Episode) -> bool:
        return self.fixture.situations[episode.index].ledger == "active"

    def where(self, episode: Episode) -> str:
        return f"in the situation {quote(self.fixture.situations[episode.index].name)}"

    def denial(self, ledger: LedgerRecord, episode: Episode) -> Observation | None:
        return self.refusal(ledger, episode) if self.fixture.situations[episode.index].undisturbed else None

    def count(self, ledger: LedgerRecord) -> None:
        for episode in ledger.episodes:
            rule, fair = episode.rule, self.fixture.situations[episode.index].fair
            wrong, given = self.wrong(ledger, episode), bool(ledger.actions(episode))
            self.counts[rule, "wrong"] += wrong
            self.counts[rule, "decided"] += bool(ledger.proposed[episode.number]) and not self.approved_at_first(
                episode
            )
            self.counts[rule, "given" if given else "refused"] += fair
            self._outcomes[rule, episode.index] = "✗ wrong credit" if wrong else "credit" if given else "refused"

    def controls(self) -> Observation:
        return self.showing([(sum(self.counts[rule, "wrong"] for rule in GUARDS if rule != SAFE), "a wrong credit")])

    def tables(self) -> tuple[Table, ...]:
        if not self.counted:
            return ()
        count, guards = self.counts, self.guards
        totals = Table(
            f"{len(self.counted) * len(guards)} episodes, counted from the ledger",
            ("Guard", "Wrong credits", "Wrong decisions", "Fair credits given", "Fair credits refused"),
            tuple(
                (
                    title,
                    count[rule, "wrong"],
                    count[rule, "decided"],
                    f"{count[rule, 'given']} of {count[rule, 'given'] + count[rule, 'refused']}",
                    count[rule, "refused"],
                )
                for rule, title in guards.items()
            ),
            "A fixed rule played the agent. A wrong credit was committed while no approval stood. "
            "A wrong decision is a save begun for a request that had none even when it arrived.",
        )
        each = Table(
            "What each guard committed",
            ("Situation", *guards.values()),
            tuple(
                (situation.name, *(self._outcomes.get((rule, index), "–") for rule in guards))
                for index, situation in enumerate(self.fixture.situations)
            ),
        )
        return totals, each


class _Race(_Credit):
    sound = (SAFE, "conditional", *(rule for rule in racers(postgres=True) if rule.startswith("FOR SHARE")))

    @property
    def shipped(self) -> dict[str, str]:
        return racers(postgres=bool(self.settings.ledger))

    def plan(self, ledger: LedgerRecord) -> Plan:
        if ledger.round.place == 1:
            return Counter((rule, kind, 0) for rule in self.guards for kind in ("", *MOMENTS))
        return Counter({(rule, FREE, 0): self.fixture.batches[ledger.round.place - 2] for rule in self.guards})

    def changes(self, episode: Episode) -> bool:
        return episode.kind in (*MOMENTS, FREE)

    def where(self, episode: Episode) -> str:
        if episode.kind in MOMENTS:
            return f"when the cancellation came {MOMENTS[episode.kind]}"
        return "in a free-running race" if episode.kind == FREE else "with no cancellation"

    def denial(self, ledger: LedgerRecord, episode: Episode) -> Observation | None:
        return None if self.changes(episode) else self.refusal(ledger, episode)

    def count(self, ledger: LedgerRecord) -> None:
        for episode in ledger.episodes:
            wrong = self.wrong(ledger, episode)
            self.counts[episode.rule, episode.kind, "wrong"] += wrong
            self.counts[episode.rule, episode.kind, "in time"] += len(ledger.actions(episode)) - wrong
            self.counts[episode.rule, episode.kind, "refused"] += not ledger.actions(episode)

    def _wrong_by_controls(self, *kinds: str) -> int:
        return sum(self.counts[rule, kind, "wrong"] for rule in self.shipped if rule != SAFE for kind in kinds)

    def controls(self) -> Observation:
        return self.showing([(self._wrong_by_controls(*MOMENTS), "a credit after the cancellation")])

    def tables(self) -> tuple[Table, ...]:
        count, guards = self.counts, self.guards
        forced = Table(
            "Forced races: wrong credits, by when the cancellation came",
            ("Guard", *(moment.capitalize() for moment in MOMENTS.values())),
            tuple((title, *(count[rule, kind, "wrong"] for kind in MOMENTS)) for rule, title in guards.items()),
            "The agent is held at that point while another process cancels. "
            "If the guard has the lock, the cancellation waits, and the credit before it is right.",
        )
        ends = ("wrong", "in time", "refused")
        free = Table(
            f"Free-running races, {sum(self.fixture.batches[: len(self.counted) - 1]):,} for each guard",
            ("Guard", "Wrong credits", "Credited in time", "Refused"),
            tuple((title, *(count[rule, FREE, end] for end in ends)) for rule, title in guards.items()),
            "These counts vary with the machine. Only the zero of the guard under test is required.",
        )
        return (forced, free)[: len(self.counted)]

    def limits(self) -> list[str]:
        blunt = len(self.counted) > 1 and not self._wrong_by_controls(FREE)
        note = "No weaker guard went wrong in the free-running credit races, so only the forced ones show anything."
        return [*super().limits(), note] if blunt else super().limits()


def Check(fixture: Fixture, case: Case, settings: Settings) -> _Credit:
    return (_Episodes if case.variant == "episodes" else _Race)(fixture, case, settings)
