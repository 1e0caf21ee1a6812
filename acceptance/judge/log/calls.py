"""The first pass: a round's calls as reads and writes, in the order of time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from memaccept.contract import Record
from memaccept.contract.operations import EXPIRY, EXPIRY_SLACK_SECONDS, OPERATIONS, Effect, Operation
from memaccept.evidence.events import Call, Request
from memaccept.evidence.transcript import RecordedRound

_EXPIRES = "(expires)"


class TimedRead(NamedTuple):
    """The fields are those of `ReadOp`."""

    call: Call
    quiet_since: float
    independent: bool
    after_resolution: bool


class TimedWrite(NamedTuple):
    """The fields are those of `WriteOp`."""

    call: Call
    operation: Operation
    alone: bool


def in_order_of_time(round_: RecordedRound, settle: int) -> tuple[TimedRead | TimedWrite, ...]:
    """A write counts from its start and a read from its end, so a read may show any write that it overlaps."""
    made = list(_reads_and_writes(round_.calls))
    calls = sorted([*made, *_expiries(made)], key=_moment)
    lone_writes = _lone_writes(calls)
    busy_until: defaultdict[str, float] = defaultdict(lambda: -inf)
    resolved_scopes: set[str] = set()
    writing_sessions: set[str] = set()
    writing_processes: set[int] = set()
    timed: list[TimedRead | TimedWrite] = []
    for place, call in enumerate(calls):
        scope = call.request.scope
        operation = _operation_of(call)
        if operation.reads:
            independent = call.session not in writing_sessions and call.pid not in writing_processes
            timed.append(TimedRead(call, busy_until[scope] + settle, independent, scope in resolved_scopes))
            continue
        timed.append(TimedWrite(call, operation, alone=place in lone_writes))
        busy_until[scope] = max(busy_until[scope], call.ended)
        writing_sessions.add(call.session)
        if not round_.candidate.single_client:  # Or else one process has all the sessions.
            writing_processes.add(call.pid)
        if operation.effect is Effect.RESOLVES:
            resolved_scopes.add(scope)
    return tuple(timed)


def _operation_of(call: Call) -> Operation:
    if call.step == _EXPIRES:
        return EXPIRY
    return OPERATIONS["resolve"] if call.request.resolves else call.request.operation


def _expiries(calls: Sequence[Call]) -> Iterator[Call]:
    """A record's expiry is a deletion that the candidate makes by itself, at about the time that was asked for.

    An update may start that time again.
    """
    slack, last = int(EXPIRY_SLACK_SECONDS * 1e9), max((call.ended for call in calls), default=0)
    writes = [call for call in calls if call.outcome in ("applied", "unknown") and call.request.write]
    for add in (call for call in writes if call.request.more.get("expires_in")):
        lifetime, renewal = int(add.request.more["expires_in"] * 1e9), add
        for later in writes:
            is_of_its_record = (later.request.scope, later.request.fact) == (add.request.scope, add.request.fact)
            if is_of_its_record and later.request.base and add.ended < later.started < renewal.ended + lifetime + slack:
                renewal = later
        earliest, latest = add.started + lifetime - slack, renewal.ended + lifetime + slack
        deletion = Request("delete", add.request.scope, base=Record("", renewal.text), fact=add.request.fact)
        if earliest < last:
            yield replace(add, request=deletion, step=_EXPIRES, started=max(earliest, add.ended), ended=latest)


def _moment(call: Call) -> tuple[int, int]:
    return (call.ended, 0) if call.request.operation.reads else (call.started, 1)


def _lone_writes(calls: Sequence[Call]) -> set[int]:
    """The places of the writes that are the only one to their scope between two reads of it."""
    reads_so_far: Counter[str] = Counter()
    between_reads: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
    for place, call in enumerate(calls):
        scope = call.request.scope
        if call.request.operation.reads:
            reads_so_far[scope] += 1
        else:
            between_reads[scope, reads_so_far[scope]].append(place)
    return {places[0] for places in between_reads.values() if len(places) == 1}


def _reads_and_writes(calls: Sequence[Call]) -> Iterator[Call]:
    """The writes, and the reads that gave a result. Raises `InputError` for an operation that the table lacks."""
    for call in _without_the_last_removals(calls):
        request, operation = call.request, call.request.operation
        if request.op == "run" and call.inner:
            yield from _reads_and_writes([replace(each, seq=call.seq, provoked=call.provoked) for each in call.inner])
        elif request.op == "run" and request.write:  # Its writer was killed.
            yield replace(call, request=request.carried, outcome="unknown")
        elif request.parts and call.status != "not-offered":
            yield from _adds_of(call)
        elif (operation.reads and call.ok) or (operation.writes and call.status != "not-offered"):
            yield call


def _adds_of(batch: Call) -> Iterator[Call]:
    for place, part in enumerate(batch.request.parts):
        yield replace(batch, request=replace(part, op=batch.request.op), records=batch.records[place : place + 1])


def _without_the_last_removals(calls: Sequence[Call]) -> Sequence[Call]:
    """Those that end a round have no read to judge them by."""
    last = len(calls)
    while last and calls[last - 1].request.operation.effect is Effect.CLEARS:
        last -= 1
    return calls[:last]
