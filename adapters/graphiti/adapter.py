"""Graphiti's temporal knowledge graph, on FalkorDB.

An episode has no metadata to filter by, can't be added to, and never expires.
"""

import os
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

from memaccept.adapters.graphiti.claims import EDGES_RETIRE, GROUPS, IN_TURN, SUMMARIES_GROW
from memaccept.adapters.graphiti.stand_in import script
from memaccept.adapters.helpers.library import Recorded
from memaccept.adapters.helpers.model import ModelAdapter, ModelOptions, model_key
from memaccept.contract import Description, Listing, Query, Record, Unavailable, Unreachable, Write, WriteResult
from memaccept.contract.model import Script

_WITH_SUMMARIES = "Recall returns edges and entities' summaries, as `search_` does. Plain `search` returns only edges."
_EDGES_ONLY = "Recall returns only edges, as `search` does. Entities' summaries, which `search_` adds, were not read."


class Graphiti(ModelAdapter):
    @dataclass(frozen=True, kw_only=True)
    class Options(ModelOptions):
        url: str
        """A FalkorDB server, as redis://HOST:PORT."""
        summaries: bool = True
        """Recall returns the summaries of the entities that it finds, beside the edges."""

    requires = ("graphiti_core", "falkordb")
    embedding_option = "embedding_url"
    network_option = "url"

    @classmethod
    def stand_in(cls, options: Any) -> Script:
        return script

    async def open(self) -> None:
        os.environ.update(GRAPHITI_TELEMETRY_ENABLED="false", EMBEDDING_DIM=str(self.options.embedding_dims))
        from falkordb.asyncio import FalkorDB
        from graphiti_core.cross_encoder import OpenAIRerankerClient
        from graphiti_core.embedder import OpenAIEmbedder, OpenAIEmbedderConfig
        from graphiti_core.llm_client import LLMConfig, OpenAIClient

        options, address = self.options, {"base_url": self.model_url, "api_key": model_key()}
        chat = LLMConfig(model=options.model, small_model=options.model, **address)
        embedder = OpenAIEmbedder(OpenAIEmbedderConfig(embedding_model=options.embedding_model, **address))
        self._models = {"llm_client": OpenAIClient(chat), "embedder": embedder}
        self._models["cross_encoder"] = OpenAIRerankerClient(chat)
        self._graphs: dict[str, Any] = {}
        with _database(Unreachable):
            self._db = FalkorDB.from_url(options.url)

    async def close(self) -> None:
        await self._db.connection.aclose()

    def describe(self) -> Description:
        return Description(
            "Graphiti",
            version("graphiti-core"),
            storage=(
                "A scope is a group, with a graph of its own. Every text is an episode, dated when it is told. The "
                "records are the edges, and deleting one removes the episodes that it came from."
            ),
            conflict_rule="An edge is invalidated by a later one that a model finds to contradict it.",
            rewrites_text=True,
            configuration={"summaries": self.options.summaries, "database": "FalkorDB"},
            limits=(_WITH_SUMMARIES if self.options.summaries else _EDGES_ONLY,),
            claims=(GROUPS, IN_TURN, SUMMARIES_GROW if self.options.summaries else EDGES_RETIRE),
            host=urlsplit(self.options.url).netloc.rpartition("@")[2],
        )

    async def enter(self, scope: str) -> None:
        with _database():
            await self._graph(scope).build_indices_and_constraints()

    def _graph(self, scope: str) -> Recorded:
        """`remove_episode` takes no group, so each group needs a client on its own graph."""
        from graphiti_core import Graphiti
        from graphiti_core.driver.falkordb_driver import FalkorDriver

        if scope not in self._graphs:
            self._graphs[scope] = Graphiti(
                graph_driver=FalkorDriver(falkor_db=self._db, database=scope), **self._models
            )
        return Recorded(self._graphs[scope], f"graphiti[{scope!r}]")

    async def add(self, scope: str, write: Write) -> WriteResult:
        graph = self._graph(scope)
        return await _added(graph.add_episode(write.key, write.text, write.actor, datetime.now(UTC), group_id=scope))

    async def batch(self, scope: str, writes: Sequence[Write]) -> WriteResult:
        return await _added(self._graph(scope).add_episode_bulk(list(map(_episode, writes)), group_id=scope))

    async def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        return await self.add(scope, write)

    async def delete(self, scope: str, record: Record) -> WriteResult:
        from graphiti_core.edges import EntityEdge
        from graphiti_core.errors import EdgeNotFoundError

        graph = self._graph(scope)
        with _database():
            try:
                edge = await Recorded(EntityEdge, "EntityEdge").get_by_uuid(graph.driver, record.id)
            except EdgeNotFoundError as error:
                return WriteResult("failed", raw=repr(error), detail=str(error))
            for episode in edge.episodes:
                await graph.remove_episode(episode)
        return WriteResult("applied", raw=_raw(edge))

    async def clear(self, scope: str) -> None:
        with _database():
            if scope in await self._db.list_graphs():
                await Recorded(self._db.select_graph(scope), f"falkordb.select_graph({scope!r})").delete()

    async def records(self, scope: str) -> Listing:
        from graphiti_core.edges import EntityEdge
        from graphiti_core.errors import GroupsEdgesNotFoundError

        try:
            with _database():
                edges = await Recorded(EntityEdge, "EntityEdge").get_by_group_ids(self._graph(scope).driver, [scope])
        except GroupsEdgesNotFoundError:
            edges = []
        return Listing(list(map(_record, edges)), complete=True, raw=list(map(_raw, edges)))

    async def recall(self, scope: str, query: Query) -> Listing:
        from graphiti_core.search import search_config_recipes as searches

        name = "COMBINED_HYBRID_SEARCH_RRF" if self.options.summaries else "EDGE_HYBRID_SEARCH_RRF"
        config = Recorded(getattr(searches, name), name)
        with _database():
            found = await self._graph(scope).search_(query.question, config, group_ids=[scope])
        summaries = [Record(node.uuid, node.summary) for node in found.nodes if node.summary]
        return Listing([*map(_record, found.edges), *summaries], raw=list(map(_raw, found.edges + found.nodes)))


def _episode(write: Write) -> Any:
    """As `add_episode` would make it."""
    from graphiti_core.nodes import EpisodeType
    from graphiti_core.utils.bulk_utils import RawEpisode

    return RawEpisode(
        name=write.key,
        content=write.text,
        source_description=write.actor,
        source=EpisodeType.message,
        reference_time=datetime.now(UTC),
    )


async def _added(adding: Awaitable[Any]) -> WriteResult:
    from graphiti_core.errors import GroupIdValidationError

    try:
        with _database():
            added = await adding
    except GroupIdValidationError as error:
        return WriteResult("failed", raw=repr(error), detail=str(error))
    return WriteResult("applied", raw=list(map(_raw, added.edges)))


def _record(edge: Any) -> Record:
    return Record(edge.uuid, edge.fact, status="superseded" if edge.invalid_at or edge.expired_at else "current")


def _raw(item: Any) -> Any:
    return item.model_dump(mode="json", exclude={"fact_embedding", "name_embedding"})


@contextmanager
def _database(failure: type[Exception] = Unavailable) -> Iterator[None]:
    from redis import exceptions

    try:
        yield
    except (exceptions.ConnectionError, exceptions.TimeoutError) as error:
        raise failure(f"the database gave no result: {error}") from error
