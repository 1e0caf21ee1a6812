"""What a guarantee consists of."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Protocol

from memaccept.judge.log.log import OperationLog
from memaccept.judge.observations import Breach, Observation, Trial

KEEP_CONFLICT, REJECT_STALE, ORDERING_RULE = POLICIES = ("keep-conflict", "reject-stale", "ordering-rule")


class Terms(Protocol):
    """The part of a policy that changes what a guarantee means. A check never learns what is required or waived."""

    @property
    def require_disputed_mark(self) -> bool: ...

    @property
    def rule(self) -> str: ...

    @property
    def ranking(self) -> tuple[str, ...]: ...

    @property
    def min_recall(self) -> float: ...

    @property
    def max_write_seconds(self) -> float | None: ...

    @property
    def max_recall_seconds(self) -> float | None: ...


@dataclass(frozen=True, kw_only=True)
class Guarantee:
    check: Callable[[OperationLog, Terms], Iterator[Observation]]
    """It reads operations, never step names, and runs on every round. Its docstring states the promise."""
    title: str
    """The promise in everyday words."""
    rank: int
    """Its place in the order of harm, and so in a report. A leak has 10, and the others follow in steps of 10."""
    required_by: tuple[str, ...]
    suite: str
    """The suite that a report suggests where the guarantee wasn't tested. The check runs in every suite."""
    takes: str = ""
    """The flag without which no case tries it. With no `suite`, that flag is all that it takes."""
    needs_one_of: tuple[str, ...] = ()
    """Optional operations. With an adapter that offers none of them, no case can try it."""
    breaches: tuple[Breach, ...]
    trials: tuple[Trial, ...]
    goes_without_saying: bool = True
    """Any memory store is taken to promise it, so a breach is a bug unless the vendor disclaims it."""
    kept_story: str = ""
    """What a pass means, where this guarantee is the point of a policy or a suite."""

    def __post_init__(self) -> None:
        if not (self.check.__doc__ and self.breaches and self.trials and set(self.required_by) <= set(POLICIES)):
            raise ValueError(
                f"The guarantee in {self.check.__module__} needs a docstring on its check, a breach and a trial, "
                f"and can be required only by {', '.join(POLICIES)}."
            )

    @property
    def is_common(self) -> bool:
        """Whether every policy requires it."""
        return self.required_by == POLICIES

    def can_be_tried_with(self, operations: Collection[str]) -> bool:
        return not self.needs_one_of or any(name in operations for name in self.needs_one_of)

    @property
    def what_tries_it(self) -> str:
        """As in "the integrity suite, with `--mem-data-folder`"."""
        parts = (self.suite and f"the {self.suite} suite", self.takes and f"`{self.takes}`")
        return ", with ".join(filter(None, parts))
