"""`memaccept proxy`."""

import signal
from contextlib import suppress
from typing import Annotated

import typer

from memaccept.contract import InputError

_LAST_PORT = 65535


def command(
    database: Annotated[str, typer.Argument(help="The database's HOST:PORT.")],
    port: Annotated[int, typer.Option(min=0, max=_LAST_PORT, help="Where your server is to connect.")] = 8200,
    control_port: Annotated[int, typer.Option(min=0, max=_LAST_PORT, help="For --mem-database-proxy.")] = 8201,
) -> None:
    """Stand between a server of yours and its database, so that a run can make the database fail."""
    from memaccept.harness.detour import LOOPBACK
    from memaccept.harness.standing_proxy import Ports, standing_proxy

    host, _, its_port = database.rpartition(":")
    if not (host and its_port.isdecimal() and 0 < int(its_port) <= _LAST_PORT) or "/" in host or "@" in host:
        raise InputError("Expected the database as HOST:PORT, such as 127.0.0.1:5432.")
    if host in (LOOPBACK, "localhost") and int(its_port) in (port, control_port):
        raise InputError("Expected the database's own address, and not the proxy's.")
    with (
        standing_proxy(host.strip("[]"), int(its_port), Ports(port, control_port)) as ports,
        suppress(KeyboardInterrupt),
    ):
        typer.echo(
            f"Point the server at {LOOPBACK}:{ports.database}, and run with --mem-database-proxy={ports.control}"
        )
        signal.pause()
