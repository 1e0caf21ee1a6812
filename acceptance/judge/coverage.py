"""Setting a round's findings against what its case is there to try."""

from functools import cache
from typing import Literal, NamedTuple

from memaccept.evidence.events import SANITY, Aim, Call, Case, Settings
from memaccept.evidence.transcript import RecordedRound
from memaccept.judge.findings import Finding
from memaccept.judge.guarantees import UNCONTESTED, is_common
from memaccept.judge.log.operations import SEARCHES
from memaccept.judge.model.fairness import NO_CONTROL
from memaccept.judge.policy import Policy
from memaccept.judge.prose import clip, sentence
from memaccept.judge.verdicts import RANK, Verdict
from memaccept.judge.wording import trouble

RUN = "run"
"""The layer for what went wrong around the checks: a hung call, a failed clean-up, an interruption."""
NOT_TRIED = "not-tried"

_ABOUT_REPLIES = frozenset(
    {"never-showed", "not-taken", "unanswered", "stale-accepted", "fresh-refused", "lone-write-refused"}
)
_MISSING_EVIDENCE = frozenset({"call-failed", "unanswered", "interrupted", "damaged", "throttled", "late"})
"""Doubts that come from how the run went, and not from what the candidate is like."""


class Mark(NamedTuple):
    """A finding without its particulars, so that rounds which found the same are counted together."""

    guarantee: str
    """Empty for trouble that is no guarantee's."""
    verdict: Verdict | Literal["remark"]
    kind: str
    layer: str
    """Empty for a guarantee that was kept where no layer needs it."""


class Goal:
    """A case's aim, arranged for looking things up."""

    def __init__(self, case: Case) -> None:
        self.aim = aim = case.aim or Aim({RUN: ()})
        self.entries = [(layer, entry) for layer, entries in aim.layers.items() for entry in entries]
        self._trials: dict[str, list[str]] = {}
        for _, entry in self.entries:
            guarantee, _, trial = entry.partition(":")
            self._trials.setdefault(guarantee, []).append(trial)
        self.tried = cache(self._tried)  # Most rounds of a case have the same marks.

    def needs(self, guarantee: str) -> bool:
        """Whether the case is `unverified` unless the guarantee is decided."""
        return self.names(guarantee) and self.aim.if_undecided == "unverified"

    def names(self, guarantee: str) -> bool:
        return guarantee in self._trials or self.aim.lowered_by == "any"

    def lowers(self, mark: Mark, policy: Policy) -> bool:
        """Whether a mark has a say in the case's verdict."""
        lowered_by = self.aim.lowered_by
        if mark.verdict == "remark" or not mark.layer:
            return False
        if self.aim.if_undecided == "go-on" and is_beyond_the_candidate(mark):
            return mark.kind == NOT_TRIED and mark.guarantee in self._trials and policy.requires(mark.guarantee)
        if not mark.guarantee or (mark.verdict == "error" and lowered_by != "none"):
            return True
        if not policy.requires(mark.guarantee):
            return False
        if mark.verdict != "not-met":
            return self.names(mark.guarantee) or mark.kind == NO_CONTROL
        if lowered_by == "named":
            return any(mark.kind.startswith(trial) for trial in self._trials.get(mark.guarantee, ()))
        if self.aim.controlled:
            return True  # What a control shows too is no breach by now, so this one took the race or the failure.
        return self.names(mark.guarantee) or (lowered_by == "common" and is_common(mark.guarantee))

    def layer_of(self, finding: Finding) -> str:
        """The most fitting of the case's layers: by the kind of call in which the finding shows."""
        read, write = finding.read, finding.write
        layers = self.aim.layers
        if "resolution" in layers and ((read and read.after_resolution) or (write and write.kind == "resolve")):
            return "resolution"
        if "answer" in layers and read and read.kind in SEARCHES:
            return "answer"
        if "writes" in layers and finding.kind in _ABOUT_REPLIES:
            return "writes"
        return "state" if "state" in layers else next(iter(layers))

    def _tried(self, marks: frozenset[Mark]) -> list[tuple[str, str, bool]]:
        """Each layer's entries, and whether the marks show it kept. One with a breach or a doubt is left out."""
        trials = [(mark.guarantee, mark.kind) for mark in marks if mark.verdict == "met"]
        kept = {f"{name}:{trial}" for name, trial in trials} | {name for name, trial in trials if trial != UNCONTESTED}
        troubled = {(mark.guarantee, mark.layer) for mark in marks if mark.verdict in RANK and mark.verdict != "met"}
        broken = {mark.guarantee for mark in marks if mark.verdict == "not-met"}

        def is_open(layer: str, guarantee: str) -> bool:
            return (guarantee, layer) not in troubled and (guarantee not in broken or is_common(guarantee))

        return [
            (layer, entry, entry in kept)
            for layer, entry in self.entries
            if entry in kept or is_open(layer, entry.partition(":")[0])
        ]


