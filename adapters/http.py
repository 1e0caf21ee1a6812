"""Any store that speaks the plain HTTP protocol."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from memaccept.adapters.helpers.bearer import BearerAdapter
from memaccept.adapters.helpers.http import HttpReply, segment
from memaccept.contract import (
    MAX_REPLY_BYTES,
    AdapterError,
    Answer,
    Claim,
    Description,
    Listing,
    NotOffered,
    Query,
    Record,
    Unavailable,
    Where,
    Write,
    WriteResult,
)
from memaccept.harness.pace import waiting_out_throttling

MAX_PAGES = 2000
OFFERS = {
    "filter": ("records_where", "recall_where", "delete_where"),
    "batch": ("batch",),
    "append": ("append",),
    "expiry": ("add_expiring",),
}
"""What `GET /info` may list under `offers`, and the operations that each stands for."""
_TEXT = (str, type(None))
_RECORD_TYPES: dict[str, type | tuple[type, ...]] = {
    "id": str,
    "text": str,
    **dict.fromkeys(("revision", "status", "actor", "based_on"), _TEXT),
    "metadata": (dict, type(None)),
}


class PlainHttp(BearerAdapter):
    def describe(self) -> Description:
        reply = self.http.request("GET", "/info")
        if _field(reply, "protocol", int) != 1:
            raise AdapterError(f"expected `protocol: 1` in the reply to {reply.raw}")
        info = reply.json()
        stated = ("storage", "conflict_rule", "rule", "settle_seconds", "rewrites_text", "isolated_by_adapter")
        return Description(
            _field(reply, "name", str),
            _field(reply, "version", str),
            host=self.http.host,
            claims=_claims(reply),
            lacks=_lacking(reply),
            takes_keys=True,
            **{key: info[key] for key in stated if info.get(key) is not None},
        )

    def add(self, scope: str, write: Write) -> WriteResult:
        return _written(self._send("POST", _path(scope, "records"), write, metadata=write.metadata or {}))

    def add_expiring(self, scope: str, write: Write, expires_in: int) -> WriteResult:
        reply = self._send("POST", _path(scope, "records"), write, metadata=write.metadata or {}, expires_in=expires_in)
        return _written(_offered(reply))

    def batch(self, scope: str, writes: Sequence[Write]) -> WriteResult:
        records = [{"text": each.text, "actor": each.actor, "metadata": each.metadata or {}} for each in writes]
        headers = {"Idempotency-Key": writes[0].key}
        reply = _offered(self.http.request("POST", _path(scope, "batch"), body={"records": records}, headers=headers))
        try:
            return replace(reply.write_result(), records=_records(reply) if reply.ok else ())
        except AdapterError as error:
            return WriteResult("unknown", raw=reply.raw, detail=str(error))

    def append(self, scope: str, record: Record, write: Write) -> WriteResult:
        return _written(_offered(self._send("POST", _path(scope, "records", record.id, "append"), write)))

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        replaces = {} if write.metadata is None else {"metadata": write.metadata}
        path = _path(scope, "records", base.id)
        return _written(_offered(self._send("PUT", path, write, base_revision=base.revision, **replaces)))

    def resolve(self, scope: str, chosen: Record | None, seen: Sequence[Record], write: Write) -> WriteResult:
        path = _path(scope, "records", (chosen or seen[0]).id, "resolve")
        revisions = [record.revision for record in seen if record.revision is not None]
        return _written(_offered(self._send("POST", path, write, chosen=chosen and chosen.revision, seen=revisions)))

    def _send(self, method: str, path: str, write: Write, **more: Any) -> HttpReply:
        body = {"text": write.text, "actor": write.actor, **more}
        return self.http.request(method, path, body=body, headers={"Idempotency-Key": write.key})

    def delete(self, scope: str, record: Record) -> WriteResult:
        return _offered(self.http.request("DELETE", _path(scope, "records", record.id))).write_result()

    def delete_where(self, scope: str, where: Where) -> WriteResult:
        return _offered(self.http.request("POST", _path(scope, "delete"), body={"where": where})).write_result()

    def clear(self, scope: str) -> None:
        reply = _offered(self.http.request("DELETE", _path(scope)))
        # A 404 is either an unknown scope, or a store with no such route.
        if not reply.ok and (reply.status != 404 or self.records(scope).records):
            raise Unavailable(reply.raw)

    def records(self, scope: str) -> Listing:
        return self._listing(scope, {})

    def records_where(self, scope: str, where: Where) -> Listing:
        return self._listing(scope, {"where": json.dumps(where)})

    def _listing(self, scope: str, parameters: dict[str, str]) -> Listing:
        records: list[Record] = []
        pages: list[str] = []
        cursors: set[str] = set()
        size, cut_short = 0, f"it has more than {MAX_PAGES} pages"
        deadline = time.monotonic() + self.context.timeout / 2

        def fetch() -> tuple[HttpReply, list[Record]]:
            query = "&".join(f"{name}={segment(value)}" for name, value in parameters.items())
            reply = self.http.request("GET", f"{_path(scope, 'records')}?{query}".removesuffix("?"))
            return reply, _records(_offered(reply) if "where" in parameters else reply)

        for _ in range(MAX_PAGES):
            try:
                reply, page = waiting_out_throttling(fetch, deadline) if pages else fetch()
            except Unavailable as error:
                if not pages:
                    raise
                cut_short = f"a later page failed: {error}"
                break
            if page and all(record in records for record in page):  # Or an ignored cursor would show as duplicates.
                cut_short = "a page only repeated earlier records"
                break
            records += page
            pages.append(reply.raw)
            if (size := size + len(reply.text)) > MAX_REPLY_BYTES:
                raise AdapterError(f"the listing is past the limit of {MAX_REPLY_BYTES >> 20} MiB")
            cursor = reply.json().get("next", ...)
            if cursor is None:
                return Listing(records, complete=True, raw="\n".join(pages))
            if not isinstance(cursor, str) or cursor in cursors:
                cut_short = "a page's `next` is neither null nor a new cursor"
                break
            cursors.add(cursor)
            parameters["cursor"] = cursor
        return Listing(records, raw="\n".join(pages), detail=cut_short)

    def history(self, scope: str, record: Record) -> Listing:
        reply = _offered(self.http.request("GET", _path(scope, "records", record.id, "history")))
        if reply.status == 404:
            raise Unavailable(reply.raw)
        return Listing(_records(reply), complete=True, raw=reply.raw)

    def recall(self, scope: str, query: Query) -> Listing:
        reply = self.http.request("POST", _path(scope, "recall"), body={"question": query.question})
        return Listing(_records(reply), raw=reply.raw)

    def recall_where(self, scope: str, query: Query, where: Where) -> Listing:
        reply = self.http.request("POST", _path(scope, "recall"), body={"question": query.question, "where": where})
        return Listing(_records(_offered(reply)), raw=reply.raw)

    def answer(self, scope: str, query: Query) -> Answer:
        reply = _offered(self.http.request("POST", _path(scope, "answer"), body={"question": query.question}))
        text = _field(reply, "answer", str)
        return Answer(text, _records(reply) if reply.json().get("records") else (), raw=reply.raw)


def _path(*parts: str) -> str:
    return "/scopes/" + "/".join(map(segment, parts))


def _offered(reply: HttpReply) -> HttpReply:
    if reply.status == 501:
        raise NotOffered(reply.raw)
    return reply


def _field(reply: HttpReply, key: str, kind: type) -> Any:
    body = reply.json()
    if not isinstance(body, dict) or not isinstance(body.get(key), kind):
        raise AdapterError(f"expected `{key}` ({kind.__name__}) in the reply to {reply.raw}")
    return body[key]


def _lacking(reply: HttpReply) -> tuple[str, ...]:
    offers = [] if reply.json().get("offers") is None else _field(reply, "offers", list)
    if not all(isinstance(offer, str) for offer in offers):
        raise AdapterError(f"expected `offers` to be a list of texts in the reply to {reply.raw}")
    return tuple(operation for offer, operations in OFFERS.items() if offer not in offers for operation in operations)


def _claims(reply: HttpReply) -> tuple[Claim, ...]:
    # Imported here, because every session imports this module and only one of them describes the store.
    from memaccept.candidates.stated_claim import claims_from_json

    if reply.json().get("claims") is None:
        return ()
    try:
        return claims_from_json(_field(reply, "claims", list))
    except ValueError as error:
        raise AdapterError(f"{error}, in the reply to {reply.raw}") from None


def _records(reply: HttpReply) -> list[Record]:
    return [_record(item, reply) for item in _field(reply, "records", list)]


def _record(item: Any, reply: HttpReply) -> Record:
    # A numeric revision is refused, not converted: sent back as a string, it would look stale to the store.
    for key, kind in _RECORD_TYPES.items():
        if not isinstance(item, dict) or not isinstance(item.get(key), kind):
            raise AdapterError(f"a record's `{key}` is missing or of the wrong type in the reply to {reply.raw}")
    if item.get("status") not in (None, "current", "disputed", "superseded"):
        raise AdapterError(f"a record's `status` is not current, disputed or superseded in the reply to {reply.raw}")
    return Record(**{key: item.get(key) for key in _RECORD_TYPES})


def _written(reply: HttpReply) -> WriteResult:
    if not reply.ok:
        return reply.write_result()
    try:
        return reply.write_result(_record(reply.json(), reply))
    except AdapterError as error:
        return WriteResult("unknown", raw=reply.raw, detail=str(error))
