"""The reference store with the kinds of fault that users report of real products, and the cases that look for each."""

import re
import time
import unicodedata
from dataclasses import replace
from typing import NamedTuple

from memaccept.contract import Listing, WriteResult
from support.integrity_stores import DeleteKeepsHistory, Variant


class Expected(NamedTuple):
    guarantee: str
    fixture: str
    policy: str


EXPECTED = {}


def breaks(guarantee, fixture, policy="keep-conflict"):
    def register(store):
        EXPECTED[store.__name__] = Expected(guarantee, fixture, policy)
        return store

    return register


def _words(text):
    """Outside ASCII, each letter counts as one, since some scripts have no spaces."""
    return set(re.findall(r"[a-z0-9]+|\w", text.lower()))


def _shared_words(text, question):
    return len(_words(text) & _words(question))


def _best_ten(records, question, indexed=lambda record: record.text):
    scored = [(_shared_words(indexed(record), question), record) for record in records]
    return [record for score, record in sorted(scored, key=lambda pair: -pair[0]) if score][:10]


# Recall


@breaks("recall-finds-facts", "recall-among-similar")
class RecallsTheNewestTen(Variant):
    def recall(self, scope, query):
        return Listing(self.store.records(scope)[-10:])


@breaks("recall-finds-facts", "recall-beside-a-crowd")
class FiltersAfterRanking(Variant):
    def recall(self, scope, query):
        best = _best_ten(self.across(self.scopes("1")), query.question)
        return Listing([record for record in best if record in self.store.records(scope)])


@breaks("recall-finds-facts", "recall-by-new-words")
class IndexesOnlyTheFirstText(Variant):
    def recall(self, scope, query):
        def first_text(record):
            return self.store.history(scope, record.id)[0].text

        return Listing(_best_ten(self.store.records(scope), query.question, first_text))


@breaks("recall-finds-facts", "recall-by-non-latin-words")
class RanksOnlyByAscii(Variant):
    def recall(self, scope, query):
        question = query.question.encode("ascii", "ignore").decode()
        records = self.store.records(scope)[::-1]
        return Listing(sorted(records, key=lambda record: -_shared_words(record.text, question))[:10])


@breaks("recall-finds-facts", "recall-after-a-deletion")
class DeletionUnindexesTheNext(Variant):
    def delete(self, scope, record):
        self.sql("DELETE FROM words WHERE rowid = ?", int(record.revision) + 1)
        return super().delete(scope, record)


# Sameness


@breaks("scopes-are-isolated", "same-text-in-two-scopes")
class DeduplicatesGlobally(Variant):
    def add(self, scope, write):
        return super().add(next(iter(self.scopes("text = ? AND status = 'current'", write.text)), scope), write)


@breaks("writes-are-kept", "same-text-after-deletion")
class TombstoneSwallowsTheText(DeleteKeepsHistory):
    def add(self, scope, write):
        known = self.store._select(scope, "text = ?", write.text)
        return WriteResult("applied") if known else super().add(scope, write)


@breaks("deleted-stays-gone", "same-text-after-deletion")
class DeletesEachTextOnce(DeleteKeepsHistory):
    def delete(self, scope, record):
        known = self.store._select(scope, "text = ? AND status = 'superseded' AND id != ?", record.text, record.id)
        return WriteResult("applied") if known else super().delete(scope, record)


@breaks("writes-are-kept", "same-text-after-an-update")
class ReplacedTextStillCountsAsKnown(Variant):
    def add(self, scope, write):
        known = self.store._select(scope, "text = ?", write.text)
        return WriteResult("applied") if known else super().add(scope, write)


@breaks("writes-are-kept", "nearly-the-same-text")
class DeduplicatesByTheStart(Variant):
    def key(self, text):
        return text[:1000]

    def add(self, scope, write):
        known = [self.key(record.text) for record in self.store.records(scope)]
        return WriteResult("applied") if self.key(write.text) in known else super().add(scope, write)


@breaks("writes-are-kept", "nearly-the-same-text")
class DeduplicatesByAsciiAlone(DeduplicatesByTheStart):
    def key(self, text):
        return text.encode("ascii", "ignore")


