"""LangGraph's long-term memory store, on SQLite or PostgreSQL."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from memaccept.adapters.helpers.database import connect, lost_connection
from memaccept.adapters.helpers.http import HttpClient, HttpOptions
from memaccept.adapters.helpers.library import Recorded
from memaccept.adapters.helpers.limits import PRODUCT_CALL_SECONDS, sqlite_limits
from memaccept.candidates.recipes.published import FixedFault, Published
from memaccept.candidates.recipes.recipe import Recipe
from memaccept.candidates.recipes.services import EMBEDDINGS
from memaccept.contract import (
    Adapter,
    Claim,
    Description,
    InputError,
    Listing,
    Query,
    Record,
    Unavailable,
    Where,
    Write,
    WriteResult,
)
from memaccept.evidence import wire

# One page, because `search` orders by a timestamp with ties, and paging over ties can skip an item.
_LISTED = 10_000
# On PostgreSQL a filter reads only the top level of a value, so each key of the metadata lies there, after this.
_METADATA = "metadata_"
_CLAIMS = (
    Claim(
        "A store is persistent, and its items are scoped by a namespace, such as a user's id.",
        "the docstring of `BaseStore`, in langgraph-checkpoint 4.4.2",
        promises=("scopes-are-isolated", "writes-are-kept"),
    ),
    Claim(
        "`put` stores or updates the item that has this namespace and key. It takes no revision or condition.",
        "the signature and docstring of `BaseStore.put`, in langgraph-checkpoint 4.4.2",
        disclaims=("no-silent-overwrite", "stale-writes-refused"),
    ),
)


class LangGraph(Adapter):
    @dataclass(frozen=True)
    class Options:
        dsn: str | None = None
        """A PostgreSQL database. Without it, the store is a scratch SQLite file."""
        embedding_url: str | None = None
        """An OpenAI-compatible base URL, ending in /v1, for the store's index. Its key is OPENAI_API_KEY, if set."""
        embedding_model: str = "all-MiniLM-L6-v2"
        embedding_dims: int = 384

        def __post_init__(self) -> None:
            if self.embedding_url and not self.dsn and not hasattr(sqlite3.Connection, "enable_load_extension"):
                raise InputError("An index needs a Python whose SQLite loads extensions. Use `memaccept try`.")

    requires = ("langgraph", "sqlite_vec", "psycopg")
    call_seconds = PRODUCT_CALL_SECONDS
    network_option = "dsn"
    embedding_option = "embedding_url"

    @classmethod
    def credentials(cls, options: Any) -> Sequence[str]:
        return [os.environ.get(name, "") for name in ("PGPASSWORD", "OPENAI_API_KEY")]

    def setup(self) -> None:
        if self.options.dsn:
            with connect(self.options.dsn) as db:
                db.execute(f"CREATE SCHEMA {self.context.prefix}")

    def teardown(self) -> None:
        if self.options.dsn:
            with connect(self.options.dsn) as db:
                db.execute(f"DROP SCHEMA {self.context.prefix} CASCADE")

    def open(self) -> None:
        os.environ.update(LANGSMITH_TRACING="false", LANGSMITH_TRACING_V2="false", LANGCHAIN_TRACING_V2="false")
        self._stack, self._host = ExitStack(), ""
        index = self._index()
        if self.options.dsn:
            from langgraph.store.postgres import PostgresStore

            db = self._stack.enter_context(connect(self.options.dsn))
            db.execute(f"SET search_path TO {self.context.prefix}, public")  # pgvector's types are in `public`.
            store, self._host = PostgresStore(db, index=index), f"{db.info.host}:{db.info.port}"
        else:
            from langgraph.store.sqlite import SqliteStore

            path = self.context.workdir / "langgraph.db"
            store = self._stack.enter_context(SqliteStore.from_conn_string(str(path), index=index))
        store.setup()
        self.store = Recorded(store, "store")

    def _index(self) -> dict[str, Any] | None:
        """With the store's default fields, so an item's whole value is embedded."""
        if not self.options.embedding_url:
            return None
        key = os.environ.get("OPENAI_API_KEY")
        endpoint = HttpOptions(url=self.options.embedding_url)
        client = HttpClient(endpoint, self.context, {"Authorization": f"Bearer {key}"} if key else {})
        self._stack.callback(client.close)

        def embed(texts: Sequence[str]) -> list[list[float]]:
            body = {"model": self.options.embedding_model, "input": list(texts)}
            with wire.unheard():
                reply = client.request("POST", "/embeddings", body=body)
            return [item["embedding"] for item in reply.json()["data"]]

        return {"dims": self.options.embedding_dims, "embed": embed}

    def close(self) -> None:
        self._stack.close()

    def describe(self) -> Description:
        backend = "PostgreSQL" if self.options.dsn else "SQLite"
        package = f"langgraph-checkpoint-{'postgres' if self.options.dsn else 'sqlite'}"
        index = self.options.embedding_model if self.options.embedding_url else None
        unindexed = "No embedding index is set, so recall returns the scope's 10 newest items."
        return Description(
            f"LangGraph Store ({backend})",
            version(package),
            storage="A scope is a namespace and a fact is one item. The caller names an item; `put` replaces it whole.",
            conflict_rule="`put` overwrites an item, and takes no revision or condition.",
            configuration={"package": package, "langgraph-checkpoint": version("langgraph-checkpoint"), "index": index},
            limits=(
                "Recall returns the best 10 items, as `search` does by default." if index else unindexed,
                "The adapter gives each add a new key. One made from the text would stop duplicates.",
                *(() if self.options.dsn else sqlite_limits()),
            ),
            recall_ignores_query=not index,
            host=self._host,
            claims=_CLAIMS,
        )

    def add(self, scope: str, write: Write) -> WriteResult:
        return self._put(scope, write.key, write, write.metadata)

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        return self._put(scope, base.id, write, base.metadata if write.metadata is None else write.metadata)

    def _put(self, scope: str, key: str, write: Write, metadata: dict[str, Any] | None) -> WriteResult:
        return _written(self.store.put, (scope,), key, _value(write, metadata))

    def batch(self, scope: str, writes: Sequence[Write]) -> WriteResult:
        from langgraph.store.base import PutOp

        puts = [PutOp((scope,), write.key, _value(write, write.metadata)) for write in writes]
        return _written(self.store.batch, puts)

    def delete(self, scope: str, record: Record) -> WriteResult:
        return _written(self.store.delete, (scope,), record.id)

    def clear(self, scope: str) -> None:
        """The store can't remove a namespace, only its items."""
        for record in self.records(scope).records:
            self.delete(scope, record)

    def records(self, scope: str) -> Listing:
        return self._search(scope, limit=_LISTED)

    def records_where(self, scope: str, where: Where) -> Listing:
        return self._search(scope, filter=_fields(where), limit=_LISTED)

    def recall(self, scope: str, query: Query) -> Listing:
        return self._search(scope, query=query.question)

    def recall_where(self, scope: str, query: Query, where: Where) -> Listing:
        return self._search(scope, query=query.question, filter=_fields(where))

    def _search(self, scope: str, **arguments: Any) -> Listing:
        from langgraph.store.base import InvalidNamespaceError

        is_a_listing = "query" not in arguments
        try:
            with _database():
                items = self.store.search((scope,), **arguments)
        except InvalidNamespaceError as error:  # The store takes no write under such a name either.
            return Listing([], complete=is_a_listing, raw=repr(error))
        records = [_record(item) for item in items]
        return Listing(records, complete=is_a_listing and len(items) < _LISTED, raw=[item.dict() for item in items])


