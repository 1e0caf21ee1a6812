"""How `memaccept try` installs and starts Chroma."""

from memaccept.candidates.recipes.published import Published
from memaccept.candidates.recipes.recipe import Recipe, Service, Site
from memaccept.candidates.recipes.services import EMBEDDINGS


def _start(site: Site) -> str:
    port, data = site.port(), site.data_of("chroma")
    server = [str(site.program("chroma")), "run", f"--path={data}", "--host=127.0.0.1", f"--port={port}"]
    site.serve("Chroma", server, port, {"ANONYMIZED_TELEMETRY": "False"})
    return f"http://127.0.0.1:{port}"


def _version(site: Site) -> str:
    return "unstated" if "url" in site.given else site.version


RECIPE = Recipe(
    "chromadb",
    "1.5.9",
    megabytes=375,
    options={
        "url": Service("Chroma", _start, holds_the_memory=True),
        "embedding_url": EMBEDDINGS,
        "version": Service("version", _version, stores_nothing=True),
    },
    published=Published("Chroma"),
)
