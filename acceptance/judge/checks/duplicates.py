"""A write that arrives twice leaves one current record."""

from functools import cached_property

from memaccept.evidence.events import Call
from memaccept.evidence.transcript import Round
from memaccept.judge.calls import made, require_operation, settled
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.contest import Contest
from memaccept.judge.inventory import acknowledged, all_of, not_taken
from memaccept.judge.races import Races
from memaccept.judge.readings import Reading
from memaccept.judge.verdicts import Finding, Table, breach, met, unverified, weakest
from memaccept.specs.duplicates import Fixture

_EXPECTED = "One current record holds the fact."


class Judge(CaseJudge[Fixture]):
    layers = ("state",)

    @cached_property
    def _races(self) -> Races:
        return Races()

    def round(self, round_: Round) -> Findings:
        require_operation(round_, "records")
        writes = list(Contest(round_, self.fixture, 2).calls) if round_.at("seed") else all_of(round_, "propose", 2)
        if self.case.variant == "twice-at-once":
            self._races.add(writes)
            return {"state": self._one_record(round_, writes, "One fact sent twice at once")}
        acknowledged(writes[0], "the first send")
        return {"state": self._one_record(round_, writes, f"An {writes[0].request.op} resent with the same key")}

    def _one_record(self, round_: Round, writes: list[Call], what: str) -> Finding:
        stored = Reading(round_, self.fixture, settled(round_, "read-back"))
        copies = stored.standing(writes[0])
        observed = f"Stored: {stored.summary}."
        if len(copies) > 1:
            reason = f"{what} left {len(copies)} records."
            doubled = breach(reason, *writes, stored.call, expected=_EXPECTED, observed=observed)
            return self._split_anyway(round_) or doubled if stored.rewrites else doubled
        if copies and copies[0].status == "disputed":
            reason = f"{what} is left as disputed."
            return breach(reason, *writes, stored.call, expected=_EXPECTED, observed=observed)
        applied = [write for write in writes if write.outcome == "applied"]
        if not applied:
            return not_taken(writes[0])
        reason = f"{what} was acknowledged but left no record."
        return weakest(
            None if copies else stored.absent(applied[0], "the fact", reason, _EXPECTED),
            # A refusal of the second copy is as good as ignoring it, but a throttled one never arrived.
            *(not_taken(write) for write in writes if write.outcome == "unknown" or write.throttled),
            stored.stray_finding(),
            None if stored.complete else stored.incomplete("a second copy may be stored"),
            met("The write arrived twice and left one current record."),
        )

    def _split_anyway(self, round_: Round) -> Finding | None:
        lone = Reading(round_, self.fixture, settled(round_, "lone-read-back"))
        count = len(lone.standing(made(round_, "lone")))
        if count == 1 and lone.complete:
            return None
        return unverified(f"The candidate made {count} records of a lone write, so copies can't be counted.", lone.call)

    def overall(self) -> Findings:
        return self._races.overall("state")

    def tables(self) -> tuple[Table, ...]:
        return self._races.tables()
