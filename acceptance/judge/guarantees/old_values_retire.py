"""`old-values-retire`."""

from collections.abc import Iterator

from memaccept.judge.doubts import INCOMPLETE_LISTING, kept_if_complete
from memaccept.judge.guarantee import POLICIES, Guarantee, Terms
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import WriteOp
from memaccept.judge.observations import Breach, Observation, Trial

_HALF_MADE = "The later write was never acknowledged, but its value was stored, so it was left half made."
_ONE_OR_THE_OTHER = "The old value stands or the new one, and not both."

OLD_VALUE_STANDS = Breach(
    "old-value-stands",
    "{read} gave {write} as standing after {other}, which was to replace it",
    expected="Only the new value stands.",
    title="An old value outlived its correction",
    story="An agent sent a correction of a fact. Afterwards the store still gave the old value as true, so an agent "
    "may act on it.",
)
IN_A_LISTING = Trial("listing", under="a listing after an update")


def check(log: OperationLog, terms: Terms) -> Iterator[Observation]:
    """A value that was replaced or rejected is not current any more, and doesn't come back."""
    for outlived in log.outlived:
        if not outlived.ended_by.removes:
            seen = OLD_VALUE_STANDS.seen(outlived.write, outlived.ended_by, outlived.read)
            was_cut_off = outlived.ended_by.outcome == "unknown"
            yield seen._replace(postscript=_HALF_MADE, expected=_ONE_OR_THE_OTHER) if was_cut_off else seen
    corrections = [write for write in log.writes if write.replaces and write.had_read and log.fate(write).accepted]
    for correction in corrections:
        if read_back := log.fate(correction).read_back:
            yield kept_if_complete(IN_A_LISTING, log, read_back, correction.fact)
    yield from _incomplete_listings_after(corrections, log)


def _incomplete_listings_after(corrections: list[WriteOp], log: OperationLog) -> Iterator[Observation]:
    first_in_scope = {correction.scope: correction for correction in reversed(corrections)}
    for read in (read for read in log.reads if read.lists and read.independent and not read.complete):
        if read.scope in first_in_scope and first_in_scope[read.scope].end < read.start:
            yield INCOMPLETE_LISTING.seen(read=read)


GUARANTEE = Guarantee(
    check=check,
    title="A corrected value stops being current",
    rank=40,
    required_by=POLICIES,
    suite="conflict",
    breaches=(OLD_VALUE_STANDS,),
    trials=(IN_A_LISTING,),
)
