"""Basic Memory's MCP server: Markdown notes with a search index.

No tool writes several notes, deletes by metadata or lets a note expire.
"""

import re
from dataclasses import dataclass
from hashlib import sha256
from itertools import count
from typing import Any, Literal

from memaccept.adapters.helpers.limits import PRODUCT_CALL_SECONDS
from memaccept.adapters.helpers.mcp import McpClient, McpReply
from memaccept.adapters.helpers.programs import installed
from memaccept.candidates.recipes.published import Published
from memaccept.candidates.recipes.recipe import Recipe
from memaccept.candidates.recipes.services import command
from memaccept.contract import (
    Adapter,
    AdapterError,
    Claim,
    Description,
    Listing,
    Query,
    Record,
    Unavailable,
    Where,
    Write,
    WriteResult,
)

_SCOPE = "memaccept_scope"  # A search can't be held to a directory, but it can to a frontmatter field.
_LISTED = 2000  # In one page, because a search with no words has no order to page by.
_NOT_METADATA = ("title", "type", "permalink", _SCOPE)
_SETTINGS = {
    "BASIC_MEMORY_AUTO_UPDATE": "false",
    "BASIC_MEMORY_NO_PROMOS": "1",
    "BASIC_MEMORY_FORCE_LOCAL": "true",
    # Semantic search has no switch, and its default provider downloads a model. This one does nothing without a key.
    "BASIC_MEMORY_SEMANTIC_EMBEDDING_PROVIDER": "openai",
    "BASIC_MEMORY_DEFAULT_SEARCH_TYPE": "text",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
}
_BY_TEXT = "No embedding model is set, so recall is a full-text search: for a fact's subject, or for your own question."
_GUARD_SOURCE = "The description of `expected_checksum` in `write_note`, release 0.24.1"
_GUARDED = (
    Claim(
        "With `expected_checksum`, a note is replaced only while it is the revision that was read. Otherwise the tool "
        "reports a conflict and changes nothing.",
        _GUARD_SOURCE,
        promises=("stale-writes-refused", "no-silent-overwrite", "refusals-leave-no-trace"),
    ),
    Claim(
        "A revision is the checksum of the note's content, so a note that changed and came back has its old one.",
        "`expected_checksum` in `write_note`, and `compute_checksum` in file_utils.py, release 0.24.1",
        disclaims=("stale-writes-refused", "no-silent-overwrite"),
        when="changed-back",
    ),
)
_UNGUARDED = (
    Claim(
        "Without `expected_checksum`, a note is replaced whatever it holds.",
        _GUARD_SOURCE,
        disclaims=("stale-writes-refused", "no-silent-overwrite"),
    ),
)
_DELETION = Claim(
    "Deleting a note removes it from its project for good.",
    "The description of `delete_note`, release 0.24.1",
    promises=("deleted-stays-gone",),
)


