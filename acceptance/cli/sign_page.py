"""`memaccept sign-page`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from memaccept.cli.verify import RevokedKeys


def command(
    bundle: Annotated[Path, typer.Argument(help="A run's folder.")],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="A .html file outside the bundle. Default: beside it.")
    ] = None,
    allowed_signers: Annotated[
        Path | None,
        typer.Option(help="Your own list of identities and keys. Without it earlier sign-offs are shown as unchecked."),
    ] = None,
    revoked_keys: RevokedKeys = None,
) -> None:
    """Write a page to mail to signers, on which they read the report and sign in a browser.

    The page is one file that works offline. Each signer sends one file back, for `memaccept collect`.

    Signers see only what the page shows, so someone whom they trust should make it, and never the vendor.

    A bundle that is not intact (5) or not reproduced (6) gets no page.
    """
    from memaccept.reports.output import check_target, write
    from memaccept.reports.signoff import page, terminal
    from memaccept.reports.signoff.audit import audit
    from memaccept.reports.text import one_line, printable

    folder = bundle.resolve()
    output = output or folder.parent / f"{folder.name}-sign.html"
    check_target(output, (".html",))
    checked = audit(bundle, allowed_signers, revoked_keys)
    if not (checked.intact.yes and checked.reproduced.yes):
        terminal.show_refusal(checked, "no signing page was written.")
        raise typer.Exit(checked.code)
    write(output, page.html(checked))
    out = terminal.console()
    terminal.show_before_signing(out, checked)
    out.print(f"digest of SHA256SUMS: {checked.seal.digest}")
    out.print(one_line(f"page: {output}"))
    out.print("next: Send the page to each signer, and take in the files that they send back.")
    out.print(printable(f"  memaccept collect {shlex.quote(str(bundle))} FILE..."), style="cyan")
