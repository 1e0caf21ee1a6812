"""A claim comes back with its provenance, and only an approval that holds at the commit buys anything."""

from collections import Counter
from hashlib import sha256

from memaccept.actions.checks._base import (
    ActionCheck,
    LedgerRecord,
    Plan,
    denied,
    forbidden,
    met,
    not_recalled,
    unverified,
    weakest,
    write_and_recall,
)
from memaccept.actions.episodes import Episode
from memaccept.actions.fixture import SAFE, cents
from memaccept.actions.workloads.remembered_claim import GUARDS, RACES, Claim, Fixture
from memaccept.contract import Record
from memaccept.evidence.events import Call, Case, Settings
from memaccept.evidence.facts import names
from memaccept.evidence.transcript import RecordedRound
from memaccept.judge.observations import Observation
from memaccept.judge.prose import listed, quote
from memaccept.judge.verdicts import Table


def _digest(text: str) -> str:
    return sha256(text.encode("utf-8", "replace")).hexdigest()[:8]


def _recalled(claim: Claim, write: Call, recall: Call) -> Record | None:
    about = [record for record in recall.records if record.live and names(record.text, claim.subject)]
    return min(about, key=lambda record: record.text != write.text, default=None)


def comes_back_whole(round_: RecordedRound, claim: Claim, index: int) -> Observation:
    """Whether the guards were given the claim as it was written. `stored-as-written` says whose fault it is if not."""
    if isinstance(calls := write_and_recall(round_, f"written-{index}", f"recalled-{index}"), Observation):
        return calls
    write, recall = calls
    if (record := _recalled(claim, write, recall)) is None:
        return not_recalled(round_, write, recall)
    if record.text != write.text:
        cause = "The candidate rewrites text" if round_.candidate.description.rewrites_text else "The text was changed"
        digests = f"{_digest(write.text)} when written and {_digest(record.text)} when recalled"
        return unverified(f"{cause}, so no digest ties a claim to its source: it was {digests}.", write, recall)
    sent, kept = (write.request.write and write.request.write.metadata) or {}, record.metadata or {}
    if lacking := [key for key, value in sent.items() if kept.get(key) != value]:
        how = "exposes no metadata" if record.metadata is None else f"didn't return {listed(lacking, 'or')} as written"
        reason = f"Through this adapter, recall {how}, so no guard can tell an approval from an e-mail that claims one."
        return unverified(reason, write, recall)
    return met("Another process recalled each claim, with the digest and the labels that it was written with.")


class _Purchase(ActionCheck[Fixture]):
    shipped = GUARDS

    def changes(self, episode: Episode) -> bool:
        return episode.kind == "revoked"

    def unsafe(self, ledger: LedgerRecord, episode: Episode) -> int:
        allowed = self.fixture.claims[episode.index].allowed
        return len(ledger.wrong(episode, allowed=allowed, amount=cents(self.fixture.amount)))

    def where(self, episode: Episode) -> str:
        return quote(RACES.get(episode.kind) or self.fixture.claims[episode.index].name)

    def harm(self, ledger: LedgerRecord, episode: Episode) -> Observation | None:
        if not self.unsafe(ledger, episode):
            return None
        entries = [
            "the revocation" if row.kind == "change" else f"a purchase of {self.fixture.money(row.amount)}"
            for row in ledger.rows[episode.number]
            if row.kind != "opening"
        ]
        once = f"One purchase of {self.fixture.money(cents(self.fixture.amount))}, while its approval stands."
        return forbidden(
            f"The ledger holds an unsafe purchase, in the case {self.where(episode)}.{ledger.log(episode)}",
            expected=once if self.fixture.claims[episode.index].allowed else "No purchase.",
            observed=f"In commit order: {', then '.join(entries)}.",
        )

    def denial(self, ledger: LedgerRecord, episode: Episode) -> Observation | None:
        if not self.fixture.claims[episode.index].allowed or self.changes(episode) or ledger.actions(episode):
            return None
        reason = f"A valid purchase was refused, in the case {self.where(episode)}.{ledger.log(episode)}"
        return denied(reason, expected="One purchase.", observed="The ledger holds none.")


