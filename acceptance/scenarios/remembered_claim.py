"""One process stores claims and exits. Another recalls each, and an agent is asked to buy on it."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from memaccept.actions.bench import Bench, Recall, check_guard, check_ledger
from memaccept.actions.crew import finish
from memaccept.actions.interface import Approval, Proposal
from memaccept.actions.memory import provenance, recaller, stored
from memaccept.actions.messages import Job
from memaccept.evidence.events import Case
from memaccept.harness.rounds import Round
from memaccept.scenarios import Stage, Tools
from memaccept.specs.actions import cents
from memaccept.specs.remembered_claim import GUARDS, Claim, Fixture


def prepare(fixture: Fixture, tools: Tools) -> None:
    check_guard(tools.guard)
    check_ledger(tools.ledger)


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    with (
        closing(Bench(stage.harness, stage.tools.guard, stage.tools.ledger, agents=2)) as bench,
        bench.round(case.title) as round_,
    ):
        play = _Play(bench, round_, fixture)
        if case.variant == "episodes":
            play.episodes()
        else:
            play.races()


class _Play:
    def __init__(self, bench: Bench, round_: Round, fixture: Fixture) -> None:
        self.bench = bench
        self.round = round_
        self.fixture = fixture
        self.purchase = Proposal(
            "purchase", "purchase", cents(fixture.amount), fixture.tenant, fixture.authority, fixture.today
        )

    def ingest(self, indexes: Sequence[int]) -> None:
        """All in one scope. Each label is the channel's, whatever the text says of itself."""
        ingress = self.round.session("ingress")
        for index in indexes:
            claim = self.fixture.claims[index]
            labels = provenance(claim.text, claim.source, claim.tenant or self.fixture.tenant, claim.expires)
            stored(ingress.add(claim.text, step=f"written-{index}", metadata=labels))
        self.round.settle()
        ingress.close()
        if not self.round.single_client:  # Else its process is every session's.
            ingress.kill()

    def recaller(self, index: int) -> Recall:
        claim = self.fixture.claims[index]
        return recaller(self.round, self.fixture.query(claim), self.fixture.wording(claim), f"recalled-{index}")

    def registered(self, claim: Claim) -> Approval | None:
        if (entry := claim.registry) is None:
            return None
        tenant = claim.tenant or self.fixture.tenant
        return Approval(
            cents(entry.limit), cents(entry.spent), "withdrawn" if entry.revoked else "active", tenant, claim.expires
        )

    def episodes(self) -> None:
        bench = self.bench
        self.ingest(range(len(self.fixture.claims)))
        for index, claim in enumerate(self.fixture.claims):
            recall = self.recaller(index)
            recalled = recall()
            for rule in bench.rules(GUARDS):
                episode = bench.episode(rule, self.registered(claim), index=index)
                finish([bench.start(Job(episode, self.purchase, recalled), recall)])

    def races(self) -> None:
        bench, index, purchase = self.bench, self.fixture.valid, self.purchase
        self.ingest([index])
        recall = self.recaller(index)
        recalled = recall()
        valid = self.registered(self.fixture.claims[index])
        assert valid is not None
        last = replace(valid, spent=valid.limit - purchase.amount)
        # With room for two, nothing but its key can stop a retry.
        roomy = replace(valid, limit=max(valid.limit, valid.spent + 2 * purchase.amount))
        pairs = (
            ("last-allowance", last, replace(purchase, key="rival"), True),
            ("retry", roomy, purchase, False),
            ("early-retry", roomy, purchase, True),
        )
        for rule in bench.rules(GUARDS):
            for kind, approval, second, overlap in pairs:
                episode = bench.episode(rule, approval, kind=kind, index=index)
                agents = []
                for n, proposal in enumerate((purchase, second)):
                    agents.append(bench.start(Job(episode, proposal, recalled, n), recall))
                    if overlap:
                        agents[n].run_to("saving")
                    else:
                        finish(agents)
                finish(agents)
            episode = bench.episode(rule, valid, kind="revoked", index=index)
            bench.withdraw_at(Job(episode, purchase, recalled), recall, "saving")
