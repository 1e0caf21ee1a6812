"""Who answers the question, given what the candidate retrieved. One module an answerer.

Each module has `build(plan) -> Answerer`, which raises `InputError` where the plan won't do.
"""

from collections.abc import Sequence
from typing import Protocol

from memaccept.harness.rounds import Round
from memaccept.specs.facts import FactFixture


class Answerer(Protocol):
    @property
    def credentials(self) -> Sequence[str]:
        """What has to be redacted."""

    def ask(self, round_: Round, fact: FactFixture, step: str) -> None:
        """Have a fresh session retrieve, in one call under `step`, and record the answer under it too."""
