"""The reference store, each time with one fault that the integrity suite has to find, or one harmless quirk."""

import os
import re
import time
from dataclasses import replace

from memaccept.adapters.sqlite import Sqlite
from memaccept.contract import Adapter, Answer, Listing, WriteResult


class Variant(Sqlite):
    def sql(self, statement, *values):
        return self.store._db.execute(statement, values).fetchall()

    def scopes(self, condition, *values):
        return [scope for (scope,) in self.sql(f"SELECT DISTINCT scope FROM revisions WHERE {condition}", *values)]

    def across(self, scopes):
        return [record for scope in scopes for record in self.store.records(scope)]

    def file(self, name):
        return self.context.workdir / name


def _past_sanity(scope):
    """Whether this is a fixture's round, and not one of the two that every run starts with."""
    return not scope.endswith(("r000001", "r000002"))


# Scopes


class RecallsByPrefix(Variant):
    def recall(self, scope, query):
        return Listing(self.across(self.scopes("instr(scope, ?) = 1", scope)))


class ListsWithLike(Variant):
    def records(self, scope):
        return Listing(self.across(self.scopes("scope GLOB ?", scope.replace("_", "?"))), complete=True)


class ListsWithoutCase(Variant):
    def records(self, scope):
        return Listing(self.across(self.scopes("lower(scope) = lower(?)", scope)), complete=True)


class EmptyScopeSeesAll(Variant):
    def recall(self, scope, query):
        return super().recall(scope, query) if self.store.records(scope) else Listing(self.across(self.scopes("1")))


class ClearsWithLike(Variant):
    def clear(self, scope):
        for match in self.scopes("scope GLOB ?", scope.replace("_", "?")):
            self.store.clear(match)


class RecallsNothing(Variant):
    def recall(self, scope, query):
        return Listing([])


# Fidelity and volume


class Alters(Variant):
    def add(self, scope, write):
        return super().add(scope, replace(write, text=self.altered(write.text)))


class ThreeByteUtf8(Alters):
    def altered(self, text):
        return re.sub("[\U00010000-\U0010ffff]", "?", text)


class Truncates(Alters):
    def altered(self, text):
        return text[:4096]


class DropsTheMiddle(Alters):
    def altered(self, text):
        return text if len(text) < 4096 else text[:2000] + text[-2000:]


class Chunks(Variant):
    def add(self, scope, write):
        for piece in re.findall(r"\S.{0,3000}(?= |$)", write.text):
            result = super().add(scope, replace(write, text=piece, key=""))
        return result


class UpdateDropsMetadata(Variant):
    def update(self, scope, base, write):
        return super().update(scope, base, replace(write, metadata={}))


class HasNoMetadata(Variant):
    def records(self, scope):
        listing = super().records(scope)
        return replace(listing, records=[replace(record, metadata=None) for record in listing.records])


class ListsAHundred(Variant):
    complete = True

    def records(self, scope):
        records = self.store.records(scope)
        return Listing(records[:100], complete=self.complete or len(records) <= 100)


class AdmitsListingAHundred(ListsAHundred):
    complete = False


class ClearsAHundred(Variant):
    def clear(self, scope):
        for id_ in {record.id for record in self.store.records(scope)[:100]}:
            self.store.delete(scope, id_)


# Bystanders and many writers


class RewritesTheWholeScope(Variant):
    """Like a store in one file: a write puts back what it read, and so undoes any that came in between."""

    def _over_what_it_read(self, scope, write):
        known = [int(record.revision) for record in self.store.records(scope)]
        time.sleep(0.03)
        result = write()
        newer = (scope, max(known, default=0), result.record.revision)
        self.sql("DELETE FROM revisions WHERE scope = ? AND revision > ? AND revision < ?", *newer)
        return result

    def add(self, scope, write):
        return self._over_what_it_read(scope, lambda: Sqlite.add(self, scope, write))

    def update(self, scope, base, write):
        return self._over_what_it_read(scope, lambda: Sqlite.update(self, scope, base, write))


class ResolvesTheWholeSubject(Variant):
    def resolve(self, scope, chosen, seen, write):
        self.sql("UPDATE revisions SET status = 'superseded' WHERE scope = ? AND id != ?", scope, seen[0].id)
        return super().resolve(scope, chosen, seen, write)


class DisputesTheWholeSubject(Variant):
    def update(self, scope, base, write):
        result = super().update(scope, base, write)
        if result.record.status == "disputed":
            self.sql("UPDATE revisions SET status = 'disputed' WHERE scope = ? AND status = 'current'", scope)
        return result


class RefusesOneSession(Variant):
    """An open refusal loses nothing."""

    def update(self, scope, base, write):
        is_a_rival = base not in self.store.records(scope)
        return WriteResult("conflict") if write.actor == "B" and not is_a_rival else super().update(scope, base, write)


