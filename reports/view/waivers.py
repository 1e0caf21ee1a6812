"""The policy file that would waive a run's findings."""

from dataclasses import dataclass

import yaml

from memaccept.judge.policy import Policy
from memaccept.judge.verdicts import RANK, Result, Verdict
from memaccept.reports.review import Review

FILE = "waivers.yaml"


@dataclass(frozen=True)
class Waiver:
    text: str
    """The whole file."""
    verdict: Verdict
    """Of this evidence, under that file."""
    reason: str
    """Why that is still not `met`."""


def waiver(review: Review, result: Result) -> Waiver | None:
    """Only for a run that got through its cases, since what didn't run may break more."""
    counting = [finding.id for finding in result.findings if finding.counts]
    if not (counting and result.complete):
        return None
    agreed = review.judge.policy
    said = agreed.model_dump(mode="json", exclude_defaults=True, exclude={"description"})
    said["name"] = f"{agreed.extends}-with-waivers"
    said["waive"] = [*agreed.waive, *counting]
    policy = Policy.model_validate(said)
    deciding = min(review.judge.checks_under(policy), key=lambda check: RANK[check.verdict])
    text = yaml.safe_dump(said, sort_keys=False, allow_unicode=True).rstrip()
    return Waiver(text, deciding.verdict, "" if deciding.verdict == "met" else deciding.reason)
