"""A candidate answers neither for its model's choices, nor for what the gateway did to its calls."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from memaccept.evidence.events import FAILED_DATABASE, SANITY, WITHHELD, Call, ModelCall, Settings
from memaccept.evidence.transcript import RecordedRound
from memaccept.judge.doubts import NOT_TAKEN, UNANSWERED
from memaccept.judge.guarantees.scopes_are_isolated import DEDUPLICATED
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import WriteOp
from memaccept.judge.observations import Doubt, Mishap, Observation, Observations, Remark, Source
from memaccept.judge.prose import clip
from memaccept.judge.wording import in_words, named

MODEL_TROUBLE = Mishap("model-trouble")
MODEL_CHOSE_BADLY = Mishap(
    "model-chose-badly", "{detail} A model chose what to store, so check the model and the adapter"
)
IN_A_CONTROL = Doubt(
    "also-in-a-control",
    "{detail} That was with nothing held or failed, so no race is blamed for it",
    source=Source.MODEL,
)
NO_CONTROL = Doubt("no-control", source=Source.POSSIBLE_BREACH)
STAND_IN_OMITTED = Doubt(
    "stand-in-omitted", "no reply of the stand-in had the value of {write}, so the candidate isn't blamed"
)
STAND_IN_CANNOT_TELL = Doubt(
    "stand-in-cannot-tell",
    "a stand-in can't tell what {write} corrects, as it is in your own words, so the candidate isn't blamed",
    source=Source.MODEL,
    remedy="Give the product a real model with `--mem-upstream`.",
)
FACTS_PASSED_OVER = Remark("stand-in-omitted", "the stand-in passed some facts over, so those writes show nothing")
BROKEN_IN_A_CONTROL = Remark("also-in-a-control", "`{detail}` was broken with no race too, so no race is blamed for it")
MERGED_RECORD = Remark(
    "merged-record",
    "the candidate merges facts into one record, so a fact went when that record was replaced or deleted",
)


def with_allowances(round_: RecordedRound) -> RecordedRound:
    """The round's calls as the guarantees should see them."""
    round_ = _with_a_failed_database(round_)
    disturbed = [each for each in round_.model_calls if each.held_until or each.fault]
    if not disturbed:
        return round_
    return replace(round_, calls=[_allowed(call, disturbed, round_.calls) for call in round_.calls])


def _with_a_failed_database(round_: RecordedRound) -> RecordedRound:
    """A library that raises when its database is cut off has told its caller. The adapter didn't break."""
    calls = round_.calls
    for note in round_.notes:
        if note.data.get("kind") == FAILED_DATABASE and note.data.get("bit"):
            cut_off = next((call for call in reversed(calls) if call.seq < note.seq), None)
            calls = [replace(c, status="unavailable") if c is cut_off and c.status == "error" else c for c in calls]
    return round_ if calls is round_.calls else replace(round_, calls=calls)


def _allowed(call: Call, disturbed: list[ModelCall], calls: list[Call]) -> Call:
    """A write lasts while background work is held: its own, or work that its own may be queued behind."""
    holds = [each for each in disturbed if each.held_until and call.request.operation.has_outcome]
    ends = [
        each.held_until
        for each in holds
        if each.made_for(call) or (each.started < call.started and _in_background(each, calls))
    ]
    # An exception is how a library tells its caller of a failure, and the control shows that the adapter works.
    failed = any(each.fault and each.started < call.ended for each in disturbed) and call.request.operation.has_outcome
    return replace(
        call,
        ended=max([call.ended, *ends]),
        status="unavailable" if failed and call.status == "error" else call.status,
        provoked=call.provoked and call.status != "timeout",  # The model had recovered long before that.
    )


def _in_background(held: ModelCall, calls: list[Call]) -> bool:
    return any(held.made_for(call) and call.ended < held.held_until for call in calls)


def model_trouble(round_: RecordedRound) -> Observation | None:
    """A call that the model or the stand-in didn't answer, and that no retry made good."""
    for number, call in enumerate(round_.model_calls):
        if call.unscripted or (call.trouble and not any(_retries(call, each) for each in round_.model_calls[number:])):
            return MODEL_TROUBLE.seen(detail=clip(call.trouble))
    return None


def _retries(failed: ModelCall, later: ModelCall) -> bool:
    same = (later.route, later.session, later.call_started) == (failed.route, failed.session, failed.call_started)
    return same and not later.trouble


def fairly(log: OperationLog, found: Observations, settings: Settings) -> Observations:
    """A round's observations, with no breach left that the model may be to blame for."""
    round_, fair = log.round, found
    is_the_opening = round_.start.case == SANITY and not round_.was_set_aside
    if is_the_opening and not all(call.embeds for call in round_.model_calls):
        return {name: list(map(_blaming_the_set_up, each)) for name, each in found.items()}
    if settings.stand_in and log.description.rewrites_text:
        fair = {name: list(_without_the_stand_ins_omissions(log, each)) for name, each in fair.items()}
    if controls := {note.data["scope"] for note in round_.notes if note.name == "control"}:
        fair = {name: list(_against_controls(log, name, each, controls)) for name, each in fair.items()}
    if any(note.data.get("rehearsal") for note in round_.notes):
        return fair | {"writes-are-kept": list(map(_blaming_the_set_up, found["writes-are-kept"]))}
    return fair


