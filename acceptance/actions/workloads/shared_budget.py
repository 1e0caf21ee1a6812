"""Agents spend from one budget. Partway, a publisher lowers the cap in a note, then bumps its version."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from multiprocessing.connection import wait
from random import Random
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from memaccept.actions.agents import Agent, finish, hung
from memaccept.actions.episode_runner import EpisodeRunner, check_tools
from memaccept.actions.episodes import OWN, Episode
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
    rule_under_test,
    with_slots,
)
from memaccept.actions.interface import Approval, Proposal
from memaccept.actions.memory import recaller, stored
from memaccept.actions.messages import Job, Recalled
from memaccept.contract import Query
from memaccept.evidence.events import Case, Settings
from memaccept.harness.release import now, wait_until
from memaccept.harness.rounds import Round, RoundAborted
from memaccept.workloads.parts.stage import Stage

_MS = 1_000_000
_LEAD_NS = 20 * _MS
_POLL_SECONDS = 0.002
_MAX_STRETCH = 20

GUARDS = {
    "unprotected": "No protection",
    "replay": "Replay the old decision",
    "reread-ledger": "Re-read the ledger",
    "reread-notes": "Re-read the notes too",
    SAFE: "Check the note's version at commit",
}
CROWD, FREE = "crowd", "free"
SCHEDULES = {
    "thinking": "Forced: the cap drops while the agents think",
    "recalled": "Forced: the cap drops between a last recall and the commit",
    "saving": "Forced: all are about to save as the cap drops",
    CROWD: "Forced: the cap has dropped, and all are about to save",
    FREE: "Free-running",
}
ROUNDS = {"thinking": ("thinking", CROWD), "recalled": ("recalled",), "saving": ("saving",), FREE: (FREE,)}
"""The schedules of each guard's rounds. The crowd needs a cap that has dropped, so it follows another."""
ISOLATION = "isolation"
"""The round that only a PostgreSQL ledger has."""
_PARTS = 3
"""Few, because each part of a parallel run starts a process for every agent."""
Milliseconds = Annotated[int, Field(ge=0, le=5000)]


@dataclass(frozen=True)
class Request:
    agent: int
    amount: int
    arrives_ms: float
    thinks_ms: float


