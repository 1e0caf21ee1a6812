"""`stale-writes-refused`."""

from collections.abc import Iterator

from memaccept.judge.findings import Finding, anomaly, kept, not_taken
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.operations import REMOVALS, UPDATES
from memaccept.judge.policy import Policy


def check(log: OperationLog, policy: Policy) -> Iterator[Finding]:
    """An update from an outdated base is refused in so many words, and one from a fresh read is accepted."""
    for write in log.writes:
        if write.kind not in UPDATES:
            continue
        other = write.outdated_by
        if other and write.accepted and write.twin is None:
            yield anomaly("stale-accepted", write, other)
        elif write.outcome == "conflict" and log.refused_for_nothing(write):
            yield anomaly("fresh-refused", write, read=write.base_read)
        elif other and write.outcome == "conflict":
            yield kept()
        elif other and write.outcome == "failed":
            yield kept() if other.kind in REMOVALS and not write.call.throttled else not_taken(write)
