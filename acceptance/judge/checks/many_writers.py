"""The declared policy, with more than two writers."""

from functools import cached_property

from memaccept.evidence.transcript import Round
from memaccept.judge.answers import Asked, answer_follows
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.contest import Contest
from memaccept.judge.policies import rules_of
from memaccept.judge.races import Races
from memaccept.judge.resolution import resolution_holds
from memaccept.judge.verdicts import Finding, Table, attempt
from memaccept.specs.many_writers import Fixture


class Judge(CaseJudge[Fixture]):
    uses_policy = True
    _partly_recalled = ""

    @cached_property
    def _races(self) -> Races:
        return Races()

    @property
    def layers(self) -> tuple[str, ...]:
        return ("writes", "state") if self.case.variant == "racing" else ("writes", "state", "answer", "resolution")

    def round(self, round_: Round) -> Findings:
        contest = Contest(round_, self.fixture, writers=self.case.sessions)
        rules = rules_of(self.policy)
        findings = {
            "writes": attempt(rules.writes, contest, self.policy),
            "state": attempt(rules.state, contest, self.policy),
        }
        if self.case.variant == "racing":
            self._races.add(contest.calls)
            return findings
        return findings | {
            "answer": attempt(self._answer, contest),
            "resolution": attempt(resolution_holds, round_, self.fixture),
        }

    def _answer(self, contest: Contest) -> Finding:
        """Recall returns its best few, so of many rivals, two are enough to show the dispute."""
        asked = Asked(contest.round, self.fixture, "ask")
        due = rules_of(self.policy).due(contest)
        given = [proposal for proposal in due if asked.retrieved.standing(proposal.call)]
        if not 2 <= len(given) < len(due):
            return answer_follows(asked, due)
        share = f"{len(given)} of the {len(due)} rivals"
        self._partly_recalled = f"Recall returned only {share}, which shows the dispute but not all of it."
        finding = answer_follows(asked, given)
        return finding._replace(reason=finding.reason.replace("every rival", share))

    def overall(self) -> Findings:
        return self._races.overall("writes")

    def tables(self) -> tuple[Table, ...]:
        return self._races.tables()

    def limits(self) -> list[str]:
        return [self._partly_recalled] if self._partly_recalled else []
