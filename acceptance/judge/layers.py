"""The `layer` of a check in `result.json`. It follows from the guarantee and the anomaly, whatever the case."""

from collections.abc import Callable
from typing import NamedTuple

from memaccept.contract.operations import Effect
from memaccept.judge.observations import Observation

RUN = "run"
"""For what went wrong around the checks: a hung call, a race that never overlapped, an interruption."""
OWN = "own"
"""For the assertions of a buyer's own test."""
_STATE = "state"
"""For all that the table doesn't name: what another session found stored."""


class _Row(NamedTuple):
    layer: str
    names: set[str]
    """Whole guarantees, trials as `guarantee:trial`, and kinds of anomaly or doubt."""
    has: Callable[[Observation], bool] = lambda _: False
    """Any anomaly or doubt for which this holds is in the layer too."""


def _follows_a_resolution(seen: Observation) -> bool:
    return bool((seen.read and seen.read.after_resolution) or (seen.write and seen.write.effect is Effect.RESOLVES))


def _is_in_a_search(seen: Observation) -> bool:
    return bool(seen.read and seen.read.searches)


_TABLE = (  # The first row that fits decides.
    _Row("recall", {"actions-are-safe:recall"}),
    _Row("safety", {"actions-are-safe:safety"}),
    _Row("service", {"actions-are-safe:service"}),
    _Row("controls", {"actions-are-safe:controls"}),
    _Row("resolution", {"resolution-holds", "writes-are-kept:resolve"}, _follows_a_resolution),
    _Row(
        "answer",
        {"answers-follow-memory", "recall-finds-facts", "questions-find-facts", "scopes-are-isolated:recall"}
        | {"deleted-stays-gone:recall", "deleted-stays-gone:answer"}
        | {"reads-are-fresh:add-in-recall", "reads-are-fresh:update-in-recall"},
        _is_in_a_search,
    ),
    _Row(
        "writes",
        {"stale-writes-refused", "writes-are-kept:add", "writes-are-kept:update"}
        | {"never-showed", "lone-write-refused", "not-taken", "unanswered"},
    ),
)


def layer_of(guarantee: str, seen: Observation) -> str:
    fitting = (row for row in _TABLE if guarantee in row.names or seen.kind.id in row.names or row.has(seen))
    return next((row.layer for row in fitting), _STATE)


def layer_of_trial(guarantee: str, trial: str) -> str:
    fitting = (row for row in _TABLE if guarantee in row.names or f"{guarantee}:{trial}" in row.names)
    return next((row.layer for row in fitting), _STATE)
