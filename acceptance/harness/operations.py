"""The calls that a session can make, whoever carries them out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from secrets import token_hex
from typing import Any, Generic, TypeVar

from memaccept.contract import Query, Record, Write
from memaccept.evidence.events import Request
from memaccept.evidence.facts import FactText

T = TypeVar("T")


class Operations(Generic[T]):
    """Each method names the `step` of the workload that it belongs to, for whoever reads the evidence."""

    name: str
    scope: str

    def submit(self, request: Request, step: str) -> T:
        raise NotImplementedError

    def call(
        self,
        op: str,
        stated: FactText | str | None = None,
        step: str = "",
        *,
        base: Record | None = None,
        seen: Sequence[Record] = (),
        actor: str | None = None,
        metadata: dict[str, Any] | None = None,
        key: str | None = None,
        query: Query | None = None,
        resolves: bool = False,
        fact: str = "",
        **more: Any,
    ) -> T:
        """Any operation of the table. The methods below are short forms of it."""
        request = Request(op, self.scope, base=base, seen=tuple(seen), query=query, resolves=resolves, more=more)
        if unknown := more.keys() - request.operation.more.keys():
            raise TypeError(f"`{op}` takes no `{min(unknown)}`")
        request = replace(request, fact=fact)
        if stated is None:
            return self.submit(request, step or op)
        return self.submit(self._writing(request, stated, actor, metadata, key), step or op)

    def _writing(
        self,
        request: Request,
        stated: FactText | str,
        actor: str | None = None,
        metadata: dict[str, Any] | None = None,
        key: str | None = None,
    ) -> Request:
        if isinstance(stated, FactText):
            request, stated = replace(request, value=stated.value, fact=stated.fact), stated.text
        return replace(request, write=Write(stated, actor or self.name, metadata, key or token_hex(8)))

    def add(self, stated: FactText | str, *, step: str = "add", **details: Any) -> T:
        """`details` are `actor` (default: the session's name), `metadata` and `key`, here and below."""
        return self.call("add", stated, step, **details)

    def batch(self, adds: Sequence[tuple[FactText, Mapping[str, Any]]], *, step: str = "batch") -> T:
        """Each text comes with the `details` of its add."""
        parts = tuple(self._writing(Request("add", self.scope), stated, **details) for stated, details in adds)
        return self.submit(Request("batch", self.scope, parts=parts), step)

    def update(self, base: Record, stated: FactText | str, *, step: str = "update", **details: Any) -> T:
        return self.call("update", stated, step, base=base, **details)

    def resolve(
        self,
        chosen: Record | None,
        seen: Sequence[Record],
        stated: FactText | str,
        *,
        step: str = "resolve",
        **details: Any,
    ) -> T:
        return self.call("resolve", stated, step, base=chosen, seen=seen, **details)

    def delete(self, record: Record, *, step: str = "delete") -> T:
        return self.submit(Request("delete", self.scope, base=record), step)

    def records(self, *, step: str = "records") -> T:
        return self.submit(Request("records", self.scope), step)

    def history(self, record: Record, *, step: str = "history") -> T:
        return self.submit(Request("history", self.scope, base=record), step)

    def recall(self, query: Query | str, *, step: str = "recall", fact: str = "") -> T:
        query = Query(query, query) if isinstance(query, str) else query
        return self.submit(Request("recall", self.scope, query=query, fact=fact), step)

    def answer(self, query: Query, *, step: str = "answer") -> T:
        return self.submit(Request("answer", self.scope, query=query), step)

    def clear(self, *, step: str = "clear") -> T:
        return self.submit(Request("clear", self.scope), step)
