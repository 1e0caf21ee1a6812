"""Plots of recall and of the time of a call against the scope's size, for one candidate or several."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from math import ceil, floor, log10

from memaccept.judge.policy import Policy
from memaccept.judge.verdicts import AtSize, Table, Times
from memaccept.reports.text import duration
from memaccept.reports.view.wording import WHAT_IS_TIMED

_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 296, 14, 124
"""The edges of the area that the lines are drawn in. The template has the same figures."""
_ROOM_FOR_A_SIZE = 46
_SHORTEST_SECONDS = 1e-6
_MOST_TIME_TICKS = 5

_COLOURS = ("#1f4e8c", "#b34700", "#14622f", "#7a1f8f", "#1b2129", "#00707a", "#7a5c00")
_DASHES = ("none", "7 3", "2 3", "9 3 2 3", "4 4")
_MARKERS = (
    "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "m-4.5-4.5h9v9h-9z",
    "m0-6.5l6 10.5h-12z",
    "m0-7l7 7-7 7-7-7z",
    "m-5-5l10 10m0-10l-10 10",
    "m0 6.5l6-10.5h-12z",
)
"""Outlines of different sizes, so that each still shows where several lines meet."""


@dataclass(frozen=True)
class Series:
    label: str
    sizes: Sequence[AtSize]


@dataclass(frozen=True)
class Pen:
    """How one series is drawn. Its dashes and its marker tell it from the others in grey too."""

    label: str
    colour: str
    dashes: str
    marker: str
    """An SVG path, relative to the point."""


@dataclass(frozen=True)
class Line:
    pen: Pen
    points: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Tick:
    at: float
    label: str


@dataclass(frozen=True)
class Plot:
    title: str
    lines: tuple[Line, ...]
    y_ticks: tuple[Tick, ...]
    limit: Tick | None


@dataclass(frozen=True)
class Growth:
    pairs: tuple[tuple[Plot, ...], ...]
    """Recall, the time of a write and the time of a recall. There are none if the scope had only one size."""
    x_ticks: tuple[Tick, ...]
    pens: tuple[Pen, ...]
    table: Table
    """The same figures, for Markdown and for screen readers."""


@dataclass(frozen=True)
class _Axis:
    place: Callable[[float], float]
    ticks: tuple[Tick, ...]


_Figure = Callable[[AtSize], float | None]


def growth(series: Sequence[Series], policy: Policy | None = None) -> Growth | None:
    """None if no series has a size. The policy's limits are drawn, where it has any."""
    series = [each for each in series if each.sizes]
    if not series:
        return None
    table = _table(series, policy)
    if all(len({size.records for size in each.sizes}) == 1 for each in series):
        return Growth((), (), (), table)
    plotter = _Plotter(series)
    pairs = (
        plotter.of_recall(policy.min_recall if policy else None),
        plotter.of_times("write", lambda size: size.write, policy.max_write_seconds if policy else None),
        plotter.of_times("recall", lambda size: size.recall, policy.max_recall_seconds if policy else None),
    )
    return Growth(tuple(pair for pair in pairs if pair), plotter.x_axis.ticks, plotter.pens, table)


class _Plotter:
    def __init__(self, series: Sequence[Series]) -> None:
        self._series = series
        self._sizes = [size for each in series for size in each.sizes]
        styles = zip(series, cycle(_COLOURS), cycle(_DASHES), cycle(_MARKERS))
        self.pens = tuple(Pen(each.label, *style) for each, *style in styles)
        self.x_axis = _size_axis([size.records for size in self._sizes])

    def of_recall(self, min_recall: float | None) -> tuple[Plot, ...]:
        plots = []
        if asked := {size.asked for size in self._sizes if size.asked}:
            axis = _share_axis(asked)
            limit = Tick(axis.place(min_recall), f"The policy's limit: at least {min_recall:g}") if min_recall else None
            plots.append(self._plot("Your questions that found their fact", _questions_found, axis, limit))
        if asked := {size.landmarks_asked for size in self._sizes if size.landmarks_asked}:
            plots.append(self._plot("The kit's landmarks that were found", _landmarks_found, _share_axis(asked), None))
        return tuple(plots)

    def of_times(self, noun: str, times_at: Callable[[AtSize], Times | None], most: float | None) -> tuple[Plot, ...]:
        """The two plots share a scale. A policy's limit is on the slowest twentieth."""
        seconds = [each for times in map(times_at, self._sizes) if times for each in (times.median, times.p95)]
        if not seconds:
            return ()
        axis = _time_axis([*seconds, most] if most else seconds)
        limit = Tick(axis.place(most), f"The policy's limit: at most {most:g} s") if most else None

        def median(size: AtSize) -> float | None:
            return times.median if (times := times_at(size)) else None

        def slowest_twentieth(size: AtSize) -> float | None:
            return times.p95 if (times := times_at(size)) else None

        return (
            self._plot(f"Time of a {noun}: median", median, axis, None),
            self._plot(f"Time of a {noun}: slowest twentieth", slowest_twentieth, axis, limit),
        )

    def _plot(self, title: str, figure: _Figure, y_axis: _Axis, limit: Tick | None) -> Plot:
        lines = []
        for pen, series in zip(self.pens, self._series, strict=True):
            known = [(size.records, value) for size in series.sizes if (value := figure(size)) is not None]
            if known:
                lines.append(Line(pen, tuple((self.x_axis.place(x), y_axis.place(y)) for x, y in known)))
        return Plot(title, tuple(lines), y_axis.ticks, limit)


