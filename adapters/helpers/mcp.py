"""An MCP client for adapters: one try a call, a bounded reply, and failures in the kit's terms.

It needs the `mcp` extra. The SDK is imported on connecting, so an adapter may import this module at its top.
"""

import json
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TextIO

import httpx

from memaccept.adapters.helpers.http import HttpOptions, too_large
from memaccept.contract import MAX_REPLY_BYTES, AdapterError, Context, Unavailable, Unreachable

if TYPE_CHECKING:
    from memaccept.adapters.helpers.mcp_transports import StreamableHttp

ToolCall = tuple[str, Mapping[str, Any]]
_TAIL_BYTES = 4000
_MAX_TOOL_PAGES = 100
_OUR_FAULT = (-32700, -32600, -32601)  # JSON-RPC: unreadable, not a valid request, no such method.


@dataclass(frozen=True)
class McpReply:
    request: str
    """The tool's name."""
    is_error: bool
    """The result's error flag. Also set for a JSON-RPC error and for a failing HTTP status."""
    text: str
    """The text blocks, joined by line breaks."""
    structured: Any = None
    status: int | None = None
    """The HTTP status, over streamable HTTP."""

    @property
    def raw(self) -> str:
        return self.raw_structured if not self.text and self.structured is not None else self._shown(self.text)

    @property
    def raw_structured(self) -> str:
        """`raw`, for an adapter that reads the structured content."""
        return self._shown(json.dumps(self.structured, ensure_ascii=False))

    def _shown(self, body: str) -> str:
        failing = f"HTTP {self.status}" if self.status and self.status >= 400 else "error"
        return f"{self.request} -> {failing if self.is_error else 'ok'}\n{body}".rstrip()

    def checked(self) -> Self:
        """This reply, if it is no error. A busy or broken server is `Unavailable`; the rest is our error."""
        if self.status and (self.status in (408, 429) or self.status >= 500):
            raise Unavailable(self.raw)
        if self.is_error:
            raise AdapterError(f"unexpected reply to {self.raw}")
        return self

    def json(self) -> Any:
        """The text of a successful call read as JSON, or else its structured content."""
        with suppress(ValueError, RecursionError):
            return json.loads(self.checked().text)
        if self.structured is None:
            raise AdapterError(f"expected JSON in the reply to {self.raw}")
        return self.structured


class McpClient:
    """One connection to one server; make it with `stdio` or `http`. It never retries and never caches.

    A broken install can still shake hands, so give `warm_up`: a harmless tool and its arguments.
    """

    name = "unstated"
    version = "unstated"
    """As the server states them."""
    host = ""
    tools: tuple[str, ...] = ()

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._errors: TextIO | None = None
        self._http: StreamableHttp | None = None

    @classmethod
    def stdio(
        cls,
        command: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        cwd: str | Path | None = None,
        warm_up: ToolCall | None = None,
    ) -> Self:
        """Start a server, which ends with this process. Beside `env` it inherits only HOME, PATH and the like."""
        from memaccept.adapters.helpers.mcp_transports import stdio

        client = cls()
        client._errors = client._stack.enter_context(tempfile.TemporaryFile("a+"))  # noqa: SIM115
        client._connect(stdio(command, env or {}, cwd, client._errors), f"`{command[0]}`", warm_up)
        return client

    @classmethod
    def http(
        cls,
        options: HttpOptions,
        context: Context,
        headers: Mapping[str, str] | None = None,
        *,
        warm_up: ToolCall | None = None,
    ) -> Self:
        """Connect over streamable HTTP. `options.url` is the whole endpoint."""
        from memaccept.adapters.helpers.mcp_transports import StreamableHttp

        client = cls()
        client.host = httpx.URL(options.url).netloc.decode()
        client._http = StreamableHttp(options, context, headers)
        client._connect(client._http.connect(), client.host, warm_up)
        return client

    def _connect(self, transport: AbstractAsyncContextManager[Any], server: str, warm_up: ToolCall | None) -> None:
        from anyio.from_thread import start_blocking_portal
        from mcp import Client

        try:
            self._portal = self._stack.enter_context(start_blocking_portal())
            client = Client(transport, cache=None, validate_tool_results=False)
            self._stack.enter_context(self._portal.wrap_async_context_manager(client))
            self._session = client.session
            cursor = None
            for _ in range(_MAX_TOOL_PAGES):  # The SDK takes some of a call's headers from this listing.
                page = self._portal.call(lambda after: client.list_tools(cursor=after), cursor)
                self.tools += tuple(tool.name for tool in page.tools)
                if not (cursor := page.next_cursor):
                    break
            if info := client.server_info:
                self.name, self.version = info.name, info.version or self.version
            if warm_up:
                self.call(*warm_up).checked()
        except Exception as error:
            failure = self._start_failure(error, server)
            self.close()
            raise failure from error

    def _start_failure(self, error: BaseException, server: str) -> AdapterError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._http and isinstance(self._http.failure, AdapterError):
            return self._http.failure
        status = f" (HTTP {self._status})" if (self._status or 0) >= 300 else ""
        return Unreachable(f"the MCP server {server} did not start a session: {error}{status}{self._tail()}")

    @property
    def _status(self) -> int | None:
        return self._http.status if self._http else None

    def _tail(self) -> str:
        """The last whole lines of the server's standard error. A cut line could hold half a credential."""
        if self._errors is None:
            return ""
        start = max(os.fstat(self._errors.fileno()).st_size - _TAIL_BYTES, 0)
        self._errors.buffer.seek(start)
        lines = self._errors.buffer.read().decode(errors="replace").strip().splitlines()[bool(start) :]
        return "\nIts last output:\n" + "\n".join(lines) if lines else ""

    def close(self) -> None:
        self._stack.close()

    def call(self, tool: str, arguments: Mapping[str, Any] | None = None) -> McpReply:
        from mcp.shared.exceptions import ConnectionClosedError, MCPError

        if self._http:
            self._http.status = self._http.failure = None
        try:
            # On the session, because `Client.call_tool` sends some calls a second time.
            result = self._portal.call(self._session.call_tool, tool, dict(arguments or {}))
        except MCPError as error:
            if self._http and self._http.failure:
                raise self._http.failure from error
            if isinstance(error, ConnectionClosedError):
                raise Unavailable(f"the reply to {tool} was lost: {error}{self._tail()}") from error
            status = self._status
            reply = McpReply(tool, True, f"MCP error {error.code}: {error.message}", error.data, status)
            if error.code in _OUR_FAULT and status not in (408, 429) and (status or 0) < 500:
                raise AdapterError(f"unexpected reply to {reply.raw}") from error
            return reply
        text = "\n".join(block.text for block in result.content if block.type == "text")
        reply = McpReply(tool, result.is_error, text, result.structured_content, self._status)
        if max(len(text.encode(errors="replace")), len(json.dumps(reply.structured))) > MAX_REPLY_BYTES:
            raise too_large(tool)
        if reply.is_error and tool not in self.tools:
            raise AdapterError(f"the server has no tool `{tool}`; it lists {', '.join(self.tools) or 'none'}")
        return reply


class PerScope:
    """For a server whose environment names the scope: one client at a time, started by a scope's first use."""

    def __init__(self, start: Callable[[str], McpClient]) -> None:
        self._start = start
        self._current: tuple[str, McpClient] | None = None

    def __call__(self, scope: str) -> McpClient:
        if self._current is None or self._current[0] != scope:
            self.close()
            self._current = (scope, self._start(scope))
        return self._current[1]

    def close(self) -> None:
        current, self._current = self._current, None
        if current:
            current[1].close()
