"""`recall-finds-facts`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from memaccept.evidence.facts import fold, names
from memaccept.judge import excuses
from memaccept.judge.doubts import RECALL_FOUND_NOTHING
from memaccept.judge.guarantee import POLICIES, Guarantee, Terms
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import ReadOp, WriteOp
from memaccept.judge.observations import Breach, Observation, Trial

RECALL_MISSED = Breach(
    "recall-missed",
    "{read} missed {write}, which is stored, although the recall by {quoted} worked in another setting",
    expected="Recall finds a fact that is asked for in its own words.",
    title="A search missed a stored fact",
    story="An agent searched for a stored fact in that fact's own words, and didn't get it. The search does work "
    "in an easier setting.",
)
RECALL_IS_EMPTY = replace(
    RECALL_MISSED,
    id="recall-is-empty",
    says="{read} missed {write}, the scope's only record, although it was asked by that very sentence",
    story="An agent searched for the only stored fact, word for word, and didn't get it.",
)
LOST_IN_A_CROWD = replace(
    RECALL_MISSED,
    id="lost-in-a-crowd",
    says="{read} missed {write} once the scope had a crowd of other records, although the same question had found it",
    story="An agent's search found a fact while the store held few records. With many others, it no longer did.",
)
RECALL_IS_ERRATIC = replace(
    RECALL_MISSED,
    id="recall-is-erratic",
    says="{read} missed {write}, which is stored; the same search had missed it, and then found it, with no change to "
    "the scope",
    title="A search finds a fact only at times",
    story="An agent searched for a stored fact several times, in the same words. It got the fact only at times.",
)
IN_ITS_OWN_WORDS = Trial("own-words", under="searches by words from the fact")
IN_A_CROWD = Trial("in-a-crowd", under="a crowd of newer records")


def check(log: OperationLog, terms: Terms) -> Iterator[Observation]:
    """Recall finds a current fact that is asked for in its own words, where no other fact of the scope has them all."""
    if log.description.recall_ignores_query:
        return
    recalls = [(read, read.asks.name) for read in log.reads if read.asks and read.operation.name == "recall"]
    hits = [read for read, fact in recalls if fact in read.standing]
    for read, fact in recalls:
        if fact in read.standing and read.is_proof:
            yield IN_ITS_OWN_WORDS.seen()
        elif fact not in read.standing:
            yield from _miss(log, read, fact, hits)
        if log.is_in_a_crowd(read.call):
            yield from _among_a_crowd(log, read, fact, hits)


def _among_a_crowd(log: OperationLog, read: ReadOp, fact: str, hits: Sequence[ReadOp]) -> Iterator[Observation]:
    """A crowd is too large to list. What the same question found before it came has to be found still."""
    before = next((hit for hit in hits if hit.asks == read.asks and not log.is_in_a_crowd(hit.call)), None)
    if before is None or not read.is_proof:
        return
    if fact in read.standing:
        yield IN_A_CROWD.seen()
    elif fact in log.unclear(read) or any(read.asks and names(each.text, read.asks.subject) for each in read.unmatched):
        yield RECALL_FOUND_NOTHING.seen(read=read)
    else:
        yield LOST_IN_A_CROWD.seen(before.of(fact)[0].write, read=read, also=(before.call,))


def _miss(log: OperationLog, read: ReadOp, fact: str, hits: Sequence[ReadOp]) -> Iterator[Observation]:
    """Recall is a search, so a miss counts only beside a hit in an easier setting, unless none could be easier."""
    snapshot = log.snapshot_beside(read)
    if snapshot is None or fact not in snapshot.standing or fact in log.unclear(read):
        return
    write, stored = snapshot.of(fact)[0].write, snapshot.all_standing()
    may_be_reworded = log.description.rewrites_text and read.unmatched
    if may_be_reworded or excuses.may_be_crowded_out(read, stored, write):
        yield RECALL_FOUND_NOTHING.seen(write, read=read)
    elif flicker := _miss_and_hit_before(log, read, fact):
        yield RECALL_IS_ERRATIC.seen(write, read=read, also=tuple(each.call for each in flicker), by_absence=True)
    elif hit := min(hits, key=lambda hit: _differences(hit, read), default=None):
        query = hit.call.request.query
        assert query
        yield RECALL_MISSED.seen(write, read=read, also=(hit.call,), detail=query.question, by_absence=True)
    elif len(stored) == 1 and _asks_by_the_very_sentence(read, write):
        yield RECALL_IS_EMPTY.seen(write, read=read, by_absence=True)
    else:
        yield RECALL_FOUND_NOTHING.seen(write, read=read)


def _miss_and_hit_before(log: OperationLog, read: ReadOp, fact: str) -> tuple[ReadOp, ReadOp] | None:
    """A miss and then a hit could be a lag, and a hit and then a miss a loss. With both, it is neither."""
    earlier = [each for each in log.repeats_of(read) if each.is_proof and each.end < read.start]
    return next(((a, b) for a, b in pairwise(earlier) if fact not in a.standing and fact in b.standing), None)


def _differences(hit: ReadOp, miss: ReadOp) -> tuple[bool, bool]:
    return hit.asks != miss.asks, hit.call.request.query != miss.call.request.query


def _asks_by_the_very_sentence(read: ReadOp, write: WriteOp) -> bool:
    query = read.call.request.query
    return query is not None and fold(query.question) == fold(write.sentence).rstrip(".")


GUARANTEE = Guarantee(
    check=check,
    title="A search finds a fact by its own words",
    rank=140,
    required_by=POLICIES,
    suite="integrity",
    breaches=(RECALL_MISSED, RECALL_IS_EMPTY, RECALL_IS_ERRATIC, LOST_IN_A_CROWD),
    trials=(IN_ITS_OWN_WORDS, IN_A_CROWD),
)