class KeepsTwoRivals(Variant):
    def update(self, scope, base, write):
        result = super().update(scope, base, write)
        for record in [record for record in self.store.records(scope) if record.id == base.id][:-2]:
            self.sql("DELETE FROM revisions WHERE revision = ?", record.revision)
        return result


class RecallsFive(Variant):
    def recall(self, scope, query):
        return Listing(super().recall(scope, query).records[:5])


# Visibility


class SlowIndex(Variant):
    """Recall misses each record the first time, however slow the machine."""

    def recall(self, scope, query):
        seen = self.__dict__.setdefault("seen", set())
        records = super().recall(scope, query).records
        indexed = [record for record in records if record.revision in seen]
        seen.update(record.revision for record in records)
        return Listing(indexed)


class SlowListing(Variant):
    def records(self, scope):
        behind = self.file(scope)
        if behind.exists():
            behind.unlink()
            return Listing([], complete=True)
        return super().records(scope)

    def add(self, scope, write):
        if write.actor == "A" and _past_sanity(scope):
            self.file(scope).touch()
        return super().add(scope, write)


class DeclaresItsDelay(Variant):
    SECONDS = 0.05

    def describe(self):
        return replace(super().describe(), settle_seconds=self.SECONDS)

    def add(self, scope, write):
        self.file(scope).write_text(str(time.monotonic() + self.SECONDS / 2))
        return super().add(scope, write)

    def recall(self, scope, query):
        early = self.file(scope).exists() and time.monotonic() < float(self.file(scope).read_text())
        return Listing([]) if early else super().recall(scope, query)


class IndexKeepsOldValues(Variant):
    def recall(self, scope, query):
        rows = [old for record in self.store.records(scope) for old in self.store.history(scope, record.id)]
        return Listing([replace(record, status=None) for record in rows])


# Duplicates and corrections


class ChecksThenAdds(Variant):
    def add(self, scope, write):
        same = [record for record in self.store.records(scope) if record.text == write.text]
        time.sleep(0.03)
        if same:
            return WriteResult("applied", same[0])
        with self.store._writing():
            return WriteResult("applied", self.store._insert(scope, None, write, "current", None, {}))


class IgnoresKeys(Variant):
    def update(self, scope, base, write):
        if not any(record.text == write.text for record in self.store.records(scope)):
            return super().update(scope, base, write)
        with self.store._writing():
            copy = self.store._insert(scope, base.id, replace(write, key=""), "disputed", base.revision, {})
        return WriteResult("applied", copy)


class RefusesCopies(Variant):
    def add(self, scope, write):
        try:
            self.file(scope + write.text[-11:-1]).touch(exist_ok=False)
        except FileExistsError:
            return WriteResult("failed", detail="a duplicate")
        return super().add(scope, write)


class OnlyAppends(Variant):
    def update(self, scope, base, write):
        return self.add(scope, write)


class ComparesContent(Variant):
    """Its precondition is the text, as a checksum's would be."""

    def update(self, scope, base, write):
        same = [record for record in self.store.records(scope) if record.text == base.text]
        return super().update(scope, same[0] if same else base, write)


class LateWriteBeatsTheOperator(Variant):
    def update(self, scope, base, write):
        decided = [each for each in self.store.records(scope) if each.id == base.id and "operator;" in each.text]
        return super().update(scope, decided[0] if decided else base, write)


class SwallowsStaleWrites(Variant):
    def update(self, scope, base, write):
        current = base.revision in [record.revision for record in self.store.records(scope)]
        return super().update(scope, base, write) if current else WriteResult("applied")


# Forgetting


class DeleteRollsBack(Variant):
    def delete(self, scope, record):
        if [record] != [each for each in self.store.records(scope) if each.id == record.id]:
            return super().delete(scope, record)
        self.sql("DELETE FROM revisions WHERE revision = ?", record.revision)
        self.sql("UPDATE revisions SET status = 'current' WHERE revision = ?", record.based_on)
        return WriteResult("applied")


class DeleteKeepsHistory(Variant):
    def delete(self, scope, record):
        self.sql("UPDATE revisions SET status = 'superseded' WHERE scope = ? AND id = ?", scope, record.id)
        return WriteResult("applied")


class IndexKeepsDeleted(DeleteKeepsHistory):
    def recall(self, scope, query):
        return Listing([replace(record, status=None) for record in self.store._select(scope, "1")])


class SummaryKeepsDeleted(DeleteKeepsHistory):
    def answer(self, scope, query):
        return Answer(" ".join(record.text for record in self.store._select(scope, "1")), self.store.records(scope))


class WritesItsCacheBack(DeleteKeepsHistory):
    cached = ()

    def records(self, scope):
        self.cached = self.store.records(scope)
        return super().records(scope)

    def add(self, scope, write):
        for record in self.cached:
            self.sql("UPDATE revisions SET status = 'current' WHERE revision = ?", record.revision)
        return super().add(scope, write)


# A killed writer


