"""Judging one round: every guarantee, and then what the round left untried."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import inf

from memaccept.evidence.events import Settings
from memaccept.judge import excuses
from memaccept.judge.doubts import LOOK_ALIKES
from memaccept.judge.findings.causes import Cause, Symptom, causes_of
from memaccept.judge.findings.effects import usual_effect
from memaccept.judge.goals import Entry, Goal
from memaccept.judge.guarantee import Terms
from memaccept.judge.guarantees import GUARANTEES
from memaccept.judge.layers import RUN, layer_of, layer_of_trial
from memaccept.judge.log.log import OperationLog
from memaccept.judge.marks import Mark
from memaccept.judge.model.fairness import fairly, model_trouble
from memaccept.judge.observations import Kind, Observation, Observations, Trial
from memaccept.judge.policy import Policy
from memaccept.judge.trouble import (
    MISTRANSLATED,
    NOT_OFFERED,
    NOT_TRIED,
    NOT_TRIED_AFTER_AN_ERROR,
    trouble_in,
    why_not_tried,
)

ISOLATION, ACTIONS_ARE_SAFE = "scopes-are-isolated", "actions-are-safe"

Found = dict[Mark, Observation]
"""The first observation with each mark."""


@dataclass(frozen=True)
class JudgedRound:
    found: Found
    """Which of the marks count is left to whoever applies a policy."""
    obstacle: Observation | None
    """The likeliest reason for anything that the round left untried."""


def observe(log: OperationLog, terms: Terms) -> Observations:
    """What each guarantee's check makes of a round."""
    found = {name: _worth_keeping(log, guarantee.check(log, terms)) for name, guarantee in GUARANTEES.items()}
    named = (write for seen in found[ISOLATION] if seen.is_breach for write in (seen.write, seen.other) if write)
    if crossings := [write for write in named if write.has_a_foreign_id]:
        for name in found.keys() - {ISOLATION}:
            found[name] = [seen for seen in found[name] if not excuses.follows_from_a_foreign_id(seen, crossings)]
    return found


def _worth_keeping(log: OperationLog, observations: Iterable[Observation]) -> list[Observation]:
    """A round passes most trials many times. Of each, the one that held longest is enough."""
    others: list[Observation] = []
    trials: dict[Kind, Observation] = {}
    for seen in observations:
        if not isinstance(seen.kind, Trial):
            others.append(_doubting_look_alikes(log, seen))
        elif seen.kind not in trials or seen.lasted > trials[seen.kind].lasted:
            trials[seen.kind] = seen
    return [*others, *trials.values()]


def _doubting_look_alikes(log: OperationLog, seen: Observation) -> Observation:
    """Another scope's text is a leak, whichever record it is."""
    write, read = seen.write, seen.read
    last = read or write
    if not seen.is_breach or last is None or (write and write.scope != last.scope):
        return seen
    return LOOK_ALIKES.seen(write, read=read) if last.end > log.look_alikes.get((last.scope, seen.fact), inf) else seen


def judge_round(
    log: OperationLog, goal: Goal, policy: Policy, settings: Settings, of_ledger: Mapping[str, Observation]
) -> JudgedRound:
    trouble = model_trouble(log.round)
    observations = {} if trouble else fairly(log, observe(log, policy), settings)
    trouble = MISTRANSLATED.seen(read=log.mistranslated[0]) if log.mistranslated else trouble
    trouble = trouble or trouble_in(log.round, goal.aim)
    marked = [_marked(guarantee, seen, trouble) for guarantee, each in observations.items() for seen in each]
    found: Found = {}
    for mark, seen in _with_causes(log, marked, policy):
        found.setdefault(mark, seen)
    found = ledger_marks(of_ledger, after=next((mark.cause for mark in found if mark.cause), None)) | found
    # What only some policies care about explains nothing: every store that keeps rivals fails to pick a winner.
    telling = [seen for mark, seen in found.items() if not mark.guarantee or GUARANTEES[mark.guarantee].is_common]
    obstacle = trouble or why_not_tried(log.round, goal.aim, settings, telling)
    every_round = [entry for entry in goal.entries if not entry.once]
    found |= dict(entries_kept(goal.entries, found))
    found |= dict(entries_untried(every_round, found, obstacle))
    if obstacle and (trouble or log.round.note("untestable")):
        found[Mark("", obstacle.kind, RUN)] = obstacle
    return JudgedRound(found, obstacle)


