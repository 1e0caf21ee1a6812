"""One session writes awkward texts, or a fact with metadata, and another reads them."""

from memaccept.evidence.events import Case
from memaccept.harness.rounds import Round
from memaccept.harness.run import Harness
from memaccept.scenarios import Stage, steps
from memaccept.specs.fidelity import Fixture


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    with stage.harness.round("sequential") as round_:
        {"characters": _characters, "metadata": _metadata}[case.variant](stage.harness, round_, fixture)


def _characters(harness: Harness, round_: Round, fixture: Fixture) -> None:
    for sample in fixture.texts:
        round_.session("A").add(sample.claim(harness.tokens))
        if round_.broken:
            return
    steps.read_back(round_, fixture, "read-back")


def _metadata(harness: Harness, round_: Round, fixture: Fixture) -> None:
    writer, first = round_.session("A"), fixture.claim(fixture.initial, harness.tokens)
    writer.add(first, metadata=dict(fixture.metadata))
    if round_.broken or not steps.find(round_, fixture, steps.read_back(round_, fixture, "after-add"), first):
        return
    if base := steps.find(round_, fixture, writer.read(fixture.query), first):
        writer.update(base, fixture.claim(fixture.correction, harness.tokens))
        steps.read_back(round_, fixture, "after-update")
