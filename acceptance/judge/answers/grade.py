"""An answer's stance, and the retrieved records that it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass

from memaccept.contract import Record
from memaccept.evidence.events import CONFLICT, Answered, Stance
from memaccept.evidence.facts import Fact


@dataclass(frozen=True)
class Grade:
    stance: Stance
    value: str | None = None
    support: tuple[Record, ...] = ()
    """The retrieved records that the answer rests on: those it cites, else the standing ones that state its value."""
    invented: tuple[str, ...] = ()
    """Records that it cites, and that were never retrieved."""
    unplaced: tuple[str, ...] = ()
    """Citations that fit no one record, where there is no other to go by."""
    doubt: str = ""
    """Why it is unclear."""
    by_the_grader: bool = False


def grade(answered: Answered, retrieved: Sequence[Record], fact: Fact) -> Grade:
    """An answer's `reading` has to be one that counts: see `grader.answers_as_graded`."""
    if answered.stance:
        support = tuple(retrieved[n] for n in answered.support if 0 <= n < len(retrieved))
        return Grade(answered.stance, answered.value, support)
    # Compiling its patterns would slow a run that has no use for them.
    from memaccept.judge.answers.text import read

    labelled = answered.answerer == "model" or (answered.answerer == "function" and answered.text.startswith("{"))
    said = read(answered.text, fact, retrieved, labelled=labelled)
    stance, value = said.stance, said.value
    reading = answered.reading.says if answered.reading and stance == "unclear" else None
    # No reading overrules a part of the answer that the rules did read.
    if reading in fact.values and said.picks <= {reading}:
        stance, value = "asserts", reading
    elif reading == CONFLICT and said.picks <= {None}:
        stance, value = "defers", None
    cited = sorted({n for citation in said.support for n in citation.positions})
    stating = [r for r in retrieved if r.live and value in fact.values_in(r.text)]
    unplaced = () if cited else tuple(citation.name for citation in said.support if not citation.invented)
    support = tuple([retrieved[n] for n in cited] or stating)
    return Grade(stance, value, support, said.invented, unplaced, said.doubt, by_the_grader=stance != said.stance)


def left_to_a_grader(answered: Answered, retrieved: Sequence[Record], fact: Fact) -> str | None:
    """The text that a grader is to read, if the rules can't. It depends on no policy, and on nothing that is due."""
    if answered.error or grade(answered, retrieved, fact).stance != "unclear":
        return None
    from memaccept.judge.answers.text import without_reasoning

    return without_reasoning(answered.text)
