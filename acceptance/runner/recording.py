"""One process's part in a run: its evidence, the review of that, and the runner that makes it."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

from memaccept.evidence.events import Event
from memaccept.evidence.log import Log
from memaccept.evidence.redaction import Redactor
from memaccept.reports.review import Review
from memaccept.runner.cases import Runner, Work
from memaccept.runner.judging import Judging
from memaccept.runner.lifetime import Lifetime
from memaccept.runner.setup import Setup
from memaccept.runner.signals import Signals

_PROGRESS_SECONDS = 5.0


class _WholeEvents(Log):
    """An event that reached the file and not the judge would make a result that nobody could reproduce."""

    def __init__(
        self, write: Callable[[bytes], None], redactor: Redactor, listen: Callable[[Event], None], signals: Signals
    ) -> None:
        super().__init__(write, redactor, listen)
        self._signals = signals

    def record_json(self, body: bytes, decoded: Event | None = None) -> None:
        with self._signals.put_off():
            super().record_json(body, decoded)


class Recording(ABC):
    """A subclass says where the evidence and the messages go."""

    def __init__(self, setup: Setup, signals: Signals) -> None:
        self.setup = setup
        self.signals = signals
        self.review = Review(setup.policy)
        self.judging = Judging(self.review)
        self.log = _WholeEvents(self.write, setup.redactor, self.listen, signals)
        self._next_progress = time.monotonic() + _PROGRESS_SECONDS
        self.started = False
        self.interrupted = ""
        self.left_behind: list[str] = []

    @abstractmethod
    def write(self, line: bytes) -> None: ...

    @abstractmethod
    def say(self, message: str) -> None: ...

    def progress(self, message: str) -> None:
        """Say how far something has got, unless that was said only just now."""
        if time.monotonic() > self._next_progress:
            self._next_progress = time.monotonic() + _PROGRESS_SECONDS
            self.say(message)

    def listen(self, event: Event) -> None:
        self.review.feed(event)

    def runner(self, workers: int = 1, *, last_look: bool = True) -> Runner:
        """`workers` is how many runners use the candidate at once."""
        setup = self.setup
        work = Work(tuple(setup.cases), setup.fixtures, setup.tools, setup.settings, workers, last_look)
        lifetime = Lifetime(partial(setup.harness, self.log, workers), self.signals)
        return Runner(work, lifetime, self.log, self.review.transcript, self.judging, self.say, self.progress)
