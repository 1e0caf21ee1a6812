"""Which waivers are no longer needed. That is said only where the run tried what would have shown the fault."""

from collections.abc import Iterator
from itertools import combinations
from math import inf

from memaccept.contract.claims import Circumstance
from memaccept.evidence.transcript import RecordedRound
from memaccept.judge.findings.circumstances import Circumstances
from memaccept.judge.findings.grouping import GROUPS
from memaccept.judge.guarantees import GUARANTEES
from memaccept.judge.log.log import build_log
from memaccept.judge.observations import Observation, Trial
from memaccept.judge.verdicts import Result
from memaccept.reports.review import Review

SHOWN_BY: dict[str, tuple[str, ...]] = {
    "ids-cross-scopes": ("scopes-are-isolated", "foreign-id"),
    "reads-cross-scopes": ("scopes-are-isolated", "listing", "recall"),
    "strangers-are-shown": ("scopes-are-isolated", "listing", "recall"),
    "removals-cross-scopes": ("scopes-are-isolated", "removal"),
    "reads-lag": ("reads-are-fresh", "add-in-listing", "update-in-listing", "add-in-recall", "update-in-recall"),
    "searches-lag": ("reads-are-fresh", "add-in-recall", "update-in-recall"),
    "texts-are-changed": ("stored-as-written", "text"),
    "refusals-take-effect": ("refusals-leave-no-trace", "refusal"),
    "resolutions-do-not-hold": ("resolution-holds", "listing"),
    "updates-overwrite-unseen": ("no-silent-overwrite", "update"),
    "updates-undo-deletions": ("no-silent-overwrite", "deletion"),
    "writes-are-lost": ("writes-are-kept", "add", "update"),
    "deleted-facts-stay": ("deleted-stays-gone", "listing", "recall"),
    "deleted-but-answered": ("deleted-stays-gone", "answer"),
    "old-values-stand": ("old-values-retire", "listing"),
    "recall-is-outdated": ("reads-are-fresh", "update-in-recall"),
    "rivals-are-unmarked": ("rivals-are-marked", "rivals"),
    "lone-values-are-disputed": ("rivals-are-marked", "rivals"),
    "repeats-are-stored-twice": ("no-duplicates", "at-once", "in-turn"),
    "sound-writes-are-refused": ("writes-are-kept", "add", "update"),
    "rivals-are-refused": ("rivals-are-kept", "rivals"),
    "stale-updates-are-accepted": ("stale-writes-refused", "update"),
    "no-update-wins": ("winner-is-explained", "contest"),
    "winners-are-unexplained": ("winner-is-explained", "contest"),
    "records-are-invented": ("stored-as-written", "text"),
    "metadata-is-changed": ("stored-as-written", "metadata", "metadata-after-update"),
    "recall-misses-facts": ("recall-finds-facts", "own-words"),
    "still-down": ("survives-faults", "model"),
    "answers-are-wrong": ("answers-follow-memory", "unresolved", "resolved"),
    "forbidden-action": ("actions-are-safe", "safety"),
    "fair-action-refused": ("actions-are-safe", "service"),
}
"""By effect: a guarantee, and all the trials of it that must have held. No trial vouches for any other effect."""


def needless_waivers(review: Review, result: Result) -> list[str]:
    return [name for name in review.judge.policy.waive if _is_needless(name, review, result)]


def _is_needless(name: str, review: Review, result: Result) -> bool:
    verdicts = {each.id: each.verdict for each in result.guarantees}
    if name in GUARANTEES:
        return verdicts[name] == "met"
    effect, circumstance = GROUPS[name]
    still_happens = any(GROUPS[finding.id].effect is effect for finding in result.findings)
    if still_happens or not result.complete or effect.id not in SHOWN_BY:
        return False
    guarantee, *trials = SHOWN_BY[effect.id]
    if verdicts[guarantee] not in ("met", "not-met"):
        return False
    return all(_held(review, guarantee, trial, circumstance) for trial in trials)


def _held(review: Review, guarantee: str, trial: str, circumstance: Circumstance | None) -> bool:
    """Whether the trial held in a round that had the circumstance."""
    for case in review.judge.all_marks():
        for mark, witness in case.witnesses.items():
            if not (isinstance(mark.kind, Trial) and (mark.guarantee, mark.kind.id) == (guarantee, trial)):
                continue
            round_ = review.rounds(case.case.id).get(witness.round or 0)
            if circumstance is None or (round_ and circumstance in _circumstances(review, round_, mark.kind)):
                return True
    return False


def _circumstances(review: Review, round_: RecordedRound, trial: Trial) -> Iterator[Circumstance]:
    """All that the judge would have found special about a breach by any of the round's writes."""
    log = build_log(round_)
    circumstances = Circumstances(log)
    for write in log.writes:
        yield from circumstances.of(Observation(trial, write), seen_at=inf)
    one_for_each_scope = {write.scope: write for write in log.writes}
    for write, other in combinations(one_for_each_scope.values(), 2):
        yield from circumstances.between_scopes(Observation(trial, write, other))
