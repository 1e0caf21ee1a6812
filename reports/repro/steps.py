"""A round's calls as numbered steps, each with what a reader needs in order to repeat it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from memaccept.contract import Record
from memaccept.evidence.encoding import to_json
from memaccept.evidence.events import Call, ModelCall
from memaccept.evidence.transcript import RecordedRound
from memaccept.judge.prose import clip, listed, quote
from memaccept.reports.text import duration

_NOTABLE_PAUSE_NS = 500_000_000
_RECORDS_NAMED = 4
_QUOTED_CHARACTERS = 120
_WRITE_OUTCOMES = {"applied": "acknowledged", "conflict": "refused as a conflict", "unknown": "outcome unknown"}


@dataclass(frozen=True)
class Step:
    number: int
    call: Call
    action: str
    outcome: str
    proves: bool
    """It is one of the calls that show the finding."""
    circumstances: tuple[str, ...]
    """Sentences on its timing, and on what the kit did to it."""
    borrowed: tuple[str, ...]
    """Sentences on each value in its request that an earlier reply gave."""
    model_calls: tuple[ModelCall, ...]
    """Those that the product made for it."""
    is_a_control: bool
    """It is in a scope that gets the same writes with no model call held or failed."""


def steps_of(round_: RecordedRound, proof: Sequence[int]) -> list[Step]:
    """In the order in which they began. `proof` has the event numbers of the calls that show the finding."""
    calls = sorted(round_.calls, key=lambda call: call.started)
    several_scopes = len({call.request.scope for call in calls if call.request.op != "create_scope"}) > 1
    controls = {note.data["scope"] for note in round_.notes if note.name == "control"}
    steps: list[Step] = []
    given_by: dict[tuple[str, str], int] = {}
    last_to_end: Step | None = None
    for number, call in enumerate(calls, 1):
        action = _action(call) + (f" (scope {call.request.scope})" if several_scopes else "")
        model_calls = tuple(each for each in round_.model_calls if each.made_for(call))
        circumstances = [*_timing(call, last_to_end), *_surroundings(call, round_, model_calls)]
        if call.seq in proof:
            circumstances += _answers(call, round_)
        steps.append(
            Step(
                number=number,
                call=call,
                action=action,
                outcome=_outcome(call),
                proves=call.seq in proof,
                circumstances=tuple(circumstances),
                borrowed=tuple(_borrowed(call, given_by)),
                model_calls=model_calls,
                is_a_control=call.request.scope in controls,
            )
        )
        for kind, value in _given(call):
            given_by[kind, value] = given_by[call.session, f"{kind} {value}"] = number
        if last_to_end is None or call.ended > last_to_end.call.ended:
            last_to_end = steps[-1]
    return steps


def _action(call: Call) -> str:
    request = call.request.carried
    does = (request.operation.does or f"calls `{request.op}`").format(
        text=_quoted(request.writes[0].text if request.writes else ""),
        count=len(request.writes),
        base=f"{_quoted(request.base.text)} ({_id(request.base)})" if request.base else "a record",
        question=quote(request.query.question) if request.query else "",
        step=quote(call.step),
        **{name: to_json(value) for name, value in request.more.items()},
    )
    if request.write and request.write.metadata:
        does += f", with the metadata {clip(to_json(request.write.metadata), 200)}"
    return f"Session {call.session} {does}"


def _quoted(text: str) -> str:
    """Of a long text mostly the end, where the kit puts the fact and the reference."""
    return quote(text if len(text) <= _QUOTED_CHARACTERS else f"{text[:20]} […] {text[30 - _QUOTED_CHARACTERS :]}")


def _id(record: Record) -> str:
    return f"id {clip(record.id, _QUOTED_CHARACTERS)}"


def _named(record: Record) -> str:
    status = f", {record.status}" if record.status else ""
    return f"{_quoted(record.text)} ({_id(record)}{status})"


def _outcome(call: Call) -> str:
    detail = f" ({clip(call.detail, 200)})" if call.detail else ""
    if not call.ok:
        return f"no result: {call.status}{detail}"
    if call.outcome:
        return _WRITE_OUTCOMES.get(call.outcome, call.outcome) + detail
    if call.answer is not None:
        return f"answered {quote(call.answer)}"
    if not call.request.operation.reads:
        return "done" if call.result is None else f"gave {clip(to_json(call.result), 200)}"
    named = [_named(record) for record in call.records[:_RECORDS_NAMED]]
    more = len(call.records) - len(named)
    return f"got {listed([*named, f'{more:,} more'] if more else named)}{detail}"


def _timing(call: Call, earlier: Step | None) -> Iterator[str]:
    if earlier and call.overlaps(earlier.call):
        yield f"It began {duration(call.started - earlier.call.started)} into step {earlier.number}, and overlapped it."
    elif earlier and (pause := call.started - earlier.call.ended) >= _NOTABLE_PAUSE_NS:
        yield f"It began {duration(pause)} after step {earlier.number} had ended."


def _surroundings(call: Call, round_: RecordedRound, model_calls: Sequence[ModelCall]) -> Iterator[str]:
    if call.provoked:
        yield f"It ran under a fault that the kit made on purpose ({round_.start.label})."
    yield from dict.fromkeys(filter(None, (disturbance(each, "its call to the model") for each in model_calls)))


def disturbance(call: ModelCall, name: str = "it") -> str:
    """What the kit did to a model call, if anything."""
    if call.fault:
        return f"The kit made {name} fail ({call.fault})."
    if call.held_until:
        return f"The kit held {name} for {duration(call.held_until - call.started)}."
    return ""


def _answers(call: Call, round_: RecordedRound) -> Iterator[str]:
    for answer in round_.answers:
        if (answer.session, answer.step) == (call.session, call.step) and call.request.op == "recall" and answer.text:
            yield f"From these records, the {answer.answerer} on the buyer's side answered: {quote(answer.text)}"


def _given(call: Call) -> Iterator[tuple[str, str]]:
    """What the candidate chose, and would choose otherwise another time."""
    if call.request.op == "create_scope" and isinstance(call.result, str) and call.result != call.request.scope:
        yield "scope", call.result
    for record in call.records:
        yield "id", record.id
        if record.revision:
            yield "revision", record.revision


def _borrowed(call: Call, given_by: dict[tuple[str, str], int]) -> Iterator[str]:
    """A session's own read comes first: a later one by another session may hold a revision that it must not use."""
    request = call.request
    values = [("scope", request.scope)]
    for record in filter(None, (request.base, *request.seen)):
        values += [("id", record.id), ("revision", record.revision or "")]
    sent = " ".join(f"{unquote(each.url)} {each.body} {each.headers}" for each in call.wire)
    for kind, value in dict.fromkeys(values):
        step = given_by.get((call.session, f"{kind} {value}")) or given_by.get((kind, value))
        if step and (not call.wire or value in sent or to_json(value)[1:-1] in sent):
            yield f"In place of the {kind} {quote(value)}, use the one that you got in step {step}."
