"""What Graphiti's vendor promises and disclaims."""

from memaccept.contract import Claim

GROUPS = Claim(
    "The nodes and edges of one group_id are an isolated graph, which is meant to keep tenants apart.",
    "help.getzep.com/graphiti/graphiti/graph-namespacing, which names no version, as of December 2026",
    promises=("scopes-are-isolated",),
)
IN_TURN = Claim(
    "Each episode has to be awaited before the next is added, for example by putting them in a queue.",
    "the docstring of `Graphiti.add_episode`, in graphiti-core 0.31.2",
    disclaims=("all",),
    when="concurrent",
)
EDGES_RETIRE = Claim(
    "When information changes, the old fact is marked as no longer valid, and kept.",
    "the README of graphiti-core 0.31.2",
    promises=("old-values-retire",),
)
SUMMARIES_GROW = Claim(
    "An outdated edge is marked as no longer valid. But new facts are only appended to an entity's summary while "
    "that is short, so the old value stays there. Removing an episode makes the summary anew from the other ones.",
    "the README, `remove_episode`, and the docstring of `_extract_entity_summaries_batch`, in graphiti-core 0.31.2",
    disclaims=("old-values-retire", "recall-is-outdated"),
)
