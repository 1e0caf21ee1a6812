"""How `memaccept try` installs and starts Hindsight."""

from collections.abc import Mapping
from typing import Any

from memaccept.adapters.helpers.model import model_key
from memaccept.adapters.hindsight.adapter import Hindsight
from memaccept.candidates.loading.options import resolve_options
from memaccept.candidates.recipes.published import Published
from memaccept.candidates.recipes.recipe import Recipe, Service, Site
from memaccept.candidates.recipes.services import EMBEDDINGS, POSTGRES


def _chosen(given: Mapping[str, str]) -> dict[str, Any]:
    """The adapter's options as the user gave them, before the server has an address."""
    return resolve_options(Hindsight, {"url": "http://127.0.0.1"} | dict(given)).values


def _start(site: Site) -> str:
    settings = {
        "DATABASE_URL": site.proxied(site.address(POSTGRES)),
        "LLM_PROVIDER": "none",
        "EMBEDDINGS_PROVIDER": "openai",
        "EMBEDDINGS_OPENAI_BASE_URL": site.address(EMBEDDINGS),
        "EMBEDDINGS_OPENAI_API_KEY": "unused",
        "EMBEDDINGS_OPENAI_MODEL": "all-MiniLM-L6-v2",
        "RERANKER_PROVIDER": "rrf",
    }
    if (chosen := _chosen(site.given))["infer"]:
        settings |= {
            "LLM_PROVIDER": "openai",
            "LLM_BASE_URL": site.gateway_url,
            "LLM_MODEL": chosen["model"],
            "LLM_API_KEY": model_key(),
            "SKIP_LLM_VERIFICATION": "true",
            # These shorten only the waits: between retries, and for the worker to take up a task.
            "LLM_INITIAL_BACKOFF": "0.01",
            "WORKER_POLL_INTERVAL_MS": "100",
        }
    prefixed = {f"HINDSIGHT_API_{name}": value for name, value in settings.items()}
    port = site.port()
    server = [str(site.program("hindsight-api")), "--host=127.0.0.1", f"--port={port}"]
    site.serve("Hindsight", server, port, prefixed | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"})
    return f"http://127.0.0.1:{port}"


RECIPE = Recipe(
    "hindsight-api-slim",
    "1.2.0",
    megabytes=1050,
    beside=("openai<3",),
    options={"url": Service("Hindsight", _start, needs=(POSTGRES, EMBEDDINGS), holds_the_memory=True)},
    published=Published("Hindsight", has_a_model=True),
)
