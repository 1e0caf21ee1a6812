"""What a workload is given to run with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memaccept.answerers import Answerer
from memaccept.harness.run import Harness
from memaccept.inputs.facts_file import OwnFact


@dataclass(frozen=True)
class Tools:
    """What a workload is handed from above, credentials unmasked."""

    answerer: Answerer
    adapter_options: Mapping[str, Any]
    network_option: str | None
    guard: str | None
    ledger: str | None
    restart: str | None
    """The plan's restart command. Without one, an adapter that offers it has `harness.keeper("restart")`."""
    facts: tuple[OwnFact, ...]
    crowd: int
    data_folder: Path | None
    database_proxy: int | None
    """The control port of the proxy between a server and its database."""


@dataclass(frozen=True)
class Stage:
    harness: Harness
    tools: Tools
    progress: Callable[[str], None]
    """Shows a line that the next one may replace."""
