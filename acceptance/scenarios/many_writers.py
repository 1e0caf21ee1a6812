"""Many sessions update one fact from the same base: at once, and then in turn."""

from functools import partial
from string import ascii_uppercase

from memaccept.evidence.events import Case, overlapped
from memaccept.harness.pool import Order
from memaccept.harness.rounds import Round, Session
from memaccept.harness.run import Harness
from memaccept.scenarios import Stage, steps
from memaccept.scenarios.tries import until_it_bites
from memaccept.specs.many_writers import Fixture

_NAMES = [first + last for first in ("", "A", "B") for last in ascii_uppercase]


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    if case.variant == "racing":
        until_it_bites(stage.harness, "racing", case.rounds, partial(_at_once, stage.harness, fixture, case.sessions))
        return
    with stage.harness.round("forced") as round_:
        sessions = _sessions(round_, case.sessions)
        _in_turn(stage, fixture, round_, sessions)
        for session in sessions[2:]:
            session.close()


def _sessions(round_: Round, writers: int) -> list[Session]:
    sessions = [round_.session(name) for name in _NAMES[:writers]]
    for session in sessions:
        round_.pool.worker(session.seat.process)  # The processes then start side by side.
    return sessions


def _proposals(harness: Harness, fixture: Fixture, round_: Round, sessions: list[Session]) -> list[Order]:
    """They differ in length, since equal lengths hide torn writes."""
    bases = steps.shared_base(harness, round_, fixture, sessions) or []
    return [
        session.later.update(base, fixture.claim(value, harness.tokens, padding=5 * (n % 8)), step="propose")
        for n, (session, base, value) in enumerate(zip(sessions, bases, fixture.proposals, strict=False))
    ]


def _at_once(harness: Harness, fixture: Fixture, writers: int, round_: Round, number: int) -> bool | None:
    if not (orders := _proposals(harness, fixture, round_, _sessions(round_, writers))):
        return None
    # Some races need the calls to start together, and others need one to start in the middle of another.
    spread = harness.pacing.write_ns * (number % 2)
    calls = round_.race(*orders, offsets_ns=[int(harness.random.random() * spread) for _ in orders])
    steps.read_back(round_, fixture, "read-back", history_of=orders[0].job.request.base)
    return overlapped(calls)


def _in_turn(stage: Stage, fixture: Fixture, round_: Round, sessions: list[Session]) -> None:
    if not (orders := _proposals(stage.harness, fixture, round_, sessions)):
        return
    for order in orders:
        round_.perform([order])
        if round_.broken:
            return
    steps.read_back(round_, fixture, "read-back", history_of=orders[0].job.request.base)
    stage.tools.answerer.ask(round_, fixture, "ask")
    if not round_.broken and steps.resolve(stage.harness, round_, fixture, fixture.proposals[1]):
        steps.read_back(round_, fixture, "resolved")
        stage.tools.answerer.ask(round_, fixture, "ask-again")
