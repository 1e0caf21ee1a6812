"""The checks of each scenario. One module a scenario, with a `Judge`."""

from collections.abc import Mapping
from typing import Any, ClassVar, Generic, TypeVar

from memaccept.evidence.events import Call, Case, Settings
from memaccept.evidence.transcript import Round
from memaccept.judge.policy import Policy
from memaccept.judge.verdicts import Finding, Table

F = TypeVar("F")
Findings = Mapping[str, Finding]
"""By layer."""


class CaseJudge(Generic[F]):
    """Judges one case. It is shown each round once, in order, and should keep little of it."""

    uses_policy: ClassVar[bool] = False

    def __init__(self, fixture: F, case: Case, policy: Policy, settings: Settings) -> None:
        self.fixture = fixture
        self.case = case
        self.policy = policy
        self.settings = settings

    @property
    def layers(self) -> tuple[str, ...]:
        """The layers that need evidence before the case is met."""
        raise NotImplementedError

    def round(self, round_: Round) -> Findings:
        """A `Missing` that escapes becomes the finding of every layer."""
        raise NotImplementedError

    def contenders(self, round_: Round) -> list[Call]:
        """The calls whose order and overlap the result gives for the round."""
        return round_.at("propose")

    def overall(self) -> Findings:
        """What only the rounds together show."""
        return {}

    def tables(self) -> tuple[Table, ...]:
        return ()

    def figures(self) -> dict[str, Any]:
        """JSON data for `reports/templates/scenarios/<scenario>.html.j2`."""
        return {}

    def limits(self) -> list[str]:
        """What this case didn't establish, a sentence each."""
        return []
