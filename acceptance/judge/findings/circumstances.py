"""What was special about the calls that led to an anomaly."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from memaccept.contract.claims import Circumstance
from memaccept.contract.operations import EXPIRY, Effect
from memaccept.contract.records import RESERVED_KEYS
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import ReadOp, WriteOp
from memaccept.judge.observations import Observation

LONG_TEXT = 1000
CROWD = 10
"""So many records, in all of a round's scopes, or so many changes of one fact."""
_AWKWARD = re.compile(r"[^\w\s]|\b(?:AND|OR|NOT|NEAR)\b")
_SPECIAL = re.compile(r"""[^ -~]|[<>&\\"{}%|`*_#]| {2}""")


class Wording(NamedTuple):
    suffix: str
    """For a finding's id."""
    needs: str
    is_ordinary: bool
    """Whether any use of a memory store meets it before long."""
    implies: tuple[Circumstance, ...] = ()
    """Those that needn't be named beside it."""


WORDS: dict[Circumstance, Wording] = {  # Where an anomaly had several, the first of them names its finding.
    "foreign-id": Wording("with-a-foreign-id", "someone who has another tenant's record id", False),
    "scope-in-metadata": Wording("through-metadata", "a write whose metadata names another tenant's scope", False),
    "similar-names": Wording("with-similar-names", "a scope whose name is nearly another's", False),
    "batch": Wording("in-a-batch", "a batch", True),
    "append": Wording("in-an-append", "an append", True),
    "expiry": Wording("after-an-expiry", "a record that expires", True, ("after-removal",)),
    "shared-key": Wording("with-a-shared-key", "an idempotency key that another tenant has used", False),
    "unlisted-id": Wording("with-an-unlisted-id", "an id that didn't come from a listing", True),
    "typed-metadata": Wording("with-typed-metadata", "metadata that is empty or isn't text", True),
    "reserved-key": Wording(
        "with-a-reserved-key",
        "a metadata key such as `id` or `type`",
        False,
        ("scope-in-metadata",),  # The value of a key such as `user_id` names a scope, if only one that nobody uses.
    ),
    "awkward-question": Wording("with-an-awkward-question", "a question with punctuation or words such as NOT", True),
    "own-question": Wording("with-your-own-questions", "a question in your own words", True),
    "fault": Wording("in-a-fault", "a fault at the wrong moment", False),
    "changed-back": Wording(
        "after-a-change-back",
        "a fact that got its earlier text again since it was read",
        False,
        ("repeated-text", "old-base", "after-removal"),
    ),
    "concurrent": Wording("in-a-race", "two writes at once", True, ("old-base",)),
    "size": Wording("when-long", f"a text of over {LONG_TEXT:,} characters", False),
    "special-text": Wording(
        "with-special-text", "an unusual text (other scripts, emoji, markup or line breaks)", False
    ),
    "crowd": Wording("in-a-crowd", "many other records", True),
    "many-changes": Wording("after-many-changes", f"a fact that was changed {CROWD} times or more", False),
    "after-removal": Wording("after-a-deletion", "an earlier deletion", True),
    "repeated-text": Wording("with-a-repeated-text", "a text that was sent before", True),
    "after-resolution": Wording("after-a-resolution", "an operator's decision", True),
    "old-base": Wording("from-an-old-base", "a writer who hasn't read the latest change", True),
    "other-records": Wording("beside-other-records", "a scope with several records", True),
}
NOTHING_SPECIAL = Wording("", "nothing special", True)


