"""The Model Context Protocol's reference memory server: a knowledge graph in one file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memaccept.adapters.helpers.limits import PRODUCT_CALL_SECONDS
from memaccept.adapters.helpers.mcp import McpClient, McpReply
from memaccept.adapters.helpers.programs import installed
from memaccept.candidates.recipes.published import Published
from memaccept.candidates.recipes.recipe import Recipe
from memaccept.candidates.recipes.services import command
from memaccept.contract import Adapter, Claim, Description, Listing, Query, Record, Write, WriteResult

_PACKAGE = "@modelcontextprotocol/server-memory"
_CLAIMS = (
    Claim(
        "The server is a reference to learn from, and is not meant for production.",
        "The README and SECURITY.md of modelcontextprotocol/servers, as of December 2026",
    ),
    Claim(
        "No tool changes an observation: one adds it, and another removes it.",
        "The list of tools in the package's README, release 2026.8.31",
        disclaims=("old-values-stand-in-a-fault",),
        when="fault",
    ),
    Claim(
        "Observations are added and removed independently, and one is removed by naming its text. Removing one that "
        "is already gone is silent.",
        "`Observations` and `delete_observations` in the package's README, release 2026.8.31",
        disclaims=("no-silent-overwrite", "stale-writes-refused", "rivals-are-marked"),
    ),
    Claim(
        "A second entity with the same name is ignored, as is an observation that its entity already has. Entities "
        "with different names are not compared.",
        "`create_entities` and `add_observations` in the package's README and source, release 2026.8.31",
        disclaims=("no-duplicates",),
    ),
    Claim(
        "A search matches its whole string against names, types and observations.",
        "`search_nodes` in the package's README and source, release 2026.8.31",
        disclaims=("questions-find-facts",),
    ),
)


class ServerMemory(Adapter):
    @dataclass(frozen=True)
    class Options:
        command: str = "mcp-server-memory"

        def __post_init__(self) -> None:
            self.words()

        def words(self) -> list[str]:
            return installed(self.command, f"npm install --global {_PACKAGE}")

    requires = ("mcp",)
    call_seconds = PRODUCT_CALL_SECONDS

    def open(self) -> None:
        environment = {"MEMORY_FILE_PATH": str(self.context.workdir / "memory.jsonl")}
        self.server = McpClient.stdio(self.options.words(), env=environment, warm_up=("read_graph", {}))

    def close(self) -> None:
        self.server.close()

    def describe(self) -> Description:
        return Description(
            "MCP server-memory",
            self._release(),
            storage=(
                "Each session is a server process, and all share one file. A fact is an entity with one observation. "
                "There is no update: a correction adds the new observation, then deletes the old one."
            ),
            conflict_rule="No tool takes a revision or condition.",
            configuration={"command": self.options.command, "reported_version": self.server.version},
            limits=(
                "Each session is a server process of its own, and all of them share one file.",
                "The adapter gives each add a new entity name. One made from the text would stop duplicates.",
                "A search looks for its whole string in a text, so the kit's own facts are searched for by a keyword "
                "or two. Your own questions are sent as you wrote them, where an agent might pick one word.",
            ),
            parallel_calls=True,
            claims=_CLAIMS,
            isolated_by_adapter="giving each scope an entity type, and filtering every reply by it",
        )

    def _release(self) -> str:
        """The server's stated version doesn't follow its releases, so the true one has to come from its package."""
        for word in self.options.words():
            manifest = Path(word).resolve().parent.parent / "package.json"
            if manifest.is_file() and (package := json.loads(manifest.read_bytes())).get("name") == _PACKAGE:
                return str(package["version"])
        return "unstated"

    def add(self, scope: str, write: Write) -> WriteResult:
        return self.batch(scope, [write])

    def batch(self, scope: str, writes: Sequence[Write]) -> WriteResult:
        entities = [
            {"name": _name(scope, write.key), "entityType": scope, "observations": [write.text]} for write in writes
        ]
        return _written(self.server.call("create_entities", {"entities": entities}))

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        return self.resolve(scope, base, [base], write)

    def resolve(self, scope: str, chosen: Record | None, seen: Sequence[Record], write: Write) -> WriteResult:
        # In this order, a session that dies between the two calls has lost nothing.
        observation = {"entityName": _name(scope, (chosen or seen[0]).id), "contents": [write.text]}
        added = self.server.call("add_observations", {"observations": [observation]})
        if added.is_error:
            return _written(added)
        return _written(added, self._forget(scope, [record for record in seen if record.text != write.text]))

    def delete(self, scope: str, record: Record) -> WriteResult:
        """A fact is an entity, so that goes with it."""
        return _written(self.server.call("delete_entities", {"entityNames": [_name(scope, record.id)]}))

    def _forget(self, scope: str, records: Sequence[Record]) -> McpReply:
        deletions = [{"entityName": _name(scope, record.id), "observations": [record.text]} for record in records]
        return self.server.call("delete_observations", {"deletions": deletions})

    def clear(self, scope: str) -> None:
        names = [entity["name"] for entity in _entities(self.server.call("read_graph"), scope)]
        self.server.call("delete_entities", {"entityNames": names}).checked()

    def records(self, scope: str) -> Listing:
        return _listing(self.server.call("read_graph"), scope, complete=True)

    def recall(self, scope: str, query: Query) -> Listing:
        return _listing(self.server.call("search_nodes", {"query": query.keywords}), scope, complete=False)


def _name(scope: str, key: str) -> str:
    """The scopes are the adapter's, so the product must not get the blame for an id that reaches across them."""
    return f"{scope}/{key}"


def _entities(reply: McpReply, scope: str) -> list[dict[str, Any]]:
    return [entity for entity in reply.json()["entities"] if entity["entityType"] == scope]


def _listing(reply: McpReply, scope: str, *, complete: bool) -> Listing:
    records = [
        Record(entity["name"].removeprefix(_name(scope, "")), text)
        for entity in _entities(reply, scope)
        for text in entity["observations"]
    ]
    return Listing(records, complete=complete, raw=reply.raw)


def _written(*replies: McpReply) -> WriteResult:
    raw = "\n".join(reply.raw for reply in replies)
    if not replies[-1].is_error:
        return WriteResult("applied", raw=raw)
    missing = len(replies) == 1 and replies[0].text.endswith("not found")
    return WriteResult("failed" if missing else "unknown", raw=raw, detail=replies[-1].text)


RECIPE = Recipe(
    _PACKAGE,
    "2026.8.31",
    megabytes=20,
    source="npm",
    options={"command": command("mcp-server-memory")},
    published=Published("server-memory"),
)
