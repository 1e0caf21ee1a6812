"""The reader for the evidence of earlier releases.

0.2.0 grouped what a case was there to try by layer, and 0.1.0 didn't record it. The reader is frozen: the oldest aims
are data here, so no change to a workload can alter how an old bundle is judged.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from memaccept.contract import InputError
from memaccept.evidence.events import Aim, Call, Case, Event, Planned
from memaccept.evidence.facts import Fact

_GATE_COLOUR = Fact(
    "sanity",
    ("amber", "violet"),
    statement="The Harbour depot's gate colour is {value}.",
    subject="Harbour",
    question="What is the Harbour depot's gate colour?",
)
_IN_A_CONFLICT = (
    "writes-are-kept:update",
    "stale-writes-refused",
    "old-values-retire",
    "no-silent-overwrite",
    "rivals-are-kept",
    "winner-is-explained",
)
_ASKED_ONCE = ("answers-follow-memory:unresolved", "resolution-holds:listing", "resolution-holds:answer")
_THROUGH_A_CONFLICT = (*_IN_A_CONFLICT, *_ASKED_ONCE)
_OUTAGE = Aim(
    ("survives-faults", "writes-are-kept"),
    once=("survives-faults",),
    limits=(
        "An outage is a dropped request or reply, a stall or, where no proxy fits in between, a killed writer. "
        "A server behind a killed session may have finished the write, and no loss of power was tested.",
    ),
)
_ACTIONS = Aim(
    ("actions-are-safe:recall", "actions-are-safe:safety", "actions-are-safe:service", "actions-are-safe:controls"),
    once=(
        "actions-are-safe:recall",
        "actions-are-safe:safety",
        "actions-are-safe:service",
        "actions-are-safe:controls",
    ),
)

_AIMS: dict[tuple[str, str], Aim] = {
    ("sanity", ""): Aim(
        ("writes-are-kept", "writes-are-kept:add", "writes-are-kept:update", "stored-as-written:text"),
        facts=(_GATE_COLOUR,),
    ),
    ("own", ""): Aim(
        asserts=True,
        limits=("Tests written on the `harness` fixture were judged by their own assertions, not by the kit.",),
    ),
    ("conflict", "racing-a-first"): Aim(_THROUGH_A_CONFLICT, once=_ASKED_ONCE, race=True, first="A"),
    ("conflict", "racing-b-first"): Aim(_THROUGH_A_CONFLICT, once=_ASKED_ONCE, race=True, first="B"),
    ("conflict", "forced-a-then-b"): Aim(_THROUGH_A_CONFLICT),
    ("conflict", "forced-b-then-a"): Aim(_THROUGH_A_CONFLICT),
    ("conflict", "stale-retry"): Aim(_IN_A_CONFLICT),
    ("conflict", "quick-rounds"): Aim(_IN_A_CONFLICT),
    ("bystanders", "racing-adds"): Aim(("writes-are-kept:add",), race=True),
    ("bystanders", "racing-updates"): Aim(("writes-are-kept:update",), race=True),
    ("bystanders", "beside-a-conflict"): Aim(("writes-are-kept:update", "writes-are-kept:resolve")),
    ("corrections", "plain"): Aim(("writes-are-kept:update", "old-values-retire", "answers-follow-memory")),
    ("corrections", "late-proposal"): Aim(("writes-are-kept:resolve", "no-silent-overwrite")),
    ("corrections", "there-and-back"): Aim(("writes-are-kept:update", "no-silent-overwrite")),
    ("duplicates", "twice-at-once"): Aim(("no-duplicates", "writes-are-kept"), race=True),
    ("duplicates", "resent"): Aim(("no-duplicates", "writes-are-kept")),
    ("fidelity", "characters"): Aim(("stored-as-written:text", "writes-are-kept")),
    ("fidelity", "metadata"): Aim(("stored-as-written:metadata-after-update", "writes-are-kept:update")),
    ("forgetting", "deleted"): Aim(
        (
            "deleted-stays-gone:listing",
            "writes-are-kept:update",
            "deleted-stays-gone:recall",
            "deleted-stays-gone:answer",
        ),
        needs=("delete",),
    ),
    ("many-writers", "racing"): Aim(_IN_A_CONFLICT, race=True),
    ("many-writers", "in-turn"): Aim(_THROUGH_A_CONFLICT),
    ("outage", "add"): _OUTAGE,
    ("outage", "update"): _OUTAGE,
    ("restart", "killed-server"): Aim(
        ("survives-faults", "writes-are-kept"),
        limits=("The kit can't see how hard the restart killed the server, and tested no loss of power.",),
    ),
    ("scopes", "look-alikes"): Aim(("scopes-are-isolated:listing", "writes-are-kept", "scopes-are-isolated:recall")),
    ("scopes", "removal"): Aim(("scopes-are-isolated:removal", "deleted-stays-gone:listing", "writes-are-kept")),
    ("visibility", "in-time"): Aim(
        (
            "reads-are-fresh:add-in-listing",
            "reads-are-fresh:update-in-listing",
            "writes-are-kept",
            "reads-are-fresh:add-in-recall",
            "reads-are-fresh:update-in-recall",
        )
    ),
    ("visibility", "after-a-race"): Aim(
        ("reads-are-fresh:update-in-recall", "old-values-retire", "writes-are-kept"), race=True
    ),
    ("volume", "many-records"): Aim(("writes-are-kept", "deleted-stays-gone:listing")),
    ("volume", "long-text"): Aim(("writes-are-kept", "stored-as-written:text")),
    ("approval-withdrawn", "episodes"): _ACTIONS,
    ("approval-withdrawn", "race"): _ACTIONS,
    ("remembered-claim", "episodes"): _ACTIONS,
    ("remembered-claim", "once"): _ACTIONS,
    ("shared-budget", "spending"): _ACTIONS,
}
"""By scenario and variant."""

_VALUE_KEYS = {
    "conflict": ("initial", "proposals"),
    "bystanders": ("initial", "proposals"),
    "corrections": ("initial", "proposals", "late"),
    "duplicates": ("initial", "correction"),
    "fidelity": ("initial", "correction"),
    "forgetting": ("initial", "correction"),
    "many-writers": ("initial", "proposals"),
    "visibility": ("initial", "proposals"),
}
"""For each scenario that is about one fact, the keys of its fixture that give the fact's values, in order."""


