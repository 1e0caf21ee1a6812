"""A comparison in the terminal."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from memaccept.judge.prose import clip
from memaccept.reports.comparison.cells import Cell, Grid, Item, Part
from memaccept.reports.comparison.overview import Comparison
from memaccept.reports.comparison.regression import Gate
from memaccept.reports.terminal import styled, toned
from memaccept.reports.text import one_line

_COLOURS = {"high": "not-met", "medium": "not-met", "low": "unverified"}
_BETWEEN_COLUMNS = 2
_USUAL_CELL = len("serious gap")


def show(out: Console, comparison: Comparison) -> None:
    if comparison.is_of_one_product:
        _releases(out, comparison)
    _shortlist(out, comparison)
    if not comparison.is_of_one_product:
        _releases(out, comparison)
    for corner, grid in (("finding", comparison.findings), ("guarantee", comparison.guarantees)):
        if grid.rows:
            _grid(out, corner, grid)
    for run in comparison.runs_in_order:
        label, verdict = (one_line(run.label), "bold"), styled(run.result.verdict)
        out.print(Text.assemble(label, ": ", verdict, ". ", one_line(run.result.conclusion)))
    if differing := [setting for setting in comparison.settings if setting.differs]:
        out.print("\nWhat differs in the set-up", style="bold")
    for setting in differing:
        values = " | ".join(clip(setting.values[run], 400) for run in comparison.runs_in_order)
        _say(out, f"{setting.name}: {values}", indent=2)
    if comparison.warnings:
        out.print()
    for warning in comparison.warnings:
        _say(out, f"warning: {warning}", "yellow")
    if comparison.gate:
        _gate(out, comparison.gate)


def _say(out: Console, words: str, style: str = "", indent: int = 0) -> None:
    out.print(Text(" " * indent + one_line(words), style))


def _shortlist(out: Console, comparison: Comparison) -> None:
    headline = comparison.headline
    _say(out, headline.lead, "bold")
    for sentence in headline.sentences:
        _say(out, sentence)
    for sentence in comparison.unlike:
        _say(out, f"Not tested alike. {sentence}", "yellow")
    for card in comparison.shortlist.cards:
        out.print()
        _say(out, f"{card.place}. {card.name}" if card.place else f"– {card.name}", "bold")
        _say(out, " · ".join(card.remarks), indent=2)
        _parts(out, card.parts, indent=2)
    out.print()
    _parts(out, [*comparison.shortlist.shared, *comparison.set_aside])
    _say(out, f"The order: {comparison.rule}", "dim")
    out.print()


def _releases(out: Console, comparison: Comparison) -> None:
    for upgrade in comparison.upgrades:
        _say(out, f"What changed in {upgrade.title}", "bold")
        _say(out, upgrade.summary, indent=2)
        _parts(out, upgrade.parts, indent=2)
        out.print()


def _parts(out: Console, parts: Sequence[Part], indent: int = 0) -> None:
    for part in parts:
        lines = [_line(item) for item in part.items] or [Text("None")]
        title = " " * indent + f"{part.title}:"
        if len(lines) == 1:
            out.print(Text.assemble(title, " ", lines[0]))
            continue
        out.print(Text(title))
        for line in lines:
            out.print(Text.assemble(" " * (indent + 2), line))


def _line(item: Item) -> Text:
    tag = Text.assemble("[", _tag(item), "] ") if item.tag else ""
    return Text.assemble(tag, one_line(item.text), f" ({one_line(item.note)})" if item.note else "")


def _tag(item: Item) -> Text:
    return toned(item.tag, _COLOURS.get(item.tone, item.tone))


def _cell(cell: Cell) -> Text:
    lines = (Text.assemble(_tag(item), f" {one_line(item.text)}" if item.text else "") for item in cell)
    return Text("\n").join(lines)


def _grid(out: Console, corner: str, grid: Grid) -> None:
    """No name is split: where the names don't fit above their columns, numbers stand for them."""
    heads = [one_line(head) for head in grid.heads]
    columns = [[_cell(row.cells[place]) for row in grid.rows] for place in range(len(heads))]
    room = out.width - max(cell_len(name) for name in (corner, *(row.id for row in grid.rows)))
    widths = [_widest(column) for column in columns]
    if not _fit(widths, room):
        widths = [_narrowest(column) for column in columns]
    if not _fit([max(width, cell_len(head)) for width, head in zip(widths, heads, strict=True)], room):
        for place, head in enumerate(heads, 1):
            out.print(Text(f"[{place}] {head}"))
        heads = [f"[{place}]" for place in range(1, len(heads) + 1)]
    for shown in _side_by_side(widths, room):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
        table.add_column(corner, no_wrap=True)
        for place in shown:
            table.add_column(Text(heads[place]), overflow="fold", width=max(widths[place], cell_len(heads[place])))
        for number, row in enumerate(grid.rows):
            table.add_row(Text(row.id), *(columns[place][number] for place in shown))
        out.print(table, soft_wrap=False)
        out.print()


def _fit(widths: Sequence[int], room: int) -> bool:
    return sum(width + _BETWEEN_COLUMNS for width in widths) <= room


def _widest(column: Sequence[Text]) -> int:
    return max(cell_len(line) for cell in column for line in cell.plain.splitlines())


def _narrowest(column: Sequence[Text]) -> int:
    """Enough for its longest word, since a cell may go on in the next line."""
    return max(_USUAL_CELL, *(cell_len(word) for cell in column for word in cell.plain.split()))


def _side_by_side(widths: Sequence[int], room: int) -> Iterator[list[int]]:
    """The columns of each table, for as many tables as it takes."""
    shown: list[int] = []
    for place in range(len(widths)):
        if shown and not _fit([widths[each] for each in (*shown, place)], room):
            yield shown
            shown = []
        shown.append(place)
    yield shown


def _gate(out: Console, gate: Gate) -> None:
    out.print()
    for note in gate.notes:
        _say(out, f"note: {note}")
    out.print(toned(gate.headline, "not-met" if gate.failed else "met"))
    for lost, reason in gate.reasons:
        _say(out, f"{lost}: {reason}", indent=2)
