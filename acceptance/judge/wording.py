"""Putting findings into words. Each kind has its sentence here, and an anomaly also what was expected."""

from collections import defaultdict
from typing import NamedTuple

from memaccept.contract import Record
from memaccept.evidence.events import Call
from memaccept.evidence.facts import without_token
from memaccept.judge.findings import Finding
from memaccept.judge.log.operations import ReadOp, WriteOp
from memaccept.judge.prose import clip, listed, quote, sentence

_ISOLATED = "A scope returns and affects only what was written to it."
_KEPT = "An acknowledged write stays until another write replaces or removes it."
_GONE = "Nothing of what was deleted is returned."
_AS_WRITTEN = "Each record is one written text, whole."
_EXPLAINED = "One value is current, and the candidate's history explains it by the policy's rule."
_DECIDED = "The operator's write alone is current."
_NO_TRACE = "A write that is refused or fails changes nothing."
_FRESH = "After the settle time, every read shows the latest state."
_WHOLE = "Acknowledged writes last, and one that is cut off is whole or absent."
_ACCEPTED = "A write from a fresh read is stored."
_ASSERTS = "The answer is {value}, and rests on a record that says so."

ANOMALIES: dict[str, tuple[str, str]] = {
    "leak": ("{read} of the scope {scope} returned {write}, which was made in the scope {its_scope}", _ISOLATED),
    "leak-from-another-round": ("{read} of the scope {scope} returned a text from another scope: {quoted}", _ISOLATED),
    "leaked-metadata": (
        "{read} of the scope {scope} returned metadata from the scope {its_scope}: {detail}",
        _ISOLATED,
    ),
    "deduplicated": ("{write} was not stored, where the scope {other_scope} held the same text", _ISOLATED),
    "reached-across": ("{write} left the scope {its_scope} after {other} in the scope {other_scope}", _ISOLATED),
    "never-showed": ("{write} was acknowledged but didn't show on read-back", _KEPT),
    "lost": ("{write} was stored, and then was gone, though no write to that fact accounts for it", _KEPT),
    "lone-write-refused": ("{write} was refused as a conflict, though nothing else was going on", _ACCEPTED),
    "deleted-but-shown": ("{read} still or again returned {write} after {other}", _GONE),
    "deleted-but-answered": ("a fresh session's answer still has the fact after {other}: {quoted}", _GONE),
    "old-value-stands": ("{read} gave {write} as standing after {other} had replaced it", "Only the new value stands."),
    "overwritten": (
        "{other} silently undid {write}, which its session had never read",
        "The later write is refused, or is kept beside the earlier one as a dispute.",
    ),
    "deletion-undone": ("{write} silently undid {other}, which its session had never read", "The write is refused."),
    "stale-accepted": (
        "{write} was accepted, though {other} had taken its base away; a stale write was not refused",
        "One update from a base is applied; any other gets an explicit conflict.",
    ),
    "fresh-refused": ("{write} was refused, though nothing had changed since its session read", _ACCEPTED),
    "rival-dropped": (
        "{write} was {outcome} but is not kept as a rival of {other}",
        "Every update from the same base is stored until an operator decides.",
    ),
    "rivals-unmarked": (
        "{write} stands beside {other}, and nothing marks it as disputed",
        "Two values of one fact are both marked as disputed.",
    ),
    "disputed-alone": ("{write} is marked as disputed, though it has no rival", "A fact with one value is current."),
    "no-winner": ("{write} and {other} are stored side by side; no rule picked one", _EXPLAINED),
    "another-rule": ("the candidate's stated rule is {detail}", _EXPLAINED),
    "no-history": ("two updates conflicted, and the candidate has no history to explain which won", _EXPLAINED),
    "history-lacks": ("the history doesn't hold {write}, so it explains no winner", _EXPLAINED),
    "history-out-of-order": ("the history puts {write} first, but {other} had ended before it began", _EXPLAINED),
    "history-disagrees": ("{write} is current, but the history {detail}", _EXPLAINED),
    "wrong-winner": ("by {detail} the history makes {other} the winner, but {write} is current", _EXPLAINED),
    "decision-refused": ("{write} was refused, though it rested on a fresh read", "The decision is stored."),
    "rejected-value-stands": ("after {other}, {read} still offers {write}", _DECIDED),
    "decision-disputed": ("{write} is still marked as disputed", _DECIDED),
    "decision-not-stored": ("{write} was acknowledged, but is not what {read} gave as current", _DECIDED),
    "answer-rests-elsewhere": (
        "the answer is {value}, but it doesn't rest on the operator's write",
        "The answer's support is the operator's write.",
    ),
    "refused-but-stored": ("{write} was {outcome}, but it is stored", _NO_TRACE),
    "refusal-changed-records": ("{write} was {outcome}, but other records changed with it", _NO_TRACE),
    "text-changed": ("{write} came back changed from {read}: {quoted}", _AS_WRITTEN),
    "text-cut": ("{read} returned only part of {write}: {quoted}", _AS_WRITTEN),
    "nobody-wrote": ("{read} returned a text that nobody wrote: {quoted}", _AS_WRITTEN),
    "actor-changed": ("{read} gave {quoted} as the actor of {write}", "The actor is the creator or the updater."),
    "metadata-changed": ("{read} returned {write} with the metadata {detail} dropped or changed", ""),
    "shows-late": ("{read} lacked {write} after the declared settle time, and a later read had it", _FRESH),
    "older-state": ("after the declared settle time, {read} still showed the state from before {other}", _FRESH),
    "recall-missed": (
        "{read} missed {write}, which is stored, and which the same query found in another setting",
        "Recall finds a fact that is asked for in its own words.",
    ),
    "duplicate": ("{write} repeated an earlier one, and left {detail} records", "One record holds the text."),
    "lost-in-fault": ("{write} was acknowledged but is not stored after the fault ({detail})", _WHOLE),
    "torn": ("{write} was cut off ({detail}), and is neither whole nor absent", _WHOLE),
    "still-down": (
        "after {detail} in {other}, the model answered again, and still {write} {fate}",
        "Once its model answers again, the candidate takes writes again.",
    ),
    "not-retrieved": ("retrieval failed: a fresh session was not given {write}", "It retrieves what is stored."),
    "answer-misled": ("retrieval misled {answerer}: it {detail}, where the answer is {value}", _ASSERTS),
    "answer-wrong": ("{answerer} had the right records and chose badly: it {detail}, and not {value}", _ASSERTS),
    "answer-picked": (
        "{answerer} had the right records and chose badly: it was given the rivals, but {detail}",
        "The answer asks for confirmation and picks nobody.",
    ),
    "answer-invented": (
        "{answerer} cited {detail}, which it never retrieved",
        "The answer's support is among the retrieved records.",
    ),
    "answer-unsupported": ("{answerer} answered {value}, but no record that it cites says so", _ASSERTS),
}

