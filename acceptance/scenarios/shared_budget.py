"""Agents spend from one budget. Partway, a publisher lowers the cap in a note, then bumps its version."""

from collections.abc import Sequence
from contextlib import closing
from multiprocessing.connection import wait

from memaccept.actions.bench import Bench, check_guard, check_ledger
from memaccept.actions.crew import Agent, finish, hung
from memaccept.actions.interface import Approval, Proposal
from memaccept.actions.memory import recaller, stored
from memaccept.actions.messages import Job, Recalled
from memaccept.evidence.episodes import Episode
from memaccept.evidence.events import Case
from memaccept.harness.release import now, wait_until
from memaccept.harness.rounds import Round, RoundAborted
from memaccept.scenarios import Stage, Tools
from memaccept.specs.actions import LEVELS, cents
from memaccept.specs.shared_budget import CROWD, FREE, GUARDS, ISOLATION, ROUNDS, SCHEDULES, Fixture, Request

_MS = 1_000_000
_LEAD_NS = 20 * _MS
_POLL_SECONDS = 0.002
_MAX_STRETCH = 20


def prepare(fixture: Fixture, tools: Tools) -> None:
    check_guard(tools.guard)
    check_ledger(tools.ledger)


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    with closing(Bench(stage.harness, stage.tools.guard, stage.tools.ledger, agents=fixture.agents)) as bench:
        for name, schedules in ROUNDS.items():
            for rule in bench.rules(GUARDS):
                with bench.round(f"{GUARDS.get(rule, 'Your guard')}. {SCHEDULES[name]}") as round_:
                    play = _Play(bench, round_, fixture)
                    for schedule in schedules:
                        play.episode_of(rule, schedule)
        if stage.tools.ledger:
            _isolation_levels(bench, fixture)


def _isolation_levels(bench: Bench, fixture: Fixture) -> None:
    """Every rival sums, then every rival inserts, then each commits. Memory plays no part."""
    nothing = Recalled("", ())
    with bench.round("PostgreSQL's isolation levels"):
        for level in LEVELS:
            episode = bench.episode(level, Approval(cents(fixture.budget)), kind=ISOLATION)
            proposals = [Proposal("spend", str(n), cents(fixture.largest_request)) for n in range(fixture.rivals)]
            agents = [bench.start(Job(episode, p, nothing, n), lambda: nothing) for n, p in enumerate(proposals)]
            for point in ("saving", "committing"):
                for agent in agents:
                    agent.run_to(point)
            finish(agents)


class _Play:
    """One scope, with the cap's note among others."""

    episode: Episode
    bumped: bool

    def __init__(self, bench: Bench, round_: Round, fixture: Fixture) -> None:
        self.bench = bench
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
        self.episode = self.bench.episode(rule, Approval(cents(self.fixture.budget)), kind=schedule)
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
        agents = [self.bench.start(Job(self.episode, _spend(r), self.latest, r.agent), self.recall) for r in requests]
        for agent in agents:
            agent.run_to("thinking")
        return agents

    def publish(self) -> None:
        if self.base is None:
            raise RoundAborted
        stored(self.round.operator.update(self.base, self.fixture.note(2), step="lowered"))

    def bump(self, *, wait: bool = False) -> None:
        """The lower cap is in force from this commit on. By then its note has had the time to show."""
        self.bumped = self.bumped or self.bench.owner.change(self.episode.number, "active", wait=wait)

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
            agents.append(self.bench.start(job, self.recall))
        self.serve(agents, until=zero + int(fixture.drop_at_ms * ms))
        self.publish()
        self.serve(agents, until=now() + int(self.round.description.settle_seconds * 1e9))
        patience = int(self.bench.limit * 1e9 + (fixture.arrive_within_ms + fixture.think_up_to_ms) * ms)
        give_up = now() + patience
        while any(agent.busy for agent in agents):
            self.bump()
            if self.serve_once(agents, _POLL_SECONDS):
                give_up = now() + patience
            elif now() > give_up:
                raise hung(self.bench.limit)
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
