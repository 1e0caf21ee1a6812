"""Folding a stream of events into rounds, and noticing what is missing from it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from memaccept.contract import Description
from memaccept.evidence.events import (
    Answered,
    Call,
    Candidate,
    Case,
    CaseEnded,
    Control,
    Event,
    GraderTried,
    ModelCall,
    Note,
    Planned,
    Problem,
    RoundEnded,
    RoundResumed,
    RoundSetAside,
    RoundStarted,
    RunEnded,
    RunStarted,
    Settings,
    WhySpared,
)

_WITHIN_A_ROUND = (Call, Answered, Note, RoundEnded)
_UNKNOWN = Candidate(description=Description("the candidate", "(version unknown)"))


@dataclass
class RecordedRound:
    """The events of one reset-and-run."""

    start: RoundStarted
    number: int
    candidate: Candidate
    grader_trials: tuple[GraderTried, ...] = ()
    """Those that came before it."""
    calls: list[Call] = field(default_factory=list)
    answers: list[Answered] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    model_calls: list[ModelCall] = field(default_factory=list)
    end: RoundEnded | None = None
    was_set_aside: bool = False
    """It had a long wait, during which other rounds ran."""
    damaged: bool = False
    """An event of this round is missing, so it proves nothing either way."""

    @property
    def place(self) -> int:
        """In the case's plan. `number` is the order in which the rounds were recorded."""
        return self.start.place or self.number

    def offers(self, operation: str) -> bool:
        """Whether the adapter has the operation, and the candidate didn't turn out in this round to lack it."""
        refused = any(call.request.op == operation and call.status == "not-offered" for call in self.calls)
        return operation in self.candidate.operations and not refused

    def at(self, step: str) -> list[Call]:
        return [call for call in self.calls if call.step == step]

    def note(self, name: str) -> dict[str, Any] | None:
        for note in self.notes:
            if note.name == name:
                return note.data
        return None


class Transcript:
    """All that is known of a run apart from its rounds, which are handed on and not kept."""

    def __init__(self) -> None:
        self.header: RunStarted | None = None
        self.described: Candidate | None = None
        self.cases: dict[str, Case] = {}
        self.fixtures: dict[str, Any] = {}
        self.not_tested: list[str] = []
        self.controls: list[Control] = []
        self.grader_trials: tuple[GraderTried, ...] = ()
        self.problems: list[Problem] = []
        self.ended: dict[str, list[CaseEnded]] = {}
        self.rounds: Counter[str] = Counter()
        self.end: RunEnded | None = None
        self.gap = ""
        """The first sign that the evidence is not whole."""
        self.not_offered: set[str] = set()
        self.left_behind: list[str] = []
        self.spared: dict[str, WhySpared] = {}
        self.strangers = 0
        self.abandoned: list[str] = []
        """The scopes of writes that were given up on, and may yet land."""
        self._seq = 0
        self._open: RecordedRound | None = None
        self._aside: dict[str, RecordedRound] = {}

    @property
    def settings(self) -> Settings:
        return self.header.settings if self.header else Settings(adapter="unknown")

    @property
    def candidate(self) -> Candidate:
        return self.described or _UNKNOWN

    @property
    def open_round(self) -> RecordedRound | None:
        return self._open

    def feed(self, event: Event | None) -> RecordedRound | None:
        """Take the next event (None for a damaged line), and return the round that it closes, if any."""
        if event is None:
            self.gap = self.gap or f"the line after event {self._seq} is unreadable"
            return None
        if event.seq != self._seq + 1 or self.end:
            self._damage(f"event {event.seq} follows " + ("the end" if self.end else f"event {self._seq}"))
        self._seq = event.seq
        if isinstance(event, _WITHIN_A_ROUND) or (self._open and isinstance(event, ModelCall)):
            return self._within_round(event)
        if isinstance(event, RoundSetAside):
            self._set_aside(event)
            return None
        closed = self.close()
        self._between_rounds(event)
        return closed

    def close(self) -> RecordedRound | None:
        """Hand over the round that is open, also one that never ended."""
        round_, self._open = self._open, None
        if round_:
            self.left_behind += round_.end.left_behind if round_.end else [round_.start.scope]
        return round_

    def _set_aside(self, event: RoundSetAside) -> None:
        """Its scope counts as left behind until it is resumed."""
        round_, self._open = self._open, None
        if round_ is None:
            self._damage(f"event {event.seq} belongs to no round")
        else:
            round_.was_set_aside = True
            self._aside[round_.start.scope] = round_
            self.left_behind.append(round_.start.scope)

    def _damage(self, sign: str) -> None:
        self.gap = self.gap or sign
        if self._open:
            self._open.damaged = True

    def _within_round(self, event: Call | Answered | Note | ModelCall | RoundEnded) -> RecordedRound | None:
        round_ = self._open
        if round_ is None:
            self._damage(f"event {event.seq} belongs to no round")
        elif isinstance(event, Call):
            round_.calls.append(event)
            if event.status == "not-offered":
                self.not_offered.add(event.request.op)
            elif event.outcome == "unknown" and not (event.provoked or event.may_be_refused):
                self.abandoned.append(event.request.scope)
        elif isinstance(event, Answered):
            round_.answers.append(event)
        elif isinstance(event, Note):
            round_.notes.append(event)
        elif isinstance(event, ModelCall):
            round_.model_calls.append(event)
        else:
            round_.end = event
            self.spared |= event.spared
            self.strangers += event.strangers
            if event.events != len(round_.calls) + len(round_.answers) + len(round_.notes) + len(round_.model_calls):
                self._damage(f"the round that ends at event {event.seq} lacks an event")
            return self.close()
        return None

    def _between_rounds(self, event: Event) -> None:
        match event:
            case RoundStarted():
                self.rounds[event.case] += 1
                self._open = RecordedRound(event, self.rounds[event.case], self.candidate, self.grader_trials)
                if event.case not in self.cases or not self.described:
                    self._damage(f"the round at event {event.seq} has no planned case or no candidate")
            case RoundResumed() if event.scope in self._aside:
                self._open = self._aside.pop(event.scope)
                self.left_behind.remove(event.scope)
            case RoundResumed():
                self._damage(f"event {event.seq} resumes no round")
            case RunStarted() if not self.header:
                self.header = event
            case RunStarted():
                self._damage(f"event {event.seq} starts a second run")
            case Planned():
                self.cases |= {case.id: case for case in event.cases if case.id not in self.cases}
                self.fixtures = event.fixtures | self.fixtures
                self.not_tested += event.not_tested
            case Candidate():
                self.described = event
            case Control():
                self.controls.append(event)
            case GraderTried():
                self.grader_trials += (event,)
            case CaseEnded():
                self.ended.setdefault(event.case, []).append(event)
            case Problem():
                self.problems.append(event)
            case RunEnded():
                self.end = event
