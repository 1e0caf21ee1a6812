"""LangMem's memory store manager, on LangGraph's PostgreSQL store with an index."""

import os
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from memaccept.adapters.helpers.database import connect, lost_connection
from memaccept.adapters.helpers.library import Recorded
from memaccept.adapters.helpers.model import ModelAdapter, ModelOptions, model_key
from memaccept.adapters.langmem.claims import CLAIMS
from memaccept.adapters.langmem.stand_in import script
from memaccept.contract import Description, Listing, Query, Record, Write, WriteResult
from memaccept.contract.model import Script

_LISTED = 10_000
_MERGES = (
    "LangMem's prompt prefers dense, complete memories, so its stand-in keeps one memory for a subject. What a merged "
    "text undoes in a run with the stand-in depends on that choice, and another model may keep the facts apart."
)


class LangMem(ModelAdapter):
    @dataclass(frozen=True, kw_only=True)
    class Options(ModelOptions):
        dsn: str
        """A PostgreSQL database with pgvector."""

    requires = ("langmem", "psycopg_pool")
    embedding_option = "embedding_url"
    network_option = "dsn"

    @classmethod
    def stand_in(cls, options: Any) -> Script:
        return script

    def setup(self) -> None:
        with connect(self.options.dsn) as db:
            db.execute(f"CREATE SCHEMA {self.context.prefix}")

    def teardown(self) -> None:
        with connect(self.options.dsn) as db:
            db.execute(f"DROP SCHEMA {self.context.prefix} CASCADE")

    def open(self) -> None:
        os.environ.update(LANGSMITH_TRACING="false", LANGSMITH_TRACING_V2="false", LANGCHAIN_TRACING_V2="false")
        from langchain_openai import ChatOpenAI, OpenAIEmbeddings
        from langgraph.store.postgres import PostgresStore
        from langmem import create_memory_store_manager

        options, address = self.options, {"base_url": self.model_url, "api_key": model_key()}
        # The check would download OpenAI's tokenizer, and send tokens in place of texts.
        embed = OpenAIEmbeddings(model=options.embedding_model, check_embedding_ctx_length=False, **address)
        self._db = connect(options.dsn)
        self._db.execute(f"SET search_path TO {self.context.prefix}, public")
        store = PostgresStore(self._db, index={"dims": options.embedding_dims, "embed": embed})
        store.setup()
        chat = ChatOpenAI(model=options.model, **address)
        manager = create_memory_store_manager(chat, namespace=("{scope}",), store=store, enable_deletes=True)
        self.store, self.manager = Recorded(store, "store"), Recorded(manager, "manager")

    def close(self) -> None:
        self._db.close()

    def describe(self) -> Description:
        return Description(
            "LangMem",
            version("langmem"),
            storage="A scope is a namespace. Every text is told to the store manager, and a model edits the memories.",
            conflict_rule="The manager ends with a plain `put` of each memory that changed.",
            rewrites_text=True,
            configuration={"store": "PostgresStore", "enable_deletes": True, "call": "invoke"},
            limits=(_MERGES,),
            claims=CLAIMS,
            host=f"{self._db.info.host}:{self._db.info.port}",
        )

    @lost_connection()
    def add(self, scope: str, write: Write) -> WriteResult:
        from langgraph.store.base import InvalidNamespaceError

        told = {"messages": [{"role": "user", "content": write.text}]}
        try:
            return WriteResult("applied", raw=self.manager.invoke(told, {"configurable": {"scope": scope}}))
        except InvalidNamespaceError as error:
            return WriteResult("failed", raw=repr(error), detail=str(error))

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        return self.add(scope, write)

    @lost_connection()
    def delete(self, scope: str, record: Record) -> WriteResult:
        self.store.delete((scope,), record.id)
        return WriteResult("applied")

    def clear(self, scope: str) -> None:
        for record in self.records(scope).records:
            self.delete(scope, record)

    def records(self, scope: str) -> Listing:
        return self._search(scope, limit=_LISTED)

    def recall(self, scope: str, query: Query) -> Listing:
        return self._search(scope, query=query.question)

    @lost_connection()
    def _search(self, scope: str, **arguments: Any) -> Listing:
        from langgraph.store.base import InvalidNamespaceError

        try:
            items = self.store.search((scope,), **arguments)
        except InvalidNamespaceError as error:  # The store takes no write under such a name either.
            return Listing([], complete="query" not in arguments, raw=repr(error))
        records = [Record(item.key, item.value["content"]["content"]) for item in items]
        complete = "query" not in arguments and len(items) < _LISTED
        return Listing(records, complete=complete, raw=[item.dict() for item in items])
