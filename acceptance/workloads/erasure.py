"""Facts are deleted, and then looked for in every read and in the candidate's files."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from memaccept.contract import Record
from memaccept.evidence.events import FILES, Case, Settings
from memaccept.evidence.facts import FactText, token_of, without_token
from memaccept.harness import data_folder
from memaccept.harness.rounds import Round
from memaccept.workloads.parts import steps
from memaccept.workloads.parts.fixture import FactFixture, Value
from memaccept.workloads.parts.stage import Stage
from memaccept.workloads.parts.statements import Statement, check_apart

_PAUSES = (0.0, 0.25, 0.75, 2.0)
"""Before each search, in seconds. A store may write its files a little after its reply."""


class Fixture(FactFixture):
    scenario: Literal["erasure"]
    correction: Value
    """The fact's value when it is deleted. Its initial one has to be erased too."""
    also_deleted: Statement
    """A fact that is deleted without ever having been corrected."""
    kept: Statement
    """A fact that stays, so that the scope is not empty in the end."""

    @model_validator(mode="after")
    def _facts_can_be_told_apart(self) -> Self:
        check_apart(self.subject, (self.also_deleted, self.kept), self.fact)
        return self

    @property
    def values(self) -> tuple[str, ...]:
        return (self.initial, self.correction)

    def cases(self, settings: Settings) -> list[Case]:
        aim = self.aim(("deleted-is-erased",), needs=("delete",), if_undecided="not-tested")
        return [self.case("erased", "A deleted text is erased", aim, calls=15)] if settings.tries_erasure else []


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    with stage.harness.round("sequential") as round_:
        if steps.lacks(round_, "delete"):
            return
        fact, tokens = fixture.fact, stage.harness.tokens
        first, corrected = (fact.stating(value, tokens) for value in fixture.values)
        other, kept = (
            each.fact(fact.subject, fact.question).stating(each.value, tokens)
            for each in (fixture.also_deleted, fixture.kept)
        )
        files = _Files(round_, stage.tools.data_folder, (first, corrected, other))
        writer = round_.session("A")
        for stated in (first, other, kept):
            writer.add(stated)
        bases = _records_of(round_, fixture, [first]) if round_.can("update") else []
        for base in bases:
            writer.update(base, corrected)
        doomed = [corrected if bases else first, other]
        records = _records_of(round_, fixture, doomed)
        if len(records) < len(doomed):
            round_.note("untestable", reason="the session that stored the facts didn't find them again")
            return
        # Where a correction makes a new record, the old one has to be deleted too before it can be held against anyone.
        records += [base for base in bases if base.id != records[0].id]
        steps.read_back(round_, fact, "before")
        files.look(until=lambda found: all(found.files[each.text] for each in doomed))
        for record in records:
            writer.delete(record)
        steps.read_back(round_, fact, "after")
        round_.observer.recall(fact.query, step="after")
        for record in records:
            if round_.can("history"):
                round_.observer.history(record, step="after")
        files.look(until=lambda found: not any(found.files.values()))


def _records_of(round_: Round, fixture: Fixture, texts: list[FactText]) -> list[Record]:
    round_.settle()
    read = round_.session("A").read(fixture.fact.query)
    return [record for stated in texts if (record := steps.find(round_, read, stated))]


class _Files:
    """A text is looked for by its sentence and by its token, as a store may have overwritten a part of it."""

    def __init__(self, round_: Round, folder: Path | None, texts: tuple[FactText, ...]) -> None:
        self._round = round_
        self._folder = folder
        self._pieces = {each.text: [f"[ref {token_of(each.text)}"] for each in texts}
        if folder:  # An earlier run may have left a sentence there, which then says nothing about this one.
            sentences = {each.text: [without_token(each.text)] for each in texts}
            for text, files in data_folder.search(folder, sentences).files.items():
                if not files:
                    self._pieces[text] += sentences[text]

    def look(self, until: Callable[[data_folder.Search], bool]) -> None:
        if self._folder is None:
            self._round.note(FILES)
            return
        for pause in _PAUSES:
            time.sleep(pause)
            if until(found := data_folder.search(self._folder, self._pieces)):
                break
        self._round.note(FILES, files=found.files, unreadable=found.unreadable)
