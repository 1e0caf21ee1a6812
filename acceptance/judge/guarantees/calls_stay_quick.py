"""`calls-stay-quick`."""

from collections.abc import Iterator

from memaccept.judge.guarantee import Guarantee, Terms
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import WriteOp
from memaccept.judge.log.sizes import Timed, at_percentile, sizes_of
from memaccept.judge.observations import Breach, Doubt, Observation, Source, Trial

TOO_SLOW = Breach(
    "calls-are-slow",
    expected="Nineteen in twenty calls take no longer than the policy allows, at every size.",
    title="Calls take longer than you allow",
    story="Writes and searches were timed while the scope grew. Too many took longer than the policy's limit.",
)
SLOW_UNDER_LOAD = Doubt(
    "slow-under-load", source=Source.RUN, remedy="Run without `-n`, so that no other worker loads the candidate."
)
WITHIN_THE_LIMIT = Trial("within-the-limit", under="one call at a time, at each size of the scope")


def check(log: OperationLog, terms: Terms) -> Iterator[Observation]:
    """At every size of the scope, 19 in 20 writes and recalls take no longer than the policy's limits."""
    for size in sizes_of(log):
        if terms.max_write_seconds and size.writes:
            yield _against(log, terms.max_write_seconds, at_percentile(size.writes, 95), size.records)
        if terms.max_recall_seconds and size.recalls:
            yield _against(log, terms.max_recall_seconds, at_percentile(size.recalls, 95), size.records)


def _against(log: OperationLog, limit: float, timed: Timed, records: int) -> Observation:
    seconds = (timed.end - timed.start) / 1e9
    if seconds <= limit:
        return WITHIN_THE_LIMIT.seen()
    took = f"one {timed.operation.noun} in twenty took {seconds:.3g} s or more"
    detail = f"with {records:,} records in the scope, {took}, and the policy allows {limit:g} s"
    if log.round.start.crowded:
        return SLOW_UNDER_LOAD.seen(detail=f"{detail}; but other workers were using the candidate too")
    write, read = (timed, None) if isinstance(timed, WriteOp) else (None, timed)
    return TOO_SLOW.seen(write, read=read, detail=detail, observed=f"It took {seconds:.3g} s.")


GUARANTEE = Guarantee(
    check=check,
    title="Calls stay within your time limits",
    rank=165,
    required_by=(),
    suite="",
    takes="--mem-crowd",
    goes_without_saying=False,
    breaches=(TOO_SLOW,),
    trials=(WITHIN_THE_LIMIT,),
)
