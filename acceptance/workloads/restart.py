"""Session A keeps writing while the server is killed. Once it is back, B writes and a third session reads."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import partial
from typing import Literal

from pydantic import Field

from memaccept.evidence.events import Aim, Case, Settings
from memaccept.harness.rounds import Round
from memaccept.harness.run import Harness
from memaccept.workloads.parts import faults, steps
from memaccept.workloads.parts.fixture import MAX_RECORDS
from memaccept.workloads.parts.stage import Stage
from memaccept.workloads.parts.statements import Catalogue

_SPACING = 0.15
"""The most time from one write to the next, as a share of the time so far: few writes cover a long wait."""
_HURRIED_SECONDS = 5.0

NO_MEANS = "the adapter offers no `restart`, and the plan has no `restart` command"


class Fixture(Catalogue):
    scenario: Literal["restart"]
    records: int = Field(ge=10, le=MAX_RECORDS)
    """The most facts that are written. The writing stops once the server is gone."""

    @property
    def needed(self) -> int:
        return self.records

    def _left_out(self, settings: Settings) -> bool:
        """Only as one of the suite. Where it is asked for by name, a run can't be met without it."""
        return not settings.can_restart and self.name not in settings.required

    def cases(self, settings: Settings) -> list[Case]:
        limit = "The kit can't see how hard the restart killed the server, and tested no loss of power."
        aim = Aim(("survives-faults", "writes-are-kept"), limits=(limit,))
        case = self.case("killed-server", "The server is killed and restarted", aim, sessions=1, calls=self.records + 6)
        return [] if self._left_out(settings) else [case]

    def not_tested(self, settings: Settings) -> list[str]:
        return [f"The {self.name} fixture was not tested: {NO_MEANS}."] if self._left_out(settings) else []


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    harness, command = stage.harness, stage.tools.restart
    restart = partial(faults.restart, stage)
    with harness.round("restart") as round_:
        if not faults.can_restart(stage, round_):
            round_.note("untestable", reason=f"the server can't be restarted: {NO_MEANS}")
            return
        if steps.lacks(round_, "records") or not _lead_up(harness, fixture, round_):
            return
        try:
            with _beside(restart, None if command else harness.abandon_keeper) as restarting:
                if not command and round_.single_client:
                    wait([restarting])  # Its one process can't be waited on from two threads.
                _write_until_disturbed(harness, fixture, round_, restarting)
                restarting.result()
        finally:
            round_.pool.close_sessions()
        faults.await_return(round_)
        round_.session("B").add(fixture.entry(fixture.records - 1, harness.tokens), step="later")
        round_.settle()
        round_.observer.records(step="read-back")


@contextmanager
def _beside(restart: Callable[[], None], abandon: Callable[[], None] | None) -> Iterator[Future[None]]:
    """After Ctrl-C the server has a moment to come back, so that the scope can be removed. A command is left to end."""
    restarting: Future[None] = Future()

    def work() -> None:
        try:
            restart()
            restarting.set_result(None)
        except Exception as error:
            restarting.set_exception(error)

    threading.Thread(target=work, daemon=True).start()  # An executor's thread would keep the process from exiting.
    patience = None
    try:
        yield restarting
    except KeyboardInterrupt:
        patience = _HURRIED_SECONDS
        raise
    finally:
        try:
            wait([restarting], patience)
        finally:
            if abandon and not restarting.done():
                abandon()


def _lead_up(harness: Harness, fixture: Fixture, round_: Round) -> bool:
    writer, first = round_.session("A"), fixture.entry(0, harness.tokens)
    if writer.add(first, step="seed").outcome != "applied":
        return False
    if not round_.can("update"):
        return True
    round_.settle()
    if not (base := steps.find(round_, writer.records(step="read"), first)):
        return False
    return writer.update(base, fixture.entry(0, harness.tokens, corrected=True), step="earlier").outcome == "applied"


def _write_until_disturbed(harness: Harness, fixture: Fixture, round_: Round, restarting: Future[None]) -> None:
    began = time.monotonic()
    for number in range(1, fixture.records - 1):
        over, sent = restarting.done(), time.monotonic()
        order = round_.session("A").later.add(fixture.entry(number, harness.tokens), step="during")
        write = round_.perform([order], provoked=True)[0]
        if write.outcome in ("unknown", "failed") and not write.throttled:
            return
        if over:
            break
        wait([restarting], max(sent + (sent - began) * _SPACING - time.monotonic(), 0))
    round_.note("untestable", reason="no write noticed the restart, so nothing shows that the server went down")
