"""The memory blocks of a Letta server.

Not through Letta's SDK, which repeats a refused update without telling, and so overwrites.
"""

import re
from dataclasses import dataclass
from typing import Any, Literal

from memaccept.adapters.helpers.bearer import BearerAdapter, BearerOptions
from memaccept.adapters.helpers.http import HttpReply, segment
from memaccept.adapters.helpers.limits import PRODUCT_CALL_SECONDS
from memaccept.candidates.recipes.published import Published
from memaccept.candidates.recipes.recipe import Recipe, Service, Site
from memaccept.candidates.recipes.services import POSTGRES
from memaccept.contract import Claim, Description, Listing, Query, Record, Unavailable, Write, WriteResult

_PAGE = 100
_MAX_PAGES = 100
_NO_MODEL = "http://no-model.invalid"
_AGENT = {
    "tools": ["core_memory_replace"],
    "include_base_tools": False,
    "llm_config": {
        "model": "none",
        "model_endpoint_type": "openai",
        "model_endpoint": _NO_MODEL,
        "context_window": 10**6,
    },
}
"""It never takes a step, so its model is never called."""

_AGENT_CLAIMS = (
    Claim(
        "Overlapping requests to one agent have undefined results, so a caller should wait for each to end. Letta says "
        "this of messages, through which an agent ordinarily runs its memory tools.",
        "The note on `POST /v1/agents/{agent_id}/messages` in the API reference, release 0.16.8",
        disclaims=(
            *("writes-are-kept", "deleted-stays-gone", "old-values-retire", "no-silent-overwrite"),
            *("stale-writes-refused", "resolution-holds", "refusals-leave-no-trace", "reads-are-fresh"),
        ),
        when="concurrent",
    ),
    Claim(
        "`core_memory_replace` works only if the old text is in the block exactly as given.",
        "The tool's description and source, release 0.16.8",
        promises=("stale-writes-refused", "no-silent-overwrite"),
    ),
    Claim(
        "`core_memory_replace` compares texts and has no revision, so it accepts a text that changed and came back.",
        "The tool's description and source, release 0.16.8",
        disclaims=("stale-writes-refused", "no-silent-overwrite"),
        when="changed-back",
    ),
)
_TAG_CLAIMS = (
    Claim(
        "A block is updated and deleted by its id alone. Those requests take no tag.",
        "`PATCH` and `DELETE /v1/blocks/{block_id}` in the API reference, release 0.16.8",
        disclaims=("scopes-are-isolated",),
        when="foreign-id",
    ),
)


