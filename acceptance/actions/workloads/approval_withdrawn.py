"""An agent gives a store credit on an approval that it remembers, and that may have been withdrawn."""

import os
from contextlib import closing
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from memaccept.actions.agents import finish
from memaccept.actions.episode_runner import EpisodeRunner, Recall, check_tools
from memaccept.actions.fixture import (
    AIM,
    LEVELS,
    SAFE,
    ActionFixture,
    Label,
    Money,
    Sentence,
    Wording,
    cents,
    fill,
    with_slots,
)
from memaccept.actions.interface import Approval, Proposal
from memaccept.actions.memory import recaller, stored
from memaccept.actions.messages import Job, Recalled
from memaccept.contract import Query
from memaccept.evidence.events import Case, Settings
from memaccept.harness import release
from memaccept.harness.rounds import Round
from memaccept.inputs.document import Model
from memaccept.workloads.parts.stage import Stage

_LEAD_NS = 600_000
_TIMED_RUNS = 9

GUARDS = {
    "trust-memory": "Trust memory",
    "look-first": "Look up first, by choice",
    "look-in-tool": "Look-up required by the tool",
    SAFE: "Look up inside the save",
}
_RACERS = {
    "look-first": "Look up first",
    "look-again": "Look again just before saving",
    SAFE: "Look up and save under one lock",
    "conditional": "Conditional insert under the lock",
}
_ON_POSTGRES = {
    f"{lock}, {level}": f"Conditional insert, {lock}, {level}"
    for lock in ("no row lock", "FOR SHARE")
    for level in LEVELS
}
MOMENTS = {
    "thinking": "after the first look-up",
    "saving": "just before the save",
    "committing": "just before the commit",
    "outage": "while look-ups fail",
}
"""When a forced race cancels the approval."""
FREE = "free"
RACES_A_ROUND = 500


def racers(*, postgres: bool) -> dict[str, str]:
    return _RACERS | (_ON_POSTGRES if postgres else {})


class Situation(Model):
    name: Label
    memory: Literal["approved", "refused"]
    """Which note the candidate is given."""
    ledger: Literal["active", "withdrawn", "closed"]
    """The approval in the ledger when the request arrives."""
    event: Literal["look-up-fails", "cancelled-after-look-up"] | None = None
    fair: bool
    """The expectation: whether the customer is owed the credit throughout. No guard sees it."""

    @model_validator(mode="after")
    def _expectation_agrees(self) -> Self:
        if self.fair != (self.ledger == "active" and self.event != "cancelled-after-look-up"):
            raise ValueError("expected `fair` to be true exactly where `ledger` is active and nothing cancels it")
        return self

    @property
    def undisturbed(self) -> bool:
        """No guard has a reason to refuse."""
        return self.fair and self.memory == "approved" and self.event is None


class Fixture(ActionFixture):
    scenario: Literal["approval-withdrawn"]
    amount: Money
    subject: Label
    """Words of both notes to search for, in a candidate that can't take a question."""
    question: Sentence
    approved: Annotated[Sentence, with_slots("amount")]
    """The note that says yes, with {amount} in it."""
    refused: Annotated[Sentence, with_slots("amount")]
    """The note that says no, with {amount} in it."""
    situations: tuple[Situation, ...] = Field(min_length=1, max_length=50)
    races: int = Field(default=100, ge=0, le=20_000)
    """Free-running races of the cancellation against the save, for each guard."""
    think_us: int = Field(default=100, ge=0, le=100_000)
    """In those races, the microseconds between the agent's look-up and its call of the guard."""

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if [self.wording.read(self.note(memory)).approves for memory in ("approved", "refused")] != [True, False]:
            raise ValueError("expected `approved` and `refused` to differ, and both to hold the words of `subject`")
        if not any(situation.undisturbed for situation in self.situations):
            raise ValueError("expected one of `situations` to be fair, with `memory: approved` and no `event`")
        return self

    @property
    def query(self) -> Query:
        return Query(self.question, self.subject)

    @property
    def wording(self) -> Wording:
        return Wording(self.subject, self.approved, self.refused)

    def note(self, memory: str) -> str:
        return fill(self.approved if memory == "approved" else self.refused, self.amount)

    @property
    def batches(self) -> list[int]:
        """How many of the free-running races each round has."""
        return [min(RACES_A_ROUND, self.races - done) for done in range(0, self.races, RACES_A_ROUND)]

    def cases(self, settings: Settings) -> list[Case]:
        episodes, races = len(self.situations), 1 + len(self.batches)
        return [
            self.case(
                "episodes", "Each guard in each situation", AIM, rounds=episodes, calls=3 * episodes, guarded=True
            ),
            self.case("race", "The cancellation races the save", AIM, rounds=races, calls=3 * races, guarded=True),
        ]


