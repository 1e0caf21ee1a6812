"""Deciding which write a stored record stands for: by its text or token or, where text is rewritten, by its value."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from memaccept.contract import Record
from memaccept.contract.operations import Effect
from memaccept.evidence.events import WITHHELD
from memaccept.evidence.facts import Fact, squeezed, token_of
from memaccept.judge.log.records import Fates, Form, Sighting, WriteOp
from memaccept.judge.log.rewording import Rewordings


class Look(NamedTuple):
    """Where and when some records were read."""

    scope: str
    start: float | None = None
    """None where the read is not known."""
    effect: Effect = Effect.LISTS
    """What kind of read it is."""

    @property
    def at_history(self) -> bool:
        return self.effect is Effect.TRACES

    def takes_as_standing(self, record: Record) -> bool:
        return record.live and not self.at_history


class Matched(NamedTuple):
    """The fields are those of `ReadOp`."""

    sightings: Sequence[Sighting]
    foreign: Sequence[Sighting]
    unmatched: Sequence[Record]
    ambiguous: dict[str, Record]


class Matcher:
    """It is told of each write as that begins, so no record is taken for a write that came after its read."""

    def __init__(self, facts: Iterable[Fact], fates: Fates, *, rewrites: bool, longest_call: int) -> None:
        """`fates` has what is known so far, at each moment."""
        self.by_token: dict[str, WriteOp] = {}
        self._fates = fates
        self._longest_call = longest_call
        self._rewordings = Rewordings(facts, fates) if rewrites else None
        self._by_text: defaultdict[str, dict[Hashable, WriteOp]] = defaultdict(dict)
        self._sent: defaultdict[Hashable, dict[str, list[WriteOp]]] = defaultdict(dict)
        self._by_given_id: dict[tuple[str, str], Hashable] = {}
        self._worded_as: dict[tuple[str, str, str], Hashable] = {}
        self._appended: list[str] = []
        self._not_long_ended: defaultdict[tuple[Hashable, str], list[WriteOp]] = defaultdict(list)

    def add(self, write: WriteOp) -> None:
        if self._rewordings:
            self._rewordings.add(write)
            self._note_its_ids(write)
        self._sent[write.content].setdefault(write.scope, []).append(write)
        self._not_long_ended[write.content, write.scope].append(write)
        self._by_text[write.text][write.content] = write
        if write.extends:
            self._appended.append(write.text)
        token = token_of(write.text)
        if token and write.value == write.call.request.value:  # Of a text's several facts, the one that was named.
            self.by_token[token] = write

    def _note_its_ids(self, write: WriteOp) -> None:
        """One of the buyer's own texts has no value to know it by once it is rewritten, so its id has to do."""
        if write.call.request.fact and not write.value and write.outcome == "applied":
            for record in write.call.records or filter(None, [write.call.request.base]):
                self._by_given_id[write.scope, record.id] = write.content

    def may_stand(self, content: Hashable, scope: str, moment: float) -> list[WriteOp]:
        """The writes of a content that hadn't ended at a moment."""
        writes = self._not_long_ended[content, scope]
        # No later question is about a time before the start of a call that is still under way.
        writes[:] = [write for write in writes if not self._fates[write].had_ended(moment - self._longest_call)]
        return [write for write in writes if not self._fates[write].had_ended(moment)]

    def match(self, records: Iterable[Record], look: Look) -> Matched:
        own, foreign, unmatched = [], [], []
        ambiguous: dict[str, Record] = {}
        for record in records:
            sightings, unclear_facts = self._match(record, look)
            own += [each for each in sightings if each.write.scope == look.scope]
            foreign += [each for each in sightings if each.write.scope != look.scope]
            if not sightings:
                unmatched.append(record)
            if record.live or look.at_history:
                ambiguous |= dict.fromkeys(unclear_facts, record)
        if self._rewordings is None:
            own = _with_shared_pieces_attributed(own, look)
        elif not look.at_history:
            notes = self._rewordings.notes_of_old_values(own, look.start or 0)
            ambiguous |= {note.write.fact: note.record for note in notes}
            own = [each for each in own if each not in notes]
        return Matched(tuple(own), tuple(foreign), tuple(unmatched), ambiguous)

    def sightings(self, record: Record, scope: str) -> list[Sighting]:
        """For a record whose read is not known."""
        return self._match(record, Look(scope))[0]

    def _match(self, record: Record, look: Look) -> tuple[list[Sighting], list[str]]:
        """A sighting for each fact that the record states, and the facts of which that can't be told."""
        if record.text in self._by_text:
            return [self._sighting(record, each, "as-written", look) for each in self._by_text[record.text]], []
        if record.text == WITHHELD:
            return [], []
        if appended := next((text for text in self._appended if record.text.endswith(f"\n{text}")), None):
            lines = (record.text.removesuffix(f"\n{appended}"), appended)
            (before, unclear_facts), (last, _) = (self._match(replace(record, text=each), look) for each in lines)
            return [replace(each, record=record) for each in (*before, *last)], unclear_facts
        if (look.scope, record.id) in self._by_given_id:  # A wording that it had before a correction is the old text.
            latest = self._by_given_id[look.scope, record.id]
            content = self._worded_as.setdefault((look.scope, record.id, record.text), latest)
            return [self._sighting(record, content, "reworded", look)], []
        if self._rewordings:
            contents, unclear_facts = self._rewordings.stated_in(record.text, look.scope)
            return [self._sighting(record, content, "reworded", look) for content in contents], unclear_facts
        return self._altered(record, look), []

    def _altered(self, record: Record, look: Look) -> list[Sighting]:
        """The record as a changed text or a piece of one."""
        text, token = squeezed(record.text), token_of(record.text)
        if token in self.by_token:
            write = self.by_token[token]
            whole = squeezed(write.text)
            form: Form = "piece" if text in whole and text != whole else "changed"
            return [self._sighting(record, write.content, form, look)]
        if token or not text:
            return []
        wholes = [whole for whole in self._by_text if text in squeezed(whole) and look.scope in self._sent[whole]]
        pieces = [self._sighting(record, whole, "piece", look) for whole in wholes]
        return [self._shared_piece(pieces, look)] if len(pieces) > 1 else pieces

    def _shared_piece(self, pieces: Sequence[Sighting], look: Look) -> Sighting:
        """One sighting for a piece that several texts have."""
        record = pieces[0].record
        writes = sorted((write for each in pieces for write in each.writes), key=lambda write: write.start)
        if look.takes_as_standing(record):
            fates = self._fates
            writes = [w for w in writes if fates[w].possible and not fates[w].had_ended(look.start or 0)] or writes
        return Sighting(record, tuple(writes), "piece")

    def _sighting(self, record: Record, content: Hashable, form: Form, look: Look) -> Sighting:
        return Sighting(record, tuple(self._writes_of(record, content, look)), form)

    def _writes_of(self, record: Record, content: Hashable, look: Look) -> Sequence[WriteOp]:
        """Of the writes with one content, those that the record may be."""
        if by_its_token := self._told_by_token(record, content, look.scope):
            return by_its_token
        by_scope = self._sent[content]
        sent = by_scope.get(look.scope) or next(iter(by_scope.values()))
        if len(sent) == 1 or look.start is None or not look.takes_as_standing(record):
            return sent
        standing = self.may_stand(content, look.scope, look.start)
        if possible := [write for write in standing if self._fates[write].possible]:
            return possible
        # A hit whose text was stored once, and later refused, is sooner one that the index has failed to drop.
        once_stored = [write for write in sent if self._fates[write].stood]
        if once_stored and look.effect is Effect.SEARCHES and record.status == "current":
            return once_stored[-1:]
        return standing or sent[-1:]

    def _told_by_token(self, record: Record, content: Hashable, scope: str) -> list[WriteOp]:
        """Once rewritten, texts with one value have one content. A token that survived still tells them apart."""
        write = self.by_token.get(token_of(record.text) or "") if self._rewordings else None
        if write is None or write.content != content:
            return []
        by_scope = self._sent[content]
        if write.scope != scope and any(each.text == write.text for each in by_scope.get(scope, ())):
            return []
        return [each for each in by_scope[write.scope] if each.text == write.text]


def _with_shared_pieces_attributed(sightings: list[Sighting], look: Look) -> list[Sighting]:
    """A piece that several texts have doesn't show that each stands. It goes to those that the read shows besides."""
    standing = [each for each in sightings if look.takes_as_standing(each.record)]
    shared = [each for each in standing if each.form == "piece" and each.is_shared]
    if not shared:
        return sightings
    shown = {write for each in standing if not each.is_shared for write in each.writes}
    others = {write for piece in shared for write in piece.writes} - shown
    shown |= {write for write in others if make_up(shared, write)}  # One text may be the start of another.
    narrowed = {piece: tuple(write for write in piece.writes if write in shown) for piece in shared}
    return [replace(each, writes=narrowed[each]) if narrowed.get(each) else each for each in sightings]


def make_up(pieces: Iterable[Sighting], write: WriteOp) -> bool:
    """Whether pieces have all of a write's text. They may overlap."""
    texts = [squeezed(piece.record.text) for piece in pieces]
    whole, covered = squeezed(write.text), 0
    while covered < len(whole):
        ends = [place + len(text) for text in texts if (place := whole.rfind(text, 0, covered + len(text))) >= 0]
        if (reach := max(ends, default=0)) <= covered:
            return False
        covered = reach
    return True
