"""The run across its cases: the verdict of each guarantee, and the distinct anomalies."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memaccept.contract import Description
from memaccept.judge.checks import CaseMarks
from memaccept.judge.guarantees import GUARANTEES
from memaccept.judge.marks import Mark, Witness
from memaccept.judge.observations import Doubt, Source, Trial
from memaccept.judge.policy import Policy
from memaccept.judge.prose import duration
from memaccept.judge.rule import Role, counts, role_of
from memaccept.judge.trouble import NOT_OFFERED, UNTRIED
from memaccept.judge.verdicts import Anomaly, Coverage, GuaranteeResult


class Occurrence(NamedTuple):
    """A mark in one case."""

    case: CaseMarks
    mark: Mark
    witness: Witness


class Sheet:
    def __init__(self, cases: Sequence[CaseMarks], policy: Policy, description: Description) -> None:
        self._description = description
        self._cases = cases
        self._policy = policy
        self._applying = [case for case in cases if not case.why_it_does_not_apply(policy)]
        self._occurrences = [Occurrence(case, *each) for case in cases for each in case.witnesses.items()]

    def breaches(self) -> list[Occurrence]:
        """Those that make findings, in the order of harm, the smallest program first."""
        breaches = (each for each in self._occurrences if each.mark.is_breach)
        found = [each for each in breaches if self._policy.reports(each.mark.guarantee)]
        return sorted(found, key=lambda each: (GUARANTEES[each.mark.guarantee].rank, each.witness.size))

    def guarantee(self, name: str) -> GuaranteeResult:
        own = [each for each in self._occurrences if each.mark.guarantee == name]
        breaches = [each for each in own if each.mark.is_breach]
        kept = [each for each in own if isinstance(each.mark.kind, Trial) and each.mark.kind.suffices]
        verdict: Coverage
        if breaches:
            verdict, reason = "not-met", breaches[0].witness.words.reason
        elif reason := next(self._reasons_for_doubt(name, own, was_kept=bool(kept)), ""):
            verdict = "unverified"
        else:
            verdict = "met" if kept else "not-tested"
        return GuaranteeResult(
            id=name,
            verdict=verdict,
            required=self._is_required(name),
            waived=name in self._policy.waive,
            rounds=self.rounds_with([*breaches, *kept]),
            reason=reason,
            tried=() if breaches else _circumstances(name, kept),
            provided_by_adapter=self._description.isolated_by_adapter if name == "scopes-are-isolated" else "",
        )

    def _is_required(self, name: str) -> bool:
        """One that takes the buyer's own input is required only in a run that has that, or if the policy names it."""
        is_on_the_table = name in self._policy.named or any(case.goal.names(name) for case in self._cases)
        return self._policy.requires(name) and (is_on_the_table or not GUARANTEES[name].takes)

    def undecided_by_name(self) -> Iterator[str]:
        """Why each guarantee that the policy names is neither kept nor broken."""
        for result in map(self.guarantee, self._policy.named):
            if result.required and result.verdict not in ("met", "not-met"):
                why = result.reason or f"It takes {GUARANTEES[result.id].what_tries_it}."
                yield f"The policy requires `{result.id}`, and this run didn't establish it. {why}"

    def _reasons_for_doubt(self, name: str, own: Sequence[Occurrence], *, was_kept: bool) -> Iterator[str]:
        """A guarantee is kept only if every case that was to try it, and applies to the candidate, really did."""
        for each in own:
            is_a_doubt = each.mark.verdict in ("unverified", "error") and each.mark.kind not in UNTRIED
            if is_a_doubt and (not was_kept or _outweighs_other_rounds(each)):
                yield each.witness.words.reason
        no_case_names_it = not any(case.goal.names(name) for case in self._cases)
        for case in self._applying:
            if case.goal.names(name):
                yield from _why_it_did_not_try(name, case)
            elif was_kept and not case.has_ended and (case.goal.aim.tries_all or no_case_names_it):
                yield _did_not_finish(case)

    def anomalies(self) -> Iterator[Anomaly]:
        """One for each kind."""
        breaches = self.breaches()
        for kind in dict.fromkeys(each.mark.kind for each in breaches):
            alike = [each for each in breaches if each.mark.kind is kind]
            lowering = [each for each in alike if counts(each.mark, each.case.goal, self._policy)]
            case, mark, witness = min(lowering or alike, key=lambda each: not each.case.case.fixture)
            yield Anomaly(
                guarantee=mark.guarantee,
                kind=kind.id,
                summary=witness.words.reason,
                expected=witness.words.expected,
                observed=witness.words.observed,
                case=case.case.id,
                round=witness.round,
                calls=witness.words.calls,
                rounds=self.rounds_with(alike),
                cases=tuple(dict.fromkeys(each.case.case.id for each in alike)),
                counts=bool(lowering),
            )

    def rounds_with(self, occurrences: Sequence[Occurrence]) -> int:
        marks = {each.mark for each in occurrences}
        return sum(case.rounds_with(marks) for case in self._cases)


def _circumstances(name: str, kept: Sequence[Occurrence]) -> tuple[str, ...]:
    words = []
    for trial in GUARANTEES[name].trials:
        if lasted := [each.witness.lasted for each in kept if each.mark.kind is trial]:
            words.append(trial.under.format(lasted=duration(max(lasted))))
    return tuple(dict.fromkeys(words))


def _outweighs_other_rounds(doubt: Occurrence) -> bool:
    """It does in a case that is there to try the guarantee, and where it stands for a breach that can't be blamed."""
    kind, goal = doubt.mark.kind, doubt.case.goal
    if isinstance(kind, Doubt) and kind.source in (Source.MODEL, Source.POSSIBLE_BREACH):
        return True
    return goal.is_to_try(doubt.mark.guarantee) and role_of(doubt.mark, goal) is not Role.ASIDE


def _why_it_did_not_try(name: str, case: CaseMarks) -> Iterator[str]:
    """Nothing follows for the guarantee from a case that needs an operation which the product lacks."""
    if any(mark.kind is NOT_OFFERED for mark in case.witnesses):
        return
    for mark, witness in case.witnesses.items():
        is_trouble = not mark.guarantee and mark.verdict != "met" and role_of(mark, case.goal) is Role.TROUBLE
        if is_trouble or (mark.guarantee == name and mark.kind in UNTRIED):
            yield witness.words.reason
    if not case.is_finished:
        yield _did_not_finish(case)


def _did_not_finish(case: CaseMarks) -> str:
    return f"The case {case.case.id} {'did not run to its end' if case.rounds else 'was not run'}."
