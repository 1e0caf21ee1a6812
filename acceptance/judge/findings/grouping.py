"""Across a run: the least that it took to bring each effect about. Each such minimum is a finding."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from memaccept.contract.claims import Circumstance
from memaccept.judge.findings.causes import Cause, Symptom
from memaccept.judge.findings.circumstances import WORDS
from memaccept.judge.findings.effects import EFFECTS, PLACES, Effect
from memaccept.judge.findings.explaining import (
    can_lead_to,
    covers,
    implied_by,
    is_the_lag_behind,
    it_and_more_general,
    may_have_taken,
    takes_less,
    went_unseen_before,
)

_ANY_LOSS = ("removals-cross-scopes", "writes-cross-scopes", "writes-are-lost", "faults-tear-writes")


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
    own, first = cause.own, cause.first
    effects = [(each, symptom) for symptom in (own, first) for each in it_and_more_general(symptom.effect)]
    effects += [(each, first) for each in it_and_more_general(first.lag or first.effect)]
    if first.is_generated:
        leading_to_it = (each for each in EFFECTS.values() if can_lead_to(each, first.effect))
        effects += [(each, first) for each in leading_to_it if each.inherent <= may_have_taken(first)]
    return [
        Group(effect, circumstance).id
        for effect, symptom in effects
        for circumstance in (None, *sorted(may_have_taken(symptom) | symptom.unchecked))
    ]


class Grouping:
    """It puts symptoms down to others, in one way after another. Those that remain name the findings."""

    def __init__(self, causes: Collection[Cause]) -> None:
        self._put_down_to: dict[Symptom, Symptom] = {}
        self._shown_to_matter = frozenset(each for cause in causes for each in cause.first.circumstances)
        seen_to_follow = {(cause.first.effect, cause.own.effect) for cause in causes}
        symptoms = [self._checked(cause.first) for cause in causes]
        symptoms = self._unexplained(symptoms, partial(went_unseen_before, seen_to_follow=seen_to_follow))
        symptoms = self._unexplained(symptoms, is_the_lag_behind)
        symptoms = self._unexplained(symptoms, takes_less)
        symptoms = self._unexplained(self._without_chance(symptoms), takes_less)
        self._least = sorted(symptoms, key=lambda each: (len(each.telling), _group(each).id))

    def of(self, cause: Cause) -> Group:
        """What also shows by itself belongs to the finding there, unless it lacked what that finding takes."""
        own = self._containing(cause.own)
        if own and own.effect is cause.own.effect and own.effect.inherent <= cause.own.circumstances:
            return own
        symptom = self._checked(cause.first)
        while (group := self._containing(symptom)) is None:
            symptom = self._put_down_to[symptom]
        return group

    def circumstances(self, group: Group) -> Collection[Circumstance]:
        """Its own and its effect's, and a race or a fault. Any other that its anomalies had may have been chance."""
        had = frozenset.intersection(*(each.circumstances for each in self._least if _group(each) == group))
        named = had & {group.circumstance, "concurrent", "fault", *group.effect.inherent} - group.effect.incidental
        return [each for each in WORDS if each in named - implied_by(named)]

    def _checked(self, symptom: Symptom) -> Symptom:
        """What another round showed to matter is taken to have mattered here too."""
        return symptom._replace(circumstances=symptom.circumstances | (symptom.unchecked & self._shown_to_matter))

    def _unexplained(self, symptoms: Iterable[Symptom], explains: Callable[[Symptom, Symptom], bool]) -> list[Symptom]:
        """One at a time and the plainest last, so that of several which explain each other, that one remains."""
        remaining = sorted(set(symptoms), key=_plainest_first)
        for symptom in reversed(remaining.copy()):
            cause = next((each for each in remaining if explains(each, symptom) and each != symptom), None)
            if cause:
                self._put_down_to[symptom] = cause
                remaining.remove(symptom)
        return remaining

    def _without_chance(self, symptoms: list[Symptom]) -> Iterator[Symptom]:
        """Where several of one effect have a circumstance in common, whatever else they don't share was chance."""
        while symptoms:
            alike = _most_alike([each for each in symptoms if each.effect is symptoms[0].effect])
            common = Symptom(alike[0].effect, frozenset.intersection(*(each.circumstances for each in alike)))
            self._put_down_to |= dict.fromkeys(alike, common)
            yield common
            symptoms = [each for each in symptoms if each not in alike]

    def _containing(self, symptom: Symptom) -> Group | None:
        symptom = self._checked(symptom)
        found = [each for each in self._least if covers(each, symptom)]
        if symptom.effect.id == "facts-vanish-later":  # The rounds in between may show what took it.
            found = [each for each in self._least if each.effect.id in _ANY_LOSS] + found
        found += [each for each in self._least if is_the_lag_behind(each, symptom)]
        return _group(found[0]) if found else None


def _group(symptom: Symptom) -> Group:
    return Group(symptom.effect, next((each for each in WORDS if each in symptom.telling), None))


def _most_alike(symptoms: list[Symptom]) -> list[Symptom]:
    """Those that have the commonest circumstance. Other records are there too often to tell anything."""
    counts = Counter(circumstance for each in symptoms for circumstance in each.telling - {"other-records"})
    commonest = max(WORDS, key=lambda circumstance: counts[circumstance])
    return [each for each in symptoms if commonest in each.telling] or symptoms[:1]


def _plainest_first(symptom: Symptom) -> tuple[object, ...]:
    """No two symptoms are level, so the order of a run's rounds has no say in its findings."""
    plainness = symptom.is_generated, len(symptom.circumstances), PLACES[symptom.effect]
    sets = (symptom.circumstances, symptom.earlier, symptom.unchecked)
    return *plainness, *map(sorted, sets), symptom.lag.id if symptom.lag else ""