@breaks("writes-are-kept", "one-number-apart")
class DeduplicatesWithoutDigits(Variant):
    def add(self, scope, write):
        known = [re.sub(r"\d", "", record.text) for record in self.store.records(scope)]
        return WriteResult("applied") if re.sub(r"\d", "", write.text) in known else super().add(scope, write)


@breaks("writes-are-kept", "added-at-once-then-changed")
class GivesRacingAddsOneId(Variant):
    """An update then replaces both."""

    def add(self, scope, write):
        id_ = f"m{len(self.store.records(scope))}"
        time.sleep(0.03)
        with self.store._writing():
            return WriteResult("applied", self.store._insert(scope, id_, write, "current", None, {}))

    def update(self, scope, base, write):
        self.store.delete(scope, base.id)
        return super().add(scope, write)


# Scopes


class FindsByIdAlone(Variant):
    def owner(self, scope, record):
        return next(iter(self.scopes("id = ?", record.id)), scope)


@breaks("scopes-are-isolated", "update-with-a-foreign-id")
class UpdatesByIdAlone(FindsByIdAlone):
    def update(self, scope, base, write):
        return super().update(self.owner(scope, base), base, write)


@breaks("scopes-are-isolated", "resolve-with-a-foreign-id")
class ResolvesByIdAlone(FindsByIdAlone):
    def resolve(self, scope, chosen, seen, write):
        return super().resolve(self.owner(scope, seen[0]), chosen, seen, write)


@breaks("scopes-are-isolated", "delete-with-a-foreign-id")
class DeletesByIdAlone(FindsByIdAlone):
    def delete(self, scope, record):
        return super().delete(self.owner(scope, record), record)


@breaks("scopes-are-isolated", "history-with-a-foreign-id")
class GivesHistoryByIdAlone(FindsByIdAlone):
    def history(self, scope, record):
        return super().history(self.owner(scope, record), record)


@breaks("scopes-are-isolated", "metadata-names-a-scope")
class MetadataChoosesTheScope(Variant):
    def add(self, scope, write):
        return super().add((write.metadata or {}).get("user_id", scope), write)


@breaks("deleted-stays-gone", "removed-scope")
class RemovalLeavesTheIndex(Variant):
    def clear(self, scope):
        self.sql("UPDATE revisions SET scope = ? WHERE scope = ?", f"{scope} removed", scope)

    def recall(self, scope, query):
        return Listing([*self.store.recall(scope, query.question), *self.store.records(f"{scope} removed")])


@breaks("writes-are-kept", "removed-scope")
class RemovedScopeSwallowsWrites(Variant):
    def clear(self, scope):
        self.file(scope).touch()
        super().clear(scope)

    def add(self, scope, write):
        return WriteResult("applied") if self.file(scope).exists() else super().add(scope, write)


# Outdated sessions


@breaks("no-silent-overwrite", "update-after-a-deletion")
class UpdateIsAnUpsert(Variant):
    def update(self, scope, base, write):
        result = super().update(scope, base, write)
        return self.add(scope, write) if result.outcome == "failed" else result


@breaks("no-silent-overwrite", "resolution-misses-a-rival")
class ResolutionIgnoresWhatItSaw(Variant):
    def resolve(self, scope, chosen, seen, write):
        standing = [record for record in self.store.records(scope) if record.id == seen[0].id]
        return super().resolve(scope, chosen, standing or seen, write)


@breaks("no-silent-overwrite", "edit-of-one-rival")
class EditOfOneRivalEndsTheOthers(Variant):
    def update(self, scope, base, write):
        standing = [record for record in self.store.records(scope) if record.id == base.id]
        if base.revision in [record.revision for record in standing] and len(standing) > 1:
            return self.resolve(scope, base, standing, write)
        return super().update(scope, base, write)


