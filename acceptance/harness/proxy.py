"""A loopback TCP proxy that disturbs one exchange, or all from one on. It forwards to one address and no other.

It reads no protocol. An exchange is what a client sends before the server next answers, and that answer:
one for an HTTP request, and one for each statement of a transaction.
"""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import anyio
from anyio.abc import SocketAttribute, SocketStream, TaskStatus
from anyio.from_thread import BlockingPortal, start_blocking_portal
from anyio.streams.buffered import BufferedByteReceiveStream

from memaccept.harness.detour import LOOPBACK, Detour

DROPPED_REQUEST, DROPPED_REPLY, STALL = NETWORK_FAULTS = ("request dropped", "reply dropped", "call stalled")
EVERY_TRY_DROPPED = "every try dropped"

_OUTAGE = "outage"
_GONE = (OSError, anyio.BrokenResourceError, anyio.ClosedResourceError, anyio.IncompleteRead, anyio.DelimiterNotFound)
_MAX_HEAD_BYTES = 16 * 1024


class Outage(NamedTuple):
    """What came of one."""

    requests: int
    """How many were sent while it was due or under way."""
    hit: bool


EndOfOutage = Callable[[], Outage]


@dataclass
class _Link:
    client: SocketStream
    server: SocketStream
    answered: bool = True
    doomed: bool = False
    """The server's next bytes are not passed on."""
    done: anyio.Event = field(default_factory=anyio.Event)


class Proxy:
    def __init__(self, detour: Detour, portal: BlockingPortal, port: int) -> None:
        self.exchanges = 0
        """How many have begun since `arm`."""
        self.hit = False
        """Whether the fault has happened."""
        self._detour = detour
        self._portal = portal
        self._fault: tuple[str, int] = ("", 0)
        self._barred = b""
        self._outage_seconds = self._down_until = 0.0
        self._released = portal.call(anyio.Event)
        self._stalled: _Link | None = None
        self.port: int = portal.start_task(self._listen, port)[1]

    def arm(self, fault: str = "", exchange: int = 0) -> None:
        """Disturb that exchange, counted from 1 and from now. With no fault, only count."""
        self.exchanges, self._fault, self._barred = 0, (fault, exchange), b""

    def bar(self, words: str) -> None:
        """Until the next `arm`, drop each request that has these words. Others pass, so a client can connect again."""
        self._barred = words.encode()

    def fail_from(self, request: int, seconds: float) -> EndOfOutage:
        """Cut the connection of that request, counted from 1 and from now, and of each for some seconds after it."""
        self.hit, self._outage_seconds = False, seconds
        self.arm(_OUTAGE, request)
        return self._recover

    def _recover(self) -> Outage:
        outage = Outage(self.exchanges, self.hit)
        self.arm()
        self._down_until = 0.0
        return outage

    def release(self, limit: float) -> None:
        """Let a stalled request reach the server after all, and wait for its answer."""
        self._portal.call(self._release, limit)

    async def _release(self, limit: float) -> None:
        self._released.set()
        if self._stalled:
            with anyio.move_on_after(limit):
                await self._stalled.done.wait()

    async def _listen(self, port: int, *, task_status: TaskStatus[int]) -> None:
        async with await anyio.create_tcp_listener(local_host=LOOPBACK, local_port=port) as listener:
            task_status.started(listener.extra(SocketAttribute.local_port))
            await listener.serve(self._serve)

    async def _serve(self, client: SocketStream) -> None:
        with suppress(*_GONE):
            async with client:
                if self._detour.tunnel and not await self._admit(client):
                    return
                async with await anyio.connect_tcp(self._detour.host, self._detour.port) as server:
                    link = _Link(client, server)
                    async with anyio.create_task_group() as group:
                        group.start_soon(self._requests, link)
                        group.start_soon(self._replies, link)
                        await link.done.wait()
                        group.cancel_scope.cancel()

    async def _admit(self, client: SocketStream) -> bool:
        head = await BufferedByteReceiveStream(client).receive_until(b"\r\n\r\n", _MAX_HEAD_BYTES)
        asked = re.match(rb"CONNECT \[?(\S+?)\]?:(\d{1,5}) ", head)
        named = (self._detour.host.encode("idna"), self._detour.port)
        allowed = asked is not None and (asked[1].lower(), int(asked[2])) == named
        await client.send(b"HTTP/1.1 200 OK\r\n\r\n" if allowed else b"HTTP/1.1 403 Forbidden\r\n\r\n")
        return allowed

    async def _requests(self, link: _Link) -> None:
        with suppress(*_GONE):
            async for chunk in link.client:
                fault = self._begin(link)
                if fault == _OUTAGE:
                    self._down_until = time.monotonic() + self._outage_seconds
                is_down = time.monotonic() < self._down_until
                if is_down or fault == DROPPED_REQUEST or (self._barred and self._barred in chunk):
                    self.hit = True
                    break
                link.doomed |= fault in (DROPPED_REPLY, STALL)
                if fault == STALL:
                    self.hit, self._stalled = True, link
                    await self._released.wait()
                await link.server.send(self._readdressed(chunk))
        # The client of a stalled call is long gone, and the server still has to deal with its request.
        if link is not self._stalled:
            link.done.set()

    async def _replies(self, link: _Link) -> None:
        with suppress(*_GONE):
            async for chunk in link.server:
                if link.doomed:
                    self.hit = True
                    break
                link.answered = True
                await link.client.send(chunk)
        link.done.set()

    def _begin(self, link: _Link) -> str:
        """The fault that is due, if these bytes begin an exchange."""
        if not link.answered:
            return ""
        link.answered = False
        self.exchanges += 1
        fault, exchange = self._fault
        return fault if exchange == self.exchanges else ""

    def _readdressed(self, chunk: bytes) -> bytes:
        if not self._detour.http_host:
            return chunk
        own = re.escape(f"\r\nhost: {LOOPBACK}:{self.port}\r\n".encode())
        return re.sub(own, lambda _: f"\r\nHost: {self._detour.http_host}\r\n".encode(), chunk, flags=re.IGNORECASE)


@contextmanager
def proxy_for(detour: Detour, port: int = 0) -> Iterator[Proxy]:
    with start_blocking_portal() as portal:
        try:
            yield Proxy(detour, portal, port)
        finally:
            portal.call(portal.stop, True)
