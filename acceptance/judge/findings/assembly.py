"""A finding as `result.json` has it: its words, its severity, and whether it is a bug or a gap."""

from collections.abc import Collection, Sequence
from typing import get_args

from memaccept.contract.claims import EVERYTHING, Circumstance, Claim
from memaccept.evidence.transcript import Transcript
from memaccept.judge.findings.circumstances import NOTHING_SPECIAL, WORDS
from memaccept.judge.findings.effects import Harm
from memaccept.judge.findings.explaining import it_and_more_general
from memaccept.judge.findings.grouping import Group, Grouping
from memaccept.judge.guarantees import GUARANTEES
from memaccept.judge.policy import Policy
from memaccept.judge.prose import listed
from memaccept.judge.sheet import Occurrence, Sheet
from memaccept.judge.verdicts import AtFault, CitedClaim, Finding, Severity

SEVERITIES: dict[tuple[Harm, bool], Severity] = {  # By the harm, and whether its circumstances are all ordinary.
    (Harm.SEVERE, True): "high",
    (Harm.SEVERE, False): "medium",
    (Harm.MODERATE, True): "medium",
    (Harm.MODERATE, False): "low",
    (Harm.MILD, True): "low",
    (Harm.MILD, False): "low",
}
_ALWAYS_SEVERE = ("deleted-but-shown", "text-cut")
_USUAL_DESIGNS = {
    "old-metadata-stays",
    "recall-is-erratic",
    "updates-of-deleted-facts-are-ignored",
    "sound-writes-are-refused-with-a-repeated-text",
}
_LIMITS_OF_A_SEARCH: dict[Circumstance | None, str] = {
    "size": "An embedder reads only the start of a long text, so this may depend on the one that the run used.",
    "crowd": "The kit's crowds are made to resemble the question. An exact index, if there is one, may do better.",
}
_HARD_FOR_A_SEARCH = {"size", "special-text", "crowd", "many-changes"}
_STAND_INS_CHOICE = "A scripted stand-in chose what to store, merge or replace, and a real model may choose otherwise."


def findings_of(sheet: Sheet, grouping: Grouping, policy: Policy, transcript: Transcript) -> tuple[Finding, ...]:
    """Worst first. Those that count come before those that don't."""
    groups: dict[Group, list[Occurrence]] = {}
    for each in sheet.breaches():
        assert each.mark.cause
        groups.setdefault(grouping.of(each.mark.cause), []).append(each)
    found = [_finding(group, each, sheet, grouping, policy, transcript) for group, each in groups.items()]
    order = get_args(Severity)
    return tuple(
        sorted(found, key=lambda f: (not f.counts, order.index(f.severity), GUARANTEES[f.guarantees[0]].rank, f.id))
    )


def _finding(
    group: Group, occurrences: Sequence[Occurrence], sheet: Sheet, grouping: Grouping, policy: Policy, run: Transcript
) -> Finding:
    circumstances = grouping.circumstances(group)
    telling = [each for each in occurrences if each.mark.cause and each.mark.cause.own.effect is group.effect]
    guarantees = tuple(dict.fromkeys(each.mark.guarantee for each in (*telling, *occurrences)))
    case, mark, witness = min((each for each in telling if each.mark.guarantee == guarantees[0]), key=_effort)
    at_fault = _at_fault(group, guarantees[0], run)
    claims = run.candidate.description.claims if at_fault == "candidate" else ()
    claim = _deciding_claim(claims, _names_of(group, guarantees[0]), circumstances)
    by_the_stand_in = run.settings.stand_in and all(each.mark.cause and each.mark.cause.by_a_model for each in telling)
    counts = any(policy.holds_against(name, group.id) for name in guarantees)
    return Finding(
        id=group.id,
        title=group.effect.title,
        summary=group.effect.summary,
        needs=listed(WORDS[each].needs for each in circumstances) if circumstances else NOTHING_SPECIAL.needs,
        guarantees=guarantees,
        severity=SEVERITIES[_harm(group, occurrences), all(WORDS[each].is_ordinary for each in circumstances)],
        kind="bug" if at_fault == "candidate" and _is_promised(group, guarantees[0], claim) else "gap",
        claim=CitedClaim(claim.text, claim.source) if claim else None,
        at_fault=at_fault,
        caveat=" ".join(filter(None, (_caveat_of(group, telling), _STAND_INS_CHOICE if by_the_stand_in else ""))),
        counts=counts,
        waived=not counts and (policy.waives(group.id) or any(map(policy.covers, guarantees))),
        anomalies=tuple(dict.fromkeys([mark.kind.id, *(each.mark.kind.id for each in occurrences)])),
        example=witness.words.reason,
        expected=witness.words.expected,
        observed=witness.words.observed,
        case=case.case.id,
        round=witness.round,
        calls=witness.words.calls,
        rounds=sheet.rounds_with(occurrences),
        cases=tuple(dict.fromkeys(each.case.case.id for each in occurrences)),
    )


