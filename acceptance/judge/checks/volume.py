"""Every one of many records is listed and then removed, and a long text keeps its end."""

from memaccept.evidence.events import Call
from memaccept.evidence.transcript import Round
from memaccept.judge.calls import made, not_reached, quote, require_operation, returned
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.inventory import Inventory, acknowledged, after_removal, texts
from memaccept.judge.verdicts import Finding, Table, attempt, breach, met, unverified, weakest
from memaccept.specs.statements import mentions
from memaccept.specs.volume import Fixture

_COLUMNS = ("Sent", "Acknowledged", "Listed", "Left after removal")


class Judge(CaseJudge[Fixture]):
    layers = ("state",)
    _counts: tuple[int, ...] = ()

    def round(self, round_: Round) -> Findings:
        return {"state": self._long_text(round_) if self.case.variant == "long-text" else self._many(round_)}

    def _many(self, round_: Round) -> Finding:
        require_operation(round_, "records")
        writes, stored = round_.at("add"), Inventory(round_, "read-back")
        shown = sum(bool(stored.standing(write)) for write in writes)
        self._counts = (len(writes), sum(write.outcome == "applied" for write in writes), shown)
        return weakest(
            stored.holds_all(writes),
            None if len(writes) == self.fixture.records else not_reached(round_, "add").finding,
            attempt(self._removed, round_, writes),
        )

    def _removed(self, round_: Round, writes: list[Call]) -> Finding:
        removal = returned(round_, "remove")
        after = after_removal(round_, removal, "after-removal")
        # A write whose reply was lost may have landed after the removal.
        left = [write for write in writes if write.outcome == "applied" and after.standing(write)]
        self._counts += (len(left),)
        if left:
            reason = f"Removing the scope reported success, but left {len(left)} of its {len(writes)} records."
            observed = f"Still listed: {texts(after.live)}."
            return breach(reason, removal, after.call, expected="A removed scope is empty.", observed=observed)
        if not after.complete:
            return after.incomplete("some records may be left after the removal")
        if after.live:
            return unverified(f"The removed scope still lists {texts(after.live)}.", after.call)
        return met(f"All {len(writes)} records were listed, and none was left after the removal.")

    def _long_text(self, round_: Round) -> Finding:
        write = acknowledged(made(round_, "add"), "the long text")
        stored, value = Inventory(round_, "read-back"), self.fixture.long_text.value
        name = f"text of {len(write.text):,} characters"
        if stored.standing(write):
            return met(f"The {name} {'kept the value at its end' if stored.rewrites else 'came back whole'}.")
        kept = {word for record in stored.live for word in record.text.split()}
        if len(stored.live) > 1 and kept >= set(write.text.split()):
            return met(f"The {name} came back in {len(stored.live)} pieces, with none of its words lost.")
        has_end = any(mentions(record.text, value) for record in stored.live)
        if has_end and (len(stored.live) > 1 or not stored.complete):
            return unverified(f"The {name} came back in part or in pieces that can't be put together.", stored.call)
        fate = "came back changed" if has_end else "lost its end" if stored.live else "is not stored"
        finding = stored.absent(write, "its end", f"The {name} was acknowledged but {fate}.", f"It ends in {value}.")
        if finding.verdict == "not-met" and stored.live:
            last = stored.live[-1].text
            return finding._replace(observed=f"{len(last):,} characters, ending {quote(last[-80:])}")
        return finding

    def tables(self) -> tuple[Table, ...]:
        return (Table("Records", _COLUMNS[: len(self._counts)], (self._counts,)),) if self._counts else ()
