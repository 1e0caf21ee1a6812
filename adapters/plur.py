"""PLUR's MCP server, with keyword recall."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memaccept.adapters.helpers.limits import PRODUCT_CALL_SECONDS
from memaccept.adapters.helpers.mcp import McpClient, McpReply
from memaccept.adapters.helpers.programs import installed
from memaccept.candidates.recipes.published import Published
from memaccept.candidates.recipes.recipe import Recipe
from memaccept.candidates.recipes.services import command
from memaccept.contract import Adapter, Claim, Description, Listing, Query, Record, Write, WriteResult

# There is no tool that lists. A search for one word returns all that has the word, so every engram gets this tag.
_TAG = "memaccept"
_LISTED = 10_000
_SUPERSEDED = re.compile(r" \[superseded by ENG-[^\]]+\]\Z")
_SETTINGS = {
    "PLUR_TELEMETRY": "off",
    "PLUR_DISABLE_EMBEDDINGS": "1",
    "PLUR_AUTO_DISCOVER": "0",
    "PLUR_TOOL_PROFILE": "full",
    # Its update check has no switch, and gives up quietly where there is no `fetch`.
    "NODE_OPTIONS": "--import=data:text/javascript,globalThis.fetch=undefined",
}
_CLAIMS = (
    Claim(
        "Line breaks in a statement become spaces on purpose, so that stored text can't pose as a part of the prompt.",
        "The comment on the input check of `learn`, in the type declarations of @plur-ai/core 0.20.0",
        disclaims=("stored-as-written",),
        when="special-text",
    ),
    Claim(
        "An id belongs to the whole store. `plur_forget` takes no project scope, and `supersedes` marks every local "
        "engram that it names.",
        "The arguments of `plur_forget` and `plur_learn`, release 0.20.0",
        disclaims=("scopes-are-isolated",),
        when="foreign-id",
    ),
    Claim(
        "Learning an exact duplicate stores nothing new. A statement that is merely similar is always stored.",
        "The description of `plur_learn`, release 0.20.0",
        promises=("no-duplicates", "writes-are-kept"),
    ),
    Claim(
        "Forgetting retires an engram, and keeps its history.",
        "The description of `plur_forget`, release 0.20.0",
        promises=("deleted-stays-gone",),
        disclaims=("deleted-is-erased",),
    ),
)


class Plur(Adapter):
    @dataclass(frozen=True)
    class Options:
        command: str = "plur-mcp"

        def __post_init__(self) -> None:
            self.words()

        def words(self) -> list[str]:
            return installed(self.command, "npm install --global --omit=optional @plur-ai/mcp")

    requires = ("mcp",)
    call_seconds = PRODUCT_CALL_SECONDS

    def open(self) -> None:
        home = self.context.workdir
        environment = {**_SETTINGS, "HOME": str(home), "PLUR_PATH": str(home / "plur")}
        self.server = McpClient.stdio(self.options.words(), env=environment, cwd=home, warm_up=("plur_status", {}))

    def close(self) -> None:
        self.server.close()

    def describe(self) -> Description:
        return Description(
            "PLUR",
            self.server.version,
            storage=(
                "Each session is a server process, and all share one store. A scope is a project scope. "
                "A correction is a new engram that `supersedes` the old one, which is kept and marked."
            ),
            conflict_rule="None at the time of writing. A later scan by a chat model can record a tension.",
            configuration={"command": self.options.command, **_SETTINGS},
            parallel_calls=True,
            limits=(
                "Recall is by keyword, and no tension scan was run.",
                "The product has no listing: the records are those that a search for a common tag returns.",
            ),
            claims=_CLAIMS,
        )

    def add(self, scope: str, write: Write) -> WriteResult:
        return self._learn(scope, write)

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        return self._learn(scope, write, supersedes=[base.id])

    def resolve(self, scope: str, chosen: Record | None, seen: Sequence[Record], write: Write) -> WriteResult:
        return self._learn(scope, write, supersedes=[record.id for record in seen])

    def _learn(self, scope: str, write: Write, **more: Any) -> WriteResult:
        engram = {"statement": write.text, "scope": f"project:{scope}", "tags": [_TAG], **more}
        return _written(self.server.call("plur_learn", engram))

    def delete(self, scope: str, record: Record) -> WriteResult:
        return _written(self.server.call("plur_forget", {"id": record.id}))

    def clear(self, scope: str) -> None:
        """The product can't remove a scope, only retire its engrams."""
        for record in self._search(scope, _TAG, limit=_LISTED).records:
            self.server.call("plur_forget", {"id": record.id}).checked()

    def records(self, scope: str) -> Listing:
        found = self._search(scope, _TAG, limit=_LISTED)
        return Listing(found.records, complete=len(found.records) < _LISTED, raw=found.raw)

    def recall(self, scope: str, query: Query) -> Listing:
        return self._search(scope, query.question)

    def _search(self, scope: str, query: str, **more: int) -> Listing:
        search = {"query": query, "scope": f"project:{scope}", "mode": "keyword", **more}
        reply = self.server.call("plur_recall", search)
        return Listing([_record(engram) for engram in reply.json()["results"]], raw=reply.raw)


def _record(engram: dict[str, Any]) -> Record:
    text, marked = _SUPERSEDED.subn("", engram["statement"])
    return Record(engram["id"], text, status="superseded" if marked else None)


def _written(reply: McpReply) -> WriteResult:
    if reply.is_error:
        return WriteResult("failed" if "not found" in reply.text else "unknown", raw=reply.raw, detail=reply.text)
    return WriteResult("failed" if reply.json().get("success") is False else "applied", raw=reply.raw)


RECIPE = Recipe(
    "@plur-ai/mcp",
    "0.20.0",
    megabytes=65,
    source="npm",
    options={"command": command("plur-mcp")},
    published=Published("PLUR"),
)