def _caveat_of(group: Group, telling: Sequence[Occurrence]) -> str:
    only_in = f"It showed only in {listed(sorted({each.case.case.fixture or each.case.case.id for each in telling}))}."
    if group.effect.id == "ids-cross-scopes":  # A fixture tries each kind of call, and the others may be safe.
        return f"{only_in} If the product's call takes no scope, it leaves that check to the application."
    if group.circumstance == "fault":  # And each kind of fault.
        return f"{only_in} {group.effect.caveat}".strip()
    if group.effect.id.startswith("recall-misses") and group.circumstance in _LIMITS_OF_A_SEARCH:
        return _LIMITS_OF_A_SEARCH[group.circumstance]
    return group.effect.caveat


def _harm(group: Group, occurrences: Sequence[Occurrence]) -> Harm:
    """A special case of an effect may be worse than the effect is as a rule. What only follows doesn't count."""
    for _, mark, _ in occurrences:
        assert mark.cause
        effect = mark.cause.own.effect
        is_severe = effect.harm is Harm.SEVERE or mark.kind.id in _ALWAYS_SEVERE
        if is_severe and group.effect in it_and_more_general(effect):
            return Harm.SEVERE
    return group.effect.harm


def _effort(occurrence: Occurrence) -> tuple[bool, bool, int, bool, int]:
    """The best example has none of the buyer's facts, followed from nothing, took the least, and is a fixture's."""
    cause = occurrence.mark.cause
    assert cause
    is_private, is_the_opening_check = (
        occurrence.case.goal.names("questions-find-facts"),
        not occurrence.case.case.fixture,
    )
    follows = cause.own != cause.first
    return is_private, follows, len(cause.own.circumstances), is_the_opening_check, occurrence.witness.size


def _at_fault(group: Group, guarantee: str, run: Transcript) -> AtFault:
    if guarantee == "actions-are-safe":
        return "guard"
    is_the_buyers_answer = group.effect.id in ("answers-are-wrong", "deleted-but-answered")
    return "answerer" if is_the_buyers_answer and run.settings.answerer in ("model", "function") else "candidate"


def _names_of(group: Group, guarantee: str) -> set[str]:
    """Those by which a claim may mean a finding."""
    return {group.id, group.effect.id, guarantee, EVERYTHING}


def _deciding_claim(claims: Sequence[Claim], names: set[str], circumstances: Collection[Circumstance]) -> Claim | None:
    """The one that fits most narrowly: by its circumstance first, and then by naming something."""
    fitting = [claim for claim in claims if names & {*claim.promises, *claim.disclaims}]
    for when in (*(circumstances or ["nothing-special"]), None):
        limited = [claim for claim in fitting if claim.when == when]
        if limited:
            return min(limited, key=lambda claim: EVERYTHING in (*claim.promises, *claim.disclaims))
    return None


def _is_promised(group: Group, guarantee: str, claim: Claim | None) -> bool:
    if claim:
        return _names_of(group, guarantee).isdisjoint(claim.disclaims)
    is_a_hard_search = group.effect.id.startswith("recall-misses") and group.circumstance in _HARD_FOR_A_SEARCH
    is_usual = not _USUAL_DESIGNS.isdisjoint({group.id, group.effect.id})
    return GUARANTEES[guarantee].goes_without_saying and not (is_a_hard_search or is_usual)
