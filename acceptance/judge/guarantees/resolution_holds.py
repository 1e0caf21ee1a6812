"""`resolution-holds`."""

from bisect import bisect_left
from collections.abc import Iterator

from memaccept.evidence.facts import token_of
from memaccept.judge.answers.grade import grade
from memaccept.judge.findings import Finding, anomaly, doubt, kept, not_taken, nothing_in
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.operations import ReadOp, Sighting, WriteOp
from memaccept.judge.policy import Policy


def check(log: OperationLog, policy: Policy) -> Iterator[Finding]:
    """After an operator's decision, that value alone is current, and answers rest on the operator's write."""
    decisions = [write for write in log.writes if write.kind == "resolve"]
    if not decisions:
        return
    reads = sorted((read for read in log.reads if read.quiet), key=lambda read: read.start)
    starts = [read.start for read in reads]
    for decision in decisions:
        if decision.outcome == "conflict" and log.refused_for_nothing(decision):
            yield anomaly("decision-refused", decision, read=decision.base_read)
        elif not decision.accepted:
            continue
        elif other := log.since_its_read(decision, fact=decision.fact):
            # It may land after the operator has read, and rightly open the dispute again.
            if not other.decided:
                yield not_taken(other)
        else:
            for place in range(bisect_left(starts, decision.end), len(reads)):
                read = reads[place]
                if log.landed(decision.scope, decision.start, read.end, fact=decision.fact, besides=decision):
                    break
                landed = decision.latest + log.settle <= read.start or read is decision.first_seen
                if read.scope == decision.scope and read.kind != "history" and landed:
                    yield from _in_read(decision, read)


def _in_read(decision: WriteOp, read: ReadOp) -> Iterator[Finding]:
    standing = [s for s in read.standing.get(decision.fact, ()) if s.write.origins == decision.origins]
    rests = [_is_decision(sighting, decision) for sighting in standing]
    if other := next((s.write for s in standing if s.write.value != decision.value), None):
        yield anomaly("rejected-value-stands", other, decision, read)
    elif decision.fact in read.unclear:
        yield doubt("unclear-record", read=read, detail=read.unclear[decision.fact].text)
    elif len(standing) == len(read.standing.get(decision.fact, ())) and any(
        s.record.status == "disputed" for s in standing
    ):
        yield anomaly("decision-disputed", decision, read=read)
    elif None in rests and True not in rests:
        yield doubt("decision-unclear", decision, read)
    elif True not in rests and (standing or (read.complete and not read.unmatched)):
        yield Finding("not-met", "decision-not-stored", decision, read=read, by_absence=not standing)
    elif standing and read.independent:
        if read.kind == "records":
            yield nothing_in(read, decision.fact, "listing")
        elif read.asks and read.asks.name == decision.fact and read.answer and not read.answer.error:
            yield from _in_answer(decision, read)


def _in_answer(decision: WriteOp, read: ReadOp) -> Iterator[Finding]:
    assert read.asks
    assert read.answer
    graded = grade(read.answer, read.call.records, read.asks)
    if (graded.stance, graded.value) != ("asserts", decision.value) or graded.invented:
        return  # `answers-follow-memory` has that.
    rests = [_is_decision(s, decision) for s in read.sightings if s.record in graded.support]
    if True in rests:
        yield kept("answer")
    elif None in rests or graded.unplaced:
        yield doubt("decision-unclear", decision, read)
    else:
        yield anomaly("answer-rests-elsewhere", decision, read=read, detail=read.answer.text)


def _is_decision(sighting: Sighting, decision: WriteOp) -> bool | None:
    """Whether a record is the operator's write, and not the proposal of the same value. None where it doesn't show."""
    record = sighting.record
    if decision not in sighting.writes or sighting.form != "reworded" or token_of(record.text):
        return decision in sighting.writes
    if record.actor == decision.actor:
        return True
    for earlier in (each.record for each in decision.had_read if each.write.content == decision.content):
        if (earlier.id, earlier.revision, earlier.text) == (record.id, record.revision, record.text):
            return False if record.actor and record.revision else None
    return True
