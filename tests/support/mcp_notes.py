"""A real MCP server on the official SDK, with notes in SQLite: `mcp_notes.py [PORT]`, else over stdio.

NOTES_DB names the file. With NOTES_PIDS set, it appends its process id to that file.
"""

import json
import os
import signal
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("notes", version="3.1")
PAGE = 2


def run(sql, *values):
    with closing(sqlite3.connect(os.environ["NOTES_DB"], timeout=30, isolation_level=None)) as db:
        db.row_factory = sqlite3.Row
        db.execute("pragma synchronous = off")
        db.execute("create table if not exists notes (id integer primary key autoincrement, book, body, version)")
        return [dict(row) for row in db.execute(sql, values)]


@server.tool()
def save(book: str, body: str) -> dict[str, Any]:
    return run("insert into notes (book, body, version) values (?, ?, 1) returning *", book, body)[0]


@server.tool(structured_output=False)
def edit(id: int, body: str, version: int | None = None) -> str:
    sql = "update notes set body = ?, version = version + 1 where id = ? and version = coalesce(?, version) returning *"
    if not (rows := run(sql, body, id, version)):
        raise ToolError("STALE: the note has changed")
    return f"Edited note {rows[0]['id']}"


@server.tool(structured_output=False)
def page(book: str, after: int = 0) -> str:
    return json.dumps({"notes": run("select * from notes where book = ? and id > ? limit ?", book, after, PAGE)})


@server.tool(structured_output=False)
def search(book: str, words: str) -> str:
    rows = run("select * from notes where book = ? and instr(body, ?)", book, words)
    return "\n".join(f"#{row['id']} (v{row['version']}): {row['body']}" for row in rows) or "Nothing found."


@server.tool(structured_output=False)
def burn(book: str) -> str:
    return f"Burnt {len(run('delete from notes where book = ? returning id', book))}"


@server.tool(structured_output=False)
def misbehave(how: str) -> str:
    print("misbehaving:", how, file=sys.stderr, flush=True)
    if how == "die":
        os._exit(3)
    if how == "hang":
        Path(os.environ["NOTES_DB"] + ".hung").touch()
        time.sleep(600)
    return "x" * (9 << 20)


if __name__ == "__main__":
    if pids := os.environ.get("NOTES_PIDS"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        with open(pids, "a") as file:
            print(os.getpid(), file=file)
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
