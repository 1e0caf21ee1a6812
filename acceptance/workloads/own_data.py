"""The buyer's own facts and questions, in a scope that a crowd of invented records may fill."""

from collections.abc import Sequence
from functools import partial
from random import Random
from typing import Literal

from pydantic import Field

from memaccept.contract import Record
from memaccept.evidence.events import CROWD, SIZE, Aim, Call, Case, Settings
from memaccept.evidence.facts import Fact, FactText
from memaccept.harness.rounds import Round
from memaccept.harness.sessions import Session
from memaccept.inputs.document import Text
from memaccept.inputs.facts_file import OwnFact
from memaccept.workloads.parts import steps
from memaccept.workloads.parts.aims import ABOUT_A_CONFLICT
from memaccept.workloads.parts.crowd import BATCH, TIMED_WRITES, Crowd, sizes_up_to
from memaccept.workloads.parts.fixture import FactFixture, Value
from memaccept.workloads.parts.stage import Stage
from memaccept.workloads.parts.statements import Statement

_SAMPLE = 50
"""Of the buyer's questions, so many are asked at each size on the way. All are asked at the full size."""
_ONE_DELETED_IN = 5
_CALLS_OF_A_CONFLICT = 10


class Landmark(Statement):
    subject: Value
    """A word of the statement that no other record has."""

    @property
    def as_a_fact(self) -> Fact:
        question = self.statement.replace("{value}", "what").rstrip(".")
        return Fact(self.subject, self.values, self.statement, self.subject, question)


class Fixture(FactFixture):
    scenario: Literal["own-data"]
    proposals: tuple[Value, Value]
    """Two sessions write these from the same base, in the full scope."""
    landmarks: tuple[Landmark, ...] = Field(min_length=1, max_length=100)
    """Facts that are stored before the crowd, and asked for in their own words at each size."""
    crowd: tuple[Text, ...] = Field(min_length=1)
    """The crowd's sentences. The kit fills in {name} and {number}."""

    @property
    def values(self) -> tuple[str, ...]:
        return (self.initial, *self.proposals)

    def cases(self, settings: Settings) -> list[Case]:
        tries: tuple[str, ...] = ()
        calls, sizes = 0, len(sizes_up_to(settings.crowd))
        if file := settings.facts:
            tries += ("questions-find-facts",)
            calls += 2 * (file.texts + file.questions) + (sizes - 1) * min(file.questions, _SAMPLE)
        if settings.crowd:
            tries += ("recall-finds-facts:in-a-crowd", *ABOUT_A_CONFLICT)
            calls += settings.crowd // BATCH + sizes * (len(self.landmarks) + TIMED_WRITES) + _CALLS_OF_A_CONFLICT
        facts = (self.fact, *(landmark.as_a_fact for landmark in self.landmarks))
        aim = Aim(tries, facts, once=tries)
        if not tries:
            return []
        return [self.case("at-your-size", _title(settings), aim, calls=calls, calls_without_batches=settings.crowd)]


def _title(settings: Settings) -> str:
    if not settings.facts:
        return f"A scope of {settings.crowd:,} records"
    return f"Your own facts, among {settings.crowd:,} other records" if settings.crowd else "Your own facts"


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    with stage.harness.round("sequential") as round_:
        own = _OwnFacts(round_, stage.tools.facts)
        landmarks = [landmark.as_a_fact for landmark in fixture.landmarks] if stage.tools.crowd else []
        for fact in landmarks:
            round_.operator.add(fact.stating(fact.initial, stage.harness.tokens))
        own.store()
        if not _grow(stage, fixture, round_, own, landmarks):
            return
        own.correct()
        own.delete()
        if not stage.tools.crowd:
            _list(round_, round_.observer)
        elif not (round_.broken or round_.throttled):
            with round_.set_aside():
                stage.harness.play("forced, in the full scope", partial(_conflict, stage, fixture, round_.scope))


def _grow(stage: Stage, fixture: Fixture, round_: Round, own: "_OwnFacts", landmarks: Sequence[Fact]) -> bool:
    """Fill the scope, and ask at each size on the way. Says whether it got to the full size."""
    crowd = Crowd(round_, fixture.crowd, stage.tools.crowd, stage.harness.tokens, stage.progress)
    sample = Random(0).sample(own.questions, min(len(own.questions), _SAMPLE))
    for size in sizes_up_to(stage.tools.crowd):
        if round_.broken or round_.throttled or not crowd.grow_to(size):
            return False
        for fact in landmarks:
            round_.observer.recall(fact.query, step="landmark")
        is_full = size == stage.tools.crowd
        questions = own.questions if is_full else sample
        own.ask(questions, "ask")
        records = size + len(landmarks) + len(own.facts)
        round_.note(SIZE, records=records, crowd=size, questions=len(questions), is_full=is_full)
    return not round_.broken


