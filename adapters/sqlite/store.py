"""The reference store: revisions, rivals, resolution and full-text recall in one SQLite database."""

import json
import re
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from memaccept import __version__
from memaccept.contract import Claim, Description, Record, Status, Where, Write
from memaccept.evidence.facts import UNSPACED

Mode = Literal["keep-conflict", "reject-stale", "last-write-wins"]

_RULES: dict[Mode, str] = {
    "keep-conflict": "An update from a stale base is kept beside its rivals, all disputed until resolved.",
    "reject-stale": "An update from a stale base is refused.",
    "last-write-wins": "The update that commits last is current; the history is in commit order.",
}
_SOURCE = f"The reference store's own description, memaccept {__version__}"
_IN_EVERY_MODE = Claim(
    "Each write is one transaction inside its scope, and shows at once, as written. A scope holds a text only once.",
    _SOURCE,
    promises=(
        *("scopes-are-isolated", "writes-are-kept", "deleted-stays-gone", "old-values-retire", "resolution-holds"),
        *("refusals-leave-no-trace", "stored-as-written", "reads-are-fresh", "no-duplicates", "survives-faults"),
    ),
)
_ON_CONFLICTS: dict[Mode, Claim] = {
    "keep-conflict": Claim(
        _RULES["keep-conflict"],
        _SOURCE,
        promises=("no-silent-overwrite", "rivals-are-kept", "rivals-are-marked"),
        disclaims=("stale-writes-refused", "winner-is-explained"),
    ),
    "reject-stale": Claim(
        _RULES["reject-stale"],
        _SOURCE,
        promises=("no-silent-overwrite", "stale-writes-refused", "rivals-are-marked"),
        disclaims=("rivals-are-kept", "winner-is-explained"),
    ),
    "last-write-wins": Claim(
        _RULES["last-write-wins"],
        _SOURCE,
        promises=("winner-is-explained", "rivals-are-marked"),
        disclaims=("no-silent-overwrite", "stale-writes-refused", "rivals-are-kept"),
    ),
}
_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS revisions (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL, id TEXT, text TEXT NOT NULL, status TEXT NOT NULL,
    actor TEXT, based_on TEXT, metadata TEXT NOT NULL, key TEXT
);
CREATE TABLE IF NOT EXISTS expiries (scope TEXT NOT NULL, id TEXT NOT NULL, due REAL NOT NULL);
CREATE INDEX IF NOT EXISTS by_due ON expiries (scope, due);
CREATE INDEX IF NOT EXISTS by_record ON revisions (scope, id);
CREATE INDEX IF NOT EXISTS by_key ON revisions (scope, key);
CREATE INDEX IF NOT EXISTS by_text ON revisions (scope, text);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (terms);
"""
_UNEXPIRED = "id NOT IN (SELECT id FROM expiries WHERE scope = ? AND due <= ?)"
_COLUMNS = "id, text, revision, status, actor, based_on, metadata"
_SELECT = f"SELECT {_COLUMNS} FROM revisions WHERE scope = ? AND {_UNEXPIRED}"
_LIVE = "status != 'superseded'"
# In a script without spaces, each character is a term.
_TERM = re.compile(rf"[^\W_{UNSPACED}]+|(?=\w)[{UNSPACED}]")
_RECALLED_FACTS = 10
_MAX_QUERY_TERMS = 200
_LOCK_SECONDS = 30.0


class Stale(Exception):
    """The write rests on revisions that are no longer the latest."""


class NoSuchRecord(Exception):
    pass


def describe(mode: Mode) -> Description:
    return Description(
        "memaccept reference store",
        __version__,
        storage=(
            f"This is the kit's own reference store, not a vendor's product. Mode {mode}: "
            "SQLite, one row a revision, each write in one transaction."
        ),
        conflict_rule=_RULES[mode],
        rule="last-write-wins" if mode == "last-write-wins" else None,
        configuration={"mode": mode, "sqlite": sqlite3.sqlite_version},
        limits=("The candidate is the kit's own reference store, not a vendor's product.",),
        takes_keys=True,
        claims=(_ON_CONFLICTS[mode], _IN_EVERY_MODE),
    )


def _matches(record: Record, where: Where | None) -> bool:
    held = record.metadata or {}
    return all(key in held and _are_equal(held[key], value) for key, value in (where or {}).items())


def _are_equal(first: Any, second: Any) -> bool:
    """As in JSON, where 1.0 is 1 and true is not."""
    return bool(first == second) and isinstance(first, bool) == isinstance(second, bool)


def create(path: Path) -> None:
    database = sqlite3.connect(path)
    database.executescript(_SCHEMA)
    database.close()


class Store:
    """One connection to a database that `create` made."""

    def __init__(self, path: Path, mode: Mode, *, scratch: bool = False) -> None:
        """A `scratch` database survives a killed process, but doesn't wait for the disk to survive a power cut."""
        self._mode = mode
        self._db = sqlite3.connect(path, isolation_level=None, timeout=_LOCK_SECONDS, check_same_thread=False)
        self._db.execute(f"PRAGMA synchronous = {'OFF' if scratch else 'NORMAL'}")

    def close(self) -> None:
        self._db.close()

    def add(self, scope: str, write: Write, expires_in: float | None = None) -> Record:
        with self._writing():
            return self._add(scope, write, expires_in)

    def batch(self, scope: str, writes: Sequence[Write]) -> list[Record]:
        with self._writing():
            return [self._add(scope, write, None) for write in writes]

    def _add(self, scope: str, write: Write, expires_in: float | None) -> Record:
        """A text that the scope already holds is not stored twice."""
        repeated = self._select(scope, "key = ?", write.key or None)
        if same := repeated or self._select(scope, f"text = ? AND {_LIVE}", write.text):
            return same[0]
        record = self._insert(scope, None, write, "current", None, {})
        if expires_in is not None:
            self._db.execute("INSERT INTO expiries VALUES (?, ?, ?)", (scope, record.id, time.time() + expires_in))
        return record

    def append(self, scope: str, id_: str, write: Write) -> Record:
        """A disputed record has no one text to append to."""
        with self._writing():
            if repeated := self._select(scope, "key = ?", write.key or None):
                return repeated[0]
            old, *rivals = self._live(scope, id_)
            if rivals:
                raise Stale("the record is disputed")
            self._mark([old], "superseded")
            longer = replace(write, text=f"{old.text}\n{write.text}")
            return self._insert(scope, id_, longer, "current", old.revision, old.metadata)

    def update(self, scope: str, id_: str, base: str | None, write: Write) -> Record:
        with self._writing():
            if repeated := self._select(scope, "key = ?", write.key or None):
                return repeated[0]
            live = self._live(scope, id_)
            replaced = [r for r in live if r.revision == base or self._mode == "last-write-wins"]
            if not replaced and self._mode == "reject-stale":
                raise Stale(f"revision {base} is not the current one, {live[-1].revision}")
            rivals = [record for record in live if record not in replaced]
            # A rival's metadata is not this write's to keep.
            kept = (replaced or self._select(scope, "id = ? AND revision = ?", id_, base) or live)[-1]
            if same := [record for record in rivals if record.text == write.text]:  # That rival stands for it.
                if not replaced:
                    return same[0]
                replaced, rivals = replaced + same, [record for record in rivals if record not in same]
            self._mark(replaced, "superseded")
            self._mark(rivals, "disputed")
            return self._insert(scope, id_, write, "disputed" if rivals else "current", base, kept.metadata)

    def resolve(self, scope: str, id_: str, chosen: str | None, seen: Sequence[str], write: Write) -> Record:
        with self._writing():
            if repeated := self._select(scope, "key = ?", write.key or None):
                return repeated[0]
            live = self._live(scope, id_)
            if self._mode != "last-write-wins" and any(record.revision not in seen for record in live):
                raise Stale("there is a revision that the operator has not seen")
            self._mark(live, "superseded")
            basis = next((record for record in live if record.revision == chosen), live[-1])
            return self._insert(scope, id_, write, "current", basis.revision, basis.metadata)

    def delete(self, scope: str, id_: str) -> None:
        with self._writing():
            self._live(scope, id_)
            self._remove("scope = ? AND id = ?", scope, id_)

    def delete_where(self, scope: str, where: Where) -> None:
        """A record that matches goes with its history. One that has a rival which doesn't match leaves that alone."""
        with self._writing():
            for record in self.records(scope, where):
                self._remove("revision = ?", record.revision or "")
                rivals = self._select(scope, f"id = ? AND {_LIVE}", record.id)
                if not rivals:
                    self._remove("scope = ? AND id = ?", scope, record.id)
                elif len(rivals) == 1:
                    self._mark(rivals, "current")

    def clear(self, scope: str) -> None:
        with self._writing():
            self._db.execute("DELETE FROM expiries WHERE scope = ?", (scope,))
            self._remove("scope = ?", scope)

    def records(self, scope: str, where: Where | None = None) -> list[Record]:
        return [record for record in self._select(scope, _LIVE) if _matches(record, where)]

    def history(self, scope: str, id_: str) -> list[Record]:
        return self._select(scope, "id = ?", id_)

    def recall(self, scope: str, question: str, where: Where | None = None) -> list[Record]:
        """The facts that match best, each with all of its rivals."""
        terms = list(dict.fromkeys(_TERM.findall(question)))[:_MAX_QUERY_TERMS]
        hits = self._db.execute(
            "SELECT id FROM words JOIN revisions ON revision = words.rowid"
            f" WHERE words MATCH ? AND scope = ? AND {_LIVE} ORDER BY rank",
            (" OR ".join(f'"{term}"' for term in terms) or '""', scope),
        )
        facts = (self._select(scope, f"id = ? AND {_LIVE}", id_) for id_ in dict.fromkeys(id_ for (id_,) in hits))
        matching = ([record for record in rivals if _matches(record, where)] for rivals in facts)
        return [record for rivals in islice(filter(None, matching), _RECALLED_FACTS) for record in rivals]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        # SQLite's own wait for the write lock sleeps a millisecond or more, which is several writes long.
        give_up = time.monotonic() + _LOCK_SECONDS
        self._db.execute("PRAGMA busy_timeout = 0")
        pause = 20e-6
        try:
            while not self._begin():
                if time.monotonic() > give_up:
                    raise TimeoutError("the database stayed locked")
                time.sleep(pause := min(pause * 1.3, 0.01))
        finally:
            self._db.execute(f"PRAGMA busy_timeout = {_LOCK_SECONDS * 1000:.0f}")
        with self._db:
            yield

    def _begin(self) -> bool:
        try:
            self._db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            return False
        return True

    def _select(self, scope: str, condition: str, *values: str | None) -> list[Record]:
        statement = f"{_SELECT} AND ({condition}) ORDER BY revision"
        rows = self._db.execute(statement, (scope, scope, time.time(), *values))
        return [
            Record(id_, text, str(revision), status, actor, based_on, json.loads(metadata))
            for id_, text, revision, status, actor, based_on, metadata in rows
        ]

    def _live(self, scope: str, id_: str) -> list[Record]:
        if live := self._select(scope, f"id = ? AND {_LIVE}", id_):
            return live
        raise NoSuchRecord(f"no record {id_} in this scope")

    def _mark(self, records: Sequence[Record], status: Status) -> None:
        for record in records:
            self._db.execute("UPDATE revisions SET status = ? WHERE revision = ?", (status, record.revision))

    def _insert(
        self,
        scope: str,
        id_: str | None,
        write: Write,
        status: Status,
        based_on: str | None,
        kept_metadata: dict[str, Any] | None,
    ) -> Record:
        metadata = kept_metadata if write.metadata is None else write.metadata
        revision = self._db.execute(
            "INSERT INTO revisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                scope,
                id_,
                write.text,
                status,
                write.actor,
                based_on,
                json.dumps(metadata, allow_nan=False),
                write.key or None,
            ),
        ).lastrowid
        if id_ is None:
            id_ = f"m{revision}"
            self._db.execute("UPDATE revisions SET id = ? WHERE revision = ?", (id_, revision))
        terms = " ".join(_TERM.findall(write.text))
        self._db.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (revision, terms))
        return Record(id_, write.text, str(revision), status, write.actor, based_on, metadata)

    def _remove(self, condition: str, *values: str) -> None:
        self._db.execute(f"DELETE FROM words WHERE rowid IN (SELECT revision FROM revisions WHERE {condition})", values)
        self._db.execute(f"DELETE FROM revisions WHERE {condition}", values)
