"""`memaccept repro`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from memaccept.contract import InputError


def command(
    bundle: Annotated[Path, typer.Argument(help="A run's folder, also that of an interrupted run.")],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="A new folder. Default: beside the bundle.")
    ] = None,
    with_code: Annotated[
        bool, typer.Option("--with-code", help="Copy your own Python, such as an adapter or a grader, unmasked.")
    ] = False,
) -> None:
    """Write a folder for the vendor: each finding in plain words, its requests and replies, and a command to rerun."""
    from memaccept.candidates.loading.shipped import shipped_sources
    from memaccept.reports.finding_words import headline, rating
    from memaccept.reports.output import expect_free
    from memaccept.reports.repro.folder import reproducer
    from memaccept.reports.signoff import terminal
    from memaccept.reports.signoff.audit import audit
    from memaccept.reports.text import one_line

    output = output or bundle.resolve().parent / f"{bundle.resolve().name}-repro"
    expect_free(output)
    checked = audit(bundle)
    if checked.judged is None or not (checked.intact.yes or checked.unfinished):
        terminal.show_refusal(checked, "no reproducer was written.")
        raise typer.Exit(checked.code)
    result = checked.judged.result
    if not result.findings:
        raise InputError(f"{bundle} has no finding to reproduce. Its verdict is {result.verdict}: {result.conclusion}")
    made = reproducer(bundle, checked.judged.review, result, shipped_sources(), with_code=with_code)
    made.write(output)
    lines = [f"{finding.id} ({rating(finding, result)}): {headline(finding)}" for finding in result.findings]
    lines += [f"note: {advice}" for advice in made.advice]
    if not made.lacks_own_code:
        lines.append(f"to run it again, in that folder: {made.command}")
    elif not with_code:
        fuller = ["memaccept", "repro", str(bundle), "--with-code", "-o", f"{output}-with-code"]
        lines.append(f"to send your own code too: {shlex.join(fuller)}")
    lines.append(f"reproducer: {output / 'README.md'}")
    typer.echo("\n".join(map(one_line, lines)))