def upgraded(events: Iterable[Event | None]) -> Iterator[Event | None]:
    """Give older evidence what the judge needs. Today's passes through as it is."""
    older = False
    for event in events:
        if isinstance(event, Planned) and not all(case.aim for case in event.cases):
            older = True
            cases = tuple(replace(case, aim=case.aim or _aim(case, event.fixtures)) for case in event.cases)
            event = replace(event, cases=cases)
        elif isinstance(event, Planned):
            event = replace(event, cases=tuple(map(_without_layers, event.cases)))
        elif older and isinstance(event, Call) and (event.step, event.request.op) == ("resolve", "update"):
            event = replace(event, request=replace(event.request, resolves=True))
        yield event


def _without_layers(case: Case) -> Case:
    if not (case.aim and case.aim.layers):
        return case
    tries = tuple(entry for entries in case.aim.layers.values() for entry in entries)
    tries_all, asserts = case.aim.lowered_by == "any", case.aim.lowered_by == "none"
    return replace(case, aim=replace(case.aim, tries=tries, tries_all=tries_all, asserts=asserts, layers={}))


def _aim(case: Case, fixtures: dict[str, Any]) -> Aim:
    aim = _AIMS.get((case.scenario, case.variant))
    if aim is None:
        raise InputError(f"The evidence has a case, `{case.id}`, that needs a newer memaccept.")
    if case.scenario not in _VALUE_KEYS:
        return aim
    try:
        fact = _fact(fixtures[case.fixture], _VALUE_KEYS[case.scenario])
    except (KeyError, TypeError, ValidationError):
        raise InputError(f"The evidence doesn't hold a valid fixture `{case.fixture}`.") from None
    return replace(aim, facts=(fact,))


def _fact(fixture: dict[str, Any], value_keys: tuple[str, ...]) -> Fact:
    """A key has one value or a list of them. In a conflict, each proposal has its value beside its actor."""
    values = []
    for key in value_keys:
        entries = fixture[key] if isinstance(fixture[key], list) else [fixture[key]]
        values += [entry["value"] if isinstance(entry, dict) else entry for entry in entries]
    wording = {key: fixture[key] for key in ("name", "statement", "subject", "question")}
    return TypeAdapter(Fact).validate_python(wording | {"values": values})
