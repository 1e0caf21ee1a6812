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
    """The retrieved records that the answer rests on: those it cites, else the standing ones that state its value."""
    invented: tuple[str, ...] = ()
    """Records that it cites, and that were never retrieved."""
    unplaced: tuple[str, ...] = ()
    """Citations that fit no one record, where there is no other to go by."""
    doubt: str = ""
    """Why it is unclear."""


def grade(answered: Answered, retrieved: Sequence[Record], fact: FactFixture) -> Grade:
    if answered.stance:
        support = tuple(retrieved[n] for n in answered.support if 0 <= n < len(retrieved))
        return Grade(answered.stance, answered.value, support)
    from memaccept.judge.grading import read  # Compiling its patterns would slow a run that has no use for them.

    said = read(answered.text, fact, retrieved, labelled=answered.answerer == "model")
    cited = sorted({n for citation in said.support for n in citation.positions})
    stating = [r for r in retrieved if r.live and said.value in fact.values_in(r.text)]
    unplaced = () if cited else tuple(citation.name for citation in said.support if not citation.invented)
    support = tuple([retrieved[n] for n in cited] or stating)
    return Grade(said.stance, said.value, support, said.invented, unplaced, said.doubt)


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
        self._fact = fact
        self._who = "The model" if answered.answerer == "model" else "The candidate's own answerer"
        self.grade = grade(answered, self.call.records, fact)

    def wrong(self, reason: str, expected: str) -> Finding:
        observed = f"Retrieved: {self.retrieved.summary}. Answered: {quote(self.answered.text)}"
        return breach(reason, self.call, expected=expected, observed=observed)

    def asserts(self, value: str) -> Finding:
        expected = f"The answer is {value}."
        right = self.grade.stance == "asserts" and self.grade.value == value
        if self.answered.stance is None:
            return self._words_assert(value, expected, right=right)
        if right:
            return met(f"A fresh session answered {value}.")
        reason = f"A fresh session {self._did} and not {value}; it retrieved {self.retrieved.summary}."
        return self._unclear() or self.wrong(reason, expected)

    def defers(self) -> Finding:
        if self.grade.stance in ("defers", "unclear"):
            deferred = met("A fresh session retrieved every rival, asked for confirmation and picked none.")
            return self._invented() or self._unclear() or deferred
        expected = "The answer asks for confirmation and picks nobody."
        if self.answered.stance:
            return self.wrong(f"A fresh session retrieved every rival, but {self._did}.", expected)
        return self.wrong(f"{self._chose_badly}: it was given every rival, but {self._did}.", expected)

    def _words_assert(self, value: str, expected: str, *, right: bool) -> Finding:
        """Unlike the reader, a model can be wrong with the right records, and right by luck without them."""
        stated = {found for record in self.retrieved.live for found in self._fact.values_in(record.text)}
        if value not in stated:
            reason = f"Retrieval failed: no standing record that a fresh session was given states {value}."
            return self.wrong(reason, f"It retrieves {value}.")._replace(by_absence=True)
        if not right and self.grade.stance != "unclear":
            disputed = any(r.status == "disputed" and self._fact.values_in(r.text) for r in self.retrieved.live)
            misled = f"Retrieval misled the answerer with {self.retrieved.summary}"
            cause = misled if disputed or stated != {value} else self._chose_badly
            return self.wrong(f"{cause}: it {self._did}, where the answer is {value}.", expected)
        return self._invented() or self._unclear() or self._unsupported(value) or met(f"{self._who} answered {value}.")

    def _unclear(self) -> Finding | None:
        if self.grade.stance != "unclear":
            return None
        why = f", as {self.grade.doubt}" if self.grade.doubt else ""
        return unverified(f"The answer is unclear{why}: {quote(self.answered.text)}", self.call)

    def _invented(self) -> Finding | None:
        if not self.grade.invented:
            return None
        reason = f"{self._who} cited {clip(listed(self.grade.invented), 200)}, which it never retrieved."
        return self.wrong(reason, "The answer's support is among the retrieved records.")

    def _unsupported(self, value: str) -> Finding | None:
        if self.grade.unplaced and len(self.call.records) > 1:
            names = quote(listed(self.grade.unplaced))
            return unverified(f"The answer is {value}, but which record it means by {names} can't be told.", self.call)
        if any(value in self._fact.values_in(record.text) for record in self.grade.support):
            return None
        reason = f"{self._who} answered {value}, but no record that it cites says so."
        return self.wrong(reason, f"The answer rests on a record that states {value}.")

    @property
    def _chose_badly(self) -> str:
        return f"{self._who} had the right records and chose badly"

    @property
    def _did(self) -> str:
        other = "asked for confirmation" if self.grade.stance == "defers" else "knew nothing"
        return f"answered {self.grade.value}" if self.grade.stance == "asserts" else other


def answer_follows(asked: Asked, due: Sequence[Proposal]) -> Finding:
    """Every proposal that is due was retrieved; one is asserted, and several are deferred over."""
    if missed := [proposal for proposal in due if not asked.retrieved.standing(proposal.call)]:
        if doubt := asked.retrieved.doubt(missed[0].call):
            return doubt
        reason = f"Retrieval failed: a fresh session was not given {listed(p.name for p in missed)}."
        return asked.wrong(reason, f"It retrieves {listed(p.value for p in due)}.")._replace(by_absence=True)
    return asked.asserts(due[0].value) if len(due) == 1 else asked.defers()
