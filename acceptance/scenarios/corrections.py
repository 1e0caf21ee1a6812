"""A fact is corrected, and then a session that read it earlier writes from that old base."""

from memaccept.evidence.events import Case
from memaccept.harness.rounds import Round
from memaccept.scenarios import Stage, steps
from memaccept.specs.corrections import Fixture
from memaccept.specs.facts import Claim


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    variants = {"plain": _plain, "late-proposal": _late_proposal, "there-and-back": _there_and_back}
    with stage.harness.round("sequential") as round_:
        variants[case.variant](stage, fixture, round_)


def _plain(stage: Stage, fixture: Fixture, round_: Round) -> None:
    writer = round_.session("A")
    if bases := steps.shared_base(stage.harness, round_, fixture, [writer]):
        writer.update(bases[0], fixture.claim(fixture.proposals[0], stage.harness.tokens), step="propose")
        steps.read_back(round_, fixture, "read-back")
        if not round_.broken:
            stage.tools.answerer.ask(round_, fixture, "ask")


def _late_proposal(stage: Stage, fixture: Fixture, round_: Round) -> None:
    harness, sessions = stage.harness, [round_.session(name) for name in "ABC"]
    if not (bases := steps.shared_base(harness, round_, fixture, sessions)):
        return
    for session, base, value in zip(sessions, bases, fixture.proposals, strict=False):
        session.update(base, fixture.claim(value, harness.tokens), step="propose")
    round_.settle()
    if not round_.broken and steps.resolve(harness, round_, fixture, fixture.proposals[1]):
        steps.read_back(round_, fixture, "before-late")
        sessions[2].update(bases[2], fixture.claim(fixture.late, harness.tokens), step="late")
        steps.read_back(round_, fixture, "after-late")


def _there_and_back(stage: Stage, fixture: Fixture, round_: Round) -> None:
    harness, writer, late = stage.harness, round_.session("A"), round_.session("B")
    if not (bases := steps.shared_base(harness, round_, fixture, [writer, late])):
        return
    away = fixture.claim(fixture.proposals[0], harness.tokens)
    if writer.update(bases[0], away, step="there").outcome != "applied":
        return
    round_.settle()
    if base := steps.find(round_, fixture, writer.read(fixture.query, step="re-read"), away):
        # The very same text, token and all: a hash of the content can't tell it from the first.
        writer.update(base, Claim(fixture.initial, bases[0].text), step="back")
        steps.read_back(round_, fixture, "before-late")
        late.update(bases[1], fixture.claim(fixture.late, harness.tokens), step="late")
        steps.read_back(round_, fixture, "after-late")
