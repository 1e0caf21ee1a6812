"""How `memaccept try` installs and starts mem0."""

import json
from collections.abc import Mapping

from memaccept.adapters.mem0.adapter import Mem0
from memaccept.candidates.loading.options import from_environment, resolve_options
from memaccept.candidates.recipes.published import FixedFault, Published
from memaccept.candidates.recipes.recipe import Options, Recipe
from memaccept.candidates.recipes.services import EMBEDDINGS, POSTGRES


def _services(given: Mapping[str, str]) -> Options:
    own = from_environment(given.get("config", ""), "The adapter option `config`")
    services = {"dsn": ('"vector_store"', POSTGRES), "embedding_url": ('"embedder"', EMBEDDINGS)}
    return {key: service for key, (section, service) in services.items() if section not in own}


def _stores_elsewhere(given: Mapping[str, str]) -> bool:
    """The adapter keeps an embedded vector store in its `workdir`. Any other store in `config` is the user's."""
    options = Mem0.Options(**resolve_options(Mem0, {"embedding_url": "http://127.0.0.1"} | dict(given)).values)
    sections = json.loads(options.config)
    return "graph_store" in sections or ("vector_store" in sections and not Mem0.is_single_client(options))


# The braces are doubled, because the words of a fixed fault are a template.
_ON_FAISS = """'--adapter-option=config={{"vector_store": {{"provider": "faiss"}}}}'"""
_FIXED_FAULTS = (
    FixedFault(
        package="mem0",
        versions=("2.0.6", "2.0.7"),
        words="mem0=={}",
        case="fidelity",
        guarantee="stored-as-written",
        fault="an update drops metadata",
    ),
    FixedFault(
        package="mem0-faiss",
        versions=("2.0.6", "2.0.7"),
        words=f"mem0=={{}} --with=faiss-cpu {_ON_FAISS}",
        case="recall-beside-a-crowd",
        guarantee="recall-finds-facts",
        fault="other users' memories crowd a fact out of a search",
    ),
    FixedFault(
        package="mem0",
        versions=("2.0.14", "2.0.15"),
        words="mem0=={}",
        case="many-records",
        guarantee="deleted-stays-gone",
        fault="`delete_all` leaves records",
    ),
    FixedFault(
        package="mem0",
        versions=("2.2.0", "2.2.1"),
        words="mem0=={} --adapter-option=infer=true",
        case="outage",
        guarantee="survives-faults",
        fault="with `infer=true`, a failed insert is reported as stored",
    ),
)
RECIPE = Recipe(
    "mem0ai",
    "2.2.1",
    megabytes=155,
    beside=("psycopg[binary,pool]>=3.2",),
    library=True,
    options=_services,
    stores_elsewhere=_stores_elsewhere,
    published=Published("mem0 (pgvector)", _FIXED_FAULTS, has_a_model=True),
)
