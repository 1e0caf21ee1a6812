"""The two ways to an MCP server. Importing this module imports the SDK."""

import os
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any, TextIO

import httpx
import httpx2
from mcp import StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from memaccept.adapters.helpers.http import HttpOptions, added_credentials, client_settings, too_large, translated
from memaccept.contract import MAX_REPLY_BYTES, AdapterError, Context


def stdio(
    command: Sequence[str], env: Mapping[str, str], cwd: str | Path | None, errors: TextIO
) -> AbstractAsyncContextManager[Any]:
    if os.name == "posix":  # On Windows the SDK's job object does the same.
        command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("tether.py")), str(os.getpid()), *command]
    server = StdioServerParameters(command=command[0], args=list(command[1:]), env=dict(env), cwd=cwd)
    return stdio_client(server, errlog=errors)


class StreamableHttp(httpx2.AsyncBaseTransport):
    """Carries the SDK's requests over httpx, so that proxy, authority and auth hook work as for any adapter.

    The SDK hides a reply's status and a failure's cause, so those of the latest POST are kept here.
    """

    def __init__(self, options: HttpOptions, context: Context, headers: Mapping[str, str] | None) -> None:
        self.status: int | None = None
        self.failure: Exception | None = None
        self._url = options.url
        self._context = context
        self._headers = {"Accept-Encoding": "identity", **(headers or {})}
        self._client = httpx.AsyncClient(**client_settings(options, context))

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Any]:
        async with (
            self._client,
            httpx2.AsyncClient(transport=self, headers=self._headers, trust_env=False) as client,
            streamable_http_client(
                self._url, http_client=client, max_sse_event_size=None, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        content = await request.aread()
        ours = self._client.build_request(
            request.method, str(request.url), headers=request.headers.raw, content=content
        )
        before_auth = set(ours.headers.values())
        try:
            response = await self._client.send(ours, stream=True)
        except httpx.RequestError as error:
            raise self._failed(ours, error) from error
        self._context.secrets.update(added_credentials(response.request, before_auth))
        if request.method == "POST":
            self.status = response.status_code
        headers = [(key, value) for key, value in response.headers.raw if key.lower() != b"content-encoding"]
        return httpx2.Response(response.status_code, headers=headers, stream=_Body(self, response))

    def _failed(self, request: httpx.Request, error: Exception) -> httpx2.RequestError:
        if request.method == "POST":
            self.failure = translated(error, request) if isinstance(error, httpx.RequestError) else error
        return httpx2.ReadError(type(error).__name__)


class _Body(httpx2.AsyncByteStream):
    def __init__(self, transport: StreamableHttp, response: httpx.Response) -> None:
        self._transport = transport
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        try:
            async for chunk in self._response.aiter_bytes():
                if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                    raise too_large("the MCP call")
                yield chunk
        except (httpx.RequestError, AdapterError) as error:
            raise self._transport._failed(self._response.request, error) from error

    async def aclose(self) -> None:
        await self._response.aclose()
