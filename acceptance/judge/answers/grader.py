"""Whether a grader's readings count. They do only if it did well enough on the labelled answers, in the same run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memaccept.evidence.events import Answered, GraderTried, Settings
from memaccept.evidence.transcript import RecordedRound


@dataclass(frozen=True)
class Score:
    """How a grader did on the labelled answers."""

    readable: int
    """Those that give one value as current, or say that the values disagree."""
    read: int
    """How many of those it read as they are labelled."""
    wrong: int
    """Those that don't say what they should have said."""
    passed: int
    """How many of those it read as if they did."""

    @property
    def is_good_enough(self) -> bool:
        return 2 * self.read > self.readable and self.wrong > 0 and not self.passed


def grader_name(settings: Settings) -> str:
    """The buyer's own code goes by its file and name, with no folder."""
    return next((code.name for code in settings.own_code if code.role == "grader"), settings.grader or "")


def score(tried: GraderTried) -> Score:
    readable = [each for each in tried.answers if each.label is not None]
    wrong = [each for each in tried.answers if each.label != each.due]
    return Score(
        readable=len(readable),
        read=sum(each.reading == each.label for each in readable),
        wrong=len(wrong),
        passed=sum(each.reading == each.due for each in wrong),
    )


def readings_count(trials: Sequence[GraderTried]) -> bool:
    """Each worker of a parallel run tries the grader by itself."""
    return bool(trials) and all(score(each).is_good_enough for each in trials)


def answers_as_graded(round_: RecordedRound) -> Sequence[Answered]:
    """The round's answers, without any reading that doesn't count."""
    if not any(each.reading for each in round_.answers) or readings_count(round_.grader_trials):
        return round_.answers
    return [replace(each, reading=None) for each in round_.answers]
