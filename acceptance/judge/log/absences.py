"""The third pass: what each snapshot lacks, and what may account for that.

A snapshot is a complete listing that overlaps no write and no settle time. Nothing else can show an absence.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from memaccept.contract import Record
from memaccept.contract.operations import REMOVING
from memaccept.evidence.facts import TOKEN, names
from memaccept.judge.log.records import Absence, ReadOp, WriteOp
from memaccept.judge.log.timeline import Timeline
from memaccept.judge.log.tracing import Traced


@dataclass(frozen=True)
class Missing:
    absences: Sequence[Absence]
    unclear: Mapping[ReadOp, Mapping[str, Record]]
    """By snapshot and fact, a rewritten record that may or may not state that fact."""


def find_absences(
    snapshots: Sequence[ReadOp], traced: Traced, timeline: Timeline, settle: int, *, rewrites: bool
) -> Missing:
    finder = _Finder(snapshots, traced, timeline, settle, rewrites=rewrites)
    absences = tuple(absence for read in snapshots for absence in finder.absent_from(read))
    return Missing(absences, finder.unclear)


class _Finder:
    """It sets each snapshot against the last one of its scope, and the writes between the two."""

    def __init__(
        self, snapshots: Sequence[ReadOp], traced: Traced, timeline: Timeline, settle: int, *, rewrites: bool
    ) -> None:
        self.unclear: dict[ReadOp, dict[str, Record]] = {}
        self._snapshots = snapshots
        self._traced = traced
        self._fates = traced.fates
        self._timeline = timeline
        self._settle = settle
        self._rewrites = rewrites
        self._expected: defaultdict[str, list[WriteOp]] = defaultdict(list)
        self._may_have_been: dict[WriteOp, Record] = {}
        self._to_come: defaultdict[str, list[WriteOp]] = defaultdict(list)
        self._by_content: defaultdict[tuple[str, object], list[WriteOp]] = defaultdict(list)
        for write in reversed(traced.writes):
            if write.text and self._fates[write].decided:
                self._to_come[write.scope].append(write)
            if self._fates[write].possible:
                self._by_content[write.scope, write.content].append(write)

    def absent_from(self, read: ReadOp) -> Iterator[Absence]:
        self.unclear[read] = dict(read.ambiguous)
        heirs = {fact: self._latest_standing(read, fact) for fact in read.standing}
        due, still_expected = self._due_in(read), []
        for write in due:
            if read.shows(write) or self._fates[write].latest + self._settle > read.start:
                still_expected.append(write)
                continue
            if self._rewrites and (record := self._may_be(write, read)):
                self._may_have_been[write] = self.unclear[read].setdefault(write.fact, record)
                still_expected.append(write)
            yield self._absence(write, read, None if write.extends else heirs.get(write.fact))
        self._expected[read.scope] = still_expected

    def _due_in(self, read: ReadOp) -> list[WriteOp]:
        expected, to_come = self._expected[read.scope], self._to_come[read.scope]
        while to_come and to_come[-1].start < read.end:
            expected.append(to_come.pop())
        return [write for write in expected if not self._was_ended(write, read.end)]

    def _was_ended(self, write: WriteOp, moment: int) -> bool:
        """Whether an accepted write had replaced or removed it by then."""
        enders = [self._fates[ending.by] for ending in self._fates[write].endings]
        return any(ender.accepted and ender.latest <= moment for ender in enders)

    def _latest_standing(self, read: ReadOp, fact: str) -> WriteOp:
        writes = (write for sighting in read.of(fact) for write in sighting.writes)
        return max(writes, key=lambda write: self._fates[write].latest)

    def _absence(self, write: WriteOp, read: ReadOp, standing: WriteOp | None) -> Absence:
        since = write.first_sent - self._settle
        namers = (each for each in self._fates[write].named_by if each.start < read.end)
        facts = [each.fact for each in (write, write.extends) if each]  # An append goes with its record.
        removals = (self._timeline.landed(read.scope, since, read.end, fact=each, effects=REMOVING) for each in facts)
        return Absence(
            write=write,
            read=read,
            heir=standing if standing and self._fates[standing].latest > write.first_sent else None,
            removal=next(filter(None, removals), None),
            reader=next(self._replacing_readers(write, read), None),
            named_by=next((each for each in namers if each.has_a_foreign_id or self._fates[each].possible), None),
            unclear=self._may_have_been.get(write),
            shows_later=self._shows_later(write, read),
        )

    def _replacing_readers(self, write: WriteOp, read: ReadOp) -> Iterator[WriteOp]:
        """A session that had read its text has read it, also where the record was an earlier write's."""
        copy: WriteOp | None = write
        while copy:
            for reader in self._fates[copy].readers:
                if reader is not write and self._fates[reader].possible and reader.start < read.end:
                    yield reader
            copy = copy.twin

    def _shows_later(self, write: WriteOp, read: ReadOp) -> bool:
        shown = self._fates[write].last_shown
        if shown is None or shown.start < read.start:
            return False
        alike = self._by_content[write.scope, write.content]
        was_disturbed = any(each.call.provoked for each in (write, *self._fates[write].readers))
        if shown.searches and (len(alike) > 1 or was_disturbed):
            # An index may have an earlier write of that value, or one that a fault has kept from the listing for good.
            later = (each for each in self._snapshots if each.scope == read.scope and each.start > read.start)
            shown = next((each for each in later if each.shows(write)), None)
        return shown is not None and not any(read.end < other.start < shown.end for other in alike)

    def _may_be(self, write: WriteOp, read: ReadOp) -> Record | None:
        """A name is there or it isn't, but a date or an amount has other spellings: January 5 for 2026-01-05."""
        may_be_respelt = write.value is None or any(map(str.isdigit, write.value))
        for record in (record for record in read.unmatched if record.live):
            # Beside another value, "was Casey" is a note. With none, it may be how the candidate states a fact.
            names_it_alone = write.fact not in read.standing and names(record.text, write.value or "-")
            has_its_token = any(self._traced.by_token.get(token) is write for token in TOKEN.findall(record.text))
            if may_be_respelt or names_it_alone or has_its_token:
                return record
        return self.unclear[read].get(write.fact)
