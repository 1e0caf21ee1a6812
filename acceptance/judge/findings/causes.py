"""Within one round: what happened in each anomaly, and which anomalies merely follow from another."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memaccept.contract.claims import Circumstance
from memaccept.evidence.events import LOOKED_AGAIN
from memaccept.judge.findings.circumstances import Circumstances, unchecked_in
from memaccept.judge.findings.effects import EFFECTS, PLACES, Effect, Reach, effect_of
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import WriteOp
from memaccept.judge.observations import Observation

_BY_SCOPES_ALONE = ("reads-cross-scopes", "removals-cross-scopes")
_LIKE_A_LAG = (
    "writes-are-lost",
    "resolutions-do-not-hold",
    "old-values-come-back",
    "removed-scopes-stay",
    "deleted-facts-stay",
    "old-values-stand",
    "recall-is-outdated",
    "recall-misses-facts",
    "recall-misses-corrections",
)


class Symptom(NamedTuple):
    effect: Effect
    circumstances: frozenset[Circumstance]
    lag: Effect | None = None
    """The kind of lag that would look the same, unless the round looked again and nothing had changed."""
    is_generated: bool = False
    """Whether it showed in a generated program, and not in a case that someone wrote."""
    earlier: frozenset[Circumstance] = frozenset()
    """In a generated program, what was special about any of the writes before it. One of those may be the cause."""
    unchecked: frozenset[Circumstance] = frozenset()
    """Circumstances that it had, with no control to show whether they mattered."""

    @property
    def telling(self) -> frozenset[Circumstance]:
        """The circumstances that may set it apart from another of its effect."""
        return self.circumstances - self.effect.inherent - self.effect.incidental


class Cause(NamedTuple):
    own: Symptom
    first: Symptom
    """Of the anomaly that this one follows from, or else its own."""
    by_a_model: bool = False
    """A chat model had a say in one of the first anomaly's writes."""


@dataclass(frozen=True)
class _Anomaly:
    breach: Observation
    effect: Effect
    state: float
    """Since when the store had been in the state in which it showed."""
    seen_at: float

    @property
    def writes(self) -> set[WriteOp]:
        return {write for write in (self.breach.write, self.breach.other) if write}

    @property
    def is_in_a_search(self) -> bool:
        return self.breach.read is not None and self.breach.read.searches


def causes_of(log: OperationLog, breaches: Sequence[tuple[str, Observation]]) -> Mapping[int, Cause]:
    """By the place of each breach, which comes with its guarantee."""
    if not breaches:
        return {}
    anomalies = [_anomaly(log, guarantee, breach) for guarantee, breach in breaches]
    circumstances = Circumstances(log)
    firsts: defaultdict[str, list[tuple[_Anomaly, Cause]]] = defaultdict(list)
    known: dict[Hashable, Cause] = {}
    causes = {}
    lost_in_a_fault = {breach.write for _, breach in breaches if breach.kind.id == "lost-in-fault"}
    for place, anomaly in sorted(enumerate(anomalies), key=lambda each: _turn_of(each[1], lost_in_a_fault)):
        breach = anomaly.breach
        same_again = (breach.kind, anomaly.effect, breach.write, breach.other, breach.fact)
        if same_again not in known:
            own = _symptom(anomaly, circumstances)._replace(lag=_possible_lag(log, anomaly))
            related = [*firsts[""], *firsts[breach.fact]] if breach.fact else [e for f in firsts.values() for e in f]
            if earlier := next((cause for first, cause in related if _explains(first, anomaly)), None):
                known[same_again] = earlier._replace(own=own)
            else:
                known[same_again] = Cause(own, own, _had_a_model(log, anomaly))
                whole_round = anomaly.effect.reach is Reach.ITS_ROUND
                firsts["" if whole_round else breach.fact].append((anomaly, known[same_again]))
        causes[place] = known[same_again]
    return causes


