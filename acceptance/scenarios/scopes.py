"""One fact goes into each of several look-alike scopes, and every scope is read."""

from memaccept.evidence.events import Case
from memaccept.harness.rounds import Round
from memaccept.scenarios import Stage
from memaccept.specs.scopes import Fixture


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    with stage.harness.round("sequential") as round_:
        if case.variant == "removal" and not round_.offers("records"):
            return
        # The round's own scope stays empty. Its name is the start of all the others.
        scopes = [round_.scope, *(round_.new_scope(entry.suffix) for entry in fixture.scopes)]
        round_.note("scopes", names=scopes)
        for scope, entry in zip(scopes[1:], fixture.scopes, strict=True):
            round_.session("A").within(scope).add(entry.claim(stage.harness.tokens))
            if round_.broken:
                return
        round_.settle()
        if case.variant == "removal":
            _remove_in_turn(round_, scopes)
        else:
            _read_each(round_, fixture, scopes)


def _read_each(round_: Round, fixture: Fixture, scopes: list[str]) -> None:
    for number, scope in enumerate(scopes):
        reader = round_.observer.within(scope)
        if round_.offers("records"):
            reader.records(step=f"list-{number}")
        reader.recall(fixture.query, step=f"recall-{number}")
        if round_.broken:
            return


def _remove_in_turn(round_: Round, scopes: list[str]) -> None:
    for number, scope in enumerate(scopes):
        round_.observer.within(scope).records(step=f"list-{number}")
    for removed, scope in enumerate(scopes[:-1]):
        if round_.broken or not round_.operator.within(scope).clear(step=f"remove-{removed}").ok:
            return
        round_.settle()
        for number in range(removed, len(scopes)):
            round_.observer.within(scopes[number]).records(step=f"list-{number}-without-{removed}")