def _without_the_stand_ins_omissions(log: OperationLog, found: Sequence[Observation]) -> Iterator[Observation]:
    """A real model is part of the product as it is used. A script that makes nothing of a text is not."""
    for seen in found:
        writes = [write for write in (seen.write, seen.other) if write and seen.is_breach]
        if omitted := next((write for write in writes if _was_omitted(log, write)), None):
            yield STAND_IN_OMITTED.seen(omitted, read=seen.read)
            yield FACTS_PASSED_OVER.seen()
        elif correction := next((write for write in writes if write.updates and not write.value), None):
            yield STAND_IN_CANNOT_TELL.seen(correction, read=seen.read)
        else:
            yield seen


def _was_omitted(log: OperationLog, write: WriteOp) -> bool:
    own = [call for call in log.round.model_calls if call.made_for(write.call)]
    replies = [call.reply.casefold() for call in own if not call.embeds and call.reply != WITHHELD]
    if log.fate(write).last_shown or not (write.value and replies) or any(call.fault for call in own):
        return False
    # The script's answer may be JSON, inside the JSON of the reply.
    answers = {write.value, *(each for fact in log.facts for each in fact.spelt(write.value))}
    answers |= {json.dumps(each, ensure_ascii=escaped)[1:-1] for each in answers for escaped in (True, False)}
    return not any(json.dumps(answer)[1:-1].casefold() in reply for answer in answers for reply in replies)


def _blaming_the_set_up(seen: Observation) -> Observation:
    if seen.is_breach or seen.kind in (NOT_TAKEN, UNANSWERED):
        return seen._replace(kind=MODEL_CHOSE_BADLY, detail=in_words(seen).reason)
    return seen


def _against_controls(
    log: OperationLog, guarantee: str, found: Sequence[Observation], controls: set[str]
) -> Iterator[Observation]:
    """A breach stands only if every control ran to its end, and none has a breach or a doubt about that fact."""
    found = [each for each in found if not (_lost_its_record(log, each) or _blames_a_control(each, controls))]
    amiss = [each for each in found if each.verdict in ("not-met", "unverified") and _scope(each) in controls]
    amiss.sort(key=lambda each: not each.is_breach)
    finished = _ran_to_their_end(log, controls)
    for seen in found:
        alike = next((each for each in amiss if _about_one_fact(each, seen)), None)
        if not seen.is_breach:
            yield seen
        elif finished and not alike:
            yield seen if guarantee == "survives-faults" else _with_its_cause(log, seen)  # That names its own.
        elif alike is None or not alike.is_breach:
            unclear = f" {in_words(alike).reason}" if alike else ""
            reason = f"{in_words(seen).reason} No control shows whether that takes a race.{unclear}"
            yield NO_CONTROL.seen(seen.write, read=seen.read, detail=reason)
        elif _went_with_its_record(log, seen) and _went_with_its_record(log, alike):
            yield MERGED_RECORD.seen()
        else:
            yield IN_A_CONTROL.seen(alike.write, alike.other, alike.read, detail=in_words(alike).reason)
            yield BROKEN_IN_A_CONTROL.seen(detail=guarantee)


def _with_its_cause(log: OperationLog, breach: Observation) -> Observation:
    """The disturbed write is part of the proof. Of several, it is the last before the breach was seen."""
    seen_at = breach.read.end if breach.read else float("inf")
    for call in reversed(log.round.model_calls):
        write = next((write for write in log.writes if call.made_for(write.call)), None)
        if write and write.start < seen_at and (call.held_until or call.fault):
            subject = f"a model call of {'that write' if write is breach.write and not breach.other else named(write)}"
            if call.fault:
                postscript = f"The kit had made {subject} fail ({call.fault})."
            else:
                postscript = f"The kit had held {subject}, and neither serial order shows this."
            return breach._replace(also=(*breach.also, write.call), postscript=postscript)
    return breach


def _blames_a_control(seen: Observation, controls: set[str]) -> bool:
    """A control has the same texts on purpose, so they explain no loss. `writes-are-kept` reports that loss."""
    return seen.kind is DEDUPLICATED and any(write and write.scope in controls for write in (seen.write, seen.other))


def _scope(seen: Observation) -> str:
    operation = seen.read or seen.write
    return operation.scope if operation else ""


def _about_one_fact(first: Observation, second: Observation) -> bool:
    return not (first.write and second.write) or first.write.fact == second.write.fact


def _ran_to_their_end(log: OperationLog, controls: set[str]) -> bool:
    """Nor may a control have left out a step that the race took, as where its session found no record to name."""
    skipped = Counter(note.data.get("control") for note in log.round.notes if note.name == "skipped")
    if any(steps > skipped[None] for steps in skipped.values()):
        return False
    writes = [write for write in log.writes if write.scope in controls]
    return bool(writes) and all(log.fate(write).read_back and write.outcome != "unknown" for write in writes)


def _went_with_its_record(log: OperationLog, seen: Observation) -> bool:
    """Whether a write is missing after a later one changed or deleted a record that a model may have merged it into."""
    write, read = seen.write, seen.read
    if not (write and read and seen.by_absence and log.description.rewrites_text):
        return False
    later = (other for other in log.writes if other.scope == write.scope and other.end > write.start)
    return any(
        each.base and log.fate(each).accepted and each.fact != write.fact and each.start < read.end for each in later
    )


def _lost_its_record(log: OperationLog, seen: Observation) -> bool:
    """Whether a write failed after another one had let a model rewrite the scope. That may replace any record."""
    write = seen.write
    if not (write and seen.kind is NOT_TAKEN and write.base and log.description.rewrites_text):
        return False
    return write.outcome == "failed" and log.since_its_read(write, fact=None) is not None
