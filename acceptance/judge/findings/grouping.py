"""Across a run: the least that it took to bring each effect about. Each such minimum is a finding."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from memaccept.contract.claims import Circumstance
from memaccept.judge.findings.causes import Cause, Symptom
from memaccept.judge.findings.circumstances import WORDS
from memaccept.judge.findings.effects import EFFECTS, Effect

_ANY_LOSS = ("removals-cross-scopes", "writes-cross-scopes", "writes-are-lost", "faults-tear-writes")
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


class Group(NamedTuple):
    effect: Effect
    circumstance: Circumstance | None
    """What it takes, apart from what goes without saying for the effect."""

    @property
    def id(self) -> str:
        if self.circumstance is None or self.circumstance == "foreign-id":
            return self.effect.id
        return f"{self.effect.id}-{WORDS[self.circumstance].suffix}"


_EVERY_GROUP = (Group(effect, each) for effect in EFFECTS.values() for each in (*WORDS, None))
GROUPS = {group.id: group for group in _EVERY_GROUP}
"""By each id that a finding can have. Where two circumstances give one id, it stands for the plainer."""


def possible_ids(cause: Cause) -> list[str]:
    """Each finding that an anomaly may turn out to be part of, once the whole run is known."""
    effects = [(each, symptom) for symptom in (cause.own, cause.first) for each in it_and_more_general(symptom.effect)]
    effects += [(each, cause.first) for each in it_and_more_general(cause.first.lag or cause.first.effect)]
    return [Group(effect, each).id for effect, had in effects for each in (None, *had.circumstances, *had.unchecked)]


def it_and_more_general(effect: Effect) -> Iterator[Effect]:
    yield effect
    for name in effect.special_case_of:
        yield from it_and_more_general(EFFECTS[name])


class Grouping:
    def __init__(self, causes: Iterable[Cause]) -> None:
        firsts = {cause.first for cause in causes}
        self._shown_to_matter = frozenset(circumstance for each in firsts for circumstance in each.circumstances)
        firsts = set(map(self._checked, firsts))
        least = _least_of({each for each in firsts if not _lags_explaining(each, firsts)})
        by_effect = [[each for each in least if each.effect is effect] for effect in {each.effect for each in least}]
        least = _least_of({each for symptoms in by_effect for each in _without_chance(symptoms)})
        self._least = sorted(least, key=lambda each: (len(_telling(each)), _group(each).id))

    def of(self, cause: Cause) -> Group:
        """What also shows by itself belongs to the finding there, unless it lacked what that finding takes."""
        own = self._containing(cause.own)
        is_its_own = own and own.effect is cause.own.effect and own.effect.inherent <= cause.own.circumstances
        group = own if is_its_own else self._containing(cause.first)
        assert group, "each first anomaly has a least one"
        return group

    def _checked(self, symptom: Symptom) -> Symptom:
        """What another round showed to matter is taken to have mattered here too."""
        return symptom._replace(circumstances=symptom.circumstances | (symptom.unchecked & self._shown_to_matter))

    def _containing(self, symptom: Symptom) -> Group | None:
        symptom = self._checked(symptom)
        found = [each for each in self._least if _covers(each, symptom)]
        if symptom.effect.id == "facts-vanish-later":  # The rounds in between may show what took it.
            found = [each for each in self._least if each.effect.id in _ANY_LOSS] + found
        found += _lags_explaining(symptom, self._least)
        return _group(found[0]) if found else None

    def circumstances(self, group: Group) -> Collection[Circumstance]:
        """Its own and its effect's, and a race or a fault. Any other that its anomalies had may have been chance."""
        had = frozenset.intersection(*(each.circumstances for each in self._least if _group(each) == group))
        named = had & {group.circumstance, "concurrent", "fault", *group.effect.inherent} - group.effect.incidental
        return [each for each in WORDS if each in named - _implied_by(named)]


def _implied_by(circumstances: Iterable[Circumstance]) -> set[Circumstance]:
    return {each for circumstance in circumstances for each in WORDS[circumstance].implies}


def _telling(symptom: Symptom) -> frozenset[Circumstance]:
    return symptom.circumstances - symptom.effect.inherent - symptom.effect.incidental


def _group(symptom: Symptom) -> Group:
    return Group(symptom.effect, next((each for each in WORDS if each in _telling(symptom)), None))


def _covers(general: Symptom, special: Symptom) -> bool:
    """Whether whatever brings the one about would bring the other about too."""
    had = special.circumstances | special.earlier | _implied_by(special.circumstances)
    others = (name for each in general.circumstances for name in _ALSO_SHOWS_AS.get((general.effect.id, each), ()))
    is_alike = general.effect in it_and_more_general(special.effect) or special.effect.id in others
    return is_alike and _telling(general) <= had


def _lags_explaining(symptom: Symptom, known: Iterable[Symptom]) -> list[Symptom]:
    """Where a store is known to lag, what wasn't looked for again is no finding of its own."""
    return [each for each in known if symptom.lag and _covers(each, symptom._replace(effect=symptom.lag))]


def _least_of(symptoms: Collection[Symptom]) -> list[Symptom]:
    return [each for each in symptoms if not any(_takes_less(other, each) for other in symptoms)]


def _without_chance(symptoms: list[Symptom]) -> Iterator[Symptom]:
    """Of one effect. Where several have a circumstance in common, whatever else they don't share was chance."""
    while symptoms:
        counts = Counter(circumstance for each in symptoms for circumstance in _telling(each) - {"other-records"})
        commonest = max(WORDS, key=lambda circumstance: counts[circumstance])
        sharing = [each for each in symptoms if commonest in _telling(each)] or symptoms[:1]
        yield Symptom(sharing[0].effect, frozenset.intersection(*(each.circumstances for each in sharing)))
        symptoms = [each for each in symptoms if each not in sharing]


def _takes_less(first: Symptom, second: Symptom) -> bool:
    return _covers(first, second) and not _covers(second, first)
