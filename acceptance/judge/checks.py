"""From a case's marks to its checks, under any policy."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

from memaccept.evidence.events import SANITY, Case
from memaccept.judge.goals import Goal
from memaccept.judge.guarantees import GUARANTEES
from memaccept.judge.guarantees.writes_are_kept import NOT_SHOWING
from memaccept.judge.layers import OWN, RUN
from memaccept.judge.marks import Mark, Witness
from memaccept.judge.policy import Policy
from memaccept.judge.prose import clip, counted, listed, sentence
from memaccept.judge.rule import counts, verdict_of
from memaccept.judge.trouble import UNTRIED
from memaccept.judge.verdicts import Check, worst
from memaccept.judge.wording import Words

Marks = frozenset[Mark]
Naming = Callable[[Mark], Mark]
"""Gives a mark the id of its finding. A breach that the finding leaves unproven becomes a doubt."""
_EITHER_AT_FAULT = (
    "The adapter or the store may be at fault. If the store rewrites text, the adapter must declare that."
)


@dataclass(frozen=True, kw_only=True)
class CaseMarks:
    case: Case
    goal: Goal
    witnesses: Mapping[Mark, Witness]
    """Of the rounds' marks, and of what only the case as a whole shows."""
    rounds: Mapping[Marks, int]
    """How many rounds had each set of marks."""
    has_ended: bool
    is_finished: bool
    failed_assertion: str

    def named(self, naming: Naming) -> Self:
        witnesses: dict[Mark, Witness] = {}
        for mark, witness in self.witnesses.items():
            named = naming(mark)
            words = witness.words if named.kind is mark.kind else Words(sentence(named.kind.says))
            witnesses[named] = replace(witness, words=words._replace(calls=witness.words.calls))
        rounds = Counter[Marks]()
        for marks, number in self.rounds.items():
            rounds[frozenset(map(naming, marks))] += number
        return replace(self, witnesses=witnesses, rounds=rounds)

    def rounds_with(self, marks: Collection[Mark]) -> int:
        return sum(number for had, number in self.rounds.items() if not had.isdisjoint(marks))

    def against(self, policy: Policy) -> list[Mark]:
        """The marks that keep the case from being met."""
        return [mark for mark in self.witnesses if mark.verdict != "met" and counts(mark, self.goal, policy)]

    def why_it_does_not_apply(self, policy: Policy) -> str:
        """For a case that may not apply to a candidate, why it doesn't to this one, or else nothing."""
        against = self.against(policy)
        if self.goal.aim.if_undecided != "not-tested" or not (self.has_ended and against):
            return ""
        was_tried = self.goal.aim.controlled and any(mark.guarantee and mark.kind not in UNTRIED for mark in against)
        if was_tried or not all(mark.is_beyond_the_candidate for mark in against):
            return ""
        reason = self.witnesses[min(against, key=lambda mark: bool(mark.guarantee))].words.reason
        has_a_waived_breach = any(mark.is_breach and mark.cause for mark in self.witnesses)
        return f"It showed a waived finding, and nothing after that. {reason}" if has_a_waived_breach else reason


def checks_of(marks: CaseMarks, policy: Policy, why_not_run: str = "") -> tuple[Check, ...]:
    """The worst of each layer: of those that the case aims at, and of any other with a mark against it."""
    ran = sum(marks.rounds.values())
    unreached = "No round reached this layer." if ran or marks.has_ended else why_not_run
    layers = dict.fromkeys([*marks.goal.layers, *(mark.layer for mark in marks.against(policy))])
    checks = {layer: _check(marks, layer, policy) or Check(layer, "unverified", unreached) for layer in layers}
    if marks.goal.aim.asserts:
        checks[OWN] = _own_check(marks, checks)
    if ran and not marks.is_finished and all(check.verdict == "met" for check in checks.values()):
        checks[RUN] = Check(RUN, "unverified", f"The case stopped unfinished, after {counted(ran, 'round')}.")
    return tuple(checks.values())


def _check(marks: CaseMarks, layer: str, policy: Policy) -> Check | None:
    here = [mark for mark in marks.witnesses if mark.layer == layer]
    if not here:
        return None
    verdict = verdict_of(here, marks.goal, policy)
    deciding = [mark for mark in here if mark.verdict == verdict and counts(mark, marks.goal, policy)]
    if not deciding:
        return Check(layer, "met", "The policy requires nothing of this layer.")
    rounds = marks.rounds_with(deciding)
    if verdict == "met":
        return Check(
            layer, "met", _what_was_kept(marks, deciding), round=marks.witnesses[deciding[0]].round, rounds=rounds
        )
    witness = marks.witnesses[min(deciding, key=lambda mark: (*_precedence(mark), marks.witnesses[mark].size))]
    reason, expected, observed, calls = witness.words
    if marks.case.id == SANITY and any(mark.kind in NOT_SHOWING for mark in deciding):
        reason = f"{reason} {_EITHER_AT_FAULT}"
    return Check(layer, verdict, reason, expected, observed, witness.round, rounds, calls)


def _what_was_kept(marks: CaseMarks, kept: list[Mark]) -> str:
    """The ledger's check and a buyer's own test have words of their own."""
    own_words = next((marks.witnesses[mark].words.reason for mark in kept if marks.witnesses[mark].words.reason), "")
    names = [f"`{name}`" for name in GUARANTEES if any(mark.guarantee == name for mark in kept)]
    return own_words or f"Kept: {listed(names)}."


def _precedence(mark: Mark) -> tuple[bool, int]:
    """Trouble with the round itself explains most, and that a guarantee wasn't tried explains least."""
    if not mark.guarantee:
        return False, 0
    return mark.kind in UNTRIED, GUARANTEES[mark.guarantee].rank


def _own_check(marks: CaseMarks, checks: Mapping[str, Check]) -> Check:
    """An assertion proves nothing either way in a test whose calls broke or gave no result."""
    around = worst(check.verdict for layer, check in checks.items() if layer in (OWN, RUN))
    if marks.failed_assertion:
        reason = f"The test's own assertion failed: {clip(marks.failed_assertion)}"
        return Check(OWN, "not-met" if around == "met" else around, reason)
    if checks[OWN].verdict == "met" and around == "error":
        return Check(OWN, "unverified", "The test broke, so its assertions may not all have run.")
    return checks[OWN]
