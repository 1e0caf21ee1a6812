"""`answers-follow-memory`."""

from collections.abc import Iterator
from dataclasses import replace

from memaccept.evidence.facts import Fact
from memaccept.judge.answers.grade import Grade, grade
from memaccept.judge.doubts import NEEDS_A_LISTING, NEEDS_A_SEARCH
from memaccept.judge.guarantee import POLICIES, Guarantee, Terms
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import ReadOp, WriteOp
from memaccept.judge.observations import UNCLEAR_RECORD, Breach, Doubt, Mishap, Observation, Remark, Trial
from memaccept.judge.prose import listed

_ASSERTS = "The answer is {value}, and rests on a record that says so."
_WELL_SERVED = "An assistant was given the right records by the store."
_READ_IT = (
    "A person has to read the unclear answers, which the report lists, unless a grader that you name with "
    "`--mem-grader` can. An answerer of your own leaves no doubt if it returns `value` and `support` with its `answer`."
)

NOT_RETRIEVED = Breach(
    "not-retrieved",
    "retrieval failed: a fresh session was not given {write}",
    expected="It retrieves what is stored.",
    title="An assistant wasn't given a stored fact",
    story="An assistant was asked about a fact that is in the store. The store's search didn't give it all that it "
    "needed to answer.",
)
ANSWER_MISLED = Breach(
    "answer-misled",
    "retrieval misled {answerer}: it {detail}, where the answer is {value}",
    expected=_ASSERTS,
    title="The store misled an assistant",
    story="An assistant was asked about a stored fact. The store's search gave it records that differ from what is "
    "current, and it answered wrongly.",
)
ANSWER_WRONG = Breach(
    "answer-wrong",
    "{answerer} had the right records and chose badly: it {detail}, and not {value}",
    expected=_ASSERTS,
    title="An assistant answered wrongly",
    story=f"{_WELL_SERVED} It still didn't give the stored value.",
)
ANSWER_PICKED = Breach(
    "answer-picked",
    "{answerer} had the right records and chose badly: it was given the rivals, but {detail}",
    expected="The answer asks for confirmation and picks nobody.",
    title="An assistant ignored a dispute",
    story=f"{_WELL_SERVED} They showed that a fact is in dispute, yet it didn't ask for confirmation.",
)
ANSWER_INVENTED = Breach(
    "answer-invented",
    "{answerer} cited {detail}, which it never retrieved",
    expected="The answer's support is among the retrieved records.",
    title="An assistant cited a record that it never saw",
    story="An assistant named a record as the source of its answer. The store had not given it that record.",
)
ANSWER_UNSUPPORTED = Breach(
    "answer-unsupported",
    "{answerer} answered {value}, but no record that it cites says so",
    expected=_ASSERTS,
    title="An answer didn't follow from what is stored",
    story="An assistant was asked about a stored fact. Its answer doesn't follow from the records that it cites.",
)
STATE_UNKNOWN = Doubt(
    "state-unknown",
    "no complete listing (`records`) shows what was stored when the question was asked",
    remedy=NEEDS_A_LISTING,
)
NO_CONTEXT = Doubt(
    "no-context",
    "the candidate retrieved too little of the fact, so there is no context to inspect",
    remedy=NEEDS_A_SEARCH,
)
ANSWER_UNCLEAR = Doubt("answer-unclear", "the answer is unclear{detail}: {answer}", remedy=_READ_IT)
CITATION_UNCLEAR = replace(
    ANSWER_UNCLEAR,
    id="citation-unclear",
    says="the answer is {value}, but which record it means by {quoted} can't be told",
)
ANSWERER_FAILED = Mishap("answerer-failed", "the answerer failed: {detail}")
SOME_RIVALS_RECALLED = Remark(
    "some-rivals-recalled", "recall returned only {detail} rivals, which shows the dispute but not all of it"
)
BEFORE_A_RESOLUTION = Trial("unresolved", under="a question after updates")
AFTER_A_RESOLUTION = Trial("resolved", under="a question after a resolution")

_ENOUGH_RIVALS = 2
"""Recall returns its best few, so of many rivals, two are enough to show the dispute."""


def check(log: OperationLog, terms: Terms) -> Iterator[Observation]:
    """A fresh session's answer is the one value that is stored or, where rivals stand, a request for confirmation."""
    for read in log.reads:
        if read.answer is None:
            continue
        if read.answer.error:
            yield ANSWERER_FAILED.seen(read=read, detail=read.answer.error)
        elif read.asks and (snapshot := log.snapshot_beside(read)):
            yield from _against_what_is_stored(log, read, read.asks, snapshot)
        elif read.asks:
            yield STATE_UNKNOWN.seen(read=read)


