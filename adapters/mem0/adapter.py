"""The open-source mem0 library, 1.x or 2.x, on PostgreSQL or on a vector store of your choice."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from inspect import signature
from types import MappingProxyType
from typing import Any, Literal

from memaccept.adapters.helpers.database import connect, lost_connection
from memaccept.adapters.helpers.library import Recorded
from memaccept.adapters.helpers.model import ModelAdapter, ModelOptions
from memaccept.adapters.mem0.claims import claims
from memaccept.adapters.mem0.stand_in import script
from memaccept.contract import (
    AdapterError,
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
from memaccept.contract.model import Script
from memaccept.evidence.redaction import mask_embedded

_LISTED = 2000
# mem0 builds a chat client even where it never calls one, and its default is a hosted service.
_NO_MODEL = {"provider": "openai", "config": {"api_key": "unused", "openai_base_url": "http://no-model.invalid"}}


class Mem0(ModelAdapter):
    @dataclass(frozen=True, kw_only=True)
    class Options(ModelOptions):
        dsn: str | None = None
        """A PostgreSQL database with pgvector. With none, and no `vector_store` in `config`, it is embedded Qdrant."""
        config: str = "{}"
        """mem0's own configuration as JSON. Its sections replace those that the options above make."""
        style: Literal["update", "add"] = "update"
        """How a fact is corrected."""
        infer: bool = False
        """Let mem0's chat model extract the facts. Its calls go through the gateway, unless `config` has an `llm`."""

        def __post_init__(self) -> None:
            try:
                own = json.loads(self.config)
            except ValueError:
                own = None
            if not isinstance(own, dict) or not isinstance(own.get("vector_store", {}), dict):
                raise InputError("Adapter option `config`: expected mem0's configuration as a JSON object.")
            if self.dsn and "vector_store" in own:
                raise InputError("The mem0 adapter takes either `dsn`, or `vector_store` in `config`.")
            if not (self.embedding_url or "embedder" in own or self.uses_the_gateway):
                raise InputError("The mem0 adapter needs `embedding_url`, or `embedder` in `config`.")

        @property
        def uses_the_gateway(self) -> bool:
            return self.infer and "llm" not in json.loads(self.config)

    requires = ("mem0", "psycopg_pool")
    model_options = MappingProxyType({"infer": "true"})
    network_option = "dsn"
    embedding_option = "embedding_url"

    @classmethod
    def stand_in(cls, options: Any) -> Script | None:
        return script if options.uses_the_gateway else None

    @classmethod
    def is_single_client(cls, options: Any) -> bool:
        """Each client of an embedded store would see a store of its own, and mem0 would get the blame."""
        store = json.loads(options.config).get("vector_store", {})
        provider, remote = store.get("provider", "qdrant"), {"host", "url", "api_key"} & set(store.get("config") or {})
        return not options.dsn and (provider == "faiss" or (provider in ("qdrant", "chroma") and not remote))

    def _config(self, gateway: str | None) -> dict[str, Any]:
        options, dims = self.options, self.options.embedding_dims
        chat = {"provider": "openai", "config": {"openai_base_url": gateway, "model": options.model}}
        embeddings = gateway or options.embedding_url
        embedder = {"openai_base_url": embeddings, "model": options.embedding_model, "embedding_dims": dims}
        postgres = {"provider": "pgvector", "config": {"connection_string": options.dsn, "embedding_model_dims": dims}}
        config: dict[str, Any] = {
            "vector_store": postgres if options.dsn else {"provider": "qdrant"},
            "embedder": {"provider": "openai", "config": embedder},
            "llm": chat if gateway else _NO_MODEL,
            **json.loads(options.config),
            "history_db_path": str(self.context.workdir / "history.db"),
        }
        store = config["vector_store"]
        store["config"] = {**(store.get("config") or {}), "collection_name": self.context.prefix}
        if self.is_single_client(options):
            store["config"]["path"] = str(self.context.workdir / "vectors")
            provider = store.get("provider", "qdrant")
            if provider in ("qdrant", "faiss"):
                store["config"].setdefault("embedding_model_dims", dims)
            if provider == "qdrant":  # Without `on_disk`, mem0 may wipe it on opening.
                store["config"].setdefault("on_disk", True)
        return config

    def teardown(self) -> None:
        if self.is_single_client(self.options):
            return  # It lies in the run's scratch folder.
        self.open()
        self._memory.vector_store.delete_col()
        if hasattr(self._memory, "entity_store"):
            self._memory.entity_store.delete_col()
        self.close()

    def open(self) -> None:
        if find_spec("spacy") and not find_spec("en_core_web_sm"):
            raise AdapterError("mem0 would download spaCy's en_core_web_sm. Install that first, or remove spaCy.")
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(self.context.workdir / "mem0"))
        os.environ.setdefault("OPENAI_API_KEY", "unused")
        gateway = self.model_url if self.options.uses_the_gateway else None
        if gateway:
            os.environ.pop("OPENROUTER_API_KEY", None)  # With it, mem0 calls OpenRouter whatever address it is given.
        from mem0 import Memory

        self._host = ""
        if self.options.dsn:  # mem0's pool would wait 30 s on a wrong address, and then not say why.
            with connect(self.options.dsn) as db:
                self._host = f"{db.info.host}:{db.info.port}"
        self._memory = Memory.from_config(self._config(gateway))
        self.records(self.context.prefix)  # The collection is made on first use, which must not be a race.

    def close(self) -> None:
        self._memory.db.close()
        if self.is_single_client(self.options) and type(self._memory.vector_store).__name__ == "Qdrant":
            self._memory.vector_store.client.close()  # It keeps its folder locked until then.
        del self._memory  # mem0 closes its database connections only when it is collected.

    @property
    def memory(self) -> Recorded:
        return Recorded(self._memory, "memory")

    def describe(self) -> Description:
        release, infer, corrects_by_adding = version("mem0ai"), self.options.infer, self.options.style == "add"
        only_adds = int(release.partition(".")[0]) >= 2
        config = self._config("the gateway" if self.options.uses_the_gateway else None)
        storage = [f"The vector store is {config['vector_store'].get('provider', 'qdrant')}.", "A scope is a user_id."]
        if not infer:
            storage.append("`add` stores a text as it is.")
        elif only_adds:
            storage.append("`add` asks a model once for the new facts, and only adds them.")
        else:
            storage.append("`add` asks a model for the facts, and then for which memories to add, update and delete.")
        if corrects_by_adding:
            storage.append("A correction is an `add`.")
        else:
            storage.append("`update` replaces a memory's text and adds a history row.")
        return Description(
            "mem0",
            release,
            storage=" ".join(storage),
            conflict_rule="No write takes a revision or condition.",
            rewrites_text=infer,
            configuration={"style": self.options.style, "infer": infer, "mem0": mask_embedded(json.dumps(config))},
            limits=() if infer else ("It ran with `infer=False`. Its default, `infer=True`, looks for duplicates.",),
            host=self._host,
            claims=claims(infer=infer, only_adds=only_adds, corrects_by_adding=corrects_by_adding),
        )

    def add(self, scope: str, write: Write) -> WriteResult:
        message = {"role": "user", "content": write.text, "name": write.actor}
        # What the model extracts doesn't get the message's name, and would keep that of its first updater.
        metadata = {"actor_id": write.actor, **(write.metadata or {})} if self.options.infer else write.metadata
        return _written(self.memory.add, [message], user_id=scope, metadata=metadata, infer=self.options.infer)

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        if self.options.style == "add":
            metadata = base.metadata if write.metadata is None else write.metadata
            return self.add(scope, Write(write.text, write.actor, metadata))
        if "metadata" in signature(self.memory.update).parameters:
            metadata = {"actor_id": write.actor, **(write.metadata or {})}
            return _written(self.memory.update, base.id, write.text, metadata=metadata)
        if write.metadata:
            return WriteResult("failed", detail="in this release of mem0, `update` takes no metadata")
        return _written(self.memory.update, base.id, write.text)

    def delete(self, scope: str, record: Record) -> WriteResult:
        return _written(self.memory.delete, record.id)

    def clear(self, scope: str) -> None:
        with _no_result():
            self.memory.delete_all(user_id=scope)

    def records(self, scope: str) -> Listing:
        return self.records_where(scope, {})

    def records_where(self, scope: str, where: Where) -> Listing:
        read = self.memory.get_all
        most = "limit" if "limit" in signature(read).parameters else "top_k"  # Release 2 renamed it.
        with _no_result():
            found = read(**_selection(read, scope, where), **{most: _LISTED})["results"]
        return Listing([_record(item) for item in found], complete=len(found) < _LISTED, raw=found)

    def recall(self, scope: str, query: Query) -> Listing:
        return self.recall_where(scope, query, {})

    def recall_where(self, scope: str, query: Query, where: Where) -> Listing:
        search = self.memory.search
        with _no_result():
            found = search(query.question, **_selection(search, scope, where))["results"]
        return Listing([_record(item) for item in found], raw=found)

    def history(self, scope: str, record: Record) -> Listing:
        with _no_result():
            rows = self.memory.history(record.id)
        texts = [Record(row["memory_id"], row["new_memory"]) for row in rows if row["new_memory"] is not None]
        return Listing(texts, complete=True, raw=rows)


