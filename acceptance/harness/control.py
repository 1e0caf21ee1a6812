"""The faulty store of the control: its check and its write are ten microseconds apart."""

import mmap
from functools import cache

from memaccept.harness.driver import Client
from memaccept.harness.release import now

GAP_NS = 10_000


@cache
def _revisions(path: str) -> mmap.mmap:
    with open(path, "r+b") as file:
        return mmap.mmap(file.fileno(), 0)


def check_then_write(_: Client, path: str, slot: int) -> bool:
    """Whether the write was accepted. Two acceptances for one slot expose the race."""
    revisions = _revisions(path)
    if revisions[slot]:
        return False
    until = now() + GAP_NS
    while now() < until:
        pass
    revisions[slot] = 1
    return True
