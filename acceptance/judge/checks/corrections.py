"""A correction replaces the old value, and a write from an old base is refused or openly disputed."""

from memaccept.evidence.events import Call
from memaccept.evidence.transcript import Round
from memaccept.judge.answers import Asked, answer_follows
from memaccept.judge.calls import made, returned, sentence, settled, undecided
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.contest import Contest
from memaccept.judge.inventory import acknowledged
from memaccept.judge.readings import Reading
from memaccept.judge.verdicts import Finding, Missing, attempt, breach, met, unverified, weakest
from memaccept.specs.corrections import Fixture

_EXPECTED = "The stale write is refused, or kept beside the current value as a dispute."


class Judge(CaseJudge[Fixture]):
    uses_policy = True

    @property
    def layers(self) -> tuple[str, ...]:
        return ("state", "answer") if self.case.variant == "plain" else ("state",)

    def round(self, round_: Round) -> Findings:
        if self.case.variant == "plain":
            return self._plain(round_)
        acknowledged(made(round_, "seed"), "the initial value")
        if self.case.variant == "late-proposal":
            return {"state": self._withstands(round_, made(round_, "resolve"), "the operator's decision")}
        there = acknowledged(made(round_, "there"), "the correction")
        seen = Reading(round_, self.fixture, returned(round_, "re-read"))
        if not seen.standing(there):
            reason = "The correction was acknowledged but is not current."
            return {"state": seen.absent(there, "the correction", reason, "The correction is stored.")}
        return {"state": self._withstands(round_, made(round_, "back"), "the restored value")}

    def _plain(self, round_: Round) -> Findings:
        contest = Contest(round_, self.fixture, writers=1)
        [correction] = contest.proposals
        if correction.call.outcome == "conflict":
            reason = "A lone correction from a fresh read was refused as a conflict."
            raise Missing(breach(reason, correction.call, expected="It is stored.", observed="It was refused."))
        if not contest.took_effect(correction):
            raise Missing(correction.open_question)
        return {
            "state": attempt(lambda: contest.alone_current(correction, contest.stored)),
            "answer": attempt(lambda: answer_follows(Asked(round_, self.fixture, "ask"), [correction])),
        }

    def _withstands(self, round_: Round, current: Call, name: str) -> Finding:
        """What became of the current write and of the late one."""
        name = f"{name} ({current.request.value})"
        acknowledged(current, name)
        before = Reading(round_, self.fixture, settled(round_, "before-late"))
        if not before.standing(current):
            reason = sentence(f"{name} was acknowledged but is not current")
            return before.absent(current, name, reason, f"{current.request.value} is current.")
        if any(record.status == "disputed" for record in before.standing(current)):
            return unverified(sentence(f"{name} was in dispute even before the stale write"), before.call)
        late, after = made(round_, "late"), Reading(round_, self.fixture, settled(round_, "after-late"))
        stale = f"{late.session}'s stale write ({late.request.value})"
        if self.policy.extends == "ordering-rule" and after.standing(late):
            return met(f"{stale} was stored, which an ordering rule allows.")
        if not after.standing(current):
            how = "silently undid" if after.standing(late) else "was not kept, yet removed"
            return after.absent(late, name, f"{stale} {how} {name}.", _EXPECTED)
        return weakest(after.stray_finding(), self._fate(late, stale, current, after))

    def _fate(self, late: Call, stale: str, current: Call, after: Reading) -> Finding:
        """For a late write that left the current one standing."""
        kept = after.standing(late)
        observed = f"It got `{late.outcome}`. Stored: {after.summary}."
        if kept:
            marked = all(record.status == "disputed" for record in (*kept, *after.standing(current)))
            if marked or not self.policy.require_disputed_mark:
                return met(f"{stale} was kept as a rival of {current.request.value}.")
            reason = f"{stale} stands beside {current.request.value}, and nothing marks the two as disputed."
            return breach(reason, late, after.call, expected=_EXPECTED, observed=observed)
        if late.outcome not in ("applied", "conflict"):
            return undecided(late, stale)
        if late.outcome == "applied" and self.policy.extends != "ordering-rule":
            return after.absent(late, stale, f"{stale} was acknowledged, and then dropped without a word.", _EXPECTED)
        if not after.complete:
            return after.incomplete("the stale write may be stored too")
        fate = "was refused" if late.outcome == "conflict" else "lost"
        return met(f"{stale} {fate}, and {current.request.value} is still current.")

    def contenders(self, round_: Round) -> list[Call]:
        return [call for call in round_.calls if call.step in ("propose", "resolve", "there", "back", "late")]

    def limits(self) -> list[str]:
        exempt = self.policy.extends == "ordering-rule" and self.case.variant != "plain"
        return ["Under an ordering rule, a write from an old base may undo a later correction or decision."] * exempt
