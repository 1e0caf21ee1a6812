"""What every process that runs cases does: turn their verdicts into pytest's outcomes, and clean up at the end."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager

import pytest

from memaccept.evidence.events import Case
from memaccept.evidence.log import EvidenceLost
from memaccept.harness.rounds import Round
from memaccept.judge.prose import clip
from memaccept.reports.text import one_line
from memaccept.runner.cases import SetupBroke, Stopped
from memaccept.runner.recording import Recording


class Running:
    def __init__(self, recording: Recording, workers: int = 1) -> None:
        self._recording = recording
        self._runner = recording.runner(workers)
        self._open_round: Generator[Round, None, None] | None = None
        """Of a buyer's own test. After Ctrl-C, pytest would tear its fixture down only when the workers are gone."""

    @contextmanager
    def _reporting_stops(self) -> Iterator[None]:
        try:
            yield
        except SetupBroke as broke:
            raise pytest.fail.Exception(f"error: {one_line(clip(str(broke)))}", pytrace=False) from None
        except Stopped as stopped:
            if stopped.first:
                raise pytest.fail.Exception(str(stopped), pytrace=False) from None
            pytest.skip(str(stopped))
        except EvidenceLost as lost:
            raise pytest.fail.Exception(f"error: {lost}", pytrace=False) from None

    def _conclude(self, case: Case) -> None:
        judging = self._recording.judging
        if (result := judging.result(case.id)).not_tested:
            pytest.skip(f"not tested: {result.not_tested}")
        if result.verdict != "met":
            pytest.fail(judging.explained(result), pytrace=False)
        if accepted := judging.accepted_breaches(case.id):
            pytest.xfail(one_line(" ".join(accepted)))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        try:
            self._runner.close(self._open_round, in_a_hurry=bool(self._recording.signals.received))
        except KeyboardInterrupt:
            self._recording.interrupted = "it was interrupted"
        except EvidenceLost:
            pass  # The log keeps the failure, for whoever seals the run.
        if self._recording.signals.received:  # It may have waited for the clean-up.
            self._recording.interrupted = "it was interrupted"
        self._recording.left_behind += self._runner.left_behind
