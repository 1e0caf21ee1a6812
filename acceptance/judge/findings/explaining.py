"""Across rounds: the ways in which one symptom accounts for another, so that the two are one finding."""

from collections.abc import Collection, Iterable, Iterator

from memaccept.contract.claims import Circumstance
from memaccept.judge.findings.causes import Symptom
from memaccept.judge.findings.circumstances import WORDS
from memaccept.judge.findings.effects import EFFECTS, LAGS, Effect, Harm, Reach

_ALSO_SHOWS_AS: dict[tuple[str, Circumstance], tuple[str, ...]] = {
    # A race that can lose an add can lose an update or a deletion too.
    ("writes-are-lost", "concurrent"): (
        "old-values-stand",
        "old-values-come-back",
        "deleted-facts-stay",
        "updates-undo-deletions",
    ),
    # A write that loses a fact when it is cut off at one point is half made when it is cut off at another.
    ("writes-are-lost", "fault"): (
        "recall-misses-facts",
        "recall-misses-corrections",
        "recall-is-outdated",
        "refusals-take-effect",
    ),
    # A guard that compares texts lets a stale update through, whether the text came back by an update or by an add.
    ("updates-overwrite-unseen", "changed-back"): ("updates-undo-deletions",),
}
"""By an effect and a circumstance that it takes: the other effects that the same fault has in that circumstance."""


def it_and_more_general(effect: Effect) -> Iterator[Effect]:
    yield effect
    for name in effect.special_case_of:
        yield from it_and_more_general(EFFECTS[name])


def implied_by(circumstances: Iterable[Circumstance]) -> set[Circumstance]:
    return {each for circumstance in circumstances for each in WORDS[circumstance].implies}


def may_have_taken(symptom: Symptom) -> frozenset[Circumstance]:
    """Every circumstance that may have had a part in it."""
    return symptom.circumstances | symptom.earlier | implied_by(symptom.circumstances)


def covers(general: Symptom, special: Symptom) -> bool:
    """Whether whatever brings the one about would bring the other about too."""
    others = (name for each in general.circumstances for name in _ALSO_SHOWS_AS.get((general.effect.id, each), ()))
    is_alike = general.effect in it_and_more_general(special.effect) or special.effect.id in others
    return is_alike and general.telling <= may_have_taken(special)


def takes_less(first: Symptom, second: Symptom) -> bool:
    return covers(first, second) and not covers(second, first)


def is_the_lag_behind(lag: Symptom, symptom: Symptom) -> bool:
    """Where a store is known to lag, what wasn't looked for again is no finding of its own."""
    return symptom.lag is not None and covers(lag, symptom._replace(effect=symptom.lag))


def went_unseen_before(cause: Symptom, symptom: Symptom, seen_to_follow: Collection[tuple[Effect, Effect]]) -> bool:
    """Whether a generated program may have set off a known fault, and shown only what follows from that.

    Say a refused update is stored, and has the text that stands already. All that shows is a record with the wrong
    actor. An effect with a cause of its own is safe from this: it also shows in a written case, or in a program that
    was shrunk until it no longer had what the known fault takes.
    """
    if not (symptom.is_generated and can_lead_to(cause.effect, symptom.effect)):
        return False
    if not (_leaves_a_wrong_state(cause.effect) or (cause.effect, symptom.effect) in seen_to_follow):
        return False
    # A fault that takes nothing special would have been seen, unless two writes had one text.
    return (cause.circumstances or {"repeated-text"}) <= may_have_taken(symptom)


def can_lead_to(cause: Effect, effect: Effect) -> bool:
    """Waiving the one would waive the other, so a leak follows from nothing, and harm doesn't from what does none."""
    if cause is effect or cause.reach is Reach.ITS_WRITES or effect.crosses_scopes:
        return False
    return cause.harm is not Harm.MILD or effect.harm is Harm.MILD


def _leaves_a_wrong_state(effect: Effect) -> bool:
    return effect.reach in (Reach.ITS_FACT, Reach.ITS_ROUND) and effect.id not in LAGS
