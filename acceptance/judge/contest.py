"""Rival proposals from one base, and what became of each: what every policy is judged on."""

from dataclasses import dataclass
from functools import cached_property

from memaccept.contract import Record
from memaccept.evidence.events import Call
from memaccept.evidence.transcript import Round
from memaccept.judge.calls import (
    broke,
    listed,
    made,
    not_reached,
    sentence,
    settled,
    trouble,
    undecided,
)
from memaccept.judge.readings import Reading
from memaccept.judge.verdicts import Finding, Missing, breach, met, unverified, weakest
from memaccept.specs.facts import FactFixture


@dataclass(frozen=True, eq=False)
class Proposal:
    call: Call
    value: str
    name: str
    """As in a sentence: "B's proposal (Riley)"."""

    @property
    def answered(self) -> bool:
        """Whether the candidate acknowledged it or refused it as a conflict."""
        return self.call.outcome in ("applied", "conflict")

    @property
    def open_question(self) -> Finding:
        return undecided(self.call, self.name)


class Contest:
    """Reads the steps `seed`, `read`, `propose`, `read-back` and `read-back-history`.

    Making one raises `Missing` unless all the writers read the same base and then proposed.
    """

    def __init__(self, round_: Round, fact: FactFixture, writers: int) -> None:
        self.round = round_
        self.fact = fact
        self.seed = made(round_, "seed")
        reads = self._same_base(writers)
        calls = round_.at("propose")
        if sorted(call.session for call in calls) != sorted(read.session for read in reads):
            raise not_reached(round_, "propose")
        if max(read.ended for read in reads) > min(call.started for call in calls):
            raise Missing(unverified("A session wrote before every session had read.", *reads))
        self.proposals = [
            Proposal(call, call.request.value or "", f"{call.session}'s proposal ({call.request.value})")
            for call in calls
        ]
        self.calls = tuple(calls)

    def _same_base(self, writers: int) -> list[Call]:
        name = f"the initial value ({self.fact.initial})"
        reads = [call for call in self.round.at("read") if call.status != "not-offered"]
        bases = set()
        for read in reads:
            if not read.ok:
                raise Missing(trouble(read))
            reading = Reading(self.round, self.fact, read)
            if found := reading.standing(self.seed):
                bases.add((found[0].revision, found[0].text))
            elif self.seed.outcome == "applied":
                reason = f"{name} was acknowledged, but {read.session} didn't find it before any update"
                raise Missing(reading.absent(self.seed, name, sentence(reason), "The initial value is stored."))
            else:
                raise Missing(undecided(self.seed, name))
        if len(reads) != writers:
            if self.seed.outcome == "conflict":
                raise Missing(unverified(sentence(f"{name} was refused as a conflict"), self.seed))
            if self.seed.outcome != "applied":
                raise Missing(undecided(self.seed, name))
            raise not_reached(self.round, "read")
        if len(bases) > 1:
            raise Missing(unverified("The sessions didn't read the same revision, so none wrote.", *reads))
        return reads

    @cached_property
    def stored(self) -> Reading:
        return self.reading("read-back")

    def reading(self, step: str) -> Reading:
        return Reading(self.round, self.fact, settled(self.round, step))

    @cached_property
    def histories(self) -> list[Reading]:
        calls = self.round.at("read-back-history")
        return [Reading(self.round, self.fact, call) for call in calls if call.ok]

    @cached_property
    def history_gap(self) -> Finding | None:
        """Why the histories can't prove an absence. A candidate with no history has no gap."""
        calls = self.round.at("read-back-history")
        if not calls and "history" in self.round.candidate.operations:
            return not_reached(self.round, "read-back-history").finding
        if failed := [call for call in calls if call.status not in ("ok", "not-offered")]:
            return trouble(failed[0])
        doubts = (history.doubt(self.seed) for history in self.histories)
        if broken := next((doubt for doubt in doubts if doubt and doubt.verdict == "error"), None):
            return broken
        partial = [history for history in self.histories if not history.complete]
        return partial[0].incomplete("it can't show that a write is missing") if partial else None

    def standing(self, proposal: Proposal) -> list[Record]:
        return self.stored.standing(proposal.call)

    def on_record(self, proposal: Proposal) -> bool:
        """Whether the records or the history hold it."""
        return any(r.position(proposal.call) is not None for r in (self.stored, *self.histories))

    def took_effect(self, proposal: Proposal) -> bool:
        """Whether it was acknowledged or, with its reply lost, was seen stored."""
        outcome = proposal.call.outcome
        return outcome == "applied" or (outcome == "unknown" and self.on_record(proposal))

    @property
    def replies(self) -> str:
        return sentence(listed(f"{p.call.session} got `{p.call.outcome}`" for p in self.proposals))

    def accounted_for(self) -> Finding:
        """No proposal disappears without a word."""
        return weakest(*map(self._account, self.proposals), met("Every proposal is on record or was openly refused."))

    def _account(self, proposal: Proposal) -> Finding | None:
        call = proposal.call
        if broke(call):
            return trouble(call)
        if call.outcome == "conflict":
            return None
        if call.outcome == "failed":
            return self.stored_though_failed(proposal) or proposal.open_question
        if self.on_record(proposal):
            return None
        if call.outcome != "applied":
            return proposal.open_question
        where = "in neither the records nor the history" if self.histories else "not in the records"
        no_history = "" if self.histories else ", and there is no history"
        return self.history_gap or self.stored.absent(
            call,
            proposal.name,
            f"{proposal.name} was acknowledged but is {where}{no_history}.",
            "Every acknowledged proposal is in the records or the history.",
        )

    def stored_though_failed(self, proposal: Proposal) -> Finding | None:
        if proposal.call.outcome != "failed" or not self.standing(proposal):
            return None
        return breach(
            f"{proposal.name} was reported as failed, but it is stored.",
            proposal.call,
            self.stored.call,
            expected="A failed write leaves nothing.",
            observed=f"Stored: {self.stored.summary}.",
        )

    def seed_gone(self, reading: Reading) -> Finding | None:
        """Once an update has taken effect, the initial value must not stand."""
        if not reading.standing(self.seed) or not any(map(self.took_effect, self.proposals)):
            return None
        return breach(
            f"The initial value ({self.fact.initial}) is still current after it was updated.",
            reading.call,
            expected=f"{self.fact.initial} is no longer current.",
            observed=f"Stored: {reading.summary}.",
        )

    def alone_current(self, winner: Proposal, reading: Reading) -> Finding:
        """The winner stands, undisputed, and nothing else does."""
        expected, observed = f"Only {winner.value} is current.", f"Stored: {reading.summary}."
        findings = [reading.stray_finding()]
        held = reading.standing(winner.call)
        if not held:
            reason = f"{winner.name} was accepted but is not current."
            findings.append(reading.absent(winner.call, winner.name, reason, expected))
        elif any(record.status == "disputed" for record in held):
            reason = f"{winner.name} is left as disputed, not current."
            findings.append(breach(reason, reading.call, expected=expected, observed=observed))
        for other in self.proposals:
            if other is not winner and reading.standing(other.call):
                refused = "was refused, but it is stored" if other.call.outcome == "conflict" else "stands too"
                reason = f"{other.name} {refused}."
                findings.append(breach(reason, other.call, reading.call, expected=expected, observed=observed))
        findings.append(self.seed_gone(reading))
        if not reading.complete:
            findings.append(reading.incomplete("another value may be current too"))
        return weakest(*findings, met(expected))