def _fields(metadata: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{_METADATA}{key}": value for key, value in metadata.items()}


def _value(write: Write, metadata: dict[str, Any] | None) -> dict[str, Any]:
    return {"text": write.text, "actor": write.actor, **_fields(metadata or {})}


def _record(item: Any) -> Record:
    metadata = {key.removeprefix(_METADATA): value for key, value in item.value.items() if key.startswith(_METADATA)}
    return Record(item.key, item.value["text"], actor=item.value["actor"], metadata=metadata)


def _written(change: Callable[..., Any], *arguments: Any) -> WriteResult:
    from langgraph.store.base import InvalidNamespaceError

    try:
        with _database():
            change(*arguments)
    except InvalidNamespaceError as error:
        return WriteResult("failed", raw=repr(error), detail=str(error))
    return WriteResult("applied")


@contextmanager
def _database() -> Iterator[None]:
    try:
        with lost_connection():
            yield
    except sqlite3.OperationalError as error:
        raise Unavailable(str(error)) from error


_FIXED_FAULTS = (
    FixedFault(
        package="langgraph-checkpoint",
        versions=("2.1.1", "2.1.2"),
        words="langgraph==2.0.11 --with=langgraph-checkpoint=={}",
        case="recall-by-non-latin-words",
        guarantee="recall-finds-facts",
        fault="search misses Chinese text",
    ),
    FixedFault(
        package="langgraph-checkpoint-sqlite",
        versions=("3.1.0", "3.1.1"),
        words="langgraph=={}",
        case="look-alikes",
        guarantee="scopes-are-isolated",
        fault="`acme` returns `acme-corp`",
    ),
)
RECIPE = Recipe(
    "langgraph-checkpoint-sqlite",
    "3.1.2",
    megabytes=75,
    beside=("langgraph-checkpoint-postgres", "orjson", "psycopg[binary,pool]>=3.2"),
    library=True,
    sqlite_extensions=True,
    options={"embedding_url": EMBEDDINGS},
    published=Published("LangGraph", _FIXED_FAULTS),
)
