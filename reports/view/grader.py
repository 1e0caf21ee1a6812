"""A run's grader as the report shows it: who it was, how it did on the labelled answers, and what it read."""

from dataclasses import dataclass

from memaccept.judge.answers.grader import Score, grader_name, score
from memaccept.judge.prose import clip
from memaccept.reports.readings import AnswerRead
from memaccept.reports.review import Review


@dataclass(frozen=True)
class GraderView:
    name: str
    scores: tuple[Score, ...]
    """Each worker of a parallel run has its own, and equal ones are given once."""
    readings: tuple[tuple[AnswerRead, int], ...]
    """Each with the number of times that the answer was given."""

    @property
    def trials(self) -> list[str]:
        """How it did, in a sentence for each score."""
        return [_in_words(each) for each in self.scores]

    @property
    def warning(self) -> str:
        poor = next((each for each in self.scores if not each.is_good_enough), None)
        if poor is None:
            return ""
        which = "Some readings" if any(read.counted for read, _ in self.readings) else "The readings"
        return f"{which} of {self.name} didn't count, as it did too poorly on the labelled answers. {_in_words(poor)}"


def grader_view(review: Review) -> GraderView | None:
    """None if the run had no grader, or ended before it was tried."""
    transcript = review.transcript
    if not transcript.grader_trials:
        return None
    scores = tuple(dict.fromkeys(map(score, transcript.grader_trials)))
    return GraderView(clip(grader_name(transcript.settings), 100), scores, tuple(review.readings.items()))


def _in_words(found: Score) -> str:
    return (
        f"It read {found.read} of {found.readable} as they are labelled, "
        f"and took {found.passed} of {found.wrong} wrong answers for right."
    )