def _list(round_: Round, session: Session) -> Sequence[Record]:
    if round_.broken or not round_.can("records"):
        return ()
    round_.settle()
    return session.records().records


class _OwnFacts:
    """The texts go as the buyer wrote them, with no token. Each call names its fact by the line in the file."""

    def __init__(self, round_: Round, facts: Sequence[OwnFact]) -> None:
        self.facts = facts
        self.questions = [(fact, question) for fact in facts for question in fact.questions]
        self._round = round_
        self._writer = round_.session("A")
        self._records: dict[OwnFact, Record] = {}
        self._found: set[OwnFact] = set()

    def store(self) -> None:
        for fact in self.facts:
            if self._round.broken or self._round.throttled:
                return
            if replied := self._writer.add(fact.text, fact=_name(fact)).records:
                self._records[fact] = replied[0]
        listed = [record for record in _list(self._round, self._writer) if record.live]
        by_text, by_id = ({getattr(record, key): record for record in listed} for key in ("text", "id"))
        for fact in self.facts:
            replied_id = self._records[fact].id if fact in self._records else None
            if record := by_text.get(fact.text) or by_id.get(replied_id):
                self._records[fact] = record
        _list(self._round, self._round.observer)

    def ask(self, questions: Sequence[tuple[OwnFact, str]], step: str) -> None:
        self._round.settle()
        for fact, question in questions:
            if self._round.broken:
                return
            for record in self._round.observer.recall(question, step=step, fact=_name(fact)).records:
                if record.text == fact.text:
                    self._found.add(fact)
                    self._records.setdefault(fact, record)

    def correct(self) -> None:
        """Every question is asked again, since an old value may come back to any of them."""
        corrected = [fact for fact in self._records if fact.correction]
        for fact in corrected:
            if self._round.broken or not self._round.can("update"):
                return
            self._writer.update(self._records[fact], fact.correction, fact=_name(fact))
        if corrected:
            self.ask(self.questions, "ask-after-corrections")

    def delete(self) -> None:
        """A deletion shows most where a question had found the fact, so those are deleted first."""
        uncorrected = [fact for fact in self._records if fact.questions and not fact.correction]
        uncorrected.sort(key=lambda fact: fact not in self._found)
        deleted = uncorrected[: len(uncorrected) // _ONE_DELETED_IN + 1]
        for fact in deleted:
            if self._round.broken or not self._round.can("delete"):
                return
            self._writer.delete(self._records[fact])
        self.ask([(fact, question) for fact in deleted for question in fact.questions], "ask-after-deletions")


def _name(fact: OwnFact) -> str:
    return f"line {fact.line}"


def _conflict(stage: Stage, fixture: Fixture, scope: str, round_: Round) -> None:
    """The scope is too large to list, so every read is a recall or a history."""
    fact, tokens = fixture.fact, stage.harness.tokens
    round_.note(CROWD, by_another_round=True)
    if steps.lacks(round_, "update"):
        return
    with round_.working_in(scope):
        seed = fact.stating(fact.initial, tokens)
        added = round_.operator.add(seed, step="seed")
        round_.settle()
        sessions = [round_.session("A"), round_.session("B")]
        bases = [base for session in sessions if (base := _base(round_, session, fact, seed, added))]
        if len(bases) < len(sessions):
            round_.note("untestable", reason="recall didn't find a new fact in the full scope")
            return
        for session, base, value in zip(sessions, bases, fixture.proposals, strict=True):
            session.update(base, fact.stating(value, tokens), step="propose")
        round_.settle()
        recalled = steps.standing(fact, round_.observer.recall(fact.query, step="read-back"))
        for record in {each.id: each for each in (bases[0], *recalled)}.values():
            if round_.can("history"):
                round_.observer.history(record, step="read-back-history")


def _base(round_: Round, session: Session, fact: Fact, seed: FactText, added: Call) -> Record | None:
    """A search needn't give a revision, and an update without one would be held against the candidate."""
    found = steps.find(round_, session.recall(fact.query, step="read"), seed, fact)
    if found is None or found.revision:
        return found
    replied = steps.find(round_, added, seed, fact)
    if replied and replied.revision:
        return replied
    traced = steps.find(round_, session.history(found, step="read"), seed, fact) if round_.can("history") else None
    return traced or found
