"""The memory blocks of a Letta server.

Not through Letta's SDK, which repeats a refused update without telling, and so overwrites.
"""

from typing import Any

from memaccept.adapters.helpers.bearer import BearerAdapter
from memaccept.adapters.helpers.http import HttpReply, segment
from memaccept.contract import Description, Listing, Query, Record, Unavailable, Write, WriteResult

_PAGE = 100
_MAX_PAGES = 100


class Letta(BearerAdapter):
    def describe(self) -> Description:
        return Description(
            "Letta",
            self.http.request("GET", "/v1/health/").json()["version"],
            storage="A scope is a tag and a fact is one block, attached to no agent. An update replaces its value.",
            conflict_rule="An update takes no revision. The server may refuse one that overlaps another with a 409.",
            limits=("Only blocks were tested, not archival memory. Recall is a search of their values.",),
            host=self.http.host,
        )

    def add(self, scope: str, write: Write) -> WriteResult:
        block = {"label": "fact", "value": write.text, "tags": [scope], "metadata": write.metadata or {}}
        return _written(self.http.request("POST", "/v1/blocks/", body=block))

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        changes = {"value": write.text, **({} if write.metadata is None else {"metadata": write.metadata})}
        return _written(self.http.request("PATCH", f"/v1/blocks/{segment(base.id)}", body=changes))

    def delete(self, scope: str, record: Record) -> WriteResult:
        return self.http.request("DELETE", f"/v1/blocks/{segment(record.id)}").write_result()

    def clear(self, scope: str) -> None:
        """The server can't remove by tag, only block by block."""
        listing = self._list(scope, own_only=True)
        for record in listing.records:
            if (deleted := self.delete(scope, record)).outcome != "applied":
                raise Unavailable(deleted.raw)
        if not listing.complete:
            raise Unavailable(listing.detail)

    def records(self, scope: str) -> Listing:
        return self._list(scope)

    def recall(self, scope: str, query: Query) -> Listing:
        found = self._list(scope, value_search=query.keywords)
        return Listing(found.records, raw=found.raw)

    def _list(self, scope: str, *, own_only: bool = False, **search: str) -> Listing:
        """With `own_only`, a server that ignores the tag can't make the kit delete other people's blocks."""
        records: list[Record] = []
        pages: list[str] = []
        params = {"tags": scope, "limit": _PAGE, "order": "asc", **search}
        for _ in range(_MAX_PAGES):
            reply = self.http.request("GET", "/v1/blocks/", params=params)
            blocks = reply.json()
            records += [_record(block) for block in blocks if not own_only or scope in block["tags"]]
            pages.append(reply.raw)
            if len(blocks) < _PAGE:
                return Listing(records, complete=True, raw="\n".join(pages))
            params["after"] = blocks[-1]["id"]
        return Listing(records, raw="\n".join(pages), detail=f"it has more than {_MAX_PAGES} pages")


def _record(block: dict[str, Any]) -> Record:
    return Record(block["id"], block["value"], metadata=block["metadata"] or {})


def _written(reply: HttpReply) -> WriteResult:
    return reply.write_result(_record(reply.json()) if reply.ok else None)
