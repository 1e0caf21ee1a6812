"""Finding the calls that a check needs, and saying what is wrong where they won't do."""

from collections.abc import Iterable

from memaccept.evidence.events import WRITES, Call
from memaccept.evidence.transcript import Round
from memaccept.judge.verdicts import Finding, Missing, unverified

_QUOTE_LIMIT = 300
_DETAIL_LIMIT = 1200


def clip(text: str, limit: int = _DETAIL_LIMIT) -> str:
    """Long text loses its middle: a message names its cause at the start or at the end."""
    return text if len(text) <= limit else f"{text[: limit * 2 // 3]} […] {text[-limit // 3 :]}"


def quote(text: str) -> str:
    return f"“{clip(text, _QUOTE_LIMIT)}”"


def listed(items: Iterable[str], last: str = "and") -> str:
    """Items as in a sentence: "a, b and c"."""
    *rest, final = list(items) or ["nothing"]
    return f"{', '.join(rest)} {last} {final}" if rest else final


def sentence(text: str) -> str:
    text = text.rstrip()
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?", "!", ".”")) else ".")


def broke(call: Call) -> bool:
    """Whether the kit, the adapter or the set-up failed in this call."""
    return call.status == "error" or (call.status == "unreachable" and not call.provoked)


def trouble(call: Call) -> Finding:
    """Why a call gave no result."""
    what, detail = f"{call.session}'s `{call.request.op}`", clip(call.detail) or call.status
    if call.status == "unreachable":
        reason = f"The candidate can't be reached for {what}: {detail}"
    elif call.status == "error":
        reason = f"The adapter or the set-up broke in {what}: {detail}"
    elif call.status == "not-offered":
        reason = f"The candidate doesn't offer `{call.request.op}`"
    else:
        reason = f"The call {what} gave no result: {detail}"
    return Finding("error" if broke(call) else "unverified", sentence(reason), (call,))


def not_reached(round_: Round, step: str) -> Missing:
    """The round stopped before a step, or its record is missing."""
    if failed := [call for call in round_.calls if call.status not in ("ok", "not-offered") and not call.provoked]:
        return Missing(trouble(next(filter(broke, failed), failed[0])))
    return Missing(unverified(f"The evidence has no `{step}` step."))


def made(round_: Round, step: str) -> Call:
    """The call of a step, however it ended. After a fallback it is the last one."""
    if calls := round_.at(step):
        return calls[-1]
    raise not_reached(round_, step)


def returned(round_: Round, step: str) -> Call:
    """The call of a step, which must have given a result."""
    call = made(round_, step)
    if not call.ok:
        raise Missing(trouble(call))
    return call


def settled(round_: Round, step: str) -> Call:
    """A read that counts as proof: by a session that wrote nothing, after the full settle time."""
    read = returned(round_, step)
    due = read.started - int(round_.candidate.description.settle_seconds * 1e9)
    for call in round_.calls:
        if call is read:
            break
        if call.request.op in WRITES:
            if call.ended > due:
                raise Missing(unverified(f"The `{step}` read began before the settle time was over.", read))
            if call.session == read.session or (call.pid == read.pid and not round_.candidate.single_client):
                raise Missing(unverified(f"The `{step}` read came from a writer's own process.", read))
    return read


def require_operation(round_: Round, operation: str) -> None:
    refused = any(call.request.op == operation and call.status == "not-offered" for call in round_.calls)
    if refused or operation not in round_.candidate.operations:
        raise Missing(unverified(f"The adapter or the candidate doesn't offer `{operation}`."))


def undecided(write: Call, name: str) -> Finding:
    """Why a write that was neither acknowledged nor refused as a conflict leaves a check open."""
    if broke(write):
        return trouble(write)
    detail = f" ({clip(write.detail, _QUOTE_LIMIT)})" if write.detail else ""
    if write.outcome == "failed":
        how = "was throttled" if write.throttled else "failed"
        return unverified(sentence(f"{name} {how}{detail}, which is not a conflict"), write)
    return unverified(sentence(f"{name} has an unknown outcome{detail}, and may still take effect"), write)