def _against_what_is_stored(log: OperationLog, read: ReadOp, fact: Fact, snapshot: ReadOp) -> Iterator[Observation]:
    stored = {sighting.write.value: sighting.write for sighting in snapshot.of(fact.name)}
    if unclear := log.unclear(snapshot).get(fact.name) or log.unclear(read).get(fact.name):
        yield UNCLEAR_RECORD.seen(read=read, detail=unclear.text)
    elif _leaves_one_right_answer(log, snapshot, fact, stored):
        yield _retrieval_and_answer(log, read, fact, stored)
        given, rivals = len(read.of(fact.name)), len(snapshot.of(fact.name))
        if _ENOUGH_RIVALS <= given < rivals:
            yield SOME_RIVALS_RECALLED.seen(detail=f"{given} of the {rivals}")


def _leaves_one_right_answer(
    log: OperationLog, snapshot: ReadOp, fact: Fact, stored: dict[str | None, WriteOp]
) -> bool:
    """After a deletion `deleted-stays-gone` has the answer, and two adds needn't be seen as rivals."""
    is_one_record = len({log.fate(write).origins for write in stored.values()}) == 1
    # Rivals that agree leave either answer open, and `rivals-are-marked` has a mark with no rival.
    is_a_lone_disputed_value = len(stored) == 1 and any(each.is_disputed for each in snapshot.of(fact.name))
    return is_one_record and not is_a_lone_disputed_value


def _retrieval_and_answer(
    log: OperationLog, read: ReadOp, fact: Fact, stored: dict[str | None, WriteOp]
) -> Observation:
    assert read.answer
    if not any(fact.values_in(record.text) for record in read.call.records):
        return NO_CONTEXT.seen(read=read)
    given = {sighting.write.value for sighting in read.of(fact.name)}
    graded = grade(read.answer, read.call.records, fact)
    if len(given & stored.keys()) >= min(len(stored), _ENOUGH_RIVALS):
        due = next(iter(stored.values())) if len(stored) == 1 else None
        return _answer(read, fact, graded, due, was_given_more=given != stored.keys())
    if len(stored) > 1 and len(read.standing) > 1:  # Other facts may have crowded a rival out.
        return _followed(read) if graded.stance == "defers" else NO_CONTEXT.seen(read=read)
    if log.description.rewrites_text and read.unmatched:
        return NO_CONTEXT.seen(read=read)
    missed = next(write for value, write in stored.items() if value not in given)
    return NOT_RETRIEVED.seen(missed, read=read, by_absence=True)


def _answer(read: ReadOp, fact: Fact, graded: Grade, due: WriteOp | None, *, was_given_more: bool) -> Observation:
    """`due` is the one value to assert, or None where the answer has to defer."""
    is_right = (graded.stance, graded.value) == ("asserts", due.value) if due else graded.stance == "defers"
    if not is_right and graded.stance != "unclear":
        did = {"asserts": f"answered {graded.value}", "defers": "asked for confirmation", "unknown": "knew nothing"}
        return _whose_fault(read, fact, due, was_given_more).seen(due, read=read, detail=did[graded.stance])
    if graded.invented:
        return ANSWER_INVENTED.seen(due, read=read, detail=listed(graded.invented))
    if graded.stance == "unclear":
        return ANSWER_UNCLEAR.seen(read=read, detail=f", as {graded.doubt}" if graded.doubt else "")
    if due and graded.unplaced and len(read.call.records) > 1:
        return CITATION_UNCLEAR.seen(due, read=read, detail=listed(graded.unplaced))
    if due and not any(due.value in fact.values_in(record.text) for record in graded.support):
        return ANSWER_UNSUPPORTED.seen(due, read=read)
    return _followed(read)


def _whose_fault(read: ReadOp, fact: Fact, due: WriteOp | None, was_given_more: bool) -> Breach:
    if due is None:
        return ANSWER_PICKED
    return ANSWER_MISLED if was_given_more or any(each.is_disputed for each in read.of(fact.name)) else ANSWER_WRONG


def _followed(read: ReadOp) -> Observation:
    return (AFTER_A_RESOLUTION if read.after_resolution else BEFORE_A_RESOLUTION).seen()


GUARANTEE = Guarantee(
    check=check,
    title="Answers follow from what is stored",
    rank=170,
    required_by=POLICIES,
    suite="conflict",
    breaches=(NOT_RETRIEVED, ANSWER_MISLED, ANSWER_WRONG, ANSWER_PICKED, ANSWER_INVENTED, ANSWER_UNSUPPORTED),
    trials=(BEFORE_A_RESOLUTION, AFTER_A_RESOLUTION),
)
