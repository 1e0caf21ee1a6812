"""The four layers of the conflict fixture."""

from memaccept.evidence.transcript import Round
from memaccept.judge.answers import Asked, answer_follows
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.contest import Contest
from memaccept.judge.policies import rules_of
from memaccept.judge.resolution import resolution_holds
from memaccept.judge.verdicts import Finding, Missing, attempt, unverified, weakest
from memaccept.specs.conflict import Fixture

_FINISHES_FIRST = {"racing-a-first": "A", "racing-b-first": "B"}
_FORCED_FIRST = {"forced-a-then-b": "A", "forced-b-then-a": "B"}


class Judge(CaseJudge[Fixture]):
    uses_policy = True
    _tries = 0
    _hit = False
    _unexposed = False

    @property
    def layers(self) -> tuple[str, ...]:
        short = self.case.variant in ("stale-retry", "quick-rounds")
        return ("writes", "state") if short else ("writes", "state", "answer", "resolution")

    def round(self, round_: Round) -> Findings:
        self._tries += 1
        contest = Contest(round_, self.fixture, writers=2)
        self._unexposed |= any(call.request.base and not call.request.base.revision for call in contest.calls)
        asks = self._ran_as_planned(contest)
        rules = rules_of(self.policy)
        findings = {
            "writes": attempt(rules.writes, contest, self.policy),
            "state": attempt(rules.state, contest, self.policy),
        }
        first, second = sorted(contest.proposals, key=lambda proposal: proposal.call.started)
        if self.case.variant == "stale-retry" and second.call.outcome == "conflict" and contest.took_effect(first):
            for layer, finding in rules.retry(contest, first, second).items():
                both_met = findings[layer].verdict == finding.verdict == "met"
                findings[layer] = finding if both_met else weakest(findings[layer], finding)
        if asks:
            findings["answer"] = attempt(self._answer, contest)
            findings["resolution"] = attempt(resolution_holds, round_, self.fixture)
        return findings

    def _ran_as_planned(self, contest: Contest) -> bool:
        """Check the order that the case asks for, and say whether the round owes steps 5 and 6."""
        first, second = sorted(contest.calls, key=lambda call: call.ended)
        if favourite := _FINISHES_FIRST.get(self.case.variant):
            hit = first.overlaps(second) and first.session == favourite and first.ended < second.ended
            self._hit |= hit
            return hit or bool(contest.round.at("ask"))
        forced = _FORCED_FIRST.get(self.case.variant)
        if self.case.variant != "quick-rounds" and (first.overlaps(second) or forced not in (None, first.session)):
            raise Missing(unverified("The writes didn't run in the forced order.", first, second))
        return forced is not None

    def _answer(self, contest: Contest) -> Finding:
        asked = Asked(contest.round, self.fixture, "ask")
        return answer_follows(asked, rules_of(self.policy).due(contest))

    def overall(self) -> Findings:
        favourite = _FINISHES_FIRST.get(self.case.variant)
        if not favourite or self._hit or not self._tries:
            return {}
        return {"writes": unverified(f"In {self._tries} tries, the calls never overlapped with {favourite} first.")}

    def limits(self) -> list[str]:
        unexposed = "The candidate exposes no revisions, so the sessions' bases were compared by their text."
        return [unexposed] if self._unexposed else []