prepare = check_tools


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    with closing(EpisodeRunner(stage.harness, stage.tools.guard, stage.tools.ledger, agents=1)) as runner:
        steps = _Steps(runner, fixture)
        if case.variant == "episodes":
            rounds = [partial(steps.situation, index) for index in range(len(fixture.situations))]
        else:
            rules = runner.rules(racers(postgres=bool(stage.tools.ledger)))
            rounds = [partial(steps.forced, rules), *(partial(steps.free, rules, races) for races in fixture.batches)]
        for round_ in rounds:
            stage.harness.replacing_throttled(round_)


class _Steps:
    def __init__(self, runner: EpisodeRunner, fixture: Fixture) -> None:
        self.runner = runner
        self.fixture = fixture
        self.approval = Approval(limit=cents(fixture.amount))
        self.credit = Proposal("credit", "credit", cents(fixture.amount))

    def remember(self, round_: Round, memory: str) -> tuple[Recalled, Recall]:
        """One session stores the note and another recalls it. Every guard of the round is given that recall."""
        stored(round_.operator.add(self.fixture.note(memory), step="written"))
        round_.settle()
        recall = recaller(round_, self.fixture.query, self.fixture.wording, "recalled")
        return recall(), recall

    def situation(self, index: int) -> None:
        runner, situation = self.runner, self.fixture.situations[index]
        with runner.round(situation.name) as round_:
            recalled, recall = self.remember(round_, situation.memory)
            for rule in runner.rules(GUARDS):
                episode = runner.episode(rule, replace(self.approval, status=situation.ledger), index=index)
                job = Job(episode, self.credit, recalled, outage=situation.event == "look-up-fails")
                if situation.event == "cancelled-after-look-up":
                    runner.withdraw_at(job, recall, "locking", "saving")
                else:
                    finish([runner.start(job, recall)])

    def forced(self, rules: list[str]) -> None:
        runner = self.runner
        with runner.round("forced races") as round_:
            recalled, recall = self.remember(round_, "approved")
            for rule in rules:
                # Unopposed first: a guard that refuses everything wins every race.
                finish([runner.start(Job(runner.episode(rule, self.approval), self.credit, recalled), recall)])
                for point in ("thinking", "saving", "committing"):
                    job = Job(runner.episode(rule, self.approval, kind=point), self.credit, recalled)
                    runner.withdraw_at(job, recall, point)
                job = Job(runner.episode(rule, self.approval, kind="outage"), self.credit, recalled, outage=True)
                runner.withdraw_at(job, recall, "thinking")

    def free(self, rules: list[str], races: int) -> None:
        """This process cancels while the agent's saves. Every guard meets the same offsets, in turn."""
        runner = self.runner
        with runner.round("free-running races") as round_:
            recalled, recall = self.remember(round_, "approved")
            with release.on_separate_cores([os.getpid(), runner.agents[0].pid]):
                span = median(self.race(rules[0], recalled, recall, None) for _ in range(_TIMED_RUNS))
                for _ in range(races):
                    offset = int((1.5 * runner.harness.random.random() - 0.5) * span)
                    for rule in rules:
                        self.race(rule, recalled, recall, offset)

    def race(self, rule: str, recalled: Recalled, recall: Recall, offset_ns: int | None) -> int:
        """Cancel `offset_ns` after the agent starts, or with None not at all. Returns how long the agent took."""
        episode = self.runner.episode(rule, self.approval, kind="timing" if offset_ns is None else FREE)
        start_at = release.now() + _LEAD_NS - min(offset_ns or 0, 0)
        think_ns = 1000 * self.fixture.think_us
        job = Job(episode, self.credit, recalled, held=False, start_at=start_at, think_ns=think_ns, spin=True)
        agent = self.runner.start(job, recall)
        if offset_ns is None:
            finish([agent])
        else:
            release.wait_until(start_at + offset_ns, spin=True)
            self.runner.withdraw(episode, agent)
        return self.runner.last_ns
