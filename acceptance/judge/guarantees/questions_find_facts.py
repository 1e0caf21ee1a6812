"""`questions-find-facts`."""

from collections.abc import Iterator

from memaccept.judge.guarantee import POLICIES, Guarantee, Terms
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.sizes import Asking, sizes_of
from memaccept.judge.observations import Breach, Doubt, Observation, Remark, Trial
from memaccept.judge.prose import quote

TOO_FEW_FOUND = Breach(
    "questions-miss-facts",
    expected="Recall's default hits hold the fact for at least the policy's share of the questions.",
    title="Your own questions don't find your facts",
    story="Your facts were stored, and then asked for in your own words. Too few of the questions got their fact.",
)
CANNOT_BE_MATCHED = Doubt(
    "questions-unmatched",
    remedy="A product that rewrites text has to give a record's id in its reply to an add, and in recall.",
)
NOTHING_WAS_SEARCHED = Remark(
    "nothing-was-searched", "the candidate's recall lists the whole scope, so it finds a fact whatever the question"
)
OWN_QUESTIONS = Trial("own-questions", under="the buyer's own facts and questions")


def check(log: OperationLog, terms: Terms) -> Iterator[Observation]:
    """Recall's default hits hold the fact for at least the policy's `min_recall` of the buyer's own questions."""
    for size in (size for size in sizes_of(log) if size.is_full and size.questions):
        found = sum(asking.rank is not None for asking in size.askings)
        missed = [asking for asking in size.askings if asking.is_a_sure_miss]
        count = f"{found:,} of {size.questions:,} questions found their fact"
        if found / size.questions >= terms.min_recall:
            yield OWN_QUESTIONS.seen()
        elif (size.questions - len(missed)) / size.questions < terms.min_recall:
            yield _too_few(missed[0], f"{count}, and the policy asks for {terms.min_recall:g} of them")
        else:
            unknown = size.questions - found - len(missed)
            yield CANNOT_BE_MATCHED.seen(detail=f"{count}, and of {unknown:,} more it can't be told")
        if log.description.recall_ignores_query:
            yield NOTHING_WAS_SEARCHED.seen()


def _too_few(miss: Asking, count: str) -> Observation:
    example = f"One that didn't was {quote(miss.question)}, for {quote(miss.write.text)}."
    return TOO_FEW_FOUND.seen(miss.write, read=miss.read, detail=count, by_absence=True)._replace(postscript=example)


GUARANTEE = Guarantee(
    check=check,
    title="Your own questions find your facts",
    rank=145,
    required_by=POLICIES,
    suite="",
    takes="--mem-facts",
    goes_without_saying=False,
    breaches=(TOO_FEW_FOUND,),
    trials=(OWN_QUESTIONS,),
)
