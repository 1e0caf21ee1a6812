"""Stores for the buyer's own facts, for a crowd and for erasure. Most are the reference store with one trait."""

import gzip
import json
import time
from dataclasses import dataclass, replace
from pathlib import Path
from secrets import token_hex

from memaccept import Adapter, Description, Listing, Record, WriteResult
from memaccept.adapters.sqlite.adapter import Sqlite


class SearchesOnlyTheNewest(Sqlite):
    def recall(self, scope, query):
        newest = {record.id for record in self.store.records(scope)[-100:]}
        return Listing([record for record in super().recall(scope, query).records if record.id in newest])


class RecallsOldValues(Sqlite):
    """Its index keeps each record's first text."""

    def recall(self, scope, query):
        hits = super().recall(scope, query).records
        return Listing([replace(self.store.history(scope, hit.id)[0], status="current") for hit in hits])


class OverwritesInAFullScope(Sqlite):
    def update(self, scope, base, write):
        records = self.store.records(scope)
        latest = [record for record in records if record.id == base.id][-1]
        return super().update(scope, latest if len(records) > 100 else base, write)


class DropsBatches(Sqlite):
    def batch(self, scope, writes):
        return WriteResult("applied")


class SlowWhenFull(Sqlite):
    def recall(self, scope, query):
        if len(self.store.records(scope)) > 100:
            time.sleep(0.3)
        return super().recall(scope, query)


class Rewords(Sqlite):
    def describe(self):
        return replace(super().describe(), rewrites_text=True)

    def add(self, scope, write):
        return super().add(scope, replace(write, text=f"Noted: {write.text.lower()}"))

    def update(self, scope, base, write):
        return super().update(scope, base, replace(write, text=f"Noted: {write.text.lower()}"))


class RewordsAndGivesNoId(Rewords):
    def add(self, scope, write):
        return replace(super().add(scope, write), record=None)


class Erases(Adapter):
    """A file for each record, and no history."""

    @dataclass(frozen=True)
    class Options:
        folder: str

    def _scope(self, scope):
        folder = Path(self.options.folder) / scope
        folder.mkdir(exist_ok=True)
        return folder

    def _save(self, path, text):
        path.write_text(json.dumps(text))

    def _load(self, path):
        return json.loads(path.read_text())

    def describe(self):
        return Description("files", "1")

    def add(self, scope, write):
        return self.update(scope, Record(token_hex(4), ""), write)

    def update(self, scope, base, write):
        self._save(self._scope(scope) / base.id, write.text)
        return WriteResult("applied", Record(base.id, write.text))

    def delete(self, scope, record):
        (self._scope(scope) / record.id).unlink()
        return WriteResult("applied")

    def records(self, scope):
        return Listing([Record(path.name, self._load(path)) for path in self._scope(scope).iterdir()], complete=True)

    def recall(self, scope, query):
        return Listing([record for record in self.records(scope).records if query.keywords in record.text])

    def clear(self, scope):
        for path in self._scope(scope).iterdir():
            path.unlink()


class KeepsAJournal(Erases):
    def _save(self, path, text):
        with (Path(self.options.folder) / "journal.log").open("a") as journal:
            journal.write(text)
        super()._save(path, text)


class Compresses(Erases):
    def _save(self, path, text):
        path.write_bytes(gzip.compress(text.encode() * 20))

    def _load(self, path):
        repeated = gzip.decompress(path.read_bytes()).decode()
        return repeated[: len(repeated) // 20]
