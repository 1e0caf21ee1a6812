"""How `memaccept try` installs and starts Agno."""

from memaccept.candidates.recipes.published import Published
from memaccept.candidates.recipes.recipe import Recipe

RECIPE = Recipe(
    "agno",
    "3.1.10",
    megabytes=100,
    beside=("openai", "sqlalchemy[asyncio]"),
    library=True,
    published=Published("Agno", has_a_model=True),
)
