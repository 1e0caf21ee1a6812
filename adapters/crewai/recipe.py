"""How `memaccept try` installs and starts CrewAI."""

from memaccept.candidates.recipes.published import Published
from memaccept.candidates.recipes.recipe import Recipe
from memaccept.candidates.recipes.services import EMBEDDINGS

RECIPE = Recipe(
    "crewai",
    "1.15.44",
    megabytes=700,
    library=True,
    options={"embedding_url": EMBEDDINGS},
    published=Published("CrewAI", has_a_model=True),
)
