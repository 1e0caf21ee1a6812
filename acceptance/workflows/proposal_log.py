"""Proposals are only ever added, each naming its base, and rivals are derived on reading.

There is no shared process and no lock. What links the entries travels at the end of their text, which
is the one thing that every candidate stores.
"""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from secrets import token_hex
from urllib.parse import quote, unquote

from memaccept import (
    AdapterError,
    Answer,
    Description,
    Listing,
    NotOffered,
    Query,
    Record,
    Unavailable,
    Workflow,
    Write,
    WriteResult,
)

_ENTRY = re.compile(
    r"(?P<text>.*) \(log (?P<entry>\S+) of (?P<fact>\S+) on (?P<bases>\S+) by (?P<actor>\S*)\)", re.DOTALL
)
_NO_BASE = "-"
_DELETION = Write("(deleted)", "workflow")


@dataclass(frozen=True)
class _Entry:
    record: Record
    bases: tuple[str, ...]

    @property
    def deletes(self) -> bool:
        return (self.record.text, self.record.actor) == (_DELETION.text, _DELETION.actor)


def _entries(stored: Sequence[Record]) -> list[_Entry]:
    """An entry that was sent twice counts once. A record that is no entry is passed on as it is."""
    entries = {}
    for record in (record for record in stored if record.live):
        entry = _Entry(record, ())
        if match := _ENTRY.fullmatch(record.text):
            bases = () if match["bases"] == _NO_BASE else tuple(match["bases"].split(","))
            actor, based_on = unquote(match["actor"]), ",".join(bases) or None
            entry = _Entry(
                Record(match["fact"], match["text"], match["entry"], None, actor, based_on, record.metadata), bases
            )
        entries[entry.record.id, entry.record.revision] = entry
    return list(entries.values())


def _ended(entries: Sequence[_Entry], *, complete: bool) -> set[str]:
    """The facts of which no entry stands, earlier or later.

    A deletion ends its fact, whatever it names. So does the removal of a scope, which takes the fact's first entry.
    """
    ended = {entry.record.id for entry in entries if entry.deletes}
    if complete:
        ended |= {entry.record.id for entry in entries} - {entry.record.id for entry in entries if not entry.bases}
    return ended


def _derived(entries: Sequence[_Entry], *, complete: bool) -> list[Record]:
    """An entry that another names as its base is superseded. Several that none names are rivals."""
    ended = _ended(entries, complete=complete)
    named = {base for entry in entries for base in entry.bases}
    heads = Counter(entry.record.id for entry in entries if entry.record.revision not in named)

    def marked(record: Record) -> Record:
        if record.revision in named or record.id in ended:
            return replace(record, status="superseded")
        return replace(record, status="disputed" if heads[record.id] > 1 else "current")

    return [marked(entry.record) for entry in entries]


class ProposalLog(Workflow):
    must_build = (
        "client code that only ever adds proposals, each naming its base, and derives rivals from the "
        "whole log on every read, and must route every reader and writer through it"
    )

    def describe(self) -> Description:
        rule = "Entries that no later entry names as its base are rivals; an operator's entry names them all."
        description = replace(self.store.describe(), conflict_rule=rule, rule=None)
        if description.rewrites_text:
            raise AdapterError("the proposal-log workflow needs a candidate that stores text as it is written")
        return description

    def _append(self, scope: str, fact: str | None, bases: Sequence[Record], write: Write) -> WriteResult:
        entry = quote(write.key, safe="") or token_hex(8)
        named = ",".join(base.revision or "" for base in bases) or _NO_BASE
        text = f"{write.text} (log {entry} of {fact or entry} on {named} by {quote(write.actor, safe='')})"
        metadata = bases[0].metadata if write.metadata is None and bases else write.metadata
        return replace(self.store.add(scope, replace(write, text=text, metadata=metadata)), record=None)

    def add(self, scope: str, write: Write) -> WriteResult:
        return self._append(scope, None, (), write)

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        return self._unless_deleted(scope, base.id, self._append(scope, base.id, [base], write))

    def resolve(self, scope: str, chosen: Record | None, seen: Sequence[Record], write: Write) -> WriteResult:
        fact = (chosen or seen[0]).id
        result = self._append(scope, fact, [record for record in seen if record.id == fact], write)
        return self._unless_deleted(scope, fact, result)

    def _unless_deleted(self, scope: str, fact: str, result: WriteResult) -> WriteResult:
        """An entry for a deleted fact never stands, so its writer has to be told."""
        if result.outcome == "applied" and self.store.offers("records"):
            with suppress(Unavailable):
                listing = self.store.records(scope)
                if fact in _ended(_entries(listing.records), complete=listing.complete):
                    return WriteResult("conflict", detail="the fact has been deleted")
        return result

    def delete(self, scope: str, record: Record) -> WriteResult:
        return self._append(scope, record.id, [record], replace(_DELETION, key=token_hex(8)))

    def _log(self, scope: str) -> list[Record]:
        listing = self.store.records(scope)
        if not listing.complete:
            raise Unavailable(f"rivals can't be derived from an incomplete listing: {listing.detail}")
        return _derived(_entries(listing.records), complete=True)

    def records(self, scope: str) -> Listing:
        return Listing([record for record in self._log(scope) if record.live], complete=True)

    def history(self, scope: str, record: Record) -> Listing:
        return Listing([entry for entry in self._log(scope) if entry.id == record.id], complete=True)

    def recall(self, scope: str, query: Query) -> Listing:
        """The candidate picks the facts; where it can list, the whole log says which entries stand."""
        hits = _entries(self.store.recall(scope, query).records)
        log = self._log(scope) if self.store.offers("records") else _derived(hits, complete=False)
        facts = {hit.record.id for hit in hits}
        return Listing([record for record in log if record.live and record.id in facts])

    def answer(self, scope: str, query: Query) -> Answer:
        """The candidate would answer from entries that no longer stand."""
        raise NotOffered
