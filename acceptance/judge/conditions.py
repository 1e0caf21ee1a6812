"""What a case has to bring about, and the tables that say how often it did: races, faults and delays."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from memaccept.evidence.events import Aim, Call
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import ReadOp, WriteOp
from memaccept.judge.observations import Doubt, Observation
from memaccept.judge.prose import listed
from memaccept.judge.verdicts import Table

CONDITION_UNMET = Doubt(
    "condition-unmet", remedy="The race or the fault has to happen as planned. An idle machine makes that likelier."
)
_WAYS = {"records": "the listing", "recall": "recall"}
_DELAY_NOTE = (
    "From the acknowledgement to the end of the first read that held the write, so each is an upper bound. "
    "The candidate declares {:g} s."
)


def contenders(calls: Sequence[Call]) -> list[Call]:
    """The writes whose order a round reports: its longest run of writes by different sessions, with no read between."""
    longest: list[Call] = []
    run: list[Call] = []
    for call in calls:
        if not call.request.operation.has_outcome:
            run = []
            continue
        follows_its_own = [write for write in run if write.session == call.session and not write.overlaps(call)]
        run = [call] if follows_its_own else [*run, call]
        if len(run) > len(longest):
            longest = run
    return longest if len(longest) > 1 else []


class Conditions:
    """A race proves nothing unless its calls overlapped, and a fault nothing unless it hit."""

    def __init__(self, aim: Aim) -> None:
        self._aim = aim
        self._at_once: list[int] = []
        self._finished_as_planned = False
        self._fates: defaultdict[str, list[str | None]] = defaultdict(list)
        self._no_proxy = ""
        self._timed = any(entry.startswith("reads-are-fresh:add") for entry in aim.tries)
        self._delays: defaultdict[str, list[tuple[int, int] | None]] = defaultdict(list)
        self._settle = 0.0

    def add(self, log: OperationLog) -> None:
        calls = contenders(log.round.calls)
        if self._aim.race and calls:
            at_once = max(sum(other.started <= call.started < other.ended for other in calls) for call in calls)
            first, second = sorted(calls, key=lambda call: call.ended)[:2]
            in_order = not self._aim.first or (first.session == self._aim.first and first.ended < second.ended)
            self._at_once.append(at_once)
            self._finished_as_planned |= at_once > 1 and in_order
        note = log.round.note("fault")
        if note is not None or log.faults:
            self._no_proxy = (note or {}).get("no_proxy") or self._no_proxy
            fates: list[tuple[str, str | None]] = [(fault.name, _fate(log, fault.write)) for fault in log.faults]
            for name, fate in fates or [((note or {}).get("kind", log.round.start.label), None)]:
                self._fates[name].append(fate)
        if self._timed:
            self._add_delays(log)

    def _add_delays(self, log: OperationLog) -> None:
        self._settle = log.description.settle_seconds
        for write in (write for write in log.writes if write.text and write.outcome == "applied"):
            for kind, way in _WAYS.items():
                looks = [
                    read
                    for read in log.reads
                    if read.operation.name == kind and read.independent and read.start >= write.end
                ]
                if looks:
                    self._delays[f"{write.operation.name.capitalize()}, in {way}"].append(_delay(write, looks))

    def unmet(self) -> Iterator[Observation]:
        if self._at_once and not self._finished_as_planned:
            order = f" with {self._aim.first} first" if self._aim.first else ""
            yield CONDITION_UNMET.seen(detail=f"In {len(self._at_once)} tries, the calls never overlapped{order}.")
        if self._no_proxy:
            yield CONDITION_UNMET.seen(
                detail=f"Drops and stalls were not tested, only a killed writer, because {self._no_proxy}."
            )
        if missed := [name for name, fates in self._fates.items() if not any(fates)]:
            yield CONDITION_UNMET.seen(detail=f"No write was hit by the fault: {listed(missed)}.")

    def tables(self) -> Iterator[Table]:
        if self._at_once and not self._aim.first:
            row = (len(self._at_once), sum(most > 1 for most in self._at_once), max(self._at_once))
            yield Table("Races", ("Tried", "With an overlap", "Most calls at once"), (row,))
        if self._fates:
            columns = ("Fault", "Tries", "Hit a write", "Its outcome, and what was found")
            yield Table("Faults", columns, tuple(_fault_row(*each) for each in self._fates.items()))
        if self._delays:
            rows = tuple(_delay_row(*each) for each in self._delays.items())
            headings = ("Write", "Shown", "At the first look", "Median", "Slowest")
            yield Table("Delays", headings, rows, _DELAY_NOTE.format(self._settle))


def _fate(log: OperationLog, write: WriteOp | None) -> str:
    if write is None:
        return "between two writes"
    return f"{write.outcome}, {'stored' if log.fate(write).stood else 'absent'}"


def _fault_row(name: str, fates: list[str | None]) -> tuple[str | int, ...]:
    hits = Counter(filter(None, fates))
    found = "; ".join(f"{fate} ({count})" for fate, count in hits.items())
    return name.capitalize(), len(fates), hits.total(), found or "–"


def _delay(write: WriteOp, looks: list[ReadOp]) -> tuple[int, int] | None:
    """How many looks missed a write, and how long it took to show."""
    return next(((missed, look.end - write.end) for missed, look in enumerate(looks) if look.shows(write)), None)


def _delay_row(name: str, delays: list[tuple[int, int] | None]) -> tuple[str | int, ...]:
    shown = [each for each in delays if each]
    times = [delay for _, delay in shown]
    figures = (_time(median(times)), _time(max(times))) if times else ("–", "–")
    return name, f"{len(shown)} of {len(delays)}", sum(not missed for missed, _ in shown), *figures


def _time(nanoseconds: float) -> str:
    return f"{nanoseconds / 1e9:.2f} s" if nanoseconds >= 1e9 else f"{nanoseconds / 1e6:.1f} ms"
