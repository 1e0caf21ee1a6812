"""`memaccept sign`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    bundle: Annotated[Path, typer.Argument(help="A run's folder.")],
    key: Annotated[
        Path, typer.Option(help="An SSH private key, a hardware key's handle, or the .pub file of a key in ssh-agent.")
    ],
    identity: Annotated[
        str, typer.Option("--as", help="You, as the auditor's list spells it. None of * ? ! , \" and no leading -.")
    ],
    role: Annotated[str, typer.Option(help="Your role, as the plan names it: lower-case letters, digits and hyphens.")],
    decision: Annotated[
        str, typer.Option(help="accept (only for the verdict met), accept-with-conditions (needs --note) or reject.")
    ],
    note: Annotated[str, typer.Option(help="The conditions, or your reasons, in up to 4,000 characters.")] = "",
) -> None:
    """Verify a bundle, then add your signed decision to it.

    Someone who has no terminal or no SSH key can sign in a browser: see `memaccept sign-page`.
    """
    from memaccept.reports.signoff import signing, terminal
    from memaccept.reports.signoff.audit import audit
    from memaccept.reports.signoff.statement import IN_WORDS
    from memaccept.reports.text import one_line

    checked = audit(bundle)
    if checked.code:
        terminal.show_refusal(checked, "nothing was signed.")
        raise typer.Exit(checked.code)
    statement = signing.statement_for(checked, identity=identity, role=role, decision=decision, note=note)
    out = terminal.console()
    terminal.show_before_signing(out, checked)
    signoff = signing.sign(checked, statement, key.expanduser())
    out.print(one_line(f"signed: {signoff.who}, {IN_WORDS[statement.decision]}, key {signoff.key}"))
    out.print(one_line(f"wrote: {bundle / statement.file} and its .sig"))
    terminal.warn_if_not_required(out, checked, signoff)
