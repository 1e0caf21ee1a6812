"""CrewAI's `Memory`, on its default LanceDB folder."""

import os
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Literal

from memaccept.adapters.crewai.claims import CLAIMS
from memaccept.adapters.crewai.stand_in import script
from memaccept.adapters.helpers.library import Recorded
from memaccept.adapters.helpers.model import ModelAdapter, ModelOptions, model_key
from memaccept.contract import Description, Listing, Query, Record, Where, Write, WriteResult
from memaccept.contract.model import Script

_LISTED = 2000
_STALE = "In release 1.15.44, a long-lived `Memory` doesn't see what another one writes to the same folder."
_LIFETIMES = {
    "run": f"All sessions share one `Memory`, as a crew's agents do, so a second one was not tried. {_STALE}",
    "session": "Each session keeps a `Memory` of its own, on one shared folder.",
    "call": f"The adapter makes a new `Memory` for each call, so fresh reads are the adapter's doing. {_STALE}",
}


class CrewAI(ModelAdapter):
    @dataclass(frozen=True, kw_only=True)
    class Options(ModelOptions):
        style: Literal["update", "add"] = "update"
        """How a fact is corrected: with `update`, or with another `remember`."""
        lifetime: Literal["run", "session", "call"] = "run"
        """How long one `Memory` object is used. With `run`, the sessions share it, as a crew's agents do."""

    requires = ("crewai", "lancedb")
    embedding_option = "embedding_url"

    @classmethod
    def stand_in(cls, options: Any) -> Script:
        return script

    @classmethod
    def is_single_client(cls, options: Any) -> bool:
        return bool(options.lifetime == "run")

    def setup(self) -> None:
        """The table is made on first use, which must not be a race."""
        self._keep_to_the_scratch_folder()
        from crewai.memory.storage.lancedb_storage import LanceDBStorage

        LanceDBStorage(vector_dim=self.options.embedding_dims)

    def _keep_to_the_scratch_folder(self) -> None:
        home = str(self.context.workdir)
        os.environ.update(CREWAI_STORAGE_DIR=home, XDG_DATA_HOME=home, XDG_CONFIG_HOME=home)
        os.environ.update(CREWAI_DISABLE_TELEMETRY="true", OTEL_SDK_DISABLED="true", ANONYMIZED_TELEMETRY="false")
        os.environ.update(CREWAI_TRACING_ENABLED="false", CREWAI_DISABLE_VERSION_CHECK="true")

    def open(self) -> None:
        self._keep_to_the_scratch_folder()
        from crewai import LLM
        from crewai.rag.embeddings.factory import build_embedder

        self._llm = LLM(model=self.options.model, provider="openai", base_url=self.model_url, api_key=model_key())
        config = {"api_base": self.model_url, "api_key": model_key(), "model_name": self.options.embedding_model}
        self._embedder = build_embedder({"provider": "openai", "config": config})
        self._memory = self._new_memory()

    def close(self) -> None:
        self._memory.close()

    def _new_memory(self) -> Any:
        from crewai.memory.unified_memory import Memory

        return Memory(llm=self._llm, embedder=self._embedder)

    @property
    def memory(self) -> Recorded:
        if self.options.lifetime == "call":
            return Recorded(self._new_memory(), "Memory(llm=llm, embedder=embedder)")
        return Recorded(self._memory, "memory")

    def describe(self) -> Description:
        correction = "`update` replaces a record's text." if self.options.style == "update" else "So is a correction."
        return Description(
            "CrewAI",
            version("crewai"),
            storage=f"A scope is a root scope, and a fact is told to `remember`. {correction}",
            conflict_rule="No write takes a revision or condition.",
            rewrites_text=True,
            configuration={"style": self.options.style, "lifetime": self.options.lifetime, "storage": "lancedb"},
            limits=(_LIFETIMES[self.options.lifetime],),
            claims=CLAIMS,
        )

    def add(self, scope: str, write: Write) -> WriteResult:
        stored = self.memory.remember(write.text, root_scope=f"/{scope}", metadata=write.metadata, source=write.actor)
        if stored is None:
            return WriteResult("failed", detail="CrewAI returned no record")
        return WriteResult("applied", _record(stored), raw=_raw(stored))

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        if self.options.style == "add":
            return self.add(scope, write)
        try:
            stored = self.memory.update(base.id, content=write.text, metadata=write.metadata)
        except ValueError as error:
            if "Record not found" not in str(error):
                raise
            return WriteResult("failed", raw=repr(error), detail=str(error))
        return WriteResult("applied", _record(stored), raw=_raw(stored))

    def delete(self, scope: str, record: Record) -> WriteResult:
        removed = self.memory.forget(scope=f"/{scope}", record_ids=[record.id])
        return WriteResult("applied" if removed else "failed", raw=removed)

    def delete_where(self, scope: str, where: Where) -> WriteResult:
        return WriteResult("applied", raw=self.memory.forget(scope=f"/{scope}", metadata_filter=where))

    def clear(self, scope: str) -> None:
        self.memory.reset(scope=f"/{scope}")

    def records(self, scope: str) -> Listing:
        found = self.memory.list_records(scope=f"/{scope}", limit=_LISTED)
        return Listing(list(map(_record, found)), complete=len(found) < _LISTED, raw=list(map(_raw, found)))

    def recall(self, scope: str, query: Query) -> Listing:
        matches = self.memory.recall(query.question, scope=f"/{scope}", depth="shallow")
        return Listing([_record(each.record) for each in matches], raw=[_raw(each.record) for each in matches])


def _record(stored: Any) -> Record:
    return Record(stored.id, stored.content, actor=stored.source, metadata=stored.metadata)


def _raw(stored: Any) -> Any:
    return stored.model_dump(mode="json", exclude={"embedding"})
