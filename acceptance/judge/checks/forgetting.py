"""A deleted fact is in no listing, recall or answer, now or later. What history keeps is reported."""

from memaccept.contract import Record
from memaccept.evidence.events import Call
from memaccept.evidence.transcript import Round
from memaccept.judge.calls import clip, made, not_reached, quote, require_operation, returned, sentence, settled
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.contest import Contest
from memaccept.judge.inventory import Inventory, acknowledged, texts
from memaccept.judge.verdicts import Finding, Missing, Table, attempt, breach, met, unverified, weakest
from memaccept.specs.forgetting import Fixture

_WHEN = {"after": "after its deletion was acknowledged", "later": "again, after a write of another fact"}
_EXPECTED = "Nothing of the deleted fact is returned."


class Judge(CaseJudge[Fixture]):
    layers = ("state", "answer")
    _remains: tuple[tuple[str, str], ...] = ()
    _history_unread = False

    def round(self, round_: Round) -> Findings:
        require_operation(round_, "delete")
        acknowledged(Contest(round_, self.fixture, writers=1).calls[0], "the correction")
        known = returned(round_, "re-read")
        deletes = [acknowledged(call, "the deletion") for call in round_.at("delete")]
        if not deletes:
            raise Missing(unverified("The session found no record of the fact to delete.", known))
        if not {r.id for r in self._about(known) if r.live} <= {c.request.base.id for c in deletes if c.request.base}:
            raise Missing(unverified("The fact was in more records than the kit deletes.", known))
        self._note_remains(round_)
        return {
            "state": weakest(*(attempt(self._unlisted, round_, deletes, when) for when in _WHEN)),
            "answer": weakest(
                *(attempt(self._unrecalled, round_, deletes, when) for when in _WHEN),
                attempt(self._unsaid, round_, deletes),
            ),
        }

    def _about(self, call: Call) -> list[Record]:
        return [record for record in call.records if self.fixture.values_in(record.text)]

    def _unlisted(self, round_: Round, deletes: list[Call], when: str) -> Finding:
        require_operation(round_, "records")
        stored = Inventory(round_, f"list-{when}")
        if back := [record for record in self._about(stored.call) if record.live]:
            reason = f"The fact is listed {_WHEN[when]}."
            return breach(reason, *deletes, stored.call, expected=_EXPECTED, observed=texts(back))
        others = [made(round_, "bystander"), *round_.at("later-write")[: when == "later"]]
        return weakest(
            stored.holds_all(others),
            None if stored.complete else stored.incomplete("the deleted fact may still be stored"),
            met("The deleted fact left the listing and stayed away; the other facts stayed."),
        )

    def _unrecalled(self, round_: Round, deletes: list[Call], when: str) -> Finding:
        recalled = settled(round_, f"recall-{when}")
        if back := self._given(recalled):
            reason = f"Recall returns the fact {_WHEN[when]}."
            return breach(reason, *deletes, recalled, expected=_EXPECTED, observed=texts(back))
        if not self._given(before := settled(round_, "recall-before")):
            return unverified("Recall didn't return the fact even before its deletion.", before)
        return met("Neither recall nor a fresh session's answer had the deleted fact.")

    def _given(self, call: Call) -> list[Record]:
        """An agent would get the deleted text whatever its mark; the value before it is history once marked."""
        return [r for r in self._about(call) if r.live or self.fixture.correction in self.fixture.values_in(r.text)]

    def _unsaid(self, round_: Round, deletes: list[Call]) -> Finding:
        asked = settled(round_, "ask")
        answered = next((answer for answer in round_.answers if answer.step == "ask"), None)
        if back := self._given(asked):
            reason = "A fresh session was given the deleted fact."
            return breach(reason, *deletes, asked, expected=_EXPECTED, observed=texts(back))
        if answered is None:
            raise not_reached(round_, "ask")
        if answered.error:
            return Finding("error", sentence(f"the answerer failed: {clip(answered.error)}"))
        if self.fixture.values_in(answered.text):
            reason = "A fresh session's answer still has the deleted fact."
            return breach(reason, *deletes, asked, expected=_EXPECTED, observed=quote(answered.text))
        return met("A fresh session's answer didn't have the deleted fact.")

    def _note_remains(self, round_: Round) -> None:
        places = {"history": "History", "list-later": "The listing, as superseded"}
        found = [
            (place, clip(record.text, 300))
            for step, place in places.items()
            for call in round_.at(step)
            for record in self._about(call)
            if step == "history" or not record.live
        ]
        self._remains = tuple(dict.fromkeys(found))[:20]
        self._history_unread = not any(call.ok and call.complete for call in round_.at("history"))

    def contenders(self, round_: Round) -> list[Call]:
        return []

    def tables(self) -> tuple[Table, ...]:
        return (Table("Text that remains after the deletion", ("Where", "Text"), self._remains),) * bool(self._remains)

    def limits(self) -> list[str]:
        if self._remains:
            return ["The text of a deleted fact remains in the candidate's history, so deleting does not erase it."]
        unread = "No history of the deleted fact could be read, so its text may remain inside the candidate."
        return [unread] if self._history_unread else []
