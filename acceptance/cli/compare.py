"""`memaccept compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer


def command(
    bundles: Annotated[list[Path], typer.Argument(help="Runs' folders. Give an older version before a newer one.")],
    output: Annotated[Path | None, typer.Option("-o", "--output", help="Also write a .html or .pdf page.")] = None,
) -> None:
    """Show runs side by side, check by check."""
    from memaccept.reports.output import check_target

    if output:
        check_target(output, (".html", ".pdf"))
    compare_bundles(bundles, output)


def compare_bundles(bundles: Sequence[Path], output: Path | None, warnings: Sequence[str] = ()) -> list[str]:
    """Each run's verdict. A bundle that may have been tampered with ends the command."""
    from memaccept.reports.comparison import show
    from memaccept.reports.comparison.table import compare
    from memaccept.reports.output import write
    from memaccept.reports.signoff import terminal
    from memaccept.reports.signoff.audit import NOT_REPRODUCED, audit
    from memaccept.reports.text import one_line

    audits = [audit(bundle) for bundle in bundles]
    unfit = [checked for checked in audits if checked.code and not (checked.unfinished or checked.other_judge)]
    for checked in unfit:
        terminal.show_refusal(checked, "no comparison was made.")
    if unfit:
        raise typer.Exit(min(checked.code for checked in unfit))
    comparison, out = compare(audits, warnings), terminal.console()
    show.terminal(out, comparison)
    if output:
        write(output, show.html(comparison))
        out.print(one_line(f"comparison: {output}"))
    if any(checked.other_judge for checked in audits):
        raise typer.Exit(NOT_REPRODUCED)
    return [column.result.verdict for column in comparison.columns]
