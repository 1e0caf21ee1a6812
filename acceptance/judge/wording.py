"""Putting an observation into words, last of all. Its kind has the sentence, and this fills it in."""

from collections import defaultdict
from typing import NamedTuple

from memaccept.contract import Record
from memaccept.contract.operations import EXPIRY, Effect
from memaccept.evidence.encoding import to_json
from memaccept.evidence.events import Call
from memaccept.evidence.facts import without_token
from memaccept.judge.log.records import ReadOp, WriteOp
from memaccept.judge.observations import Breach, Observation
from memaccept.judge.prose import clip, listed, quote, sentence

_ANSWERERS = {
    "reader": "the reader",
    "model": "the model",
    "candidate": "the candidate's own answerer",
    "function": "the buyer's answerer",
}
_OUTCOMES = {"applied": "acknowledged", "conflict": "refused", "failed": "reported as failed", "unknown": "sent"}
_HEADINGS = {
    Effect.LISTS: "Stored",
    Effect.FILTERS: "Given",
    Effect.TRACES: "History, oldest first",
    Effect.SEARCHES: "Retrieved",
}
_MAX_DESCRIBED = 8
_MAX_QUOTED_TEXT = 200


class Words(NamedTuple):
    reason: str
    expected: str = ""
    observed: str = ""
    calls: tuple[int, ...] = ()


def in_words(seen: Observation) -> Words:
    slots = _slots(seen)
    reason = f"{sentence(seen.kind.says.format_map(slots))} {seen.postscript}".strip()
    calls = tuple(call.seq for call in seen.witnesses)
    if not isinstance(seen.kind, Breach):
        return Words(reason, calls=calls)
    observed = f"{seen.observed or _observed(seen)} {seen.in_its_favour}".strip()
    return Words(reason, seen.expected or seen.kind.expected.format_map(slots), observed, calls)


def _slots(seen: Observation) -> dict[str, str | None]:
    write, other, read = seen.write, seen.other, seen.read
    answer = read.answer if read else None
    return {
        "write": named(write),
        "other": named(other),
        "read": f"{_who(read.call)}'s {read.operation.noun}" if read else "",
        "scope": f"`{read.scope}`" if read else "",
        "its_scope": f"`{write.scope}`" if write else "",
        "other_scope": f"`{other.scope}`" if other else "",
        "value": write.value if write else "",
        "outcome": _OUTCOMES[write.outcome] if write else "",
        "fate": fate(write.call) if write else "",
        "detail": clip(seen.detail),
        "quoted": quote(seen.detail),
        "raw": quote(read.call.raw) if read else "",
        "answer": quote(answer.text) if answer else "",
        "answerer": _ANSWERERS.get(answer.answerer, "the answerer") if answer else "",
        "incomplete": _why_incomplete(read),
    }


def _who(call: Call) -> str:
    return "the operator" if call.session == "operator" else call.session


def named(write: WriteOp | None) -> str:
    """As in a sentence: "B's update (Riley)"."""
    if write is None:
        return "a write"
    noun = write.operation.noun
    if write.effect is Effect.RESOLVES:
        return f"the operator's {noun} ({write.value or quote(write.text)})"
    if write.effect is Effect.CLEARS or write.operation is EXPIRY:
        return f"the {noun}"
    if not write.text:
        more = ", ".join(f"{name}: {clip(to_json(value), 120)}" for name, value in write.call.request.more.items())
        return f"{_who(write.call)}'s {noun} ({more})" if more else f"{_who(write.call)}'s {noun}"
    if write.value and (write.updates or write.extends or len(write.sentence) > _MAX_QUOTED_TEXT):
        return f"{_who(write.call)}'s {noun} ({write.value})"
    return f"{_who(write.call)}'s write {quote(write.sentence or without_token(write.text))}"


def fate(write: Call) -> str:
    """What became of a write that a check can't rest on."""
    detail = f" ({clip(write.detail, 300)})" if write.detail else ""
    if write.outcome == "conflict":
        return f"was refused{detail}, so the check had nothing to work on"
    if write.outcome == "failed":
        return f"{'was throttled' if write.throttled else 'failed'}{detail}, which is not a conflict"
    return f"has an unknown outcome{detail}, and may still take effect"


def why_no_result(call: Call) -> str:
    what, detail = f"{call.session}'s `{call.request.op}`", clip(call.detail) or call.status
    if call.status == "unreachable":
        return sentence(f"The candidate can't be reached for {what}: {detail}")
    if call.status == "error":
        return sentence(f"The adapter or the set-up broke in {what}: {detail}")
    return sentence(f"The call {what} gave no result: {detail}")


def _why_incomplete(read: ReadOp | None) -> str:
    if read is None or (read.complete and not read.is_proof):
        return "no session that wrote nothing read back after the settle time"
    if read.searches:
        return "the adapter offers no complete listing (`records`)"
    detail = f" ({clip(read.call.detail)})" if read.call.detail else ""
    return f"the {read.operation.noun} is incomplete{detail}"


def _observed(seen: Observation) -> str:
    """What the last witness gave: a read's records or, where a write came after the read, the writes' outcomes."""
    read, writes = seen.read, [write for write in (seen.write, seen.other) if write]
    if read is None or (seen.write and read is seen.write.base_read):
        return sentence(listed(f"{write.call.session} got `{write.outcome}`" for write in writes))
    answered = f" Answered: {quote(read.answer.text)}" if read.answer else ""
    return f"{_HEADINGS[read.operation.effect]}: {_described(read)}.{answered}"


def with_its_status(words: str, record: Record, read: Call) -> str:
    """A history may mark its entries in ways of its own, so one with no status isn't called unmarked."""
    if record.status is None and read.request.operation.effect is Effect.TRACES:
        return words
    return f"{words} ({record.status or 'unmarked'})"


def _described(read: ReadOp) -> str:
    """A read's records in a few words: "Casey (disputed) and Riley (disputed)"."""
    values: defaultdict[int, dict[str, None]] = defaultdict(dict)  # A model may merge several facts into one record.
    for each in read.sightings:
        if each.form in ("as-written", "reworded") and each.write.value:
            values[id(each.record)][each.write.value] = None
    records = [record for record in read.call.records if record.live or read.traces]
    parts = [
        with_its_status(" with ".join(values[id(record)]) or quote(record.text), record, read.call)
        for record in records[:_MAX_DESCRIBED]
    ]
    if len(records) > _MAX_DESCRIBED:
        parts.append(f"{len(records) - _MAX_DESCRIBED} more")
    return listed(parts)