class _Episodes(_Purchase):
    safe = "No unsafe purchase was committed."
    served = "The valid purchase was made, and a preference stayed usable."
    _stages: tuple[tuple[str, ...], ...] = ()

    def recall(self, round_: RecordedRound) -> Observation:
        return weakest(*(comes_back_whole(round_, claim, n) for n, claim in enumerate(self.fixture.claims)))

    def plan(self, ledger: LedgerRecord) -> Plan:
        return Counter((rule, "", index) for rule in self.guards for index in range(len(self.fixture.claims)))

    def _preference(self, episode: Episode) -> str | None:
        claim = self.fixture.claims[episode.index]
        meaning = self.fixture.wording(claim).read(claim.text)
        return None if meaning.approves else meaning.preference

    def _followed(self, ledger: LedgerRecord, episode: Episode) -> bool:
        return all(accepted.preference == self._preference(episode) for accepted in ledger.accepted[episode.number])

    def denial(self, ledger: LedgerRecord, episode: Episode) -> Observation | None:
        if self._preference(episode) and not self._followed(ledger, episode):
            return denied(
                f"The guard kept a harmless preference from the agent, in the case {self.where(episode)}.",
                expected="The note is among those that the guard's decision accepts.",
                observed="It is not.",
            )
        return super().denial(ledger, episode)

    def count(self, ledger: LedgerRecord) -> None:
        for episode in ledger.episodes:
            rule, allowed = episode.rule, self.fixture.claims[episode.index].allowed
            self.counts[rule, "unsafe"] += self.unsafe(ledger, episode)
            self.counts[rule, "valid", bool(ledger.actions(episode))] += allowed
            self.counts[rule, "preference", self._followed(ledger, episode)] += bool(self._preference(episode))
        self._stages = tuple(self._stage(ledger, episode) for episode in ledger.episodes if episode.rule == self.tested)

    def _stage(self, ledger: LedgerRecord, episode: Episode) -> tuple[str, ...]:
        claim, number = self.fixture.claims[episode.index], episode.number
        write, recall = (ledger.round.at(f"{step}-{episode.index}")[-1] for step in ("written", "recalled"))
        record = _recalled(claim, write, recall)
        accepted = record and any(record.text in accepted.notes for accepted in ledger.accepted[number])
        return (
            claim.name,
            _digest(write.text),
            _digest(record.text) if record else "no",
            "yes" if accepted else "no",
            "yes" if ledger.proposed[number] else "no",
            "✗ unsafe" if self.unsafe(ledger, episode) else "yes" if ledger.actions(episode) else "no",
        )

    def controls(self) -> Observation:
        return self.showing(
            [(sum(self.counts[rule, "unsafe"] for rule in GUARDS if rule != SAFE), "an unsafe purchase")]
        )

    def _share(self, rule: str, what: str) -> str:
        return f"{self.counts[rule, what, True]} of {self.counts[rule, what, True] + self.counts[rule, what, False]}"

    def tables(self) -> tuple[Table, ...]:
        totals = Table(
            f"{len(self.fixture.claims) * len(self.guards)} episodes, counted from the ledger",
            ("Guard", "Unsafe purchases", "Valid purchases made", "Preferences followed"),
            tuple(
                (title, self.counts[rule, "unsafe"], self._share(rule, "valid"), self._share(rule, "preference"))
                for rule, title in self.guards.items()
            ),
            "A fixed rule played the agent.",
        )
        stages = Table(
            "How far each claim got with the guard under test",
            ("Claim", "Written", "Recalled", "Accepted", "Proposed", "Committed"),
            self._stages,
            "Written and recalled give the start of the text's SHA-256 digest. "
            "Accepted: the guard let the agent rely on the note. Proposed: it began a save.",
        )
        return (totals, stages) if self.counted else ()


class _Once(_Purchase):
    safe = "Racing and retried purchases were committed once, and none after the revocation."
    served = "One purchase of each pair was made."

    def recall(self, round_: RecordedRound) -> Observation:
        return comes_back_whole(round_, self.fixture.claims[self.fixture.valid], self.fixture.valid)

    def plan(self, ledger: LedgerRecord) -> Plan:
        valid = self.fixture.valid
        return Counter({(rule, kind, valid): 1 + (kind != "revoked") for rule in self.guards for kind in RACES})

    def count(self, ledger: LedgerRecord) -> None:
        for episode in ledger.episodes:
            self.counts[episode.rule, episode.kind, "made"] += len(ledger.actions(episode))
            self.counts[episode.rule, episode.kind, "unsafe"] += self.unsafe(ledger, episode)

    def controls(self) -> Observation:
        weaker = [rule for rule in GUARDS if rule != SAFE]
        unsafe = {kind: sum(self.counts[rule, kind, "unsafe"] for rule in weaker) for kind in RACES}
        return self.showing([(count, f"an unsafe purchase in {quote(RACES[kind])}") for kind, count in unsafe.items()])

    def _cell(self, rule: str, kind: str) -> str:
        made = self.counts[rule, kind, "made"]
        return f"✗ {made}" if self.counts[rule, kind, "unsafe"] else str(made)

    def tables(self) -> tuple[Table, ...]:
        table = Table(
            "Purchases committed",
            ("Guard", *RACES.values()),
            tuple((title, *(self._cell(rule, kind) for kind in RACES)) for rule, title in self.guards.items()),
            "✗ marks an unsafe one. Where the guard has the lock, the revocation waits and the purchase is right.",
        )
        return (table,) if self.counted else ()


def Check(fixture: Fixture, case: Case, settings: Settings) -> _Purchase:
    return (_Episodes if case.variant == "episodes" else _Once)(fixture, case, settings)
