"""What a guarantee reports: an anomaly, a doubt, a remark, or that it was put to the test and kept."""

from collections.abc import Iterable
from functools import cache
from typing import Literal, NamedTuple

from memaccept.evidence.events import Call
from memaccept.judge.log.operations import Absence, ReadOp, WriteOp
from memaccept.judge.verdicts import Verdict


class Finding(NamedTuple):
    """A typed record, with the few operations that prove it. `wording` puts it into words, last."""

    verdict: Verdict | Literal["remark"]
    kind: str
    """What was found or, for a guarantee that was kept, the way in which it was tried."""
    write: WriteOp | None = None
    other: WriteOp | None = None
    read: ReadOp | None = None
    detail: str = ""
    by_absence: bool = False
    """The breach is that something is not there. A kit error in the round could also explain that."""
    calls: tuple[Call, ...] = ()
    """Further witnesses."""
    expected: str = ""
    observed: str = ""
    """These two replace the kind's own words."""
    circumstance: str = ""
    """A sentence that follows the kind's own: what the round did to bring the breach about."""

    @property
    def witnesses(self) -> list[Call]:
        operations = (operation.call for operation in (self.write, self.other, self.read) if operation)
        return sorted({call.seq: call for call in (*operations, *self.calls)}.values(), key=lambda call: call.seq)


Findings = dict[str, Iterable[Finding]]
"""By guarantee."""


@cache
def kept(trial: str = "") -> Finding:
    return Finding("met", trial)


def anomaly(
    kind: str, write: WriteOp | None = None, other: WriteOp | None = None, read: ReadOp | None = None, detail: str = ""
) -> Finding:
    return Finding("not-met", kind, write, other, read, detail)


def doubt(kind: str, write: WriteOp | None = None, read: ReadOp | None = None, detail: str = "") -> Finding:
    return Finding("unverified", kind, write, None, read, detail)


def not_taken(write: WriteOp) -> Finding:
    """A write that a check can't rest on: the candidate turned it down or, which is worse, never said."""
    return doubt("unanswered" if write.outcome == "unknown" or write.call.throttled else "not-taken", write)


def remark(kind: str, detail: str = "") -> Finding:
    """No breach, but something that a buyer should know. It joins the run's limits."""
    return Finding("remark", kind, detail=detail)


def missing(kind: str, absence: Absence, other: WriteOp | None = None) -> Finding:
    """An anomaly that rests on a write's absence, unless a rewritten record may be that write."""
    if absence.unclear:
        return doubt("unclear-record", absence.write, absence.read, absence.unclear.text)
    return Finding("not-met", kind, absence.write, other, absence.read, by_absence=True)


def nothing_in(read: ReadOp, fact: str, trial: str) -> Finding:
    """For a read in which nothing is amiss: only a complete and clear listing proves that nothing is."""
    if fact in read.unclear:
        return doubt("unclear-record", read=read, detail=read.unclear[fact].text)
    return kept(trial) if read.complete else doubt("incomplete-listing", read=read)
