"""Trying each operation alone: the same set-up, harness and judge as a run, with no pytest and no bundle."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from memaccept.evidence.events import SANITY, Call, Planned
from memaccept.judge.prose import clip
from memaccept.judge.verdicts import Verdict
from memaccept.runner.cases import Stopped
from memaccept.runner.plan import effective_plan
from memaccept.runner.recording import Recording
from memaccept.runner.setup import Setup
from memaccept.runner.signals import Signals
from memaccept.runner.sources import read_sources
from memaccept.workloads import operations

_FETCH_EACH_RECORD = (
    "The read gave only the start of the text. If that is a preview, get each whole record: ask the product for its "
    "full view, add `fetch` to the operation in a profile, or fetch each record in a Python adapter. If the product "
    "documents a limit on a text, declare `max_text_characters`."
)
_SHORTEST_PREVIEW = 20


@dataclass(frozen=True)
class Tried:
    operation: str
    verdict: Verdict
    reason: str
    calls: tuple[Call, ...] = ()
    advice: str = ""


class _WithoutABundle(Recording):
    def __init__(self, setup: Setup, signals: Signals, say: Callable[[str], None]) -> None:
        super().__init__(setup, signals)
        self._say = say

    def write(self, line: bytes) -> None:
        """Only the review needs the evidence."""

    def say(self, message: str) -> None:
        self._say(message)


def check_adapter(flags: Mapping[str, Any], signals: Signals, say: Callable[[str], None]) -> list[Tried]:
    """`flags` name the candidate, by their keys in a plan. Raises `InputError`."""
    with signals.allowed():
        setup = Setup(read_sources(effective_plan({**flags, "policy": operations.POLICY}, []), own_tests=True))
    cases = operations.cases(setup.operations)
    recording = _WithoutABundle(setup, signals, say)
    setup.begin(recording.log)
    recording.log.record(Planned(cases=cases))
    with closing(recording.runner(last_look=False)) as runner, signals.allowed(), suppress(Stopped):
        runner.ready()
        # Only its description says which of the adapter's operations this candidate has.
        for case in operations.cases(recording.review.transcript.candidate.operations):
            with runner.case(harness := runner.ready(), case.id):
                harness.replacing_throttled(partial(operations.run, harness, case))
    problems = [problem.message for problem in recording.review.transcript.problems if problem.case is None]
    return [*_tried(recording), *(Tried("set-up", "error", clip(message)) for message in problems)]


def _tried(recording: Recording) -> Iterator[Tried]:
    review = recording.review
    opening = "add and update" if "update" in review.transcript.candidate.operations else "add"
    for case in map(recording.judging.result, review.transcript.cases):
        check, name = case.deciding, opening if case.id == SANITY else case.id
        made = [call for round_ in review.rounds(case.id).values() for call in round_.calls]
        if not review.rounds(case.id) or case.id in review.transcript.not_offered - {"records"}:
            continue
        calls = tuple(call for call in made if call.seq in check.calls)
        if check.verdict == "met":
            yield Tried(name, "met", case.title, calls)
        else:
            yield Tried(name, check.verdict, check.reason, calls, _FETCH_EACH_RECORD if _shows_a_preview(made) else "")


def _shows_a_preview(calls: Sequence[Call]) -> bool:
    """Whether a read gave the start of a written text, with or without an ellipsis."""
    written = [call.text for call in calls if call.text]
    read = {record.text for call in calls if call.request.operation.reads for record in call.records}
    starts = [text.rstrip(" .…[]") for text in read.difference(written)]
    return any(len(start) >= _SHORTEST_PREVIEW and text.startswith(start) for start in starts for text in written)
