"""`memaccept collect`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from memaccept.cli import BAD_INPUT
from memaccept.contract import InputError


def command(
    bundle: Annotated[Path, typer.Argument(help="A run's folder.")],
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="The files that signers sent back, under any names. With none, nothing is added."),
    ] = None,
) -> None:
    """Add the sign-offs that came back from a signing page, and say who has signed and who is missing.

    A file that is refused adds nothing. The others are still taken, and the exit code is 4.

    No sign-off is replaced, and no key is added to any list. Only `memaccept verify` says whose a key is.

    A bundle that is not intact (5) or not reproduced (6) takes no file.
    """
    from memaccept.reports.signoff import collecting, terminal
    from memaccept.reports.signoff.audit import audit
    from memaccept.reports.text import one_line, printable

    files = files or []
    for file in files:
        if file.resolve().is_relative_to(bundle.resolve()):
            raise InputError(f"{file} is inside the bundle, where it doesn't belong: move it out, and name it again.")
    checked = audit(bundle)
    if checked.code:
        terminal.show_refusal(checked, "no file was taken.")
        raise typer.Exit(checked.code)
    out, signoffs, any_refused = terminal.console(), checked.signoffs, False
    for file in files:
        try:
            taken = collecting.take(file, checked.seal, signoffs)
        except InputError as error:
            terminal.console(stderr=True).print(one_line(f"refused: {file}: {error}"), style="bold red")
            any_refused = True
            continue
        if taken.is_new:
            signoffs.append(taken.signoff)
            out.print(one_line(f"taken: {file}, as {bundle / taken.signoff.statement.file} and its .sig"))
        else:
            out.print(one_line(f"already in the bundle: {file}"))
        out.print(f"  Have {taken.signoff.statement.identity} read out the fingerprint: {taken.signoff.key}")
        out.print(f"  If it is the same, the auditor may add this line to the list:\n  {taken.allowed_line}")
        terminal.warn_if_not_required(out, checked, taken.signoff)
    terminal.show_who_has_signed(out, checked, signoffs)
    out.print("next: Anyone can sign under any name, so check the keys against the auditor's list.")
    out.print(printable(f"  memaccept verify {shlex.quote(str(bundle))} --allowed-signers FILE"), style="cyan")
    if any_refused:
        raise typer.Exit(BAD_INPUT)
