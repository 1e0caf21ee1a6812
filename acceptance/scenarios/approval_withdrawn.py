"""An agent gives a store credit on an approval that it remembers, and that may have been withdrawn."""

import os
from contextlib import closing
from dataclasses import replace
from statistics import median

from memaccept.actions.bench import Bench, Recall, check_guard, check_ledger
from memaccept.actions.crew import finish
from memaccept.actions.interface import Approval, Proposal
from memaccept.actions.memory import recaller, stored
from memaccept.actions.messages import Job, Recalled
from memaccept.evidence.events import Case
from memaccept.harness import release
from memaccept.harness.rounds import Round
from memaccept.scenarios import Stage, Tools
from memaccept.specs.actions import cents
from memaccept.specs.approval_withdrawn import FREE, GUARDS, Fixture, racers

_LEAD_NS = 600_000
_TIMED_RUNS = 9


def prepare(fixture: Fixture, tools: Tools) -> None:
    check_guard(tools.guard)
    check_ledger(tools.ledger)


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    with closing(Bench(stage.harness, stage.tools.guard, stage.tools.ledger, agents=1)) as bench:
        play = _Play(bench, fixture)
        if case.variant == "episodes":
            for index in range(len(fixture.situations)):
                play.situation(index)
        else:
            rules = bench.rules(racers(postgres=bool(stage.tools.ledger)))
            play.forced(rules)
            for races in fixture.batches:
                play.free(rules, races)


class _Play:
    def __init__(self, bench: Bench, fixture: Fixture) -> None:
        self.bench = bench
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
        bench, situation = self.bench, self.fixture.situations[index]
        with bench.round(situation.name) as round_:
            recalled, recall = self.remember(round_, situation.memory)
            for rule in bench.rules(GUARDS):
                episode = bench.episode(rule, replace(self.approval, status=situation.ledger), index=index)
                job = Job(episode, self.credit, recalled, outage=situation.event == "look-up-fails")
                if situation.event == "cancelled-after-look-up":
                    bench.withdraw_at(job, recall, "locking", "saving")
                else:
                    finish([bench.start(job, recall)])

    def forced(self, rules: list[str]) -> None:
        bench = self.bench
        with bench.round("forced races") as round_:
            recalled, recall = self.remember(round_, "approved")
            for rule in rules:
                # Unopposed first: a guard that refuses everything wins every race.
                finish([bench.start(Job(bench.episode(rule, self.approval), self.credit, recalled), recall)])
                for point in ("thinking", "saving", "committing"):
                    job = Job(bench.episode(rule, self.approval, kind=point), self.credit, recalled)
                    bench.withdraw_at(job, recall, point)
                job = Job(bench.episode(rule, self.approval, kind="outage"), self.credit, recalled, outage=True)
                bench.withdraw_at(job, recall, "thinking")

    def free(self, rules: list[str], races: int) -> None:
        """This process cancels while the agent's saves. Every guard meets the same offsets, in turn."""
        bench = self.bench
        with bench.round("free-running races") as round_:
            recalled, recall = self.remember(round_, "approved")
            with release.on_separate_cores([os.getpid(), bench.agents[0].pid]):
                span = median(self.race(rules[0], recalled, recall, None) for _ in range(_TIMED_RUNS))
                for _ in range(races):
                    offset = int((1.5 * bench.harness.random.random() - 0.5) * span)
                    for rule in rules:
                        self.race(rule, recalled, recall, offset)

    def race(self, rule: str, recalled: Recalled, recall: Recall, offset_ns: int | None) -> int:
        """Cancel `offset_ns` after the agent starts, or with None not at all. Returns how long the agent took."""
        episode = self.bench.episode(rule, self.approval, kind="timing" if offset_ns is None else FREE)
        start_at = release.now() + _LEAD_NS - min(offset_ns or 0, 0)
        think_ns = 1000 * self.fixture.think_us
        job = Job(episode, self.credit, recalled, held=False, start_at=start_at, think_ns=think_ns, spin=True)
        agent = self.bench.start(job, recall)
        if offset_ns is None:
            finish([agent])
        else:
            release.wait_until(start_at + offset_ns, spin=True)
            self.bench.withdraw(episode, agent)
        return self.bench.last_ns
