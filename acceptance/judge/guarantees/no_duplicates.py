"""`no-duplicates`."""

from collections import Counter
from collections.abc import Hashable, Iterator

from memaccept.evidence.facts import token_of
from memaccept.judge.findings import Finding, anomaly, doubt, nothing_in
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.operations import ReadOp, WriteOp
from memaccept.judge.policy import Policy


def check(log: OperationLog, policy: Policy) -> Iterator[Finding]:
    """One text that is sent twice to one scope stands once."""
    first: dict[tuple[str, str], WriteOp] = {}
    repeated: dict[tuple[str, Hashable], tuple[WriteOp, WriteOp]] = {}
    for write in (write for write in log.writes if write.text):
        earlier = first.setdefault((write.scope, write.text), write)
        # An update is told which record to change, so it may well give it the text that another record has.
        if earlier is not write and (write.kind == "add" or write.origins == earlier.origins):
            repeated.setdefault((write.scope, write.content), (earlier, write))
            # A refusal of the second copy is as good as ignoring it, but a throttled one never arrived.
            arrived = all(each.outcome != "unknown" and not each.call.throttled for each in (earlier, write))
            together = write.twin or earlier.call.overlaps(write.call)
            if arrived and together and write.read_back and write.read_back.shows(write):
                yield nothing_in(write.read_back, write.fact, "")
    for read in (read for read in log.reads if read.quiet and repeated):
        texts = _texts(read)
        for (scope, content), copies in _copies(read).items():
            if copies > texts[content] and (pair := repeated.get((scope, content))) and pair[1].start < read.end:
                if log.description.rewrites_text and (
                    _may_be_a_note(read, pair[1]) or not _one_record_for_one_write(log, content, repeated)
                ):
                    yield doubt("copies-uncountable", pair[1], read)
                else:
                    yield anomaly("duplicate", pair[1], pair[0], read, str(copies))


def _copies(read: ReadOp) -> Counter[tuple[str, Hashable]]:
    """Of a text in pieces, the piece with the token counts."""
    return Counter(
        (read.scope, sighting.write.content)
        for sightings in read.standing.values()
        for sighting in sightings
        if sighting.form != "piece" or token_of(sighting.record.text)
    )


def _texts(read: ReadOp) -> Counter[Hashable]:
    """Once rewritten, different texts with one value look like copies, and each of them may have a record."""
    standing = (write for sightings in read.standing.values() for sighting in sightings for write in sighting.writes)
    return Counter(content for content, _ in {(write.content, write.text) for write in standing})


def _may_be_a_note(read: ReadOp, write: WriteOp) -> bool:
    """A store may note what an update replaced. Where that is the same value, only like wording shows a copy."""
    texts = [each.record.text for each in read.standing.get(write.fact, ()) if each.write.content == write.content]
    return write.kind != "add" and len(set(texts)) == len(texts)


def _one_record_for_one_write(
    log: OperationLog, content: Hashable, repeated: dict[tuple[str, Hashable], tuple[WriteOp, WriteOp]]
) -> bool:
    """A store that rewrites text may make several records of one write, so a lone one is the yardstick."""
    fact = next(pair[0].fact for (_, each), pair in repeated.items() if each == content)
    lone = (write for write in log.writes if write.fact == fact and (write.scope, write.content) not in repeated)
    return any(write.read_back and _copies(write.read_back)[write.scope, write.content] == 1 for write in lone)