class Letta(BearerAdapter):
    @dataclass(frozen=True, kw_only=True)
    class Options(BearerOptions):
        scope_by: Literal["tag", "agent"] = "agent"
        """An agent is the product's unit of isolation, and its `core_memory_replace` refuses a stale update."""

    call_seconds = PRODUCT_CALL_SECONDS

    @property
    def _by_agent(self) -> bool:
        return bool(self.options.scope_by == "agent")

    def describe(self) -> Description:
        if self._by_agent:
            storage = "A scope is an agent and a fact is one of its blocks. An update is `core_memory_replace`."
            rule = "`core_memory_replace` names the text that its session read, and is refused if that is gone."
            recall = "Recall is all of them, as the agent's prompt has."
        else:
            storage = "A scope is a tag and a fact is one block, attached to no agent. An update replaces its value."
            rule = "An update takes no revision. The server may refuse one that overlaps another with a 409."
            recall = "Recall is a search of their values."
        return Description(
            "Letta",
            self.http.request("GET", "/v1/health/").json()["version"],
            storage=storage,
            conflict_rule=rule,
            limits=(f"Only blocks were tested, not archival memory. {recall}",),
            host=self.http.host,
            recall_ignores_query=self._by_agent,
            claims=_AGENT_CLAIMS if self._by_agent else _TAG_CLAIMS,
            isolated_by_adapter="" if self._by_agent else "tagging each block with its scope, and filtering by tag",
        )

    def create_scope(self, scope: str) -> str:
        return str(self.http.request("POST", "/v1/agents/", body=_AGENT).json()["id"]) if self._by_agent else scope

    def add(self, scope: str, write: Write) -> WriteResult:
        label = write.key if self._by_agent else "fact"
        block = {"label": label, "value": write.text, "tags": [scope], "metadata": write.metadata or {}}
        made = self.http.request("POST", "/v1/blocks/", body=block)
        if self._by_agent and made.ok:
            return self.http.request("PATCH", f"{_core(scope)}/attach/{segment(made.json()['id'])}").write_result()
        return self._written(made)

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        metadata = {} if write.metadata is None else {"metadata": write.metadata}
        if not self._by_agent:
            changes = {"value": write.text, **metadata}
            return self._written(self.http.request("PATCH", f"/v1/blocks/{segment(base.id)}", body=changes))
        replaced = self._replace(scope, base, write.text)
        if replaced.outcome == "applied" and metadata:  # The tool takes none.
            reply = self.http.request("PATCH", f"{_core(scope)}/{segment(base.id)}", body=metadata)
            return replaced if reply.ok else WriteResult("unknown", raw=reply.raw)
        return replaced

    def _replace(self, agent: str, base: Record, text: str) -> WriteResult:
        """The other tool, `memory_replace`, is meant for small edits, and turns tabs into spaces."""
        arguments = {"args": {"label": base.id, "old_content": base.text, "new_content": text}}
        reply = self.http.request("POST", f"/v1/agents/{segment(agent)}/tools/core_memory_replace/run", body=arguments)
        if not reply.ok or reply.json()["status"] == "success":
            return reply.write_result()
        said = " ".join(reply.json()["stderr"] or ())
        if "not found in memory block" in said:
            return WriteResult("conflict", raw=reply.raw, detail=said)
        # Any other error may have come after the block was written, from rebuilding the agent's prompt.
        return WriteResult("failed" if "does not exist" in said else "unknown", raw=reply.raw, detail=said)

    def delete(self, scope: str, record: Record) -> WriteResult:
        block = record.id
        if self._by_agent:
            if not (found := self.http.request("GET", f"{_core(scope)}/{segment(record.id)}")).ok:
                return WriteResult("failed", raw=found.raw)
            block = found.json()["id"]
        return self.http.request("DELETE", f"/v1/blocks/{segment(block)}").write_result()

    def clear(self, scope: str) -> None:
        """Blocks outlive their agent, and the server can't remove them by tag, only one by one."""
        blocks, raw, complete = self._pages("/v1/blocks/", tags=scope)
        # A server that ignores the tag mustn't make the kit delete other people's blocks.
        paths = [f"/v1/blocks/{segment(block['id'])}" for block in blocks if scope in block["tags"]]
        if self._by_agent:
            paths.insert(0, f"/v1/agents/{segment(scope)}")
        for path in paths:
            if not (reply := self.http.request("DELETE", path)).ok and reply.status != 404:
                raise Unavailable(reply.raw)
        if not complete:
            raise Unavailable(raw)

    def records(self, scope: str) -> Listing:
        return self._list(_core(scope)) if self._by_agent else self._list("/v1/blocks/", tags=scope)

    def recall(self, scope: str, query: Query) -> Listing:
        if self._by_agent:
            return self.records(scope)
        found = self._list("/v1/blocks/", tags=scope, value_search=query.keywords)
        return Listing(found.records, raw=found.raw)

    def _list(self, path: str, **search: str) -> Listing:
        blocks, raw, complete = self._pages(path, **search)
        detail = "" if complete else f"it has more than {_MAX_PAGES} pages"
        return Listing([self._record(block) for block in blocks], complete=complete, raw=raw, detail=detail)

    def _pages(self, path: str, **search: str) -> tuple[list[dict[str, Any]], str, bool]:
        """The blocks, the replies, and whether those are all."""
        blocks: list[dict[str, Any]] = []
        replies: list[str] = []
        params = {"limit": _PAGE, "order": "asc", **search}
        for _ in range(_MAX_PAGES):
            reply = self.http.request("GET", path, params=params)
            page = [] if self._by_agent and _agent_is_gone(reply) else reply.json()
            blocks += page
            replies.append(reply.raw)
            if len(page) < _PAGE:
                return blocks, "\n".join(replies), True
            params["after"] = page[-1]["id"]
        return blocks, "\n".join(replies), False

    def _record(self, block: dict[str, Any]) -> Record:
        return Record(block["label" if self._by_agent else "id"], block["value"], metadata=block["metadata"] or {})

    def _written(self, reply: HttpReply) -> WriteResult:
        return reply.write_result(self._record(reply.json()) if reply.ok else None)


def _core(agent: str) -> str:
    return f"/v1/agents/{segment(agent)}/core-memory/blocks"


def _agent_is_gone(reply: HttpReply) -> bool:
    """Any other 404 is a wrong address, and no proof that the agent has no blocks."""
    return reply.status == 404 and bool(re.search(r"\bAgent\b[^/]*not found", reply.text))


# Letta's wheel has no migrations, so its tables are made from its own models. Its migrations would add the sequence.
_MAKE_TABLES = """
import os, letta.orm, sqlalchemy
engine = sqlalchemy.create_engine(os.environ["LETTA_PG_URI"].replace("postgresql:", "postgresql+pg8000:"))
letta.orm.Base.metadata.create_all(engine)
with engine.begin() as db:
    db.exec_driver_sql("CREATE SEQUENCE IF NOT EXISTS messages_sequence_id_seq")
    db.exec_driver_sql("ALTER TABLE messages ALTER sequence_id SET DEFAULT nextval('messages_sequence_id_seq')")
"""


def _start(site: Site) -> str:
    settings = {"LETTA_PG_URI": site.proxied(site.address(POSTGRES)), "LETTA_DISABLE_TRACING": "true"}
    site.execute("Letta", [site.program("python"), "-I", "-c", _MAKE_TABLES], settings)
    port = site.port()
    site.serve("Letta", [site.program("letta"), "server", "--host=127.0.0.1", f"--port={port}"], port, settings)
    return f"http://127.0.0.1:{port}"


RECIPE = Recipe(
    "letta[server,postgres,sqlite]",
    "0.16.8",
    megabytes=775,
    beside=("pydantic<2.13",),
    options={"url": Service("Letta", _start, needs=(POSTGRES,), holds_the_memory=True)},
    published=Published("Letta"),
)
