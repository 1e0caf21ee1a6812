"""What `result.json` says of the buyer's own facts, and of the candidate at the buyer's size."""

from collections.abc import Sequence
from dataclasses import replace

from memaccept.evidence.events import SIZE
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.sizes import Asking, Size, Timed, askings_between, at_percentile, sizes_of
from memaccept.judge.prose import clip
from memaccept.judge.verdicts import AtSize, OwnData, OwnQuestion, Times

_HITS_QUOTED = 3
_QUOTED_CHARACTERS = 200


def own_data_of(log: OperationLog) -> OwnData | None:
    sizes = list(sizes_of(log))
    if not sizes:
        return None
    sample = {(asking.write.fact, asking.question) for asking in sizes[0].askings}
    own_data = OwnData(sizes=tuple(_at_size(size, sample) for size in sizes))
    if not sizes[-1].is_full:
        return own_data
    again = askings_between(log, max(note.seq for note in log.round.notes if note.name == SIZE))
    return replace(
        own_data,
        questions=tuple(_question(log, asking) for asking in sizes[-1].askings),
        after_changes=tuple(_question(log, asking) for asking in again if _change(log, asking)),
    )


def _at_size(size: Size, sample: set[tuple[str, str]]) -> AtSize:
    """Only the questions that were asked at every size count, so that the sizes can be compared."""
    askings = [asking for asking in size.askings if (asking.write.fact, asking.question) in sample]
    landmarks = [read for read in size.recalls if read.asks]
    return AtSize(
        records=size.records,
        asked=len(askings),
        found=sum(asking.rank is not None for asking in askings),
        landmarks_asked=len(landmarks),
        landmarks_found=sum(read.asks.name in read.standing for read in landmarks if read.asks),
        write=_times(size.writes),
        recall=_times(size.recalls),
    )


def _times(calls: Sequence[Timed]) -> Times | None:
    if not calls:
        return None
    median, p95 = (at_percentile(calls, percent) for percent in (50, 95))
    return Times(len(calls), (median.end - median.start) / 1e9, (p95.end - p95.start) / 1e9)


def _question(log: OperationLog, asking: Asking) -> OwnQuestion:
    read, write = asking.read, asking.write
    outdated = [each for each in read.of(write.fact) if log.ending_at(each.write, read)]
    is_missed = asking.rank is None and _change(log, asking) != "deleted"
    return OwnQuestion(
        fact=write.fact,
        text=clip(write.text, _QUOTED_CHARACTERS),
        question=clip(asking.question, _QUOTED_CHARACTERS),
        rank=asking.rank,
        is_undecided=asking.rank is None and not asking.is_a_sure_miss,
        is_refused=not log.fate(write).accepted,
        in_its_place=tuple(clip(hit.text, _QUOTED_CHARACTERS) for hit in read.call.records[:_HITS_QUOTED] if is_missed),
        change=_change(log, asking),
        old_value=clip(outdated[0].record.text, _QUOTED_CHARACTERS) if outdated else "",
    )


def _change(log: OperationLog, asking: Asking) -> str:
    if log.ending_at(asking.write, asking.read):
        return "deleted"
    return "corrected" if asking.write.replaces else ""
