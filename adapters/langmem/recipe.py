"""How `memaccept try` installs and starts LangMem."""

from memaccept.candidates.recipes.published import Published
from memaccept.candidates.recipes.recipe import Recipe
from memaccept.candidates.recipes.services import EMBEDDINGS, POSTGRES

RECIPE = Recipe(
    "langmem",
    "0.0.30",
    megabytes=135,
    beside=("langgraph-checkpoint-postgres", "orjson", "psycopg[binary,pool]>=3.2"),
    library=True,
    options={"dsn": POSTGRES, "embedding_url": EMBEDDINGS},
    published=Published("LangMem", has_a_model=True),
)
