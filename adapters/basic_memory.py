"""Basic Memory's MCP server: Markdown notes with a search index."""

import re
from dataclasses import dataclass
from itertools import count
from typing import Any

from memaccept.adapters.helpers.mcp import McpClient, McpReply
from memaccept.adapters.helpers.programs import installed
from memaccept.contract import (
    Adapter,
    AdapterError,
    Description,
    Listing,
    Query,
    Record,
    Unavailable,
    Write,
    WriteResult,
)

_SCOPE = "memaccept_scope"  # A search can't be held to a directory, but it can to a frontmatter field.
_NOT_METADATA = ("title", "type", "permalink", _SCOPE)
_RECALLED = 100
_SETTINGS = {
    "BASIC_MEMORY_AUTO_UPDATE": "false",
    "BASIC_MEMORY_NO_PROMOS": "1",
    "BASIC_MEMORY_FORCE_LOCAL": "true",
    # Semantic search has no switch, and its default provider downloads a model. This one does nothing without a key.
    "BASIC_MEMORY_SEMANTIC_EMBEDDING_PROVIDER": "openai",
    "BASIC_MEMORY_DEFAULT_SEARCH_TYPE": "text",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
}


class BasicMemory(Adapter):
    @dataclass(frozen=True)
    class Options:
        command: str = "basic-memory mcp"
        guarded: bool = True
        """Send `expected_checksum` with an update."""
        settle_seconds: float = 1.0
        """How long the search index may take to follow a write."""

        def __post_init__(self) -> None:
            self.words()

        def words(self) -> list[str]:
            return installed(self.command, "uv tool install basic-memory")

    requires = ("mcp",)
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
            storage="Each session is a server process, and all share one project. A scope is a directory of notes.",
            conflict_rule=refuses if self.options.guarded else "None: updates are sent without `expected_checksum`.",
            settle_seconds=self.options.settle_seconds,
            configuration={"command": self.options.command, "guarded": self.options.guarded, **_SETTINGS},
            limits=("No embedding model is set, so recall is a full-text search for the fact's subject.",),
        )

    def _call(self, tool: str, **arguments: Any) -> McpReply:
        return self.server.call(tool, {**arguments, "output_format": "json"})

    def add(self, scope: str, write: Write) -> WriteResult:
        return self._write(scope, write.key, write, overwrite=False)

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        guard = {"expected_checksum": base.revision} if self.options.guarded else {}
        return self._write(scope, base.id, write, overwrite=True, **guard)

    def _write(self, scope: str, title: str, write: Write, **more: Any) -> WriteResult:
        metadata = {**(write.metadata or {}), _SCOPE: scope}
        reply = self._call("write_note", title=title, directory=scope, content=write.text, metadata=metadata, **more)
        if not reply.is_error:
            return WriteResult("applied", Record(title, write.text, reply.json()["checksum"]), raw=reply.raw)
        refused = "NOTE_REVISION_CONFLICT" in reply.text or "NOTE_ALREADY_EXISTS" in reply.text
        return WriteResult("conflict" if refused else "unknown", raw=reply.raw, detail=reply.text)

    def delete(self, scope: str, record: Record) -> WriteResult:
        reply = self._call("delete_note", identifier=f"{scope}/{record.id}.md")
        if reply.is_error:
            return WriteResult("unknown", raw=reply.raw, detail=reply.text)
        return WriteResult("applied" if reply.json()["deleted"] else "failed", raw=reply.raw)

    def clear(self, scope: str) -> None:
        reply = self._call("delete_note", identifier=scope, is_directory=True)
        if "Directory delete incomplete" in reply.text:
            raise Unavailable(reply.raw)
        if "Directory not found or empty" not in reply.text:
            reply.checked()

    def records(self, scope: str) -> Listing:
        replies = []
        for page in count(1):
            replies.append(self._call("list_directory", dir_name=scope, page=page, page_size=200))
            if not replies[-1].json()["has_more"]:
                break
        notes = [self._read(node) for reply in replies for node in reply.json()["nodes"]]
        raw = "\n".join(reply.raw for reply in (*replies, *notes))
        return Listing([_record(note) for note in notes], complete=True, raw=raw)

    def recall(self, scope: str, query: Query) -> Listing:
        """The text as the index has it, which is what an agent is given. Only a cut one is read in full."""
        reply = self._call("search_notes", query=query.keywords, metadata_filters={_SCOPE: scope}, page_size=_RECALLED)
        if "results" not in reply.json():
            raise AdapterError(f"expected `results` in the reply to {reply.raw}")
        records = [
            _record(self._read(hit)) if hit["content_truncated"] else Record(hit["title"], hit["content"])
            for hit in reply.json()["results"]
        ]
        return Listing(records, raw=reply.raw)

    def _read(self, found: dict[str, Any]) -> McpReply:
        return self._call("read_note", identifier=found["external_id"])


def _record(reply: McpReply) -> Record:
    note = reply.json()
    if note.get("error"):
        raise AdapterError(f"expected the note that was just listed in the reply to {reply.raw}")
    metadata = {key: value for key, value in note["frontmatter"].items() if key not in _NOT_METADATA}
    # The blank line after the frontmatter is the file's, not the text's.
    return Record(note["title"], note["content"].removeprefix("\n"), note["checksum"], metadata=metadata)
