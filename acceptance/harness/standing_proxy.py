"""The proxy between a server and its database. A server needs it before a run and after, so it stands apart.

A run asks for an outage by connecting to the control port and sending `REQUEST SECONDS`. The outage ends with that
connection, so a run that is killed leaves none behind.
"""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from socketserver import StreamRequestHandler, ThreadingTCPServer
from typing import BinaryIO, NamedTuple

from memaccept.harness.detour import LOOPBACK, Detour
from memaccept.harness.proxy import EndOfOutage, Outage, Proxy, proxy_for

_READY = b"memaccept proxy\n"
_LONGEST_LINE = 100
_ANSWER_SECONDS = 10.0
_SHUTDOWN_SECONDS = 0.05


class Ports(NamedTuple):
    database: int
    """Where the server has to connect."""
    control: int


@contextmanager
def standing_proxy(host: str, port: int, own: Ports) -> Iterator[Ports]:
    """It forwards to that host and port. Where one of its `own` ports is 0, it takes a free one."""
    with proxy_for(Detour(host, port), own.database) as proxy, _Control(proxy, own.control) as control:
        threading.Thread(target=control.serve_forever, args=(_SHUTDOWN_SECONDS,), daemon=True).start()
        try:
            yield Ports(proxy.port, control.server_address[1])
        finally:
            control.shutdown()


class _Control(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(self, proxy: Proxy, port: int) -> None:
        super().__init__((LOOPBACK, port), _OneOutage)
        self.proxy = proxy


class _OneOutage(StreamRequestHandler):
    server: _Control

    def handle(self) -> None:
        with suppress(OSError, ValueError):
            request, seconds = self.rfile.readline(_LONGEST_LINE).split()
            end = self.server.proxy.fail_from(int(request), float(seconds))
            try:
                self.wfile.write(_READY)
                self.rfile.read(1)
            finally:
                outage = end()
            self.wfile.write(b"%d %d\n" % outage)


def fail_from(control_port: int, request: int, seconds: float) -> EndOfOutage:
    """`Proxy.fail_from`, from another process. Both it and what it returns raise `OSError` if no proxy answers."""
    connection = socket.create_connection((LOOPBACK, control_port), _ANSWER_SECONDS)
    replies = connection.makefile("rb")
    connection.sendall(f"{request} {seconds}\n".encode())
    if replies.readline(_LONGEST_LINE) != _READY:
        raise ConnectionError("something else listens there")
    return partial(_end, connection, replies)


def _end(connection: socket.socket, replies: BinaryIO) -> Outage:
    with connection, replies:
        connection.shutdown(socket.SHUT_WR)
        reply = replies.readline(_LONGEST_LINE)
    if not reply:
        raise ConnectionError("it has stopped")
    requests, hit = map(int, reply.split())
    return Outage(requests, bool(hit))
