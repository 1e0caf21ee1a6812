"""Two sessions write different facts at once; or they dispute one fact while others stand beside it."""

from functools import partial

from memaccept.evidence.events import Case, overlapped
from memaccept.harness.pool import Order
from memaccept.harness.rounds import Round
from memaccept.harness.run import Harness
from memaccept.scenarios import Stage, steps
from memaccept.scenarios.lookup import holder
from memaccept.scenarios.tries import until_it_bites
from memaccept.specs.bystanders import Fixture
from memaccept.specs.facts import Claim


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    harness = stage.harness
    if case.variant == "beside-a-conflict":
        with harness.round("forced") as round_:
            _beside_a_conflict(harness, fixture, round_)
    else:
        play = {"racing-adds": _adds, "racing-updates": _updates}[case.variant]
        until_it_bites(harness, "racing", case.rounds, partial(play, harness, fixture))


def _adds(harness: Harness, fixture: Fixture, round_: Round, number: int) -> bool:
    orders = [
        round_.session(name).later.add(bystander.claim(harness.tokens), step="propose")
        for name, bystander in zip("AB", fixture.bystanders, strict=True)
    ]
    return _race(harness, fixture, round_, orders, number)


def _updates(harness: Harness, fixture: Fixture, round_: Round, number: int) -> bool | None:
    orders = []
    for name, bystander, first in zip("AB", fixture.bystanders, _store(harness, fixture, round_), strict=True):
        session = round_.session(name)
        if round_.broken or not (base := holder(round_, session.read(fixture.query), first)):
            return None
        orders.append(session.later.update(base, bystander.claim(harness.tokens, bystander.correction), step="propose"))
    return _race(harness, fixture, round_, orders, number)


def _race(harness: Harness, fixture: Fixture, round_: Round, orders: list[Order], number: int) -> bool:
    calls = round_.race(*orders, offsets_ns=steps.swept_offsets(harness, number))
    steps.read_back(round_, fixture, "read-back")
    return overlapped(calls)


def _store(harness: Harness, fixture: Fixture, round_: Round) -> list[Claim]:
    claims = [bystander.claim(harness.tokens) for bystander in fixture.bystanders]
    for claim in claims:
        round_.operator.add(claim, step="bystander")
    steps.read_back(round_, fixture, "before")
    return claims


def _beside_a_conflict(harness: Harness, fixture: Fixture, round_: Round) -> None:
    _store(harness, fixture, round_)
    sessions = [round_.session("A"), round_.session("B")]
    if round_.broken or not (bases := steps.shared_base(harness, round_, fixture, sessions)):
        return
    for session, base, value in zip(sessions, bases, fixture.proposals, strict=True):
        session.update(base, fixture.claim(value, harness.tokens), step="propose")
    steps.read_back(round_, fixture, "read-back")
    if not round_.broken and steps.resolve(harness, round_, fixture, fixture.proposals[1]):
        steps.read_back(round_, fixture, "resolved")
