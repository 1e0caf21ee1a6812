"""Limits that the shipped products have in common."""

import sqlite3
from contextlib import closing

PRODUCT_CALL_SECONDS = 180.0
"""Several products need a request for each record to list or remove a scope, and all are given the same time."""


def sqlite_limits() -> tuple[str, ...]:
    """For a library on this Python's SQLite, whose build decides whether a deleted text stays in the file."""
    with closing(sqlite3.connect(":memory:")) as db:
        [overwrites] = db.execute("PRAGMA secure_delete").fetchone()
    if not overwrites:
        return ()
    return ("This Python's SQLite was built to overwrite deleted rows. With another build, they may stay on disk.",)
