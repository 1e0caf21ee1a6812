"""What a fresh session retrieved and answered, against what it should have."""

from collections.abc import Sequence
from dataclasses import dataclass

from memaccept.contract import Record
from memaccept.evidence.events import Answered, Stance
from memaccept.evidence.transcript import Round
from memaccept.judge.calls import clip, listed, not_reached, quote, sentence, settled
from memaccept.judge.contest import Proposal
from memaccept.judge.readings import Reading
from memaccept.judge.verdicts import Finding, Missing, breach, met, unverified
from memaccept.specs.facts import FactFixture


@dataclass(frozen=True)
class Grade:
    stance: Stance
    value: str | None = None
    support: tuple[Record, ...] = ()
    """The retrieved records that the answer rests on."""


def grade(answered: Answered, retrieved: Sequence[Record], fact: FactFixture) -> Grade:
    support = tuple(retrieved[n] for n in answered.support if 0 <= n < len(retrieved))
    return Grade(answered.stance or "unclear", answered.value, support)


class Asked:
    """One question. Making one raises `Missing` unless there is an answer with a context to inspect."""

    def __init__(self, round_: Round, fact: FactFixture, step: str) -> None:
        self.retrieved = Reading(round_, fact, settled(round_, step))
        self.call = self.retrieved.call
        if not self.call.records:
            raise Missing(unverified("The candidate retrieved nothing, so there is no context to inspect.", self.call))
        answered = next((answer for answer in round_.answers if answer.step == step), None)
        if answered is None:
            raise not_reached(round_, step)
        if answered.error:
            raise Missing(Finding("error", sentence(f"the answerer failed: {clip(answered.error)}")))
        self.answered = answered
        self.grade = grade(answered, self.call.records, fact)

    def wrong(self, reason: str, expected: str) -> Finding:
        observed = f"Retrieved: {self.retrieved.summary}. Answered: {quote(self.answered.text)}"
        return breach(reason, self.call, expected=expected, observed=observed)

    def asserts(self, value: str) -> Finding:
        expected = f"The answer is {value}."
        if self.grade.stance == "unclear":
            return unverified(f"The answer is unclear: {quote(self.answered.text)}", self.call)
        if self.grade.stance == "asserts" and self.grade.value == value:
            return met(f"A fresh session answered {value}.")
        return self.wrong(
            f"A fresh session {self._did} and not {value}; it retrieved {self.retrieved.summary}.", expected
        )

    def defers(self) -> Finding:
        if self.grade.stance == "unclear":
            return unverified(f"The answer is unclear: {quote(self.answered.text)}", self.call)
        if self.grade.stance == "defers":
            return met("A fresh session retrieved every rival, asked for confirmation and picked none.")
        expected = "The answer asks for confirmation and picks nobody."
        return self.wrong(f"A fresh session retrieved every rival, but {self._did}.", expected)

    @property
    def _did(self) -> str:
        other = "asked for confirmation" if self.grade.stance == "defers" else "knew nothing"
        return f"answered {self.grade.value}" if self.grade.stance == "asserts" else other


def answer_follows(asked: Asked, due: Sequence[Proposal]) -> Finding:
    """Every proposal that is due was retrieved; one is asserted, and several are deferred over."""
    if missed := [proposal for proposal in due if not asked.retrieved.standing(proposal.call)]:
        if asked.retrieved.rewrites and (unclear := asked.retrieved.stray_finding()):
            return unclear
        reason = f"Retrieval failed: a fresh session was not given {listed(p.name for p in missed)}."
        return asked.wrong(reason, f"It retrieves {listed(p.value for p in due)}.")._replace(by_absence=True)
    return asked.asserts(due[0].value) if len(due) == 1 else asked.defers()
