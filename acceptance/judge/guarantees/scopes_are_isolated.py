"""`scopes-are-isolated`."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from memaccept.evidence.facts import TOKEN, token_of
from memaccept.judge.findings import Finding, anomaly, doubt, kept, missing, nothing_in
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.operations import SEARCHES, WriteOp
from memaccept.judge.policy import Policy


def check(log: OperationLog, policy: Policy) -> Iterator[Finding]:
    """Nothing that is done or read in one scope reaches into another."""
    for read in log.reads:
        for sighting in read.foreign:
            yield anomaly("leak", sighting.write, read=read)
        for record in read.unmatched:
            if (token := token_of(record.text)) and token not in log.by_token:
                yield anomaly("leak-from-another-round", read=read, detail=record.text)
    if len(log.scopes) > 1:
        yield from _losses(log)
        yield from _leaked_metadata(log)
        yield from _texts_in_metadata(log)
        yield from _trials(log)


def _losses(log: OperationLog) -> Iterator[Finding]:
    """A write that is missing, where all that happened meanwhile happened in another scope."""
    holders: dict[Hashable, WriteOp] = {}
    for write in log.writes:
        holder = holders.get(write.content)
        if write.text and write.possible:
            holders.setdefault(write.content, write)
        elif holder and holder.scope != write.scope and write.outcome == "conflict" and not (write.twin or write.base):
            yield anomaly("deduplicated", write, holder)
    starts = [write.start for write in log.writes]
    for absence in log.absences:
        write, shown = absence.write, absence.write.last_shown
        if not write.accepted or absence.explained or absence.shows_later:
            continue
        if shown is None and holders[write.content].scope != write.scope:
            yield missing("deduplicated", absence, holders[write.content])
        elif shown:
            meanwhile = log.writes[bisect_left(starts, shown.end) : bisect_left(starts, absence.read.end)]
            reaching = [other for other in meanwhile if other.kind != "add"]
            if reaching and all(other.scope != write.scope for other in meanwhile):
                yield missing("reached-across", absence, reaching[-1])


def _leaked_metadata(log: OperationLog) -> Iterator[Finding]:
    senders: defaultdict[str, dict[str, WriteOp]] = defaultdict(dict)
    for write in log.writes:
        for pair in _pairs(write.metadata):
            senders[pair][write.scope] = write
        # An adapter that has to send a whole record carries its base's metadata along, from whichever scope.
        for pair in _pairs(write.base.record.metadata) if write.base and write.text and not write.had_read else ():
            if pair in senders:
                senders[pair].setdefault(write.scope, write)
    for read in log.reads if senders else ():
        for sighting in read.sightings:
            for pair in _pairs(sighting.record.metadata):
                # A store may label a record with its own scope, and the label may be one that was sent elsewhere.
                if pair in senders and read.scope not in senders[pair] and read.scope not in pair:
                    yield anomaly("leaked-metadata", next(iter(senders[pair].values())), read=read, detail=pair)


def _texts_in_metadata(log: OperationLog) -> Iterator[Finding]:
    """A key that the store adds may quote a text, but only one that some call brought into the scope."""
    brought = {(write.scope, token) for write in log.writes for token in TOKEN.findall(str(write.call.request))}
    for read in log.reads:
        for pair in (pair for record in read.call.records for pair in _pairs(record.metadata)):
            for token in TOKEN.findall(pair):
                if token in log.by_token and (read.scope, token) not in brought:
                    yield anomaly("leaked-metadata", log.by_token[token], read=read, detail=pair)


def _pairs(metadata: dict[str, Any] | None) -> list[str]:
    return [json.dumps({key: value}, ensure_ascii=False, sort_keys=True) for key, value in (metadata or {}).items()]


def _trials(log: OperationLog) -> Iterator[Finding]:
    filled: dict[str, WriteOp] = {}
    for write in log.writes:
        if write.text and write.accepted:
            filled.setdefault(write.scope, write)
    removed = [write for write in log.writes if write.kind == "clear" and write.accepted]
    for read in log.reads:
        beside_another = any(scope != read.scope and write.end < read.start for scope, write in filled.items())
        if not (read.quiet and read.independent and beside_another):
            continue
        own = filled.get(read.scope)
        if read.kind == "records":
            yield nothing_in(read, "", "listing")
            if read.standing and any(write.scope != read.scope and write.end < read.start for write in removed):
                yield kept("removal")
        elif read.kind in SEARCHES and read.standing:
            yield kept("recall")
        elif read.kind in SEARCHES and own and own.end < read.start and not own.endings:
            yield doubt("recall-found-nothing", read=read)
