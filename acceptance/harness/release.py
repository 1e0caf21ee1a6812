"""Releasing writers together.

A barrier wakes its waiters one after the other. So each writer is instead given the same deadline,
sleeps until just before it, and spins the rest of the way on a core of its own.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

now = time.perf_counter_ns
"""One clock for every process on a host."""

_SPIN_NS = 400_000
_LEAD_PER_WRITER_NS = 350_000
_MAX_LEAD_FACTOR = 8.0
_LATE_NS = 50_000


def wait_until(deadline: int, *, spin: bool) -> int:
    """Return the time, as soon as it is past the deadline."""
    asleep = deadline - now() - (_SPIN_NS if spin else 0)
    if asleep > 0:
        time.sleep(asleep / 1e9)
    while (moment := now()) < deadline:
        pass
    return moment


def cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


@contextmanager
def on_separate_cores(pids: Sequence[int]) -> Iterator[None]:
    """Left alone, the scheduler wakes both writers on the waker's core, where they take turns."""
    available = cores()
    first = os.getpid()  # Parallel runs on a large machine then favour different cores.
    for n, pid in enumerate(pids):
        _pin(pid, [available[(first + n) % len(available)]])
    try:
        yield
    finally:
        for pid in pids:
            _pin(pid, available)


def _pin(pid: int, allowed: list[int]) -> None:
    if hasattr(os, "sched_setaffinity"):
        with suppress(OSError):  # The worker may have died in the race.
            os.sched_setaffinity(pid, allowed)


class Lead:
    """How far ahead to set a deadline: short, until a busy machine makes a writer miss one."""

    def __init__(self) -> None:
        self._factor = 1.0

    def deadline(self, writers: int) -> int:
        return now() + int(self._factor * writers * _LEAD_PER_WRITER_NS)

    def learn(self, lateness_ns: int) -> None:
        factor = self._factor * (1.5 if lateness_ns > _LATE_NS else 0.8)
        self._factor = min(max(factor, 1.0), _MAX_LEAD_FACTOR)