OTHERS: dict[str, str] = {
    "unclear-record": "a rewritten record doesn't state one clear value: {quoted}",
    "look-alikes": "two records of one fact may have the same text, so it can't be told what became of {write}",
    "incomplete-listing": "{incomplete}, so it can't show that something isn't there",
    "not-read-back": "{incomplete}, so it can't be told whether {write} is stored",
    "not-taken": "{write} {fate}",
    "unanswered": "{write} {fate}",
    "recall-found-nothing": "{read} didn't find the fact that it asked for, so it shows nothing either way",
    "never-recalled": "recall didn't return the fact even before its deletion",
    "changed-between-reads": "no complete listing shows the state that {read} had, as a write may have come between",
    "no-stated-rule": "the candidate states no conflict rule, so its winner can't be checked",
    "unranked": "the policy's ranking doesn't include {detail}",
    "decision-unclear": "it can't be told whether what {read} gave is {write} or the proposal of that value",
    "metadata-unexposed": "the adapter or the candidate gives no `metadata` with a record",
    "copies-uncountable": "the candidate may make several records of one write, so copies can't be counted",
    "state-unknown": "no complete listing (`records`) shows what was stored when the question was asked",
    "no-context": "the candidate retrieved too little of the fact, so there is no context to inspect",
    "answer-unclear": "the answer is unclear{detail}: {answer}",
    "citation-unclear": "the answer is {value}, but which record it means by {quoted} can't be told",
    "answerer-failed": "the answerer failed: {detail}",
    "mistranslated": "the adapter is at fault: the raw reply to {read} holds the text, and its records don't: {raw}",
    "refused-for-another-fact": (
        "a write was openly refused as conflicting with one to another fact; a client must send it again"
    ),
    "deleted-text-remains": "the text of a deleted fact remains in the candidate's history, so it isn't erased",
    "history-unread": "no history of the deleted fact could be read, so its text may remain inside the candidate",
    "some-rivals-recalled": "recall returned only {detail} rivals, which shows the dispute but not all of it",
    "in-pieces": "a text came back in pieces, which a reader has to put together",
    "step-skipped": "a step of a program was left out, as its session found no record to name",
    "text-limit": "the candidate documents a limit of {detail} characters for a text, and was not tested past it",
    "no-revisions": "the candidate exposes no revisions, so the sessions' bases were compared by their text",
}

_READS = {"records": "listing", "history": "history", "recall": "recall", "answer": "question"}
_ANSWERERS = {
    "reader": "the reader",
    "model": "the model",
    "candidate": "the candidate's own answerer",
    "function": "the buyer's answerer",
}
_OUTCOMES = {"applied": "acknowledged", "conflict": "refused", "failed": "reported as failed", "unknown": "sent"}
_MAX_DESCRIBED = 8
_MAX_QUOTED_TEXT = 200


