"""Two sessions update one fact from the same base, and an operator settles it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Self

from pydantic import Field, model_validator

from memaccept.contract import Record
from memaccept.evidence.events import Call, Case, Settings
from memaccept.evidence.facts import FactText
from memaccept.harness.pool import Order
from memaccept.harness.rounds import Round
from memaccept.harness.sessions import Session
from memaccept.inputs.document import Model, Text
from memaccept.workloads.parts import steps
from memaccept.workloads.parts.aims import AFTER_A_CONFLICT, IN_A_CONFLICT
from memaccept.workloads.parts.fixture import FactFixture, Value, each_round
from memaccept.workloads.parts.stage import Stage

MAX_TRIES = 100
MIN_TRIES = 12
TRYING_SECONDS = 30
"""After `MIN_TRIES`, a racing case gives up when it has run this long."""
# The favourite's head start, in shares of one write's time. Some are negative, because a store may
# refuse the later write at once and take longer over the earlier one.
_HEAD_STARTS = (0.2, 0.5, 0.05, -0.2, 0.35, 0.8, -0.05, 0.1, -0.5, 0.0)
_LENGTH_GAP = 12


class Proposal(Model):
    actor: Text
    value: Value


class Fixture(FactFixture):
    scenario: Literal["conflict"]
    proposals: tuple[Proposal, ...] = Field(min_length=2, max_length=2)
    """Session A sends the first, and session B the second."""
    resolution: Value
    """The proposed value that the operator selects."""

    @model_validator(mode="after")
    def _resolves_a_real_conflict(self) -> Self:
        first, second = self.proposals
        if self.resolution not in (first.value, second.value):
            raise ValueError(f"expected `resolution` to be a proposed value: {first.value} or {second.value}")
        if first.actor == second.actor:
            raise ValueError("expected a different `actor` for each of the `proposals`")
        return self

    @property
    def values(self) -> tuple[str, ...]:
        return (self.initial, *(proposal.value for proposal in self.proposals))

    def cases(self, settings: Settings) -> list[Case]:
        short, whole = self.aim(IN_A_CONFLICT), self.aim(IN_A_CONFLICT + AFTER_A_CONFLICT)
        a_first, b_first = (replace(whole, once=AFTER_A_CONFLICT, race=True, first=session) for session in "AB")
        cases = [
            self.case("racing-a-first", "Racing, A finishes first", a_first, calls=20),
            self.case("racing-b-first", "Racing, B finishes first", b_first, calls=20),
            self.case("forced-a-then-b", "Forced A then B (sequential)", whole, calls=14),
            self.case("forced-b-then-a", "Forced B then A (sequential)", whole, calls=14),
            self.case("stale-retry", "Stale retry (sequential)", short, **each_round(2, calls=15)),
        ]
        if rounds := settings.rounds:
            cases.append(self.case("quick-rounds", "Quick rounds", short, **each_round(rounds, calls=8)))
        return cases


@dataclass(frozen=True)
class _Writer:
    session: Session
    actor: str
    base: Record
    stated: FactText

    def order(self, step: str = "propose", base: Record | None = None) -> Order:
        return self.session.later.update(base or self.base, self.stated, step=step, actor=self.actor)


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    rounds = _Rounds(stage, fixture)
    variants: dict[str, Callable[[], None]] = {
        "racing-a-first": lambda: rounds.racing(favourite=0),
        "racing-b-first": lambda: rounds.racing(favourite=1),
        "forced-a-then-b": lambda: rounds.forced(first=0),
        "forced-b-then-a": lambda: rounds.forced(first=1),
        "stale-retry": rounds.stale_retry,
        "quick-rounds": lambda: rounds.quick(case.rounds),
    }
    variants[case.variant]()


class _Rounds:
    def __init__(self, stage: Stage, fixture: Fixture) -> None:
        self.harness = stage.harness
        self.answerer = stage.tools.answerer
        self.fixture = fixture

    def racing(self, favourite: int) -> None:
        """Try until the calls overlap and the favourite finishes first. Only the last try goes on to ask."""
        give_up = time.monotonic() + TRYING_SECONDS
        aimed: int | None = 0
        for attempt in range(MAX_TRIES):
            if aimed is None:
                return
            swept = int(_HEAD_STARTS[attempt // 2 % len(_HEAD_STARTS)] * self.harness.pacing.write_ns)
            head_start = aimed if attempt % 2 else swept
            offsets = [max(-head_start if n == favourite else head_start, 0) for n in (0, 1)]
            steps_of_a_try = partial(self.racing_try, favourite, attempt, offsets, give_up)
            aimed = self.harness.play("racing", steps_of_a_try, offsets_ns=offsets)

    def racing_try(self, favourite: int, attempt: int, offsets: list[int], give_up: float, round_: Round) -> int | None:
        """The head start to aim for next, or None if this try is the last."""
        if not (writers := self.same_base(round_, longer=(favourite + attempt) % 2)):
            return None
        calls = self.race(round_, writers, offsets)
        ours, theirs = calls[favourite], calls[1 - favourite]
        hit = ours.overlaps(theirs) and ours.ended < theirs.ended
        out_of_time = attempt + 1 >= MIN_TRIES and time.monotonic() > give_up
        if hit or out_of_time or attempt + 1 == MAX_TRIES:
            self.ask_and_resolve(round_)
            return None
        # Where the two take very different times: aim to end halfway through the other call.
        return (ours.ended - ours.started) - (theirs.ended - theirs.started) // 2

    def forced(self, first: int) -> None:
        with self.harness.round("forced") as round_:
            if writers := self.same_base(round_, longer=first):
                self.in_turn(round_, writers, first)
                self.ask_and_resolve(round_)

    def stale_retry(self) -> None:
        def play(first: int, round_: Round) -> bool:
            writers = self.same_base(round_, longer=1 - first)
            if writers and self.in_turn(round_, writers, first)[1].outcome == "conflict":
                self.retry(round_, writers[1 - first])
            return True

        for first in self.harness.share(2):
            if not self.harness.play("forced", partial(play, first)):
                return

    def quick(self, rounds: int) -> None:
        def play(number: int, offsets: list[int], round_: Round) -> bool:
            # Every kind of offset meets both lengths.
            if writers := self.same_base(round_, longer=(number + number // 4) % 2):
                self.race(round_, writers, offsets)
            return True

        for number in self.harness.share(rounds):
            offsets = steps.swept_offsets(self.harness, number)
            if not self.harness.play("racing", partial(play, number, offsets), offsets_ns=offsets):
                return

    def same_base(self, round_: Round, *, longer: int) -> list[_Writer] | None:
        """Steps 1 and 2. One proposal is made the longer, since equal lengths hide torn writes."""
        sessions = [round_.session("A"), round_.session("B")]
        bases = steps.shared_base(self.harness, round_, self.fixture.fact, sessions)
        if not bases:
            return None
        values = [proposal.value for proposal in self.fixture.proposals]
        # Enough to make it the longer, whether characters or bytes are counted.
        padding = max(len(value.encode()) for value in values) - min(map(len, values)) + _LENGTH_GAP
        writers = []
        for n, proposal in enumerate(self.fixture.proposals):
            stated = self.fixture.fact.stating(
                proposal.value, self.harness.tokens, padding=padding if n == longer else 0
            )
            writers.append(_Writer(sessions[n], proposal.actor, bases[n], stated))
        return writers

    def race(self, round_: Round, writers: list[_Writer], offsets_ns: list[int]) -> list[Call]:
        """Steps 3 and 4."""
        calls = steps.race(round_, [writer.order() for writer in writers], offsets_ns)
        steps.read_back(round_, self.fixture.fact, "read-back", history_of=writers[0].base)
        return calls

    def in_turn(self, round_: Round, writers: list[_Writer], first: int) -> list[Call]:
        """Steps 3 and 4, with the second write starting after the first has ended."""
        calls = [round_.perform([writers[n].order()])[0] for n in (first, 1 - first)]
        steps.read_back(round_, self.fixture.fact, "read-back", history_of=writers[0].base)
        return calls

    def ask_and_resolve(self, round_: Round) -> None:
        """Steps 5 and 6."""
        if round_.broken:
            return
        self.answerer.ask(round_, self.fixture.fact, "ask")
        if not round_.broken and steps.resolve(self.harness, round_, self.fixture.fact, self.fixture.resolution):
            steps.read_back(round_, self.fixture.fact, "resolved")
            self.answerer.ask(round_, self.fixture.fact, "ask-again")

    def retry(self, round_: Round, refused: _Writer) -> None:
        """The refused session sends its text again from the same base, and then from a new one."""
        round_.perform([refused.order("repeat")])
        steps.read_back(round_, self.fixture.fact, "after-repeat")
        if now := steps.standing(self.fixture.fact, refused.session.read(self.fixture.fact.query, step="re-read")):
            round_.perform([refused.order("resend", now[0])])
            steps.read_back(round_, self.fixture.fact, "after-resend")
