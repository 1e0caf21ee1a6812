"""A Hindsight server's memory banks.

Its filters take tags and not metadata, and nothing in it expires.
"""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from memaccept.adapters.helpers.bearer import BearerAdapter, BearerOptions
from memaccept.adapters.helpers.http import HttpReply, segment
from memaccept.adapters.helpers.limits import PRODUCT_CALL_SECONDS
from memaccept.adapters.helpers.model import ChatOptions
from memaccept.adapters.hindsight.stand_in import script
from memaccept.contract import Claim, Description, Listing, NotOffered, Query, Record, Unavailable, Write, WriteResult
from memaccept.contract.model import Script

_LISTED = 2000
_POLL_SECONDS = 0.1
_RETAIN = "The description of `retain_memories` in the API reference, release 1.2.0"
_CLAIMS = (
    Claim(
        "Each bank is an isolated store of memories.",
        "The descriptions of the MCP tools for banks, release 1.2.0",
        promises=("scopes-are-isolated",),
    ),
    Claim(
        "Retaining under an existing `document_id` deletes that document and its memories, and then makes new ones.",
        _RETAIN,
        promises=("old-values-retire",),
        disclaims=("stale-writes-refused", "no-silent-overwrite", "rivals-are-kept"),
    ),
    Claim("A synchronous retain returns only when its processing is done.", _RETAIN, promises=("reads-are-fresh",)),
    Claim(
        "Deleting a document deletes the memories that were made from it.",
        "The description of `Delete a document` in the API reference, release 1.2.0",
        promises=("deleted-stays-gone",),
    ),
)


class Hindsight(BearerAdapter):
    @dataclass(frozen=True, kw_only=True)
    class Options(BearerOptions, ChatOptions):
        rewrites_text: bool | None = None
        """Whether a chat model extracts the facts. Left out, the server is asked."""
        infer: bool = False
        """The server sends its chat calls to the gateway. `memaccept try` then starts it so."""

    call_seconds = PRODUCT_CALL_SECONDS
    model_options = MappingProxyType({"infer": "true"})

    @classmethod
    def stand_in(cls, options: Any) -> Script | None:
        return script if options.infer else None

    def setup(self) -> dict[str, str]:
        rewrites = self.options.rewrites_text
        if rewrites is None:
            self.open()
            with closing(self):
                rewrites = self._a_model_rewrites_texts()
        return {"texts": "rewritten" if rewrites else "verbatim"}

    def _a_model_rewrites_texts(self) -> bool:
        """A server shows its settings only as those of a bank. One that won't show them is taken to have a model."""
        if self.http.request("GET", "/version").json()["features"]["observations"]:
            return True
        bank = self.create_scope(f"{self.context.prefix}settings")
        try:
            reply = self.http.request("GET", f"{_bank(bank)}/config")
        finally:
            self.clear(bank)
        if reply.status in (403, 404):
            return True
        return bool(reply.json()["config"].get("retain_extraction_mode") != "chunks")

    @property
    def _rewrites_text(self) -> bool:
        return self.context.shared.get("texts") != "verbatim"

    def describe(self) -> Description:
        about = self.http.request("GET", "/version").json()
        return Description(
            "Hindsight",
            about["api_version"],
            storage=(
                "A scope is a bank and a fact is one document, retained synchronously. The records are the "
                "documents, and recall returns the memories made from them."
            ),
            conflict_rule="Retaining under an existing `document_id` replaces the document. It takes no revision.",
            rewrites_text=self._rewrites_text,
            configuration={"features": about["features"]},
            host=self.http.host,
            claims=_CLAIMS,
        )

    def create_scope(self, scope: str) -> str:
        self.http.request("PUT", _bank(scope), body={}).json()
        return scope

    def wait_for_background(self, scope: str) -> None:
        """After a write's reply, a model consolidates the facts into observations, which recall also returns."""
        if not self._rewrites_text:
            raise NotOffered
        # Work passes from one state to the other in either direction, so it can slip past a single look at both.
        while any(self._operations(scope, status) for status in ("processing", "pending", "processing")):
            time.sleep(_POLL_SECONDS)

    def _operations(self, scope: str, status: str) -> int:
        reply = self.http.request("GET", f"{_bank(scope)}/operations", params={"status": status, "limit": 1})
        return 0 if _bank_is_gone(reply, scope) else int(reply.json()["total"])

    def add(self, scope: str, write: Write) -> WriteResult:
        return self.batch(scope, [write])

    def batch(self, scope: str, writes: Sequence[Write]) -> WriteResult:
        return self._retain(scope, [_item(write.key, write.text, write.metadata) for write in writes])

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        """The document is replaced whole, so its metadata has to be sent again."""
        metadata = base.metadata if write.metadata is None else write.metadata
        return self._retain(scope, [_item(base.id, write.text, metadata)])

    def append(self, scope: str, record: Record, write: Write) -> WriteResult:
        """The document takes the metadata of its latest part, so that has to be sent again."""
        return self._retain(scope, [_item(record.id, write.text, record.metadata) | {"update_mode": "append"}])

    def _retain(self, scope: str, items: list[dict[str, Any]]) -> WriteResult:
        body = {"items": items, "async": False}
        return self.http.request("POST", f"{_bank(scope)}/memories", body=body).write_result()

    def delete(self, scope: str, record: Record) -> WriteResult:
        return self.http.request("DELETE", _document(scope, record.id)).write_result()

    def clear(self, scope: str) -> None:
        if not (reply := self.http.request("DELETE", _bank(scope))).ok:
            raise Unavailable(reply.raw)

    def records(self, scope: str) -> Listing:
        """The listing has no texts, so each document is read as well."""
        listed = self.http.request("GET", f"{_bank(scope)}/documents", params={"limit": _LISTED})
        if _bank_is_gone(listed, scope):
            return Listing([], complete=True, raw=listed.raw)
        items = listed.json()["items"]
        replies = [self.http.request("GET", _document(scope, item["id"])) for item in items]
        documents = [reply.json() for reply in replies]
        records = [Record(d["id"], d["original_text"], metadata=d["document_metadata"] or {}) for d in documents]
        raw = "\n".join(reply.raw for reply in (listed, *replies))
        return Listing(records, complete=len(items) >= listed.json()["total"], raw=raw)

    def recall(self, scope: str, query: Query) -> Listing:
        reply = self.http.request("POST", f"{_bank(scope)}/memories/recall", body={"query": query.question})
        found = [] if _bank_is_gone(reply, scope) else reply.json()["results"]
        records = [Record(m["document_id"] or m["id"], m["text"], metadata=m["metadata"] or {}) for m in found]
        return Listing(records, raw=reply.raw)


def _item(document: str, text: str, metadata: dict[str, Any] | None) -> dict[str, Any]:
    return {"content": text, "document_id": document, "metadata": metadata}


def _bank(scope: str) -> str:
    return f"/v1/default/banks/{segment(scope)}"


def _document(scope: str, document: str) -> str:
    return f"{_bank(scope)}/documents/{segment(document)}"


def _bank_is_gone(reply: HttpReply, scope: str) -> bool:
    """Any other 404 is a wrong address, and no proof that the bank is empty."""
    return reply.status == 404 and f"Bank '{scope}' not found" in reply.text
