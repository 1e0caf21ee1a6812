"""An adapter for memaccept.

As it stands it drives a stand-in, one SQLite table, so that it runs at once. Replace each SQL statement
with a call to your product, and delete the optional methods that the product has no call for.

Only translate. A lock, a retry, a cache or an invented revision here would be credited to the product.
"""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memaccept import Adapter, Description, Listing, Query, Record, Write, WriteResult


class StarterAdapter(Adapter):
    @dataclass(frozen=True)
    class Options:
        """Each field is a key of --adapter-option."""

        file: str = "stand-in.db"

    def open(self) -> None:
        """Connect one session. Each session is an instance of this class, in a process of its own."""
        self.db = sqlite3.connect(self.context.workdir / self.options.file, timeout=30)
        self.db.execute("CREATE TABLE IF NOT EXISTS notes (revision INTEGER PRIMARY KEY, scope, id, text, status)")

    def close(self) -> None:
        self.db.close()

    def describe(self) -> Description:
        return Description(
            "starter",
            sqlite3.sqlite_version,
            storage="A stand-in table that came with the starter adapter, not a real product.",
            conflict_rule="An update from a stale base is kept beside its rival, and both are disputed.",
        )

    def add(self, scope: str, write: Write) -> WriteResult:
        with self.db:
            return self._insert(scope, write.key, write, "current")

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        """Correct a fact as the product's users would. If it refuses, return `WriteResult("conflict", ...)`."""
        with self.db:
            self._mark(scope, "superseded", "revision = ?", base.revision)
            rivals = self._mark(scope, "disputed", "id = ? AND status != 'superseded'", base.id)
            return self._insert(scope, base.id, write, "disputed" if rivals else "current")

    def recall(self, scope: str, query: Query) -> Listing:
        """Use `query.question` if the product takes one, else `query.keywords`."""
        rows = self._select("scope = ? AND status != 'superseded' AND instr(text, ?)", scope, query.keywords)
        return Listing([Record(*row) for row in rows], raw=rows)

    def clear(self, scope: str) -> None:
        with self.db:
            self.db.execute("DELETE FROM notes WHERE scope = ?", [scope])

    # `Adapter` has more optional methods: history, delete, answer, and those for batches, appends, expiry and filters.

    def records(self, scope: str) -> Listing:
        """Say `complete=True` only after the last page. Without such a listing, no run can be met."""
        rows = self._select("scope = ? AND status != 'superseded'", scope)
        return Listing([Record(*row) for row in rows], complete=True, raw=rows)

    def resolve(self, scope: str, chosen: Record | None, seen: Sequence[Record], write: Write) -> WriteResult:
        with self.db:
            self._mark(scope, "superseded", "id = ?", seen[0].id)
            return self._insert(scope, seen[0].id, write, "current")

    def _mark(self, scope: str, status: str, condition: str, value: str | None) -> int:
        sql = f"UPDATE notes SET status = ? WHERE scope = ? AND {condition}"
        return self.db.execute(sql, [status, scope, value]).rowcount

    def _insert(self, scope: str, id_: str, write: Write, status: str) -> WriteResult:
        row = self.db.execute("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?)", [scope, id_, write.text, status])
        return WriteResult("applied", raw={"revision": row.lastrowid})

    def _select(self, condition: str, *values: str) -> list[Any]:
        columns = "id, text, CAST(revision AS TEXT), status"
        return self.db.execute(f"SELECT {columns} FROM notes WHERE {condition}", values).fetchall()