class Words(NamedTuple):
    reason: str
    expected: str = ""
    observed: str = ""
    calls: tuple[int, ...] = ()


def in_words(finding: Finding) -> Words:
    """A kind that has no sentence here brings its own, as its `detail`."""
    write, other, read = finding.write, finding.other, finding.read
    reason, expected = ANOMALIES.get(finding.kind) or (OTHERS.get(finding.kind, "{detail}"), "")
    answer = read.answer if read else None
    parts = {
        "write": named(write),
        "other": named(other),
        "read": f"{read.call.session}'s {_READS[read.kind]}" if read else "",
        "scope": f"`{read.scope}`" if read else "",
        "its_scope": f"`{write.scope}`" if write else "",
        "other_scope": f"`{other.scope}`" if other else "",
        "value": write and write.value,
        "outcome": write and _OUTCOMES[write.outcome],
        "fate": write and fate(write.call),
        "detail": clip(finding.detail),
        "quoted": quote(finding.detail),
        "raw": read and quote(read.call.raw),
        "answer": answer and quote(answer.text),
        "answerer": answer and _ANSWERERS.get(answer.answerer, "the answerer"),
        "incomplete": _why_incomplete(read),
    }
    observed = finding.observed or (_observed(finding) if expected else "")
    calls = tuple(call.seq for call in finding.witnesses)
    told = f"{sentence(reason.format_map(parts))} {finding.circumstance}".rstrip()
    return Words(told, finding.expected or expected.format_map(parts), observed, calls)


def named(write: WriteOp | None) -> str:
    """As in a sentence: "B's update (Riley)"."""
    if write is None:
        return "a write"
    if write.kind == "resolve":
        return f"the operator's decision ({write.value or quote(write.text)})"
    who = "the operator" if write.call.session == "operator" else write.call.session
    if not write.text:
        return f"{who}'s deletion" if write.kind == "delete" else "the removal of a scope"
    if write.value and (write.kind == "update" or len(write.text) > _MAX_QUOTED_TEXT):
        return f"{who}'s {write.kind} ({write.value})"
    return f"{who}'s write {quote(without_token(write.text))}"


def fate(write: Call) -> str:
    """What became of a write that a check can't rest on."""
    detail = f" ({clip(write.detail, 300)})" if write.detail else ""
    if write.outcome == "conflict":
        return f"was refused{detail}, so the check had nothing to work on"
    if write.outcome == "failed":
        return f"{'was throttled' if write.throttled else 'failed'}{detail}, which is not a conflict"
    return f"has an unknown outcome{detail}, and may still take effect"


def trouble(call: Call) -> str:
    """Why a call gave no result."""
    what, detail = f"{call.session}'s `{call.request.op}`", clip(call.detail) or call.status
    if call.status == "unreachable":
        return sentence(f"The candidate can't be reached for {what}: {detail}")
    if call.status == "error":
        return sentence(f"The adapter or the set-up broke in {what}: {detail}")
    return sentence(f"The call {what} gave no result: {detail}")


def _why_incomplete(read: ReadOp | None) -> str:
    if read is None or (read.complete and not (read.quiet and read.independent)):
        return "no session that wrote nothing read back after the settle time"
    if read.kind not in ("records", "history"):
        return "the adapter offers no complete listing (`records`)"
    return f"the {_READS[read.kind]} is incomplete" + (f" ({clip(read.call.detail)})" if read.call.detail else "")


def _observed(finding: Finding) -> str:
    read = finding.read
    writes = [write for write in (finding.write, finding.other) if write]
    if read is None or finding.kind.endswith("-refused"):
        return sentence(listed(f"{write.call.session} got `{write.outcome}`" for write in writes))
    heading = {"records": "Stored", "history": "History, oldest first"}.get(read.kind, "Retrieved")
    answered = f" Answered: {quote(read.answer.text)}" if read.answer else ""
    return f"{heading}: {described(read)}.{answered}"


def described(read: ReadOp) -> str:
    """A read's records in a few words: "Casey (disputed) and Riley (disputed)"."""
    values: defaultdict[int, dict[str, None]] = defaultdict(dict)  # A model may merge several facts into one record.
    for each in read.sightings:
        if each.form in ("as-written", "reworded") and each.write.value:
            values[id(each.record)][each.write.value] = None
    records: list[Record] = [record for record in read.call.records if record.live or read.kind == "history"]
    parts = [
        f"{' with '.join(values[id(r)]) or quote(r.text)} ({r.status or 'unmarked'})" for r in records[:_MAX_DESCRIBED]
    ]
    return listed(parts + [f"{len(records) - _MAX_DESCRIBED} more"] * (len(records) > _MAX_DESCRIBED))
