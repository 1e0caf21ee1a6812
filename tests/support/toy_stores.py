"""Correct in-memory stores behind the plain HTTP protocol, which share no code with the kit."""

import json
import threading
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from itertools import count
from urllib.parse import parse_qs, unquote, urlsplit

from support.servers import http_server

NOT_OFFERED = (501, {})
CONFLICT = (409, {"error": "stale"})


class Keeps:
    """Keeps rivals. Every route is a method that returns a status and a body; None drops the connection."""

    policy = "keep-conflict"
    stated = ()

    def __init__(self):
        self.scopes = defaultdict(list)
        self.lock = threading.RLock()
        self.numbers = count(1)
        self.requests = []

    def live(self, scope):
        return [row for row in self.scopes[scope] if row["status"] != "superseded"]

    def is_stale(self, scope, body):
        return body["base_revision"] not in [row["revision"] for row in self.live(scope)]

    def put(self, scope, body, status="current", others="superseded"):
        with self.lock:
            for row in self.live(scope) if others else ():
                row["status"] = others
            row = {"id": "fact", "text": body["text"], "actor": body["actor"], "status": status}
            self.scopes[scope].append(row | {"revision": str(next(self.numbers))})
            return 200, self.scopes[scope][-1]

    def shown(self, rows):
        return rows

    def info(self):
        return 200, {"protocol": 1, "name": type(self).__name__, "version": "1"} | dict(self.stated)

    def add(self, scope, body):
        return 201, self.put(scope, body)[1]

    def update(self, scope, body):
        with self.lock:
            return self.stale(scope, body) if self.is_stale(scope, body) else self.put(scope, body)

    def stale(self, scope, body):
        return self.put(scope, body, "disputed", others="disputed")

    def resolve(self, scope, body):
        return self.put(scope, body)

    def records(self, scope, cursor):
        return 200, {"records": self.shown(self.live(scope)), "next": None}

    def history(self, scope):
        return 200, {"records": self.shown(self.scopes[scope])}

    def recall(self, scope):
        return 200, {"records": self.shown(self.live(scope))}

    def clear(self, scope):
        self.scopes.pop(scope, None)
        return 204, None

    def route(self, method, path, body):
        url = urlsplit(path)
        match method, [unquote(part) for part in url.path.split("/")[1:]]:
            case "GET", ["info"]:
                return self.info()
            case "POST", ["scopes", scope, "records"]:
                return self.add(scope, body)
            case "GET", ["scopes", scope, "records"]:
                return self.records(scope, parse_qs(url.query, keep_blank_values=True).get("cursor", [None])[0])
            case "PUT", ["scopes", scope, "records", _]:
                return self.update(scope, body)
            case "GET", ["scopes", scope, "records", _, "history"]:
                return self.history(scope)
            case "POST", ["scopes", scope, "records", _, "resolve"]:
                return self.resolve(scope, body)
            case "POST", ["scopes", scope, "recall"]:
                return self.recall(scope)
            case "DELETE", ["scopes", scope]:
                return self.clear(scope)
        return 404, {"error": "no such route"}

    @property
    def filled_scopes(self):
        return [scope for scope, rows in list(self.scopes.items()) if rows]


class Rejects(Keeps):
    policy = "reject-stale"

    def stale(self, scope, body):
        return CONFLICT


class LastWins(Keeps):
    policy = "ordering-rule"
    stated = (("rule", "last-write-wins"),)

    def stale(self, scope, body):
        return self.put(scope, body)


def is_proposal(body):
    """Whether a write belongs to a conflict, and not to the sanity check or the resolution."""
    return "Lantern" in body["text"] and body["actor"] in ("A", "B")


@contextmanager
def serving(store):
    """Yields the flags that run the kit on the store."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def answer(self):
            body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
            store.requests.append((self.command, self.path, dict(self.headers), body))
            reply = store.route(self.command, self.path, body)
            if reply is None:
                self.close_connection = True
                return
            status, content = reply
            with store.lock:
                payload = content if isinstance(content, bytes) else json.dumps(content).encode() * (status != 204)
            self.send_response(status)
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

        def handle(self):
            try:
                super().handle()
            except ConnectionError:
                self.close_connection = True

        def log_message(self, *_):
            pass

        do_GET = do_POST = do_PUT = do_DELETE = answer

    with http_server(Handler) as url:
        yield "--adapter=http", f"--adapter-option=url={url}"
