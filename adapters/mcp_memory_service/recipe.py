"""How `memaccept try` installs and starts mcp-memory-service."""

import shlex

from memaccept.candidates.recipes.published import FixedFault, Published
from memaccept.candidates.recipes.recipe import Recipe, Service, Site
from memaccept.candidates.recipes.services import MINILM


def _command(site: Site) -> str:
    """The product looks for its model under HOME."""
    folder = site.home / ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx"
    folder.mkdir(parents=True)
    for path in (site.folder(MINILM) / name for name in MINILM.items[1:]):
        (folder / path.name).symlink_to(path)
    return shlex.join(["env", f"HOME={site.home}", str(site.program("memory")), "server"])


_FIXED_FAULTS = (
    FixedFault(
        package="mcp-memory-service",
        versions=("11.14.0", "11.15.0"),
        words="mcp-memory-service=={}",
        case="forced-a-then-b",
        guarantee="stale-writes-refused",
        fault="a stale update is accepted",
    ),
)
RECIPE = Recipe(
    "mcp-memory-service",
    "12.4.0",
    megabytes=230,
    beside=("onnxruntime", "tokenizers<1"),
    sqlite_extensions=True,
    options={"command": Service("memory", _command, (MINILM,))},
    published=Published("mcp-memory-service", _FIXED_FAULTS),
)
