"""`rivals-are-marked`."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from memaccept.judge.findings import Finding, anomaly, doubt, kept
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.operations import ReadOp, Sighting, WriteOp
from memaccept.judge.policy import Policy


def check(log: OperationLog, policy: Policy) -> Iterator[Finding]:
    """Two values of one fact stand together only with the candidate's own `disputed` mark, and one alone without it."""
    for read in log.reads:
        for fact, sightings in read.standing.items() if read.quiet else ():
            # Once rewritten, two texts with one value look alike, and a store may rightly hold them as rivals.
            if len(sightings) > 1 and len({write.text for each in sightings for write in each.writes}) > 1:
                yield from _rivals(read, sightings) if policy.require_disputed_mark else ()
            elif read.complete and any(sighting.record.status == "disputed" for sighting in sightings):
                if fact in read.unclear or (log.description.rewrites_text and read.unmatched):
                    yield doubt("unclear-record", read=read, detail=(read.unclear.get(fact) or read.unmatched[0]).text)
                else:
                    yield anomaly("disputed-alone", sightings[0].write, read=read)


def _rivals(read: ReadOp, sightings: list[Sighting]) -> Iterator[Finding]:
    by_origins: defaultdict[frozenset[WriteOp], dict[Hashable, Sighting]] = defaultdict(dict)
    for sighting in sightings:
        write = sighting.write
        if all(other.origins == write.origins and other.content == write.content for other in sighting.writes):
            values, value = by_origins[write.origins], write.value or write.text
            if value not in values or _marked(values[value]):
                values[value] = sighting
    for rivals in [list(group.values()) for group in by_origins.values() if len(group) > 1]:
        # A search may leave the status out of its hits. A listing that has none has no mark to show.
        unmarked = [each for each in rivals if not _marked(each) and (read.kind == "records" or each.record.status)]
        if unmarked:
            other = next(each for each in rivals if each is not unmarked[0])
            yield anomaly("rivals-unmarked", unmarked[0].write, other.write, read)
        elif read.independent and all(map(_marked, rivals)):
            yield kept()


def _marked(sighting: Sighting) -> bool:
    return sighting.record.status == "disputed"