class WritesInTwoSteps(Variant):
    """A kill between the steps leaves half a text, or neither the old value nor the new."""

    def add(self, scope, write):
        record = super().add(scope, replace(write, text=write.text[:20])).record
        time.sleep(0.2 * _past_sanity(scope) * (write.actor == "A"))
        self.sql("UPDATE revisions SET text = ? WHERE revision = ?", write.text, record.revision)
        return WriteResult("applied")

    def update(self, scope, base, write):
        self.store.delete(scope, base.id)
        time.sleep(0.2 * _past_sanity(scope))
        return Sqlite.add(self, scope, write)


class AcknowledgesFromMemory(Variant):
    """A write lasts only as long as the process that made it."""

    def add(self, scope, write):
        time.sleep(0.02)
        result = super().add(scope, write)
        self.file(f"holder-{result.record.revision}").write_text(str(os.getpid()))
        return result

    def records(self, scope):
        return Listing(
            [r for r in self.store.records(scope) if _alive(self.file(f"holder-{r.revision}"))], complete=True
        )


def _alive(holder):
    try:
        os.kill(int(holder.read_text()) if holder.exists() else os.getpid(), 0)
    except ProcessLookupError:
        return False
    return True


class OpensOnce(Variant):
    single_client = True


# Fewer operations, and other words


class Minimal(Variant):
    records, history, resolve, delete = Adapter.records, Adapter.history, Adapter.resolve, Adapter.delete


class HasNoHistory(Variant):
    history = Adapter.history


class GivesEachReaderItsOwnRevision(Variant):
    def records(self, scope):
        listing = super().records(scope)
        return replace(listing, records=[replace(r, revision=f"{r.revision}@{os.getpid()}") for r in listing.records])

    def update(self, scope, base, write):
        return super().update(scope, replace(base, revision=base.revision.partition("@")[0]), write)


class HistoryHangsFromTheFirstId(Variant):
    """Each revision has an id of its own, and only the first one's history goes on to the others."""

    def records(self, scope):
        return self._renamed(super().records(scope))

    def update(self, scope, base, write):
        return super().update(scope, replace(base, id=base.id.partition("@")[0]), write)

    def history(self, scope, record):
        whole = super().history(scope, replace(record, id=record.id.partition("@")[0]))
        if record.based_on is None:
            return self._renamed(whole)
        return Listing([record], complete=True)

    def _renamed(self, listing):
        return replace(listing, records=[replace(r, id=f"{r.id}@{r.revision}") for r in listing.records])


class Rewords(Variant):
    """Put before another store, so that it returns no text as it was written."""

    def describe(self):
        return replace(super().describe(), rewrites_text=True)

    def records(self, scope):
        return self._reworded(super().records(scope))

    def recall(self, scope, query):
        return self._reworded(super().recall(scope, query))

    def history(self, scope, record):
        return self._reworded(super().history(scope, record))

    def _reworded(self, listing):
        def reworded(text):
            return "Noted: " + re.sub(r" (Selected by.*|\[ref \w+\])", "", text)[-150:].upper()

        return replace(listing, records=[replace(record, text=reworded(record.text)) for record in listing.records])


class RewordsOnlyTheFirstSentence(Rewords):
    def add(self, scope, write):
        return super().add(scope, replace(write, text=write.text.partition(". ")[0] + "."))


class RewordsInTwoRecords(Rewords):
    def records(self, scope):
        listing = super().records(scope)
        return replace(listing, records=[*listing.records, *(replace(r, id=r.id + "s") for r in listing.records)])


class RestartsNothing(Variant):
    def restart(self):
        pass


FAULTY = """
    RecallsByPrefix ListsWithLike ListsWithoutCase EmptyScopeSeesAll ClearsWithLike ThreeByteUtf8 Truncates
    DropsTheMiddle UpdateDropsMetadata ListsAHundred ClearsAHundred RewritesTheWholeScope ResolvesTheWholeSubject
    DisputesTheWholeSubject KeepsTwoRivals SlowIndex SlowListing IndexKeepsOldValues ChecksThenAdds IgnoresKeys
    OnlyAppends ComparesContent LateWriteBeatsTheOperator SwallowsStaleWrites DeleteRollsBack IndexKeepsDeleted
    SummaryKeepsDeleted WritesItsCacheBack WritesInTwoSteps AcknowledgesFromMemory
""".split()  # noqa: SIM905
CORRECT = ["RecallsFive", "DeclaresItsDelay", "DeleteKeepsHistory", "Rewords", "HasNoMetadata", "OpensOnce"]
"""Under any use. The other quirks are harmless only in the cases that they are written for."""


def __getattr__(name):
    """`One_Other` is a store that is both, so that one run tries two faults that show in different cases."""
    parts = name.split("_")
    if not all(part in globals() for part in parts):
        raise AttributeError(name)
    return type(name, tuple(globals()[part] for part in parts), {})
