"""Killing a writer's process in the middle of its write.

A kill sent from outside would mostly miss a write of a fraction of a millisecond, and leave no sign of
whether it had. So the worker sets the kernel's timer directly before the call and stops it directly after.
"""

import multiprocessing
import signal
import time
from dataclasses import replace
from pathlib import Path

from memaccept.evidence.events import Call, Request
from memaccept.harness.driver import Client
from memaccept.harness.pool import Order
from memaccept.harness.rounds import Round
from memaccept.harness.sessions import Session

_SHORTEST_SECONDS = 1e-6  # A timer of 0 is no timer.
_POLL_SECONDS = 0.002


def kill_during(round_: Round, session: Session, write: Order, seconds: float) -> Call:
    """The call is a `run` that carries the write. It is `killed`, or else has the finished write inside."""
    request, step = write.job.request, write.job.step
    spared = round_.pool.context.workdir / f"{round_.name}.spared"
    order = session.later.run(_write_on_a_timer, request, step, max(seconds, _SHORTEST_SECONDS), spared, step=step)
    order = replace(order, job=order.job._replace(request=replace(request, op="run")))
    pid = round_.pool.worker(session.placement.process).pid
    process = next((child for child in multiprocessing.active_children() if child.pid == pid), None)

    def watch() -> None:
        """Any other death is left for the pool to report as an error."""
        give_up = time.monotonic() + round_.pool.context.timeout
        while process and process.is_alive() and not spared.exists() and time.monotonic() < give_up:
            time.sleep(_POLL_SECONDS)
        if process and process.exitcode == -signal.SIGALRM:
            session.kill()

    return round_.perform([order], meanwhile=watch, provoked=True)[0]


def _write_on_a_timer(client: Client, request: Request, step: str, seconds: float, spared: Path) -> None:
    # By default the signal ends the process at once, as SIGKILL does: no handler runs and nothing is flushed.
    handler = signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        client.submit(request, step)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        spared.touch()
