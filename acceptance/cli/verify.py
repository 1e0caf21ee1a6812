"""`memaccept verify`."""

import gc
from pathlib import Path
from typing import Annotated

import typer

RevokedKeys = Annotated[Path | None, typer.Option(help="Keys that no longer count: a KRL, or one public key a line.")]
At = Annotated[
    str | None,
    typer.Option(metavar="DATE", help="Check keys and certificates as of this date or time, in UTC. Default: now."),
]


def command(
    bundle: Annotated[Path, typer.Argument(help="A run's folder.")],
    allowed_signers: Annotated[
        Path | None,
        typer.Option(
            help="Your own list of identities and keys, in OpenSSH's format. "
            "A line without `namespaces` allows every role."
        ),
    ] = None,
    revoked_keys: RevokedKeys = None,
    at: At = None,
) -> None:
    """Check, offline, that a bundle is intact, reproduced and accepted.

    Exits 5 if not intact, 6 if not reproduced, 7 if not accepted. Acceptance is checked only with --allowed-signers.

    A signed rejection leaves the bundle intact, and exits 7. Bad input exits 4.
    """
    from memaccept.reports.signoff import terminal
    from memaccept.reports.signoff.audit import audit

    gc.freeze()  # Or the collector goes through all that was imported, every few hundred rounds.
    checked = audit(bundle, allowed_signers, revoked_keys, at)
    terminal.show(terminal.console(), checked)
    raise typer.Exit(checked.code)
