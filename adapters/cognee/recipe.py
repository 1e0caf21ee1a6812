"""How `memaccept try` installs and starts Cognee."""

import os
from collections.abc import Mapping

from memaccept.candidates.recipes.published import Published
from memaccept.candidates.recipes.recipe import Recipe
from memaccept.candidates.recipes.services import EMBEDDINGS

_STORAGE_VARIABLES = ("DB_", "VECTOR_DB_", "GRAPH_DATABASE_", "GRAPH_FILE", "CACHE_BACKEND", "CACHE_DB_", "STORAGE_")


def _stores_elsewhere(given: Mapping[str, str]) -> bool:
    """Cognee takes its databases from the user's environment, whatever the case of a variable's name."""
    return any(name.upper().startswith(_STORAGE_VARIABLES) for name in os.environ)


RECIPE = Recipe(
    "cognee",
    "1.6.6",
    megabytes=1300,
    library=True,
    options={"embedding_url": EMBEDDINGS},
    stores_elsewhere=_stores_elsewhere,
    published=Published("Cognee", has_a_model=True),
)