def is_beyond_the_candidate(mark: Mark) -> bool:
    """Whether a doubt means that the candidate can't do what was asked, or doesn't show what it did."""
    return mark.verdict == "unverified" and mark.kind not in _MISSING_EVIDENCE


def depends_on_policy(case: Case) -> bool:
    """Whether the case's verdict can differ from one built-in policy to another."""
    goal = Goal(case)
    return goal.aim.lowered_by == "any" or not all(is_common(entry.partition(":")[0]) for _, entry in goal.entries)


def broke(call: Call) -> bool:
    """Whether the kit, the adapter or the set-up failed in this call."""
    return call.status == "error" or (call.status == "unreachable" and not call.provoked)


def failed_call(call: Call) -> Finding:
    return Finding("error" if broke(call) else "unverified", "call-failed", detail=trouble(call), calls=(call,))


def mishap(round_: RecordedRound, aim: Aim) -> Finding | None:
    """What keeps a round from being met, whatever the guarantees found."""
    found = [failed_call(call) for call in round_.calls if not call.ok and _matters(call, aim)]
    first = round_.start.case == SANITY and next((call for call in round_.calls if call.request.write), None)
    if first and first.outcome == "failed" and not first.throttled and first.ok:
        reason = f"The candidate turned down a lone add, so check the set-up: {clip(first.detail or first.raw)}"
        found.append(Finding("error", "turned-down", detail=reason, calls=(first,)))
    if round_.end is None or round_.end.interrupted:
        found.append(Finding("unverified", "interrupted", detail="The round was interrupted."))
    return min(found, key=lambda finding: finding.verdict != "error", default=None)


def _matters(call: Call, aim: Aim) -> bool:
    """The guarantees deal with a write whose reply was lost, and with a history that they can do without."""
    if broke(call) or (call.status in ("timeout", "killed") and not call.provoked):
        return True
    if call.provoked or call.status == "not-offered" or call.outcome or call.request.op == "history":
        return False
    return aim.lowered_by != "none" or call.request.op == "clear"


def why_not_tried(round_: RecordedRound, aim: Aim, settings: Settings, found: dict[Mark, Finding]) -> Finding | None:
    """The likeliest reason for which a round didn't get to all that it should have tried."""
    failed = [call for call in round_.calls if call.status not in ("ok", "not-offered") and not call.provoked]
    if failed := [call for call in failed if call.status != "unavailable" or not call.outcome]:
        return failed_call(next(filter(broke, failed), failed[0]))
    refused = {call.request.op for call in round_.calls if call.status == "not-offered"}
    wanted = (*aim.needs, *["answer"] * (settings.answerer == "candidate" and "answer" in aim.layers), "records")
    lacking = [op for op in wanted if op in refused or op not in round_.candidate.operations]
    doubts = [finding for mark, finding in found.items() if mark.verdict == "unverified" and mark.kind != NOT_TRIED]
    if untestable := round_.note("untestable"):
        reason = f"The case could not be tried, because {untestable.get('reason')}"
    elif lacking:
        reason = f"The adapter or the candidate doesn't offer `{lacking[0]}`"
    elif any(mark.verdict == "not-met" and is_common(mark.guarantee) for mark in found) and not doubts:
        reason = "The round stopped before this layer, or a breach left it nothing to check"
    else:
        return doubts[0] if doubts else None
    return Finding("unverified", NOT_TRIED, detail=sentence(reason))
