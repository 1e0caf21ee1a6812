"""The long form of the sanity check: each operation, used alone, does what the contract says."""

from memaccept.evidence.events import Call
from memaccept.evidence.transcript import Round
from memaccept.judge.calls import made, quote, returned, settled
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.checks.sanity import BLAME, shows
from memaccept.judge.readings import Reading
from memaccept.judge.verdicts import Finding, attempt, met, unverified
from memaccept.specs.sanity import FACTS


class Judge(CaseJudge[None]):
    layers = ("records", "recall", "scopes", "clear")

    def round(self, round_: Round) -> Findings:
        checks = {"records": _records, "recall": _recall, "scopes": _scopes, "clear": _clear}
        optional = {"history": _history, "answer": _answer, "resolve": _resolve, "delete": _delete}
        offered = {call.request.op for call in round_.calls if call.status != "not-offered"}
        checks |= {op: check for op, check in optional.items() if op in offered}
        return {op: attempt(check, round_) for op, check in checks.items()}


def _wrong(reason: str, *calls: Call) -> Finding:
    return Finding("not-met", f"{reason} {BLAME}", calls)


def _reading(round_: Round, step: str) -> Reading:
    return Reading(round_, FACTS, settled(round_, step))


def _records(round_: Round) -> Finding:
    reading = _reading(round_, "after-update")
    if not reading.complete:
        return reading.incomplete("no run can be met")
    kept = " The store keeps the old value current after an update." * bool(reading.standing(made(round_, "add")))
    return met(f"The listing is read to its end.{kept}")


def _recall(round_: Round) -> Finding:
    reading, write = _reading(round_, "recall"), made(round_, "add")
    if reading.standing(write):
        return met("A fresh session recalls a stored fact.")
    reason = f"A fresh session doesn't recall the only stored fact. {BLAME}"
    return reading.doubt(write) or unverified(reason, reading.call)


def _scopes(round_: Round) -> Finding:
    reading = _reading(round_, "other-scope")
    if reading.standing(made(round_, "add")):
        return _wrong("A fact shows in a scope that it was not written to.", reading.call)
    return met("Another scope doesn't see the fact.")


def _history(round_: Round) -> Finding:
    returned(round_, "after-update-history")
    histories = [Reading(round_, FACTS, call) for call in round_.at("after-update-history") if call.ok]
    added, updated = made(round_, "add"), made(round_, "update")
    for history in histories:
        old, new = history.position(added), history.position(updated)
        if old is not None and new is not None:
            return (
                met("It holds both revisions, oldest first.")
                if old < new
                else _wrong("It is newest first.", history.call)
            )
    lacking = added if histories[0].position(added) is None else updated
    return histories[0].doubt(lacking) or _wrong("It doesn't hold both revisions.", histories[0].call)


def _answer(round_: Round) -> Finding:
    call = returned(round_, "answer")
    if not call.records:
        return unverified("The answer comes with no retrieved records, so it can't be judged.", call)
    return met(f"It answers from retrieved records: {quote(call.answer or '')}")


def _resolve(round_: Round) -> Finding:
    finding = shows(round_, "resolve")
    return met("A lone resolution shows on read-back.") if finding.verdict == "met" else finding


def _delete(round_: Round) -> Finding:
    delete, reading = returned(round_, "delete"), _reading(round_, "after-delete")
    if delete.request.base and any(record.text == delete.request.base.text for record in reading.live):
        return _wrong(f"A record is still listed after its delete was `{delete.outcome}`.", delete, reading.call)
    return met("A deleted record is gone.") if reading.complete else reading.incomplete("its absence isn't shown")


def _clear(round_: Round) -> Finding:
    returned(round_, "clear")
    reading = _reading(round_, "after-clear")
    if any(FACTS.values_in(record.text) for record in reading.live):
        return _wrong("A fact is still there after its scope was removed.", reading.call)
    return met("A removed scope is empty.") if reading.complete else reading.incomplete("its emptiness isn't shown")