def _marked(guarantee: str, seen: Observation, trouble: Observation | None) -> tuple[Mark, Observation]:
    if seen.verdict in ("met", "remark"):
        return Mark(guarantee, seen.kind, ""), seen
    layer = layer_of(guarantee, seen)
    if seen.by_absence and trouble and trouble.verdict == "error":  # The error could explain what is missing.
        return Mark("", trouble.kind, layer), trouble
    return Mark(guarantee, seen.kind, layer), seen


def _with_causes(
    log: OperationLog, marked: list[tuple[Mark, Observation]], policy: Policy
) -> list[tuple[Mark, Observation]]:
    """What the policy has no say about explains nothing, so only the other breaches have a cause."""
    places = [place for place, (mark, _) in enumerate(marked) if mark.is_breach and policy.reports(mark.guarantee)]
    causes = causes_of(log, [(marked[place][0].guarantee, marked[place][1]) for place in places])
    with_causes = list(marked)
    for number, cause in causes.items():
        mark, seen = marked[places[number]]
        with_causes[places[number]] = mark._replace(cause=cause), seen
    return with_causes


def ledger_marks(by_trial: Mapping[str, Observation], after: Cause | None = None) -> Found:
    """The ledger's check says of each of its trials whether it was kept, or why not.

    A guard may refuse a fair action `after` the store has done wrong. Nothing excuses a forbidden one.
    """
    trials = {trial.id: trial for trial in GUARANTEES[ACTIONS_ARE_SAFE].trials}
    marks = {}
    for trial, seen in by_trial.items():
        mark = Mark(ACTIONS_ARE_SAFE, seen.kind, layer_of_trial(ACTIONS_ARE_SAFE, trial))
        if seen.verdict == "met":
            mark = mark._replace(kind=trials[trial])
        elif seen.is_breach:
            own = Symptom(usual_effect(seen.kind), frozenset())
            mark = mark._replace(cause=after._replace(own=own) if after and trial == "service" else Cause(own, own))
        marks[mark] = seen
    return marks


def entries_kept(entries: tuple[Entry, ...], found: Found) -> Iterator[tuple[Mark, Observation]]:
    for entry in entries:
        trial = entry.kept_by(found)
        if trial and (mark := Mark(entry.guarantee, trial, entry.layer)) not in found:
            yield mark, trial.seen()


def entries_untried(
    entries: list[Entry], marks: Mapping[Mark, object], obstacle: Observation | None
) -> Iterator[tuple[Mark, Observation]]:
    """An entry whose layer has a breach or a doubt of its guarantee needs no further mark."""
    with_a_mark = {(mark.guarantee, mark.layer) for mark in marks if mark.verdict != "met"}
    for entry in entries:
        if entry.kept_by(marks) is None and (entry.guarantee, entry.layer) not in with_a_mark:
            why = obstacle or _nothing_tried(entry)
            kind = NOT_TRIED_AFTER_AN_ERROR if why.verdict == "error" else NOT_TRIED
            cause = next((mark.cause for mark in marks if mark.guarantee == entry.guarantee and mark.is_breach), None)
            yield Mark(entry.guarantee, NOT_OFFERED if why.kind is NOT_OFFERED else kind, entry.layer, cause), why


def _nothing_tried(entry: Entry) -> Observation:
    way = f" in this way: {entry.trial.replace('-', ' ')}" if entry.trial else ""
    return NOT_TRIED.seen(detail=f"nothing put `{entry.guarantee}` to the test{way}")
