"""`memaccept compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from memaccept.contract import InputError

REGRESSED = 1


def command(
    folders: Annotated[
        list[Path],
        typer.Argument(help="Bundles, or folders of them. Give an older version before a newer one."),
    ],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Also write a .html, .pdf, .md or .json file.")
    ] = None,
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression",
            help="Given OLD and NEW, exit 1 on a new finding that NEW's policy doesn't waive, if a required guarantee "
            "that OLD kept is broken, undecided or untested, or if a case of OLD no longer runs.",
        ),
    ] = False,
    baseline: Annotated[
        Path | None, typer.Option(help="The bundle that comes first and counts as OLD, even if it ran later.")
    ] = None,
) -> None:
    """Say which candidate is closest to what you need, what each would cost you, and what changed in a release."""
    from memaccept.reports.comparison.folders import bundles_in
    from memaccept.reports.output import check_target

    bundles = [bundle for folder in folders for bundle in bundles_in(folder)]
    if baseline:
        bundles = [baseline, *(bundle for bundle in bundles if bundle.resolve() != baseline.resolve())]
    if fail_on_regression and len(bundles) != 2:
        raise InputError(f"--fail-on-regression: expected two bundles, the older one first, and got {len(bundles)}.")
    if output:
        check_target(output, (".html", ".pdf", ".md", ".json"))
    compare_bundles(bundles, output, gated=fail_on_regression, baseline_named=baseline is not None)


def compare_bundles(
    bundles: Sequence[Path],
    output: Path | None,
    missing: Sequence[str] = (),
    *,
    gated: bool = False,
    baseline_named: bool = False,
) -> list[str]:
    """Each run's verdict. A bundle that may have been tampered with, or a regression, ends the command."""
    from memaccept.reports.comparison.documents import document
    from memaccept.reports.comparison.overview import Comparison
    from memaccept.reports.comparison.regression import gate
    from memaccept.reports.comparison.runs import runs_of
    from memaccept.reports.comparison.terminal import show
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
    runs = runs_of(audits)
    found = gate(runs[0].judged, runs[1].judged, baseline_named=baseline_named) if gated else None
    comparison, out = Comparison(runs, missing, found, first_is_old=gated or baseline_named), terminal.console()
    if output:  # First, so that a reader who stops reading the terminal still gets the file.
        write(output, document(comparison, output))
    show(out, comparison)
    if output:
        out.print(one_line(f"comparison: {output}"))
    if found and found.failed:
        raise typer.Exit(REGRESSED)
    if any(checked.other_judge for checked in audits):
        raise typer.Exit(NOT_REPRODUCED)
    return [run.result.verdict for run in runs]
