"""Libraries on PostgreSQL or with an embedder, and a server with a database. Some take a failure of those badly."""

import json
import sqlite3
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from secrets import token_hex

import httpx

from memaccept import Adapter, Listing, Record, WriteResult
from memaccept.adapters.helpers.http import HttpClient, HttpOptions
from support.servers import http_server


class Rows:
    """The product: a table of facts and an index of them, which recall goes by. It catches no exception."""

    def __init__(self, db, prefix, embed=lambda text: None):
        self.db, self.prefix, self.embed = db, prefix, embed

    def run(self, statement, *values):
        statement = statement.replace("@", f"{self.prefix}_")
        return self.db.execute(
            statement if isinstance(self.db, sqlite3.Connection) else statement.replace("?", "%s"), values
        )

    def create(self):
        for table in ("facts", "index"):
            self.run(f"CREATE TABLE @{table} (id text, scope text, text text)")

    def insert(self, scope, key, text):
        self.embed(text)
        for table in ("facts", "index"):
            self.run(f"INSERT INTO @{table} VALUES (?, ?, ?)", key, scope, text)

    def remove(self, scope, key, tables=("facts", "index")):
        for table in tables:
            self.run(f"DELETE FROM @{table} WHERE scope = ? AND id LIKE ?", scope, key)

    def select(self, table, scope):
        return self.run(f"SELECT id, text FROM @{table} WHERE scope = ?", scope).fetchall()

    @contextmanager
    def transaction(self):
        self.run("BEGIN")
        try:
            yield
        except httpx.HTTPError:
            self.run("ROLLBACK")
            raise
        self.run("COMMIT")

    def call(self, how, operation, scope, key="", text=""):
        """`how` is `whole`, or names the operation that has no transaction."""
        if operation in ("facts", "index"):
            return self.select(operation, scope)
        with nullcontext() if how == operation else self.transaction():
            if operation != "add":
                self.remove(scope, key)
            if text:
                self.insert(scope, key, text)
        return []


class _OfRows(Adapter):
    def call(self, *arguments):
        return self.rows.call(self.options.how, *arguments)

    def write(self, *arguments):
        self.call(*arguments)
        return WriteResult("applied")

    def add(self, scope, write):
        return self.write("add", scope, token_hex(4), write.text)

    def update(self, scope, base, write):
        return self.write("update", scope, base.id, write.text)

    def delete(self, scope, record):
        return self.write("delete", scope, record.id)

    def clear(self, scope):
        self.call("clear", scope, "%")

    def records(self, scope):
        return Listing([Record(*row) for row in self.call("facts", scope)], complete=True)

    def recall(self, scope, query):
        return Listing([Record(*row) for row in self.call("index", scope)])


def _postgres(dsn):
    import psycopg

    return psycopg.connect(dsn, autocommit=True, prepare_threshold=None)


class OnPostgres(_OfRows):
    @dataclass(frozen=True)
    class Options:
        dsn: str
        how: str = "whole"

    network_option = "dsn"

    def setup(self):
        self.open()
        self.rows.create()
        self.close()

    def open(self):
        self.rows = Rows(_postgres(self.options.dsn), self.context.prefix)

    def close(self):
        self.rows.db.close()


class WithAnEmbedder(_OfRows):
    """It says that a write failed, where `OnPostgres` raises."""

    @dataclass(frozen=True)
    class Options:
        embedder: str
        how: str = "whole"

    embedding_option = "embedder"
    single_client = True

    def setup(self):
        self.open()
        self.rows.create()
        self.close()

    def open(self):
        db = sqlite3.connect(self.context.workdir / "rows.db", isolation_level=None, check_same_thread=False)
        self.client = httpx.Client(trust_env=False, verify=False)
        self.rows = Rows(db, self.context.prefix, self.embed)

    def close(self):
        self.rows.db.close()

    def embed(self, text):
        reply = self.client.post(f"{self.options.embedder}/embeddings", json={"input": text}).raise_for_status()
        if not reply.text.startswith("{"):
            raise httpx.DecodingError("no JSON")

    def write(self, *arguments):
        try:
            return super().write(*arguments)
        except httpx.HTTPError as error:
            return WriteResult("failed", detail=str(error), throttled="429" in str(error))


class OfAServer(_OfRows):
    Options = HttpOptions
    network_option = "url"

    def open(self):
        self.http = HttpClient(self.options, self.context)

    def call(self, *arguments):
        return self.http.request("POST", "/", body=list(arguments)).json()


@contextmanager
def server_on(dsn, how):
    """Yields its URL. Like most servers, it needs its database in order to start."""
    import psycopg

    rows = Rows(_postgres(dsn), f"s{token_hex(4)}")
    rows.create()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            arguments = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                if rows.db.closed:
                    rows.db = _postgres(dsn)
                status, body = 200, json.dumps(rows.call(how, *arguments)).encode()
            except psycopg.OperationalError:
                status, body = 503, b"{}"
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with http_server(Handler) as url:
        yield url
    rows.db.close()