class BasicMemory(Adapter):
    @dataclass(frozen=True)
    class Options:
        command: str = "basic-memory mcp"
        scope_by: Literal["directory", "project"] = "project"
        """The product's unit of isolation is the project."""
        guarded: bool = True
        """Send `expected_checksum` with an update."""
        settle_seconds: float = 1.0
        """How long the search index may take to follow a write."""

        def __post_init__(self) -> None:
            self.words()

        def words(self) -> list[str]:
            return installed(self.command, "uv tool install basic-memory")

    requires = ("mcp",)
    call_seconds = PRODUCT_CALL_SECONDS
    startup_seconds = 240.0

    def open(self) -> None:
        home = self.context.workdir
        folders = {"HOME": home, "BASIC_MEMORY_HOME": home / "notes", "BASIC_MEMORY_CONFIG_DIR": home / "config"}
        environment = _SETTINGS | {name: str(folder) for name, folder in folders.items()}
        self.server = McpClient.stdio(self.options.words(), env=environment, cwd=home, warm_up=("list_directory", {}))

    def close(self) -> None:
        self.server.close()

    def describe(self) -> Description:
        # The handshake gives the version of its MCP library.
        stated = re.search(r"basic-memory: (\S+)", self.server.call("basic_memory_diagnostics").checked().text)
        refuses = "An update carries the checksum that was read, and is refused if the note has changed."
        return Description(
            "Basic Memory",
            stated[1] if stated else "unstated",
            storage=f"Each session is a server process, and all share one store. A scope is a {self.options.scope_by}.",
            conflict_rule=refuses if self.options.guarded else "None: updates are sent without `expected_checksum`.",
            settle_seconds=self.options.settle_seconds,
            configuration={"command": self.options.command, "guarded": self.options.guarded, **_SETTINGS},
            parallel_calls=True,
            limits=(_BY_TEXT,),
            claims=(*(_GUARDED if self.options.guarded else _UNGUARDED), _DELETION),
            isolated_by_adapter="" if self._by_project else "a directory and a frontmatter field for each scope",
        )

    def _call(self, tool: str, scope: str, **arguments: Any) -> McpReply:
        project = {"project": scope} if self._by_project else {}
        return self.server.call(tool, {**arguments, **project, "output_format": "json"})

    @property
    def _by_project(self) -> bool:
        return bool(self.options.scope_by == "project")

    def _directory(self, scope: str) -> str:
        return "facts" if self._by_project else scope

    def create_scope(self, scope: str) -> str:
        if self._by_project:
            folder = self.context.workdir / "projects" / sha256(scope.encode()).hexdigest()[:16]
            project = {"project_name": scope, "project_path": str(folder), "output_format": "json"}
            reply = self.server.call("create_memory_project", project)
            if not reply.json()["created"]:  # Names ignore case, and the product says so.
                raise Unavailable(reply.raw)
        return scope

    def add(self, scope: str, write: Write) -> WriteResult:
        return self._write(scope, write.key, write, overwrite=False)

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        guard = {"expected_checksum": base.revision} if self.options.guarded else {}
        return self._write(scope, base.id, write, overwrite=True, **guard)

    def append(self, scope: str, record: Record, write: Write) -> WriteResult:
        reply = self._call(
            "edit_note", scope, identifier=self._path(scope, record), operation="append", content=write.text
        )
        if reply.is_error:
            return WriteResult("unknown", raw=reply.raw, detail=reply.text)
        return WriteResult("applied", raw=reply.raw)

    def _path(self, scope: str, record: Record) -> str:
        return f"{self._directory(scope)}/{record.id}.md"

    def _mark(self, scope: str) -> dict[str, str]:
        return {} if self._by_project else {_SCOPE: scope}

    def _write(self, scope: str, title: str, write: Write, **more: Any) -> WriteResult:
        note = {"title": title, "directory": self._directory(scope), "content": write.text}
        reply = self._call(
            "write_note", scope, **note, metadata={**(write.metadata or {}), **self._mark(scope)}, **more
        )
        if not reply.is_error:
            return WriteResult("applied", Record(title, write.text, reply.json()["checksum"]), raw=reply.raw)
        refused = "NOTE_REVISION_CONFLICT" in reply.text or "NOTE_ALREADY_EXISTS" in reply.text
        return WriteResult("conflict" if refused else "unknown", raw=reply.raw, detail=reply.text)

    def delete(self, scope: str, record: Record) -> WriteResult:
        reply = self._call("delete_note", scope, identifier=self._path(scope, record))
        if reply.is_error:
            return WriteResult("unknown", raw=reply.raw, detail=reply.text)
        return WriteResult("applied" if reply.json()["deleted"] else "failed", raw=reply.raw)

    def clear(self, scope: str) -> None:
        reply = self._call("delete_note", scope, identifier=self._directory(scope), is_directory=True)
        if "Directory delete incomplete" in reply.text:
            raise Unavailable(reply.raw)
        if "Directory not found or empty" not in reply.text:
            reply.checked()

    def records(self, scope: str) -> Listing:
        replies = []
        for page in count(1):
            replies.append(
                self._call("list_directory", scope, dir_name=self._directory(scope), page=page, page_size=200)
            )
            if not replies[-1].json()["has_more"]:
                break
        notes = [self._read(scope, node) for reply in replies for node in reply.json()["nodes"]]
        raw = "\n".join(reply.raw for reply in (*replies, *notes))
        return Listing([_record(note) for note in notes], complete=True, raw=raw)

    def records_where(self, scope: str, where: Where) -> Listing:
        reply = self._search(scope, where, page_size=_LISTED)
        notes = [self._read(scope, hit) for hit in reply.json()["results"]]
        raw = "\n".join(each.raw for each in (reply, *notes))
        return Listing([_record(note) for note in notes], complete=not reply.json()["has_more"], raw=raw)

    def recall(self, scope: str, query: Query) -> Listing:
        return self.recall_where(scope, query, {})

    def recall_where(self, scope: str, query: Query, where: Where) -> Listing:
        """The text as the index has it, which is what an agent is given. Only a cut one is read in full."""
        reply = self._search(scope, where, query=query.keywords)
        records = [
            _record(self._read(scope, hit)) if hit["content_truncated"] else Record(hit["title"], hit["content"])
            for hit in reply.json()["results"]
        ]
        return Listing(records, raw=reply.raw)

    def _search(self, scope: str, where: Where, **more: Any) -> McpReply:
        reply = self._call("search_notes", scope, metadata_filters={**where, **self._mark(scope)} or None, **more)
        if "results" not in reply.json():
            raise AdapterError(f"expected `results` in the reply to {reply.raw}")
        return reply

    def _read(self, scope: str, found: dict[str, Any]) -> McpReply:
        return self._call("read_note", scope, identifier=found["external_id"])


def _record(reply: McpReply) -> Record:
    note = reply.json()
    if note.get("error"):
        raise AdapterError(f"expected the note that was just listed in the reply to {reply.raw}")
    metadata = {key: value for key, value in note["frontmatter"].items() if key not in _NOT_METADATA}
    # The blank line after the frontmatter is the file's, not the text's.
    return Record(note["title"], note["content"].removeprefix("\n"), note["checksum"], metadata=metadata)


RECIPE = Recipe(
    "basic-memory",
    "0.24.1",
    megabytes=450,
    python=(3, 12),
    sqlite_extensions=True,
    options={"command": command("basic-memory", "mcp")},
    published=Published("Basic Memory"),
)
