"""`memaccept verify`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    bundle: Annotated[Path, typer.Argument(help="A run's folder.")],
    allowed_signers: Annotated[
        Path | None, typer.Option(help="Your own list of identities and keys, in OpenSSH's format.")
    ] = None,
) -> None:
    """Check, offline, that a bundle is intact, reproduced and accepted.

    Exits 5 if not intact, 6 if not reproduced, 7 if not accepted. Acceptance is checked only with --allowed-signers.
    """
    from memaccept.reports.signoff import terminal
    from memaccept.reports.signoff.audit import audit

    checked = audit(bundle, allowed_signers)
    terminal.show(terminal.console(), checked)
    raise typer.Exit(checked.code)
