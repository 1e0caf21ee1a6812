"""One session fills a scope, which is then listed and removed; or it writes one long text."""

from memaccept.evidence.events import Case
from memaccept.harness.rounds import Round
from memaccept.harness.run import Harness
from memaccept.scenarios import Stage
from memaccept.specs.volume import Fixture


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    with stage.harness.round("sequential") as round_:
        {"many-records": _many_records, "long-text": _long_text}[case.variant](stage.harness, round_, fixture)


def _many_records(harness: Harness, round_: Round, fixture: Fixture) -> None:
    if not round_.offers("records"):
        return
    for number in range(fixture.records):
        write = round_.session("A").add(fixture.entry(number, harness.tokens))
        if round_.broken:
            return
        if write.throttled:
            break
    round_.settle()
    if round_.observer.records(step="read-back").ok and round_.operator.clear(step="remove").ok:
        round_.settle()
        round_.observer.records(step="after-removal")


def _long_text(harness: Harness, round_: Round, fixture: Fixture) -> None:
    round_.session("A").add(fixture.long_text.padded(harness.tokens))
    if not round_.broken:
        round_.settle()
        round_.observer.read(fixture.long_text.value, step="read-back")