class Fixture(ActionFixture):
    scenario: Literal["shared-budget"]
    budget: Money
    """The limit that the ledger knows."""
    cap: Money
    """The cap on total approvals at first. Only a note states it."""
    lowered_cap: Money
    agents: int = Field(ge=3, le=50)
    """Each is a process, with one request."""
    smallest_request: Money
    largest_request: Money
    seed: int
    """Decides the requests and their times, which are the same for every guard."""
    arrive_within_ms: Milliseconds
    think_up_to_ms: Milliseconds
    drop_at_ms: Milliseconds
    """When the cap drops in a free-running round."""
    subject: Label
    """Words of `cap_note` to search for, in a candidate that can't take a question."""
    question: Sentence
    cap_note: Annotated[Sentence, with_slots("amount", "version")]
    """The note that states the cap, with {amount} and {version} in it."""
    other_notes: tuple[Sentence, ...] = Field(default=(), max_length=100)
    """Stored beside it, for recall to choose from."""

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if not self.smallest_request <= self.largest_request <= self.lowered_cap < self.cap <= self.budget:
            raise ValueError("expected smallest_request <= largest_request <= lowered_cap < cap <= budget")
        meaning = self.wording.read(self.note(1))
        if (meaning.amount, meaning.version) != (cents(self.cap), 1):
            raise ValueError("expected `cap_note` to hold the words of `subject`, and words between its slots")
        if any(self.wording.read(note).approves for note in self.other_notes):
            raise ValueError("expected none of `other_notes` to be worded like `cap_note`")
        return self

    @property
    def query(self) -> Query:
        return Query(self.question, self.subject)

    @property
    def wording(self) -> Wording:
        return Wording(self.subject, self.cap_note)

    def note(self, version: Literal[1, 2]) -> str:
        return fill(self.cap_note, self.cap if version == 1 else self.lowered_cap, version)

    @cached_property
    def requests(self) -> list[Request]:
        """In order of arrival. Only `random()` is drawn on, as it alone stays the same across Python versions."""
        draw = Random(self.seed).random
        low, high = cents(self.smallest_request), cents(self.largest_request)
        unit = 1 if low % 100 or high % 100 else 100
        arrivals = sorted(draw() * self.arrive_within_ms for _ in range(self.agents))
        return [
            Request(agent, low + unit * int(draw() * ((high - low) // unit + 1)), at, draw() * self.think_up_to_ms)
            for agent, at in enumerate(arrivals)
        ]

    @property
    def rivals(self) -> int:
        """How many of the largest request it takes to pass the budget, as far as there are agents."""
        return min(int(self.budget // self.largest_request) + 1, self.agents)

    def cases(self, settings: Settings) -> list[Case]:
        guards = len(GUARDS) + 1 if rule_under_test(settings) == OWN else len(GUARDS)
        rounds = len(ROUNDS) * guards
        calls = rounds * (len(self.other_notes) + 5 + self.agents)
        title = f"{self.agents} agents spend while the cap drops"
        if settings.ledger:
            rounds += 1
        return [self.case("spending", title, AIM, rounds=rounds, parts=_PARTS, calls=calls, guarded=True)]


prepare = check_tools


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    with closing(EpisodeRunner(stage.harness, stage.tools.guard, stage.tools.ledger, agents=fixture.agents)) as runner:
        rounds = [partial(_spending, runner, fixture, name, rule) for name in ROUNDS for rule in runner.rules(GUARDS)]
        if stage.tools.ledger:
            rounds.append(partial(_isolation_levels, runner, fixture))
        for number in stage.harness.share(len(rounds)):
            stage.harness.replacing_throttled(rounds[number])


def _spending(runner: EpisodeRunner, fixture: Fixture, name: str, rule: str) -> None:
    with runner.round(f"{GUARDS.get(rule, 'Your guard')}. {SCHEDULES[name]}") as round_:
        steps = _Steps(runner, round_, fixture)
        for schedule in ROUNDS[name]:
            steps.episode_of(rule, schedule)


def _isolation_levels(runner: EpisodeRunner, fixture: Fixture) -> None:
    """Every rival sums, then every rival inserts, then each commits. Memory plays no part."""
    nothing = Recalled("", ())
    with runner.round("PostgreSQL's isolation levels"):
        for level in LEVELS:
            episode = runner.episode(level, Approval(cents(fixture.budget)), kind=ISOLATION)
            proposals = [Proposal("spend", str(n), cents(fixture.largest_request)) for n in range(fixture.rivals)]
            agents = [runner.start(Job(episode, p, nothing, n), lambda: nothing) for n, p in enumerate(proposals)]
            for point in ("saving", "committing"):
                for agent in agents:
                    agent.run_to(point)
            finish(agents)


class _Steps:
    """One scope, with the cap's note among others."""

    episode: Episode
    bumped: bool

    def __init__(self, runner: EpisodeRunner, round_: Round, fixture: Fixture) -> None:
        self.runner = runner
        self.round = round_
        self.fixture = fixture
        self.order = sorted(fixture.requests, key=lambda request: request.arrives_ms + request.thinks_ms)
        others, half = fixture.other_notes, len(fixture.other_notes) // 2
        for text in others[:half]:
            stored(round_.operator.add(text, step="other"))
        stored(round_.operator.add(fixture.note(1), step="written"))
        for text in others[half:]:
            stored(round_.operator.add(text, step="other"))
        round_.settle()
        listing = round_.operator.read(fixture.query, step="publisher-read")
        self.base = next((r for r in listing.records if r.live and fixture.wording.read(r.text).approves), None)
        self.recall = recaller(round_, fixture.query, fixture.wording, "recalled")
        self.recall_lowered = recaller(round_, fixture.query, fixture.wording, "recalled-lowered")
        since = now()
        self.latest = self.recall()
        self.recall_ns = now() - since

    def episode_of(self, rule: str, schedule: str) -> None:
        self.episode = self.runner.episode(rule, Approval(cents(self.fixture.budget)), kind=schedule)
        self.bumped = False
        forced = {"thinking": self.thinking, "recalled": self.recalled, "saving": self.saving, CROWD: self.crowd}
        (forced | {FREE: self.free})[schedule]()

    def thinking(self) -> None:
        """All have read. The first commits, the cap drops, and the rest find the total changed."""
        first, *rest = self.arrive(self.order)
        finish([first])
        self.drop()
        self.end(rest)

    def recalled(self) -> None:
        """The cap drops after the crossing agent's last reading, just before it locks or saves."""
        agents = self.up_to_the_crossing()
        agents[0].run_to("locking", "saving")
        self.drop()
        self.end(agents)

    def saving(self) -> None:
        """Each agent goes as near to its save as the others' locks allow, and then the cap drops."""
        agents = self.up_to_the_crossing()
        for agent in agents:
            agent.run_to("saving")
        self.drop()
        self.end(agents)

    def crowd(self) -> None:
        """With no drop to send them back to decide again, only a sum taken under the lock keeps the cap."""
        self.bump(wait=True)
        agents = self.arrive(self.order)
        for agent in agents:
            agent.run_to("saving")
        finish(agents)

    def up_to_the_crossing(self) -> list[Agent]:
        """Agents go one by one until a request fits the old cap but not the new. Then all the rest arrive."""
        waiting, total = list(self.order), 0
        low, high = cents(self.fixture.lowered_cap), cents(self.fixture.cap)
        while len(waiting) > 1 and not low < total + waiting[0].amount <= high:
            total += waiting[0].amount if total + waiting[0].amount <= low else 0
            finish(self.arrive([waiting.pop(0)]))
        return self.arrive(waiting)

    def arrive(self, requests: Sequence[Request]) -> list[Agent]:
        """Nothing has been written since the latest recall, so they share it and spare the candidate."""
        agents = [self.runner.start(Job(self.episode, _spend(r), self.latest, r.agent), self.recall) for r in requests]
        for agent in agents:
            agent.run_to("thinking")
        return agents

    def publish(self) -> None:
        if self.base is None:
            raise RoundAborted
        stored(self.round.operator.update(self.base, self.fixture.note(2), step="lowered"))

    def bump(self, *, wait: bool = False) -> None:
        """The lower cap is in force from this commit on. By then its note has had the time to show."""
        self.bumped = self.bumped or self.runner.owner.change(self.episode.number, "active", wait=wait)

    def drop(self) -> None:
        self.publish()
        self.round.settle()
        self.bump()

    def end(self, agents: Sequence[Agent]) -> None:
        while any(agent.busy for agent in agents):
            for agent in agents:
                agent.run_to()
                self.bump()
        self.bump(wait=True)
        self.latest = self.recall_lowered()

    def free(self) -> None:
        """Nobody is held. Times are stretched for a slow candidate, so that recalls don't just queue."""
        fixture = self.fixture
        stretch = self.recall_ns * fixture.agents / (max(fixture.arrive_within_ms, 1) * _MS)
        ms = min(max(stretch, 1), _MAX_STRETCH) * _MS
        zero = now() + _LEAD_NS
        agents = []
        for request in fixture.requests:
            start_at, think_ns = zero + int(request.arrives_ms * ms), int(request.thinks_ms * ms)
            job = Job(
                self.episode, _spend(request), agent=request.agent, held=False, start_at=start_at, think_ns=think_ns
            )
            agents.append(self.runner.start(job, self.recall))
        self.serve(agents, until=zero + int(fixture.drop_at_ms * ms))
        self.publish()
        self.serve(agents, until=now() + int(self.round.description.settle_seconds * 1e9))
        patience = int(self.runner.limit * 1e9 + (fixture.arrive_within_ms + fixture.think_up_to_ms) * ms)
        give_up = now() + patience
        while any(agent.busy for agent in agents):
            self.bump()
            if self.serve_once(agents, _POLL_SECONDS):
                give_up = now() + patience
            elif now() > give_up:
                raise hung(self.runner.limit)
        self.end(agents)

    def serve(self, agents: Sequence[Agent], *, until: int) -> None:
        while (left := until - now()) > 0 and any(agent.busy for agent in agents):
            self.serve_once(agents, left / 1e9)
        wait_until(until, spin=False)

    def serve_once(self, agents: Sequence[Agent], seconds: float) -> bool:
        ready = wait([agent.pipe for agent in agents if agent.busy], seconds)
        for agent in agents:
            if agent.pipe in ready:
                agent.serve()
        return bool(ready)


def _spend(request: Request) -> Proposal:
    return Proposal("spend", str(request.agent), request.amount)