def _questions_found(size: AtSize) -> float | None:
    return size.found / size.asked if size.asked else None


def _landmarks_found(size: AtSize) -> float | None:
    return size.landmarks_found / size.landmarks_asked if size.landmarks_asked else None


def _between(start: float, end: float, share: float) -> float:
    return round(start + (end - start) * share, 1)


def _size_axis(records: Sequence[int]) -> _Axis:
    """Logarithmic. It names its two ends, and each power of ten that there is room for."""
    least, most = max(min(records), 1), max(*records, 2)

    def place(size: float) -> float:
        return _between(_LEFT, _RIGHT, log10(max(size, 1) / least) / log10(most / least))

    named = [least]
    for size in (10**power for power in range(len(str(most)))):
        if place(named[-1]) + _ROOM_FOR_A_SIZE <= place(size) <= _RIGHT - _ROOM_FOR_A_SIZE:
            named.append(size)
    return _Axis(place, tuple(Tick(place(size), f"{size:,}") for size in (*named, most)))


def _share_axis(asked: set[int]) -> _Axis:
    def place(share: float) -> float:
        return _between(_BOTTOM, _TOP, share)

    everything = f"all {max(asked):,}" if len(asked) == 1 else "all"
    return _Axis(place, (Tick(place(0), "none"), Tick(place(0.5), "half"), Tick(place(1), everything)))


def _time_axis(seconds: Sequence[float]) -> _Axis:
    """Logarithmic, over whole powers of ten, since candidates differ a thousandfold."""

    def power_of(time: float) -> float:
        return log10(max(time, _SHORTEST_SECONDS))

    lowest = floor(power_of(min(seconds)))
    highest = max(ceil(power_of(max(seconds))), lowest + 1)

    def place(time: float) -> float:
        return _between(_BOTTOM, _TOP, (power_of(time) - lowest) / (highest - lowest))

    powers = range(lowest, highest + 1, (highest - lowest) // _MOST_TIME_TICKS + 1)
    ticks = (Tick(place(10**power), duration(10 ** (power + 9)).replace(".0 ", " ")) for power in powers)
    return _Axis(place, tuple(ticks))


def _table(series: Sequence[Series], policy: Policy | None) -> Table:
    """It has only the columns that some series has a figure for."""
    rows = []
    for each in series:
        label = {"Candidate": each.label} if len(series) > 1 else {}
        rows += [label | _cells(size) for size in each.sizes]
    columns = tuple(column for column in rows[0] if any(row[column] for row in rows))
    cells = tuple(tuple(row[column] or "–" for column in columns) for row in rows)
    return Table("At each size of the scope", columns, cells, " ".join(_notes(series, policy)))


def _cells(size: AtSize) -> dict[str, str]:
    cells = {
        "Records": f"{size.records:,}",
        "Your questions found": f"{size.found:,} of {size.asked:,}" if size.asked else "",
        "Landmarks found": f"{size.landmarks_found:,} of {size.landmarks_asked:,}" if size.landmarks_asked else "",
    }
    for noun, times in (("Write", size.write), ("Recall", size.recall)):
        cells[f"{noun}: median"] = duration(times.median * 1e9) if times else ""
        cells[f"{noun}: slowest twentieth"] = duration(times.p95 * 1e9) if times else ""
    return cells


def _notes(series: Sequence[Series], policy: Policy | None) -> Iterator[str]:
    if any(size.asked for each in series for size in each.sizes[1:]):
        yield "The same questions count at every size. Where you have many, those are an even sample."
    if any(size.landmarks_asked for each in series for size in each.sizes):
        yield "Landmarks are facts of the kit's own, stored before the crowd and asked for in their own words."
    yield "Calls were made one at a time, and one in twenty took as long as the slowest twentieth, or longer."
    yield WHAT_IS_TIMED
    if policy and policy.max_write_seconds:
        yield f"The policy allows {policy.max_write_seconds:g} s for that of a write."
    if policy and policy.max_recall_seconds:
        yield f"The policy allows {policy.max_recall_seconds:g} s for that of a recall."
