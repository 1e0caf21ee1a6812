"""The doubts that several guarantees share."""

from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import ReadOp, WriteOp
from memaccept.judge.observations import UNCLEAR_RECORD, Doubt, Observation, Source, Trial

NEEDS_A_LISTING = "The adapter needs a complete listing (`records`), since nothing less shows that a fact is absent."
NEEDS_A_SEARCH = "The product's search has to return the fact: check how its index is set up."
_NEEDS_A_REPLY = "The product has to give each write a clear yes or no: look into why it failed or went unanswered."

INCOMPLETE_LISTING = Doubt(
    "incomplete-listing", "{incomplete}, so it can't show that something isn't there", remedy=NEEDS_A_LISTING
)
NOT_READ_BACK = Doubt(
    "not-read-back", "{incomplete}, so it can't be told whether {write} is stored", remedy=NEEDS_A_LISTING
)
NOT_TAKEN = Doubt("not-taken", "{write} {fate}", remedy=_NEEDS_A_REPLY)
UNANSWERED = Doubt("unanswered", "{write} {fate}", source=Source.RUN, remedy=_NEEDS_A_REPLY)
RECALL_FOUND_NOTHING = Doubt(
    "recall-found-nothing",
    "{read} didn't find the fact that it asked for, so it shows nothing either way",
    remedy=NEEDS_A_SEARCH,
)
LOOK_ALIKES = Doubt(
    "look-alikes", "two records of one fact may have the same text, so it can't be told what became of {write}"
)
MAY_BE_LATE = Doubt(
    "may-be-late",
    "the candidate's changes show later than declared, so what looked like a breach may have been only that",
    source=Source.POSSIBLE_BREACH,
    remedy="Declare a `settle_seconds` that covers the delay, and run it again.",
)


def not_taken(write: WriteOp) -> Observation:
    """A write that a check can't rest on: the candidate turned it down or, which is worse, never said."""
    never_said = (write.outcome == "unknown" and not write.call.may_be_refused) or write.call.throttled
    return (UNANSWERED if never_said else NOT_TAKEN).seen(write)


def unclear_in(log: OperationLog, read: ReadOp, fact: str) -> Observation | None:
    """A doubt, if the read has a rewritten record that may or may not state the fact."""
    record = log.unclear(read).get(fact)
    return UNCLEAR_RECORD.seen(read=read, detail=record.text) if record else None


def kept_if_complete(trial: Trial, log: OperationLog, read: ReadOp, fact: str) -> Observation:
    """For a read in which nothing is amiss: only a complete and clear listing proves that nothing is."""
    if unclear := unclear_in(log, read, fact):
        return unclear
    return trial.seen() if read.complete else INCOMPLETE_LISTING.seen(read=read)
