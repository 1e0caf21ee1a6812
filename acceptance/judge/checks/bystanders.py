"""A write to one fact costs no other fact its place."""

from functools import cached_property

from memaccept.evidence.events import Call
from memaccept.evidence.transcript import Round
from memaccept.judge.calls import made, sentence
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.contest import Contest
from memaccept.judge.inventory import Inventory, acknowledged, all_of, first_of, named
from memaccept.judge.races import Races
from memaccept.judge.verdicts import Finding, Missing, Table, attempt, breach, met, unverified, weakest
from memaccept.specs.bystanders import Fixture


class Judge(CaseJudge[Fixture]):
    _refused = False

    @cached_property
    def _races(self) -> Races:
        return Races()

    @property
    def layers(self) -> tuple[str, ...]:
        return ("state", "resolution") if self.case.variant == "beside-a-conflict" else ("state",)

    def round(self, round_: Round) -> Findings:
        earlier = [] if self.case.variant == "racing-adds" else _stored_first(round_)
        if self.case.variant != "beside-a-conflict":
            return {"state": self._both_survive(round_, earlier)}
        contest = Contest(round_, self.fixture, writers=2)
        return {
            "state": attempt(_through_conflict, contest, earlier),
            "resolution": attempt(_through_resolution, round_, earlier),
        }

    def _both_survive(self, round_: Round, earlier: list[Call]) -> Finding:
        writes = all_of(round_, "propose", 2)
        self._races.add(writes)
        stored = Inventory(round_, "read-back")
        refused = [write for write in writes if write.outcome == "conflict"]
        self._refused |= bool(refused)
        taken = [write for write in writes if write not in refused]
        unchanged = [old for old, write in zip(earlier, writes, strict=False) if write in refused]
        return weakest(
            stored.holds_all(taken or writes),
            stored.stored_though_refused(refused),
            stored.lost(unchanged, " after an update of it was refused"),
            None if stored.rewrites else stored.stray_finding(),
            _disputed(stored, taken, "after a write to another fact"),
            met("Every acknowledged write to the two facts is stored."),
        )

    def overall(self) -> Findings:
        return self._races.overall("state")

    def tables(self) -> tuple[Table, ...]:
        return self._races.tables()

    def limits(self) -> list[str]:
        refusal = "A write was openly refused as conflicting with one to another fact; a client must send it again."
        return [refusal] if self._refused else []


def _stored_first(round_: Round) -> list[Call]:
    writes = all_of(round_, "bystander", 2)
    if unstored := Inventory(round_, "before").holds_all(writes):
        raise Missing(unstored)
    return writes


def _disputed(stored: Inventory, writes: list[Call], when: str) -> Finding | None:
    for write in writes:
        if any(record.status == "disputed" for record in stored.standing(write)):
            return breach(
                sentence(f"{named(write)} is marked as disputed {when}"),
                write,
                stored.call,
                expected="A fact that nobody contradicted stays current.",
                observed=f"Stored: {stored.summary}.",
            )
    return None


def _untouched(stored: Inventory, bystanders: list[Call], when: str) -> Finding:
    harmed = first_of(stored.lost(bystanders, f" {when}"), _disputed(stored, bystanders, when))
    return harmed or met(f"The other facts about the subject are still current {when}.")


def _through_conflict(contest: Contest, bystanders: list[Call]) -> Finding:
    unanswered = [proposal.open_question for proposal in contest.proposals if not proposal.answered]
    idle = not any(call.outcome == "applied" for call in contest.calls)
    return weakest(
        _untouched(Inventory(contest.round, "read-back"), bystanders, "after the conflict"),
        *unanswered,
        unverified("Neither proposal was accepted, so there was no conflict.", *contest.calls) if idle else None,
    )


def _through_resolution(round_: Round, bystanders: list[Call]) -> Finding:
    acknowledged(made(round_, "resolve"), "the operator's write")
    return _untouched(Inventory(round_, "resolved"), bystanders, "after the resolution")
