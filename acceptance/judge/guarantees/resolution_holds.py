"""`resolution-holds`."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from memaccept.contract.operations import Effect
from memaccept.evidence.facts import token_of
from memaccept.judge import excuses
from memaccept.judge.answers.grade import grade
from memaccept.judge.doubts import kept_if_complete, not_taken, unclear_in
from memaccept.judge.guarantee import POLICIES, Guarantee, Terms
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import ReadOp, Sighting, WriteOp
from memaccept.judge.observations import UNCLEAR_RECORD, Breach, Doubt, Observation, Trial

_DECIDED = "The operator's write alone is current."
_RULED = "A person ruled which value of a fact is right."

DECISION_REFUSED = Breach(
    "decision-refused",
    "{write} was refused, though it rested on a fresh read",
    expected="The decision is stored.",
    title="A person's ruling was refused",
    story="A person read the latest state of a fact and ruled which value is right. The store refused the ruling.",
)
REJECTED_VALUE_STANDS = Breach(
    "rejected-value-stands",
    "after {other}, {read} still offers {write}",
    expected=_DECIDED,
    title="A rejected value is still handed out",
    story=f"{_RULED} Afterwards the store still handed out another value.",
)
DECISION_DISPUTED = Breach(
    "decision-disputed",
    "{write} is still marked as disputed",
    expected=_DECIDED,
    title="A settled dispute is still marked as open",
    story=f"{_RULED} The store still marks that value as disputed.",
)
DECISION_NOT_STORED = Breach(
    "decision-not-stored",
    "{write} was acknowledged, but is not what {read} gave as current",
    expected=_DECIDED,
    title="A person's ruling didn't hold",
    story=f"{_RULED} Afterwards the store didn't give that ruling as the one true value.",
)
ANSWER_RESTS_ELSEWHERE = replace(
    DECISION_NOT_STORED,
    id="answer-rests-elsewhere",
    says="the answer is {value}, but it doesn't rest on the operator's write",
    expected="The answer's support is the operator's write.",
)
DECISION_UNCLEAR = Doubt(
    "decision-unclear",
    "it can't be told whether what {read} gave is {write} or the proposal of that value",
    remedy=UNCLEAR_RECORD.remedy,
)
IN_A_LISTING = Trial("listing", under="listings")
IN_AN_ANSWER = Trial("answer", under="answers")


def check(log: OperationLog, terms: Terms) -> Iterator[Observation]:
    """After an operator's decision, that value alone is current until the next write, and answers rest on it."""
    quiet_reads = sorted((read for read in log.reads if read.quiet and not read.traces), key=lambda read: read.start)
    for decision in (write for write in log.writes if write.effect is Effect.RESOLVES and not write.has_a_foreign_id):
        was_refused = decision.outcome == "conflict"
        if was_refused and not (excuses.conflict_is_fair(log, decision) or excuses.may_have_met_a_lock(log, decision)):
            yield DECISION_REFUSED.seen(decision, read=decision.base_read)
        elif not log.fate(decision).accepted:
            continue
        elif other := log.since_its_read(decision, fact=decision.fact):
            # It may have landed after the operator read, and rightly opened the dispute again.
            if not log.fate(other).decided:
                yield not_taken(other)
        else:
            for read in _while_it_is_the_last_word(log, decision, quiet_reads):
                yield from _in_read(log, decision, read)


def _while_it_is_the_last_word(log: OperationLog, decision: WriteOp, reads: Sequence[ReadOp]) -> Iterator[ReadOp]:
    fate = log.fate(decision)
    for read in islice(reads, bisect_left(reads, decision.end, key=lambda read: read.start), None):
        if log.timeline.landed(decision.scope, decision.start, read.end, fact=decision.fact, besides=decision):
            return
        if read.scope == decision.scope and (fate.latest + log.settle <= read.start or read is fate.first_seen):
            yield read


def _in_read(log: OperationLog, decision: WriteOp, read: ReadOp) -> Iterator[Observation]:
    standing = [each for each in read.of(decision.fact) if log.are_of_one_record(each.write, decision)]
    # Another record of the fact may rightly be in dispute with this one.
    is_the_only_record = len(standing) == len(read.of(decision.fact))
    is_the_decision = {_is_the_decision(sighting, decision) for sighting in standing}
    if rejected := next((each.write for each in standing if each.write.value != decision.value), None):
        yield REJECTED_VALUE_STANDS.seen(rejected, decision, read)
    elif unclear := unclear_in(log, read, decision.fact):
        yield unclear
    elif is_the_only_record and any(each.is_disputed for each in standing):
        yield DECISION_DISPUTED.seen(decision, read=read)
    elif True in is_the_decision:
        yield from _with_the_decision_standing(log, decision, read)
    elif None in is_the_decision:
        yield DECISION_UNCLEAR.seen(decision, read=read)
    elif standing or (read.complete and not read.unmatched):
        yield DECISION_NOT_STORED.seen(decision, read=read, by_absence=not standing)


def _with_the_decision_standing(log: OperationLog, decision: WriteOp, read: ReadOp) -> Iterator[Observation]:
    if read.independent and read.lists:
        yield kept_if_complete(IN_A_LISTING, log, read, decision.fact)
    if not (read.independent and read.asks and read.asks.name == decision.fact and read.answer) or read.answer.error:
        return
    graded = grade(read.answer, read.call.records, read.asks)
    if (graded.stance, graded.value) != ("asserts", decision.value) or graded.invented:
        return  # `answers-follow-memory` has that.
    rests_on_it = {_is_the_decision(each, decision) for each in read.sightings if each.record in graded.support}
    if True in rests_on_it:
        yield IN_AN_ANSWER.seen()
    elif None in rests_on_it or graded.unplaced:
        yield DECISION_UNCLEAR.seen(decision, read=read)
    else:
        yield ANSWER_RESTS_ELSEWHERE.seen(decision, read=read, detail=read.answer.text)


def _is_the_decision(sighting: Sighting, decision: WriteOp) -> bool | None:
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


GUARANTEE = Guarantee(
    check=check,
    title="A person's ruling on a dispute takes effect",
    rank=100,
    required_by=POLICIES,
    suite="conflict",
    goes_without_saying=False,
    breaches=(DECISION_REFUSED, REJECTED_VALUE_STANDS, DECISION_DISPUTED, DECISION_NOT_STORED, ANSWER_RESTS_ELSEWHERE),
    trials=(IN_A_LISTING, IN_AN_ANSWER),
)