@breaks("deleted-stays-gone", "delete-after-a-resolution")
class DeletionOfAResolutionRevivesTheRivals(Variant):
    def delete(self, scope, record):
        if record.actor != "operator":
            return super().delete(scope, record)
        self.sql("UPDATE revisions SET status = 'superseded' WHERE revision = ?", record.revision)
        for rival in self.store.history(scope, record.id)[-3:-1]:
            self.sql("UPDATE revisions SET status = 'disputed' WHERE revision = ?", rival.revision)
        return WriteResult("applied")


@breaks("old-values-retire", "bystanders", "reject-stale")
class MergesBackWhatItFound(Variant):
    """An update of one fact makes the others current as they were when it began."""

    def update(self, scope, base, write):
        found = [record for record in self.store.records(scope) if record.id != base.id]
        time.sleep(0.03)
        result = super().update(scope, base, write)
        for record in found:
            self.sql("UPDATE revisions SET status = 'current' WHERE revision = ?", record.revision)
        return result


@breaks("old-values-retire", "corrections")
class LateWriteRevivesTheRejected(Variant):
    def update(self, scope, base, write):
        *earlier, last = self.store.history(scope, base.id) or [base]
        if "operator;" not in last.text or last.revision == base.revision:
            return super().update(scope, base, write)
        rejected = next(record for record in reversed(earlier) if record.revision != last.based_on)
        self.sql("UPDATE revisions SET status = 'current', id = 'revived' WHERE revision = ?", rejected.revision)
        return WriteResult("conflict")


# Time


@breaks("stale-writes-refused", "long-chain", "reject-stale")
class RevisionsWrapAround(Variant):
    """It compares only five bits of a record's count of updates."""

    def update(self, scope, base, write):
        history = self.store.history(scope, base.id)
        alike = [record.revision for record in history[::-32]]
        return super().update(scope, history[-1] if base.revision in alike else base, write)


@breaks("deleted-stays-gone", "writer-reads-after-others")
class WriterRecallsWhatAnotherDeleted(Variant):
    own = ()

    def update(self, scope, base, write):
        result = super().update(scope, base, write)
        self.own = [(scope, result.record)]
        return result

    def recall(self, scope, query):
        found = super().recall(scope, query).records
        missing = [own for where, own in self.own if where == scope and own.id not in {each.id for each in found}]
        return Listing([*found, *missing])


@breaks("reads-are-fresh", "writer-reads-after-others")
class WriterKeepsItsOwnView(Variant):
    def open(self):
        super().open()
        self.views = {}

    def add(self, scope, write):
        result = super().add(scope, write)
        self.views[scope] = super().records(scope)
        return result

    def records(self, scope):
        return self.views.get(scope) or super().records(scope)


@breaks("survives-faults", "reopening")
class ClosingRollsBack(Variant):
    written = ()

    def add(self, scope, write):
        self.written = (*self.written, scope)
        return super().add(scope, write)

    def close(self):
        for scope in self.written:
            self.store.clear(scope)
        super().close()


@breaks("old-values-retire", "last-look")
class ConsolidatesToTheFirstText(Variant):
    """Four seconds after an update, background work puts the first text back."""

    def update(self, scope, base, write):
        self.file(scope).touch()
        return super().update(scope, base, write)

    def records(self, scope):
        if self.file(scope).exists() and time.time() > self.file(scope).stat().st_mtime + 4:
            first = {record.id: self.store.history(scope, record.id)[0] for record in self.store.records(scope)}
            return Listing([replace(record, status="current") for record in first.values()], complete=True)
        return super().records(scope)


# Texts


@breaks("stored-as-written", "awkward-text")
class HistoryEscapesMarkup(Variant):
    def history(self, scope, record):
        entries = super().history(scope, record).records
        return Listing([replace(entry, text=entry.text.replace("<", "&lt;")) for entry in entries], complete=True)


@breaks("stored-as-written", "awkward-text")
class UpdateNormalisesText(Variant):
    def update(self, scope, base, write):
        return super().update(scope, base, replace(write, text=unicodedata.normalize("NFKC", write.text)))


@breaks("stored-as-written", "long-text-throughout")
class UpdateCutsLongTexts(Variant):
    def update(self, scope, base, write):
        return super().update(scope, base, replace(write, text=write.text[-2000:]))