class Circumstances:
    """Of one round's anomalies."""

    def __init__(self, log: OperationLog) -> None:
        self._log = log
        self._racing = _overlapping(log.writes)
        self._adds = [write for write in log.writes if write.adds]
        self._by_fact: defaultdict[tuple[str, str], list[WriteOp]] = defaultdict(list)
        self._by_content: defaultdict[Hashable, list[WriteOp]] = defaultdict(list)
        self._so_far: dict[float, frozenset[Circumstance]] = {}
        self._appends = [write for write in log.writes if write.extends]
        self._scopes_by_key: defaultdict[str, set[str]] = defaultdict(set)
        for write in log.writes:
            for sent in write.call.request.writes:
                self._scopes_by_key[sent.key].add(write.scope)
            self._by_fact[write.scope, write.fact].append(write)
            if write.text:
                self._by_content[write.text].append(write)

    def of(self, breach: Observation, seen_at: float) -> frozenset[Circumstance]:
        named = [write for write in (breach.write, breach.other) if write]
        suspects = [*named, *self._just_before(breach.read, named)]
        found = {*self._of_the_writers(suspects, seen_at), *self._of_the_data(named, suspects, seen_at)}
        found.update(self._of_the_calls(named), _of_the_metadata(breach))
        if any(map(self._log.is_in_a_crowd, breach.witnesses)):
            found.add("crowd")
        if self._was_found_by_a_plainer_question(breach):
            found.add("awkward-question")
        if self._has_neighbours(breach.read, named, seen_at):
            found.add("other-records")
        return frozenset(found)

    @property
    def are_of_a_generated_program(self) -> bool:
        return "program" in self._log.round.start.data

    def so_far(self, seen_at: float) -> frozenset[Circumstance]:
        """What was special about any of the writes before a moment."""
        if seen_at not in self._so_far:
            earlier = self._log.begun_between(0, seen_at)
            found = {*self._of_the_writers(earlier, seen_at), *_of_their_effects(earlier), *_of_their_texts(earlier)}
            texts = [write.text for write in earlier if write.text]
            if len(set(texts)) < len(texts):
                found.add("repeated-text")
            if sum(write.adds for write in earlier) > 1:
                found.add("other-records")
            if any(_look_alike(*pair) for pair in combinations({write.scope for write in earlier}, 2)):
                found.add("similar-names")
            self._so_far[seen_at] = frozenset(found)
        return self._so_far[seen_at]

    def _of_the_calls(self, named: Sequence[WriteOp]) -> Iterator[Circumstance]:
        of_their_facts = [each for write in named for each in self._by_fact[write.scope, write.fact]]
        if any(write.operation.name == "batch" for write in named):
            yield "batch"
        if any(write.extends and not {write, write.extends}.isdisjoint(named) for write in self._appends):
            yield "append"
        if any("expires_in" in write.call.request.more for write in of_their_facts):
            yield "expiry"
        if any(len(self._scopes_by_key[sent.key]) > 1 for write in named for sent in write.call.request.writes):
            yield "shared-key"
        if any(
            write.base and not write.base_read and write.call.request.base and write.operation is not EXPIRY
            for write in named
        ):
            yield "unlisted-id"

    def _was_found_by_a_plainer_question(self, breach: Observation) -> bool:
        read, write = breach.read, breach.write
        if not (breach.by_absence and read and write and _asks_awkwardly(read)):
            return False
        beside = (each for each in self._log.reads if (each.scope, each.quiet_since) == (read.scope, read.quiet_since))
        return any(each.asks == read.asks and each.shows(write) and not _asks_awkwardly(each) for each in beside)

    def _has_neighbours(self, read: ReadOp | None, named: Sequence[WriteOp], seen_at: float) -> bool:
        if read and read.searches and (snapshot := self._log.snapshot_beside(read)):
            return len(snapshot.all_standing()) > 1
        scopes = {write.scope for write in named}
        adds = [write for write in self._adds if write.start < seen_at and write.scope in scopes]
        are_one_race = bool(adds) and all(write.call.overlaps(adds[0].call) for write in adds)
        return len({write.text for write in adds}) > 1 and not are_one_race

    def _just_before(self, read: ReadOp | None, named: Sequence[WriteOp]) -> list[WriteOp]:
        """The scope's writes since it was last read in another state. Any of them may have done the damage."""
        if read is None or any(write.start > read.end for write in named):
            return []
        earlier = (each for each in reversed(self._log.reads) if each.scope == read.scope)
        last_look = next((each.end for each in earlier if each.quiet_since < read.quiet_since), 0)
        return [write for write in self._log.begun_between(last_look, read.end) if write.scope == read.scope]

    def _of_the_writers(self, suspects: Sequence[WriteOp], seen_at: float) -> Iterator[Circumstance]:
        log = self._log
        if any(fault.start <= seen_at for fault in log.faults):
            yield "fault"
        if not self._racing.isdisjoint(suspects):
            yield "concurrent"
        stale = [write for write in suspects if write.base and (log.fate(write).outdated_by or self._missed_one(write))]
        if stale:
            yield "old-base"
        if any(map(self._was_changed_back, stale)):
            yield "changed-back"

    def _missed_one(self, write: WriteOp) -> bool:
        return write.base_read is not None and self._log.since_its_read(write, fact=write.fact) is not None

    def _was_changed_back(self, write: WriteOp) -> bool:
        """Whether its base had gone, and its base's text had come again, so that a checksum can't tell."""
        assert write.base
        base = write.base.write
        return any(base.end < again.start < write.end and again.twin is None for again in self._by_content[base.text])

    def _of_the_data(
        self, named: Sequence[WriteOp], suspects: Sequence[WriteOp], seen_at: float
    ) -> Iterator[Circumstance]:
        yield from _of_their_texts(named)
        if sum(write.start < seen_at for write in self._adds) >= CROWD:
            yield "crowd"
        if any(self._is_repeated(write, seen_at) for write in named if write.text):
            yield "repeated-text"
        of_its_fact = [
            each for write in named for fact in (write.fact, "") for each in self._by_fact[write.scope, fact]
        ]
        so_far = [each for each in of_its_fact if each.start < seen_at]
        if len({each for each in so_far if each.replaces}) >= CROWD:
            yield "many-changes"
        yield from _of_their_effects([*suspects, *so_far])

    def _is_repeated(self, write: WriteOp, seen_at: float) -> bool:
        """To a store that rewrites text, a value that comes again after its replacement is the same text again."""
        earlier = (each for each in self._by_fact[write.scope, write.fact] if each.end < write.start)
        if self._log.description.rewrites_text and any(
            each.content == write.content and self._log.fate(each).had_ended(write.end) for each in earlier
        ):
            return True
        return sum(each.start < seen_at for each in self._by_content[write.text]) > 1

    def between_scopes(self, breach: Observation) -> frozenset[Circumstance]:
        """For something that reached from one scope into another, only what relates the two matters."""
        found: set[Circumstance] = set()
        names = [each.scope for each in (breach.write, breach.other or breach.read) if each]
        if len(names) == 2 and _look_alike(*names):
            found.add("similar-names")
        if breach.write and names[-1] in (breach.write.metadata or {}).values():
            found.add("scope-in-metadata")
        return frozenset(found)


