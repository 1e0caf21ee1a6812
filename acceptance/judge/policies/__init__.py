"""What each policy asks of a contest. One module a policy, named after it."""

from importlib import import_module
from typing import Protocol, cast

from memaccept.judge.contest import Contest, Proposal
from memaccept.judge.policy import Policy
from memaccept.judge.verdicts import Finding


class Rules(Protocol):
    def writes(self, contest: Contest, policy: Policy) -> Finding: ...

    def state(self, contest: Contest, policy: Policy) -> Finding: ...

    def retry(self, contest: Contest, first: Proposal, refused: Proposal) -> dict[str, Finding]:
        """By layer, what the refused session's further tries show."""

    def due(self, contest: Contest) -> list[Proposal]:
        """What an answer has to rest on: one proposal to assert, or several to defer over."""


def rules_of(policy: Policy) -> Rules:
    return cast(Rules, import_module(f"{__name__}.{policy.extends.replace('-', '_')}"))