def _record(item: dict[str, Any]) -> Record:
    return Record(item["id"], item["memory"], actor=item.get("actor_id"), metadata=item.get("metadata") or {})


def _selection(read: Callable[..., Any], scope: str, where: Where) -> dict[str, Any]:
    """Release 1.x takes `user_id` beside `filters`, and 2.x takes it among them."""
    if "user_id" in signature(read).parameters:
        return {"user_id": scope, "filters": dict(where) or None}
    return {"filters": {**where, "user_id": scope}}


def _written(change: Callable[..., Any], *arguments: Any, **keywords: Any) -> WriteResult:
    """Whatever mem0 returns from is a success to its caller, even with no results."""
    from mem0.exceptions import ValidationError

    try:
        with _no_result():
            reply = change(*arguments, **keywords)
    except (ValueError, ValidationError) as error:
        # Release 1.x also says "Error getting memory" for an id that it doesn't have.
        if isinstance(error, ValueError) and not any(s in str(error) for s in ("not found", "Error getting memory")):
            raise
        return WriteResult("failed", raw=repr(error), detail=str(error))
    added = [item for item in reply.get("results", ()) if item["event"] == "ADD"]
    return WriteResult("applied", Record(added[0]["id"], added[0]["memory"]) if added else None, raw=reply)


@contextmanager
def _no_result() -> Iterator[None]:
    """The failures of mem0's stores and models, which it wraps in some releases and lets through in others."""
    import openai
    from mem0 import exceptions

    try:
        with lost_connection():
            yield
    except exceptions.ValidationError:
        raise
    except (exceptions.MemoryError, openai.APIError, sqlite3.OperationalError) as error:
        raise Unavailable(f"{type(error).__name__}: {error}") from error