def _turn_of(anomaly: _Anomaly, lost_in_a_fault: set[WriteOp | None]) -> tuple[float, int, bool]:
    """A fact that a fault took explains why a search still has it, and why a failed write changed something.

    So it comes just before the first of the effects that stay within one scope.
    """
    comes_early = anomaly.effect.id == "writes-are-lost" and anomaly.breach.write in lost_in_a_fault
    return anomaly.state, PLACES[EFFECTS["reads-lag"] if comes_early else anomaly.effect], not comes_early


def _anomaly(log: OperationLog, guarantee: str, breach: Observation) -> _Anomaly:
    """One that rests on replies alone belongs to the state that its last write left."""
    last = max(filter(None, (breach.write, breach.other)), key=lambda write: write.end, default=None)
    read = breach.read
    if last and (read is None or read.end < last.start):
        read = log.fate(last).read_back
    effect = effect_of(log, guarantee, breach)
    if read:
        return _Anomaly(breach, effect, read.quiet_since, read.end)
    assert last, "an anomaly has a read or a write"
    return _Anomaly(breach, effect, last.end + log.settle, last.end)


def _symptom(anomaly: _Anomaly, circumstances: Circumstances) -> Symptom:
    effect = anomaly.effect
    if effect.id == "ids-cross-scopes":
        return Symptom(effect, frozenset({"foreign-id"}))
    if effect.id in _BY_SCOPES_ALONE:
        return Symptom(effect, circumstances.between_scopes(anomaly.breach))
    if effect.stands_alone or effect.id == "facts-vanish-later":
        return Symptom(effect, effect.inherent)
    found = circumstances.of(anomaly.breach, anomaly.seen_at)
    if effect.id == "metadata-crosses-scopes":
        found |= circumstances.between_scopes(anomaly.breach)
    symptom = Symptom(effect, found, unchecked=unchecked_in(anomaly.breach))
    if circumstances.are_of_a_generated_program:
        return symptom._replace(is_generated=True, earlier=circumstances.so_far(anomaly.seen_at))
    return symptom  # A program that someone wrote has only the steps that it is about.


def _possible_lag(log: OperationLog, anomaly: _Anomaly) -> Effect | None:
    read = anomaly.breach.read
    outlasted_it = log.round.note(LOOKED_AGAIN) == {"changed": False} and read and log.is_of_the_last_state(read)
    if anomaly.effect.id not in _LIKE_A_LAG or outlasted_it:
        return None
    return EFFECTS["searches-lag" if anomaly.is_in_a_search else "reads-lag"]


def _explains(first: _Anomaly, later: _Anomaly) -> bool:
    """A leak is never put down to a fault within one scope, where it might be waived with that."""
    if later.effect.id in ("ids-cross-scopes", *_BY_SCOPES_ALONE, "strangers-are-shown"):
        return first.effect is later.effect or (
            first.effect.reach is Reach.ITS_ROUND and first.effect.id in _BY_SCOPES_ALONE
        )
    if later.effect.stands_alone:
        return first.effect is later.effect
    match first.effect.reach:
        case Reach.ITS_WRITES:
            return first.state == later.state and _is_of_the_same_writes(first, later)
        case Reach.ITS_STATE:
            return first.state == later.state or not first.writes.isdisjoint(later.writes)
        case Reach.LATER_SEARCHES:
            return later.is_in_a_search
        case Reach.ITS_FACT | Reach.ITS_ROUND:
            return True


def _is_of_the_same_writes(first: _Anomaly, later: _Anomaly) -> bool:
    if not first.writes:
        return not later.writes and first.breach.read is later.breach.read
    return later.effect.id == "answers-are-wrong" or not first.writes.isdisjoint(later.writes)


def _had_a_model(log: OperationLog, anomaly: _Anomaly) -> bool:
    scopes = {write.scope for write in anomaly.writes}
    earlier = [write for write in log.writes if write.scope in scopes and write.start < anomaly.seen_at]
    return any(each.made_for(write.call) for each in log.round.model_calls if not each.embeds for write in earlier)