def unchecked_in(breach: Observation) -> frozenset[Circumstance]:
    """Most questions have a question mark, so it is no sign of anything until a plainer one does better somewhere."""
    is_awkward = breach.by_absence and breach.read is not None and _asks_awkwardly(breach.read)
    return frozenset({"awkward-question"} if is_awkward else ())


def _asks_awkwardly(read: ReadOp) -> bool:
    query = read.call.request.query
    return query is not None and bool(_AWKWARD.search(query.question))


def _of_their_texts(writes: Sequence[WriteOp]) -> Iterator[Circumstance]:
    if any(len(write.text) > LONG_TEXT for write in writes):
        yield "size"
    if any(_SPECIAL.search(write.text) for write in writes):
        yield "special-text"


def _of_their_effects(writes: Sequence[WriteOp]) -> Iterator[Circumstance]:
    if any(write.removes for write in writes):
        yield "after-removal"
    if any(write.effect is Effect.RESOLVES for write in writes):
        yield "after-resolution"


def _of_the_metadata(breach: Observation) -> Iterator[Circumstance]:
    """Of the filter, where there is one, and otherwise of what the record was sent with."""
    write = breach.write
    while write and write.metadata is None and write.base:
        write = write.base.write
    filters = [each.where for each in (breach.read, breach.other) if each and each.where]
    labels = filters[0] if filters else (write and write.metadata) or {}
    if not all(value and isinstance(value, str) for value in labels.values()):
        yield "typed-metadata"
    if not labels.keys().isdisjoint(RESERVED_KEYS):
        yield "reserved-key"


def _look_alike(first: str, second: str) -> bool:
    """One starts with the other, apart from case and from what a pattern may take for any character."""
    pairs = zip(first.casefold(), second.casefold(), strict=False)
    return all(ours == theirs or {"_", "-"} & {ours, theirs} for ours, theirs in pairs)


def _overlapping(writes: Sequence[WriteOp]) -> set[WriteOp]:
    """The writes that were under way together with another."""
    found: set[WriteOp] = set()
    ends_last: WriteOp | None = None
    for write in (write for write in writes if write.operation is not EXPIRY):
        if ends_last and write.start < ends_last.end and write.call.seq != ends_last.call.seq:
            found |= {write, ends_last}
        if ends_last is None or write.end > ends_last.end:
            ends_last = write
    return found
