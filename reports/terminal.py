"""What a run says in the terminal."""

from collections.abc import Sequence
from io import StringIO
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from memaccept.judge.verdicts import RANK, CaseResult, Result, Verdict
from memaccept.reports.grid import grids
from memaccept.reports.review import Review
from memaccept.reports.text import came_back, one_line, sent

_STYLES: dict[Verdict, str] = {"met": "green", "not-met": "bold red", "error": "magenta", "unverified": "yellow"}
_MAX_CALLS = 6


def styled(verdict: Verdict) -> Text:
    return Text(verdict, _STYLES[verdict])


def explain(review: Review, case: CaseResult) -> str:
    """Why a case is not met, and the calls behind that."""
    lines = []
    failed = sorted((check for check in case.checks if check.verdict != "met"), key=lambda c: RANK[c.verdict])
    first_with_reason = {check.reason: check for check in reversed(failed)}
    for check in (check for check in failed if first_with_reason[check.reason] is check):
        counted = f", {check.rounds} of {len(case.rounds)} rounds" if check.rounds and len(case.rounds) > 1 else ""
        lines.append(f"{check.verdict} ({check.layer}{counted}): {one_line(check.reason)}")
        if check.expected:
            lines += [f"  expected: {one_line(check.expected)}", f"  observed: {one_line(check.observed)}"]
        round_ = review.rounds(case.id).get(check.round or 0)
        calls = [call for call in round_.calls if call.seq in check.calls] if round_ else []
        lines += [f"  {one_line(f'{c.session}: {sent(c)} -> {came_back(c)}')}" for c in calls[:_MAX_CALLS]]
    return "\n".join(lines)


def summary(
    result: Result,
    bundle: Path,
    *,
    failure: str = "",
    left_behind: Sequence[str] = (),
    width: int = 80,
    colour: bool = False,
) -> str:
    """`failure` says why the bundle is not whole, in which case no verdict stands."""
    out = StringIO()
    console = Console(file=out, width=width, force_terminal=colour, highlight=False, soft_wrap=True)
    if failure:
        console.print(styled("error"), Text(f"{failure} The evidence so far is in {one_line(str(bundle))}."))
    else:
        _tables(console, result)
        console.print(Text.assemble(styled(result.verdict), ": ", one_line(result.conclusion)))
        if control := result.control:
            console.print(
                Text(
                    f"control: a known fault was exposed in {control.exposed} of {control.rounds} races; "
                    f"median start gap {control.median_gap_us:g} us"
                )
            )
            if control.blunt:
                console.print(Text(f"warning: {result.limits[0]}", "yellow"))
    if left_behind:
        console.print(Text(f"scopes not removed: {one_line(', '.join(dict.fromkeys(left_behind)))}", "yellow"))
    if not failure:
        console.print(Text(f"report: {one_line(str(bundle / 'report.html'))}"))
    return out.getvalue()


def _tables(console: Console, result: Result) -> None:
    if not any(case.rounds for case in result.cases):
        return
    for grid in grids(result.cases):
        table = Table(box=None, pad_edge=False)
        table.add_column("case", overflow="fold")
        for heading in (*grid.layers, "rounds"):
            table.add_column(heading, no_wrap=True)
        for case, checks in grid.rows:
            cells = [styled(check.verdict) if check else Text("-") for check in checks]
            table.add_row(Text(one_line(case.id)), *cells, f"{len(case.rounds):,}")
        console.print(table, soft_wrap=False)
        console.print()
