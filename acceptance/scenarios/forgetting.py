"""A fact is corrected and deleted; then a session that had read it writes something else."""

import time

from memaccept.contract import Record
from memaccept.evidence.events import Case
from memaccept.harness.rounds import Round
from memaccept.harness.run import Harness
from memaccept.scenarios import Stage, steps
from memaccept.specs.forgetting import Fixture

_MAX_DELETES = 8


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    harness = stage.harness
    with harness.round("sequential") as round_:
        if not round_.offers("delete") or not _store(harness, fixture, round_):
            return
        _look(round_, fixture, "before")
        # A client that caches what it read may write it all back later.
        round_.session("B").read(fixture.query, step="early-read")
        if not (deleted := _delete(fixture, round_)) or round_.broken:
            return
        _look(round_, fixture, "after")
        round_.session("B").add(fixture.bystanders[1].claim(harness.tokens), step="later-write")
        time.sleep(fixture.wait_seconds)
        _look(round_, fixture, "later")
        stage.tools.answerer.ask(round_, fixture, "ask")
        if round_.offers("history"):
            for record in deleted:
                round_.observer.history(record, step="history")


def _store(harness: Harness, fixture: Fixture, round_: Round) -> bool:
    """With a correction first, a deletion that only drops the latest revision brings the old value back."""
    writer = round_.session("A")
    round_.operator.add(fixture.bystanders[0].claim(harness.tokens), step="bystander")
    if round_.broken or not (bases := steps.shared_base(harness, round_, fixture, [writer])):
        return False
    writer.update(bases[0], fixture.claim(fixture.correction, harness.tokens), step="propose")
    return not round_.broken


def _delete(fixture: Fixture, round_: Round) -> list[Record]:
    """Delete each record of the fact once. Returns those whose deletion was acknowledged."""
    writer = round_.session("A")
    records = {record.id: record for record in steps.standing(fixture, writer.read(fixture.query, step="re-read"))}
    return [record for record in list(records.values())[:_MAX_DELETES] if writer.delete(record).outcome == "applied"]


def _look(round_: Round, fixture: Fixture, when: str) -> None:
    round_.settle()
    if round_.offers("records"):
        round_.observer.records(step=f"list-{when}")
    round_.observer.recall(fixture.query, step=f"recall-{when}")
