"""A store of one file a scope, whose check and write are ten microseconds apart, and its adapter."""

import os
import time

from memaccept import Adapter, Description, Listing, Query, Record, Write, WriteResult

GAP_NS = 10_000
_SIZE = 256


def page(revision: int, text: str) -> bytes:
    return f"{revision:04d}{text}".encode().ljust(_SIZE)


def check_then_write(file: int, base: bytes, new: bytes) -> bool:
    """Whether the write was accepted. Both system calls let another thread run, as a real client's would."""
    if os.pread(file, len(base), 0) != base:
        return False
    until = time.perf_counter_ns() + GAP_NS
    while time.perf_counter_ns() < until:
        pass
    os.pwrite(file, new, 0)
    return True


class Racy(Adapter):
    """Like the baselines, a session has its file open before the race."""

    _file: int | None = None

    def describe(self) -> Description:
        return Description("racy file store", "1")

    def enter(self, scope: str) -> None:
        self.close()
        self._file = os.open(self.context.workdir / scope, os.O_RDWR | os.O_CREAT)

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)

    def add(self, scope: str, write: Write) -> WriteResult:
        (self.context.workdir / scope).write_bytes(page(1, write.text))
        return WriteResult("applied")

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        assert self._file is not None
        revision = int(base.revision or 0)
        accepted = check_then_write(self._file, b"%04d" % revision, page(revision + 1, write.text))
        return WriteResult("applied" if accepted else "conflict")

    def records(self, scope: str) -> Listing:
        content = (self.context.workdir / scope).read_text()
        return Listing([Record("fact", content[4:].rstrip(), content[:4])], complete=True)

    def recall(self, scope: str, query: Query) -> Listing:
        return self.records(scope)

    def clear(self, scope: str) -> None:
        (self.context.workdir / scope).unlink()


class OpensInTheCall(Racy):
    """Its own work before the check varies by more than the race is wide, which no release can make up for."""

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        self.enter(scope)
        return super().update(scope, base, write)
