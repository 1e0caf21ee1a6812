"""From cases to the run's result."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from memaccept import __version__
from memaccept.evidence.events import SANITY, Case
from memaccept.evidence.transcript import RecordedRound, Transcript
from memaccept.judge import VERSION
from memaccept.judge.cases import CaseJudge
from memaccept.judge.checks import CaseMarks, Marks, Naming, checks_of
from memaccept.judge.conclusion import conclusion
from memaccept.judge.doubts import MAY_BE_LATE
from memaccept.judge.findings.assembly import findings_of
from memaccept.judge.findings.effects import LAGS
from memaccept.judge.findings.grouping import Grouping, possible_ids
from memaccept.judge.guarantees import GUARANTEES
from memaccept.judge.guarantees.reads_are_fresh import SHOWS_LATE
from memaccept.judge.guarantees.writes_are_kept import NOT_SHOWING
from memaccept.judge.ledger import LedgerCheck
from memaccept.judge.limits import limits, sharpness
from memaccept.judge.marks import Mark
from memaccept.judge.policy import BUILT_IN, Policy, built_in
from memaccept.judge.prose import clip, listed, sentence
from memaccept.judge.rule import verdict_of
from memaccept.judge.sheet import Sheet
from memaccept.judge.verdicts import CaseResult, Check, Coverage, GuaranteeResult, OwnData, Result, Verdict, worst

Ledgers = Callable[[Case, Transcript], LedgerCheck | None]


class RunJudge:
    """Judges rounds as a transcript hands them on, so that a long run needs little more memory than a short one."""

    def __init__(self, transcript: Transcript, policy: Policy, ledgers: Ledgers = lambda *_: None) -> None:
        self.policy = policy
        self._transcript = transcript
        self._ledgers = ledgers
        self._judges: dict[str, CaseJudge] = {}
        self._has_lagged = False
        # One judgement serves every built-in policy, unless this policy changes what a guarantee means.
        self._usual: RunJudge = (
            self if policy.has_usual_terms else RunJudge(transcript, built_in(policy.extends), ledgers)
        )

    def add(self, round_: RecordedRound) -> Marks:
        if round_.start.case not in self._transcript.cases:
            return frozenset()
        if self._usual is not self:
            self._usual.add(round_)
        marks = self.of_case(round_.start.case).add(round_)
        self._has_lagged |= any(mark.kind is SHOWS_LATE for mark in marks)
        return marks

    def of_case(self, case_id: str) -> CaseJudge:
        if case_id not in self._judges:
            case = self._transcript.cases[case_id]
            self._judges[case_id] = CaseJudge(
                case, self._transcript, self.policy, self._ledgers(case, self._transcript)
            )
        return self._judges[case_id]

    def grouping(self) -> Grouping:
        """The findings that the evidence so far comes to."""
        marks = (mark for case_id in self._transcript.cases for mark in self.of_case(case_id).marks().witnesses)
        return Grouping([mark.cause for mark in marks if mark.cause and mark.is_breach])

    def all_marks(self) -> list[CaseMarks]:
        naming = _by(self.grouping())
        return [self.of_case(case_id).marks().named(naming) for case_id in self._transcript.cases]

    def sheet(self, policy: Policy | None = None) -> Sheet:
        return Sheet(self.all_marks(), policy or self.policy, self._transcript.candidate.description)

    def _provisionally(self, mark: Mark) -> Mark:
        """While the run is under way, a breach is taken for waived if it may yet turn out to be."""
        possible = possible_ids(mark.cause) if mark.cause and self.policy.waive else []
        return mark._replace(finding=next((name for name in possible if name in self.policy.waive), ""))

    # What a run asks while it is under way.

    def opening_failed(self) -> bool:
        """Whether the lone add and update didn't show. Any other breach in them is no reason to stop."""
        opening = self.of_case(SANITY).marks().named(self._provisionally)
        about_showing = [mark for mark in opening.witnesses if not mark.is_breach or mark.kind in NOT_SHOWING]
        return not opening.has_ended or verdict_of(about_showing, opening.goal, self.policy) != "met"

    def latest_breaches(self, case_id: str) -> set[str]:
        """What went wrong first in a case's latest round, of all that the policy requires or waives."""
        return {mark.cause.first.effect.id for mark in self.of_case(case_id).latest if mark.cause and mark.is_breach}

    def may_be_late(self) -> set[tuple[str, str]]:
        """See `CaseJudge.may_be_late`. It is about the round that is under way, and leaves no trace in the verdict."""
        round_ = self._transcript.open_round
        if round_ is None:
            return set()
        judge = self.of_case(round_.start.case)
        return judge.may_be_late(round_, self._ledgers(judge.case, self._transcript), self._has_lagged)

    def accepted_breaches(self, case_id: str) -> list[str]:
        """For each finding or guarantee that the policy waives or doesn't require, how it showed in a case."""
        sentences = {}
        for mark, witness in self.of_case(case_id).marks().named(self._provisionally).witnesses.items():
            name = mark.finding or mark.guarantee
            if mark.is_breach and mark.cause and not self.policy.holds_against(mark.guarantee, mark.finding):
                stance = "waives" if name in self.policy.waive else "doesn't require"
                sentences[name] = f"The policy {stance} `{name}`: {witness.words.reason}"
        return list(sentences.values())

    # Results

    def case(self, case_id: str) -> CaseResult:
        """As far as can be told before the run has ended."""
        return self._case(case_id, self._provisionally)

    def _case(self, case_id: str, naming: Naming) -> CaseResult:
        judge = self.of_case(case_id)
        marks = judge.marks().named(naming)
        checks = checks_of(marks, self.policy, "" if marks.has_ended else self._why_not_run(case_id))
        return CaseResult(
            id=case_id,
            title=judge.case.title or case_id,
            fixture=judge.case.fixture,
            scenario=judge.case.scenario,
            verdict=worst(check.verdict for check in checks),
            checks=checks,
            rounds=judge.round_results(naming),
            tables=judge.tables(),
            figures=judge.ledger.figures() if judge.ledger else {},
            not_tested=marks.why_it_does_not_apply(self.policy),
        )

    def _why_not_run(self, case_id: str) -> str:
        if self._problems():
            return "Not run: the set-up broke."
        if (
            case_id != SANITY
            and self._transcript.rounds[SANITY]
            and not self._transcript.controls
            and self.opening_failed()
        ):
            return "Not run: the lone add and update came first, and didn't pass."
        return "Not run: the case was skipped or deselected, or the run stopped before it."

    def result(self) -> Result:
        transcript, settings = self._transcript, self._transcript.settings
        grouping = self.grouping()
        sanity = self._case(SANITY, _by(grouping)) if SANITY in transcript.cases else None
        planned = [self._case(case_id, _by(grouping)) for case_id in transcript.cases if case_id != SANITY]
        not_tested = {case.id: case.not_tested for case in planned if case.not_tested}
        cases = [case for case in planned if not case.not_tested] or planned  # With no other, nothing is verified.
        if sanity and sanity.verdict != "met" and sanity.rounds:
            cases.insert(0, sanity)
        gaps = list(self._gaps())
        verdict = worst([self._around_the_cases(), *(case.verdict for case in cases)])
        reasons = (self._problems() or gaps) if verdict == self._around_the_cases() else []
        sheet, description = self.sheet(), transcript.candidate.description
        if verdict == "met" and (reasons := list(sheet.undecided_by_name())):
            verdict = "unverified"
        own_data = next(filter(None, (self.of_case(case_id).own_data for case_id in transcript.cases)), None)
        findings = findings_of(sheet, grouping, self.policy, transcript)
        case_limits = [limit for case_id in transcript.cases for limit in self.of_case(case_id).limits()]
        case_limits += [f"The case {case} was not tested. {reason}" for case, reason in not_tested.items()]
        return Result(
            kit_version=__version__,
            judge_version=VERSION,
            run_id=transcript.header.run_id if transcript.header else "",
            started_at=transcript.header.started_at if transcript.header else "",
            verdict=verdict,
            complete=not gaps and all(case in transcript.ended for case in transcript.cases),
            conclusion=conclusion(transcript, self.policy, verdict, cases, reasons, findings),
            candidate={"name": description.name, "version": description.version},
            policy={"name": self.policy.name, "digest": self.policy.digest},
            workflow=settings.workflow,
            answerer=settings.answerer,
            guard=settings.guard,
            suites=settings.suites,
            limits=limits(transcript, case_limits),
            control=sharpness(transcript),
            guarantees=tuple(_with_counts(sheet.guarantee(name), own_data) for name in GUARANTEES),
            findings=findings,
            anomalies=tuple(sheet.anomalies()),
            policies={name: self._usual._verdict_under(built_in(name)) for name in BUILT_IN},
            not_tested=not_tested,
            own_data=own_data,
            sanity=sanity,
            cases=tuple(cases),
        )

    def checks_under(self, policy: Policy) -> list[Check]:
        """Those of every case that applies, under a policy with the same terms as the run's."""
        applying = (marks for marks in self.all_marks() if not marks.why_it_does_not_apply(policy))
        return [check for marks in applying for check in checks_of(marks, policy)]

    def _verdict_under(self, policy: Policy) -> Coverage:
        """Another policy than the run's is met only where the guarantees that set it apart were tried."""
        verdict = worst([self._around_the_cases(), *(check.verdict for check in self.checks_under(policy))])
        cases_set_out_to_try_it = policy.extends == self.policy.extends
        if verdict in ("not-met", "error") or (verdict == "unverified" and cases_set_out_to_try_it):
            return verdict
        sheet = self.sheet(policy)
        own = [name for name, guarantee in GUARANTEES.items() if policy.requires(name) and not guarantee.is_common]
        verdicts = {sheet.guarantee(name).verdict for name in own}
        if "not-tested" in verdicts:
            return "not-tested"
        return "unverified" if "unverified" in verdicts else verdict

    def reason_under(self, name: str) -> str:
        """Why a built-in policy is not met on this evidence."""
        policy = built_in(name)
        sheet = self._usual.sheet(policy)
        breaches = (each.mark for each in sheet.breaches() if policy.requires(each.mark.guarantee))
        if failing := dict.fromkeys(f"`{mark.finding or mark.guarantee}`" for mark in breaches):
            return f"It fails on {listed(failing)}."
        found = [sheet.guarantee(guarantee) for guarantee in GUARANTEES if policy.requires(guarantee)]
        return min(found, key=lambda each: each.verdict != "unverified").reason

    def _around_the_cases(self) -> Verdict:
        if self._problems():
            return "error"
        return "unverified" if any(self._gaps()) else "met"

    def _problems(self) -> Sequence[str]:
        return [sentence(clip(problem.message)) for problem in self._transcript.problems if problem.case is None]

    def _gaps(self) -> Iterator[str]:
        transcript = self._transcript
        if transcript.gap:
            yield f"The evidence is incomplete: {transcript.gap}."
        if not transcript.header:
            yield "The evidence is incomplete: it doesn't start with the run's settings."
        if not transcript.end:
            yield "The run is incomplete: its evidence has no end marker."
        elif transcript.end.interrupted:
            yield f"The run is incomplete: {transcript.end.interrupted}."
        if not transcript.cases.keys() - {SANITY}:
            yield "The run is incomplete: no case was planned."
        if transcript.problems:
            return
        if SANITY not in transcript.cases or not transcript.rounds[SANITY]:
            yield "The run is incomplete: no case was run."
        elif not (transcript.controls or self.opening_failed()):
            yield "The run is incomplete: it has no control race."


def _with_counts(guarantee: GuaranteeResult, own_data: OwnData | None) -> GuaranteeResult:
    if guarantee.id != "questions-find-facts" or not (own_data and own_data.questions):
        return guarantee
    return replace(guarantee, found=own_data.found, asked=len(own_data.questions))


def _by(grouping: Grouping) -> Naming:
    def named(mark: Mark) -> Mark:
        if mark.cause is None:
            return mark
        group = grouping.of(mark.cause)
        follows_from_a_lag = group.effect.id in LAGS and mark.cause.own.effect.id not in LAGS
        if mark.is_breach and follows_from_a_lag:  # A write that is only late is no loss, so nothing is proven.
            mark = mark._replace(kind=MAY_BE_LATE)
        return mark._replace(finding=group.id)

    return named
