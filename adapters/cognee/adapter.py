"""Cognee's datasets, on its default embedded databases.

It filters by node sets and not by a document's metadata, and has no append or expiry for documents.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any, Literal
from uuid import UUID

from memaccept.adapters.cognee.claims import CLAIMS
from memaccept.adapters.cognee.stand_in import script
from memaccept.adapters.helpers.library import Recorded
from memaccept.adapters.helpers.model import ModelAdapter, ModelOptions, model_key
from memaccept.contract import Description, Listing, NotOffered, Query, Record, Write, WriteResult
from memaccept.contract.model import Script
from memaccept.contract.records import Status

_OFFLINE = {
    "TELEMETRY_DISABLED": "1",
    "GLINER_AUTO_INSTALL": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "HF_HUB_OFFLINE": "1",
    "COGNEE_SKIP_CONNECTION_TEST": "true",
    "COGNEE_LOG_FILE": "false",
    "LOG_LEVEL": "ERROR",
}
_MARKS: dict[str, Status] = {"current": "current", "conflicting": "disputed", "superseded": "superseded"}


class Cognee(ModelAdapter):
    @dataclass(frozen=True, kw_only=True)
    class Options(ModelOptions):
        model: str = "gpt-4o-mini"
        """The chat model's name at --mem-upstream. Cognee sends a JSON schema only to a name that LiteLLM knows."""
        style: Literal["update", "add"] = "update"
        """How a fact is corrected: with `update`, or with another `remember`, which Cognee reviews for conflicts."""

    requires = ("cognee",)
    embedding_option = "embedding_url"
    single_client = True
    startup_seconds = 600.0

    @classmethod
    def stand_in(cls, options: Any) -> Script:
        return script

    async def open(self) -> None:
        options, folder = self.options, self.context.workdir
        (folder / "cognee.env").touch()  # Any other .env that Cognee finds would win over these settings.
        os.environ.update(
            _OFFLINE,
            COGNEE_ENV_FILE=str(folder / "cognee.env"),
            COGNEE_LOGS_DIR=str(folder / "logs"),
            **{f"{name}_ROOT_DIRECTORY": str(folder / name.lower()) for name in ("DATA", "SYSTEM", "CACHE")},
            TIKTOKEN_CACHE_DIR=str(distribution("litellm").locate_file("litellm/litellm_core_utils/tokenizers")),
            LLM_PROVIDER="openai",
            LLM_MODEL=f"openai/{options.model}",
            LLM_ENDPOINT=self.model_url,
            LLM_API_KEY=model_key(),
            EMBEDDING_PROVIDER="openai_compatible",
            EMBEDDING_MODEL=options.embedding_model,
            EMBEDDING_DIMENSIONS=str(options.embedding_dims),
            EMBEDDING_ENDPOINT=self.model_url,
            EMBEDDING_API_KEY=model_key(),
        )
        import cognee
        from cognee.modules.engine.operations.setup import setup

        self.cognee = Recorded(cognee, "cognee")
        await setup()

    def describe(self) -> Description:
        return Description(
            "Cognee",
            version("cognee"),
            storage=(
                "A scope is a dataset and a fact is one document. The records are the documents, marked as "
                "`list_conflicts` marks their facts. Recall returns the context that a search builds."
            ),
            conflict_rule="The writes to one dataset wait for each other. `update` takes no revision.",
            rewrites_text=True,
            configuration={"style": self.options.style},
            limits=("Cognee's lock on a dataset holds within one process only, and no second process was tried.",),
            claims=CLAIMS,
        )

    async def _dataset(self, scope: str) -> UUID | None:
        return next((each.id for each in await self.cognee.datasets.list_datasets() if each.name == scope), None)

    async def add(self, scope: str, write: Write) -> WriteResult:
        return await self._remember(scope, _document(write.text, write.metadata))

    async def batch(self, scope: str, writes: Sequence[Write]) -> WriteResult:
        return await self._remember(scope, [_document(write.text, write.metadata) for write in writes])

    async def _remember(self, scope: str, documents: Any) -> WriteResult:
        reply = await self.cognee.remember(documents, dataset_name=scope)
        done = reply.status == "completed"
        return WriteResult("applied" if done else "unknown", raw=reply.to_dict(), detail=reply.error or "")

    async def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        from cognee.api.v1.exceptions import UpdateTargetNotFoundError

        if self.options.style == "add":
            return await self.add(scope, write)
        if not (dataset := await self._dataset(scope)):
            return WriteResult("failed", detail="there is no such dataset")
        try:
            reply = await self.cognee.update(UUID(base.id), _document(write.text, write.metadata), dataset)
        except UpdateTargetNotFoundError as error:
            return WriteResult("failed", raw=repr(error), detail=str(error))
        return WriteResult("unknown" if reply["status"] == "failed" else "applied", raw=reply)

    async def resolve(self, scope: str, chosen: Record | None, seen: Sequence[Record], write: Write) -> WriteResult:
        """Cognee resolves only a conflict that its review found, and only for one of that conflict's facts."""
        if not (dataset := await self._dataset(scope)):
            raise NotOffered
        for conflict, fact, document in _in_conflict(await self.cognee.list_conflicts(dataset)):
            if chosen and document == chosen.id:
                reply = await self.cognee.resolve_conflict(
                    conflict.id, dataset_id=dataset, selected_fact_id=fact.id, reason=write.text
                )
                return WriteResult("applied", raw=reply.model_dump(mode="json"))
        raise NotOffered

    async def delete(self, scope: str, record: Record) -> WriteResult:
        if not (dataset := await self._dataset(scope)):
            return WriteResult("failed", detail="there is no such dataset")
        reply = await self.cognee.forget(data_id=UUID(record.id), dataset_id=dataset)
        return WriteResult("applied" if reply["status"] == "success" else "unknown", raw=reply)

    async def clear(self, scope: str) -> None:
        if dataset := await self._dataset(scope):
            await self.cognee.forget(dataset_id=dataset)

    async def records(self, scope: str) -> Listing:
        dataset = await self._dataset(scope)
        documents = await self.cognee.datasets.list_data(dataset) if dataset else []
        conflicts = await self.cognee.list_conflicts(dataset) if dataset else []
        marks = {document: _MARKS[fact.status] for _, fact, document in _in_conflict(conflicts)}
        records = [_record(each, marks.get(str(each.id), "current")) for each in documents]
        raw = [each.to_json() for each in documents] + [each.model_dump(mode="json") for each in conflicts]
        return Listing(records, complete=True, raw=raw)

    async def recall(self, scope: str, query: Query) -> Listing:
        from cognee.modules.retrieval.exceptions.exceptions import NoDataError

        if not (dataset := await self._dataset(scope)):
            return Listing([])
        try:
            found = await self.cognee.search(query.question, dataset_ids=[dataset], only_context=True, verbose=True)
        except NoDataError as error:
            return Listing([], raw=repr(error))
        # `search_result` would be a whole prompt, whose instructions to a model read like a denial of the facts.
        contexts = [each["context_result"] for each in found]
        return Listing([Record(str(dataset), context) for context in contexts if context], raw=contexts)


def _document(text: str, metadata: dict[str, Any] | None) -> Any:
    """Cognee would take a plain string that looks like an address or a path for one."""
    from cognee.tasks.ingestion.data_item import DataItem

    return DataItem(text, external_metadata=metadata, literal_text=True)


def _in_conflict(conflicts: Sequence[Any]) -> list[tuple[Any, Any, str]]:
    """Each conflict, with each of its facts and the id of each document that states that fact."""
    return [(each, fact, source["data_id"]) for each in conflicts for fact in each.facts for source in fact.sources]


def _record(document: Any, status: Status) -> Record:
    text = Path(document.raw_data_location.removeprefix("file://")).read_bytes().decode()
    return Record(str(document.id), text, status=status, metadata=document.external_metadata)
