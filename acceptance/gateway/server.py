"""The gateway's HTTP server. It listens on loopback, and has a thread for each connection."""

import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from selectors import EVENT_READ, DefaultSelector
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl

from memaccept.contract.model import Script
from memaccept.evidence.redaction import Redactor, hints_at_a_secret
from memaccept.gateway import faults, replies, stand_in
from memaccept.gateway.recording import ModelExchange
from memaccept.gateway.replies import BrokenOff, HttpReply
from memaccept.gateway.target import Target, target_of
from memaccept.gateway.traffic import Disturbance, Traffic
from memaccept.gateway.upstream import MAX_BODY_BYTES, Upstream

LOOPBACK = "127.0.0.1"
_SHUTDOWN_SECONDS = 0.05


@dataclass(frozen=True)
class Models:
    """Who answers. The script does where there is no upstream for a call."""

    upstream: Upstream | None = None
    embeddings: Upstream | None = None
    script: Script | None = None
    embeds_only: bool = False
    """The run has no chat model. The upstream is an embedder, and the gateway is there only to make that fail."""

    def upstream_of(self, route: str) -> Upstream | None:
        return (self.embeddings if route == replies.EMBEDDINGS else None) or self.upstream


class Gateway(ThreadingTCPServer):
    """It serves from the moment at which it is made. Raises `OSError` where the port is taken."""

    allow_reuse_address = daemon_threads = True
    request_queue_size = 256

    def __init__(self, models: Models, redactor: Redactor, port: int = 0) -> None:
        super().__init__((LOOPBACK, port), _Handler)
        self.models = models
        self.traffic = Traffic(redactor, keeps_all=not models.embeds_only)
        self.url = f"http://{LOOPBACK}:{self.server_address[1]}/v1"
        threading.Thread(target=self.serve_forever, args=(_SHUTDOWN_SECONDS,), daemon=True).start()

    def close(self) -> None:
        self.traffic.close()
        self.shutdown()
        self.server_close()
        for upstream in filter(None, (self.models.upstream, self.models.embeddings)):
            upstream.close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client may hang up at any time. Nothing is printed, since nothing would redact it."""


class _Handler(BaseHTTPRequestHandler):
    server: Gateway
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _serve(self) -> None:
        if not (target := target_of(self.path)):
            self._refuse(404, "expected a path that stays under the upstream")
            return
        if (body := self._body()) is None:
            return
        exchange = ModelExchange(target.route, body)
        if self.command == "POST" and not target.is_bookkeeping:
            self._model_call(exchange, target)
        elif self.command == "GET" and not self.server.models.upstream:  # Such as for the list of models.
            self._send(replies.json_reply(200, {"object": "list", "data": []}), exchange)
        else:
            self._send(self._answer(exchange, target.query), exchange)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _serve

    def _model_call(self, exchange: ModelExchange, target: Target) -> None:
        """Only these are recorded, held and failed."""
        traffic = self.server.traffic
        disturbance = traffic.arrive(exchange, target.session, self._credentials(target.query))
        try:
            if disturbance and disturbance.fault:
                self._fail(exchange, disturbance)
                return
            if disturbance:
                traffic.hold(exchange, disturbance)
            self._send(self._answer(exchange, target.query), exchange)
        finally:
            traffic.leave(exchange)

    def _body(self) -> bytes | None:
        chunked, body = "chunked" in self.headers.get("Transfer-Encoding", "").lower(), bytearray()
        try:
            size = self._chunk_size() if chunked else int(self.headers.get("Content-Length", 0))
            while 0 < size <= MAX_BODY_BYTES - len(body):
                body += self.rfile.read(size)
                size = self._chunk_size(after_a_chunk=True) if chunked else 0
        except ValueError:
            size = -1
        if size:
            self._refuse(400 if size < 0 else 413, f"expected a body of at most {MAX_BODY_BYTES >> 20} MiB")
            return None
        if chunked:
            self.rfile.readline(2)
        return bytes(body)

    def _chunk_size(self, *, after_a_chunk: bool = False) -> int:
        self.rfile.read(2 * after_a_chunk)
        return int(self.rfile.readline(100).partition(b";")[0], 16)

    def _refuse(self, status: int, reason: str) -> None:
        self._send(replies.error(status, reason, ("Connection", "close")), ModelExchange("", b""))

    def _credentials(self, query: str) -> set[str]:
        """Without the scheme, such as `Bearer`."""
        given = [*self.headers.items(), *parse_qsl(query)]
        secret = (value for name, value in given if hints_at_a_secret(name) and "idempotency" not in name.lower())
        return {value.split()[-1] for value in secret if value.strip()}

    def _answer(self, exchange: ModelExchange, query: str) -> HttpReply:
        models = self.server.models
        try:
            if upstream := models.upstream_of(exchange.route):
                reply = upstream.send(self.command, exchange.route, query, self.headers.items(), exchange.request)
                if reply.status >= 400 and isinstance(reply.body, bytes):
                    exchange.trouble = f"{upstream} answered {reply.status}: {reply.body.decode(errors='replace')}"
                return reply
            assert models.script
            return stand_in.answer(models.script, exchange.route, exchange.request)
        except stand_in.Unscripted as error:
            exchange.trouble, exchange.unscripted = str(error), True
            return replies.error(400, "the stand-in has no answer to this call")
        except BrokenOff as error:
            exchange.trouble = str(error)
            return replies.error(502, "the model gave no reply")

    def _fail(self, exchange: ModelExchange, disturbance: Disturbance) -> None:
        assert disturbance.fault
        exchange.fault = disturbance.fault
        if disturbance.fault != "hang":
            self._send(faults.failure(disturbance.fault, exchange.route, exchange.request), exchange)
            return
        # A client that gives up in time has its retries hang too. For any other, one wait shows all there is.
        with DefaultSelector() as selector:
            selector.register(self.connection, EVENT_READ)
            if not (disturbance.hung_up or selector.select(disturbance.deadline)):
                disturbance.hung_up = True
        self._hang_up(exchange)

    def _send(self, reply: HttpReply, exchange: ModelExchange) -> None:
        """The call leaves the gateway before its last bytes do, so it has ended by the time that its write does."""
        exchange.status = reply.status
        exchange.reply_headers = {name.lower(): value for name, value in reply.headers}
        self.send_response_only(reply.status)
        for name, value in reply.headers:
            self.send_header(name, value)
        if isinstance(reply.body, bytes):
            exchange.reply += reply.body
            self.server.traffic.leave(exchange)
            self.send_header("Content-Length", str(len(reply.body)))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(reply.body)
            return
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        try:
            for piece in filter(None, reply.body):
                exchange.reply += piece
                self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
        except BrokenOff as error:
            exchange.trouble = str(error)
            self._hang_up(exchange)
        else:
            self.server.traffic.leave(exchange)
            self.wfile.write(b"0\r\n\r\n")

    def _hang_up(self, exchange: ModelExchange) -> None:
        self.server.traffic.leave(exchange)
        self.close_connection = True
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)
