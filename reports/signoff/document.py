"""The acceptance report: the document that the signers stand behind."""

from dataclasses import dataclass, replace
from typing import Any

from memaccept.judge.policy import Policy
from memaccept.judge.prose import counted, listed
from memaccept.reports import render
from memaccept.reports.signoff.audit import Audit, judge_again
from memaccept.reports.signoff.statement import IN_WORDS
from memaccept.reports.view.run import RunView


@dataclass(frozen=True)
class Standing:
    """Where the purchase stands: the first thing that the report says."""

    tone: str
    """A verdict's name, for its colour."""
    headline: str
    details: tuple[str, ...]


def context(checked: Audit, policy: Policy | None) -> dict[str, Any]:
    assert checked.judged
    agreed = checked.judged.review.judge.policy
    what_if = policy is not None and policy.digest != agreed.digest
    judged = judge_again(checked.seal, policy) if what_if else checked.judged
    standing = _standing(checked)
    standing = replace(standing, details=(*_accepted_findings(checked), *standing.details, *checked.terms))
    if what_if:
        standing = _what_if(checked, judged.result.policy["name"])
    # Rejections go first, because a page shows only the first few details.
    details = tuple(dict.fromkeys((*checked.rejections, *standing.details)))
    sealed = _sealed_findings(checked)
    return {
        "run": RunView(judged.review, judged.result),
        "audit": checked,
        "agreed": agreed,
        "what_if": what_if,
        "for_signing": False,
        "confirmed": checked.unfinished or checked.reproduced.yes,
        "standing": replace(standing, details=details),
        "decisions": IN_WORDS,
        "sealed_findings": sealed,
        "unsealed_findings": [each.id for each in judged.result.findings if checked.claimed and each.id not in sealed],
    }


def _sealed_findings(checked: Audit) -> list[str]:
    """The ids that the signers were shown. A later judge may name others."""
    return [finding.id for finding in checked.claimed.findings] if checked.claimed else []


def _accepted_findings(checked: Audit) -> list[str]:
    sealed = _sealed_findings(checked)
    if not (sealed and checked.accepted.yes and checked.reproduced.yes):
        return []
    return [f"The signers accept {counted(len(sealed), 'finding')}: {listed(f'`{name}`' for name in sealed)}."]


def _what_if(checked: Audit, name: str) -> Standing:
    assert checked.judged
    own = checked.judged.result
    verdict = f", and the verdict under it is {own.verdict}" if checked.reproduced.yes else ""
    detail = (
        f"This report judges the evidence under {name}, which was chosen after the run. The policy agreed beforehand "
        f"is {own.policy['name']}{verdict}. No sign-off covers this report."
    )
    return Standing("unverified", "What-if: not an acceptance report", (detail,))


def _standing(checked: Audit) -> Standing:
    accepted = checked.accepted
    if checked.unfinished:
        detail = "This is an incomplete run. Its bundle was never sealed, so it can't be verified or signed."
        return Standing("unverified", "Not accepted", (detail,))
    if checked.other_judge:
        signed = f"Sealed and signed as it is, the bundle is accepted: {accepted.word}."
        return Standing("unverified", "Not reproduced: this judge disagrees", (signed, *checked.reproduced.details))
    if not checked.reproduced.yes:
        return Standing("not-met", "Not reproduced: do not rely on this bundle", checked.reproduced.details)
    if accepted.word == "yes":
        return Standing("met", "Accepted", accepted.details)
    if accepted.yes:
        conditional = [signoff for signoff in checked.signoffs if signoff.statement.decision != "accept"]
        conditions = tuple(f"{signoff.who}: {signoff.statement.note}" for signoff in conditional)
        return Standing("unverified", "Accepted with conditions", conditions)
    if not checked.signoffs:
        return Standing("unverified", "Not signed", ("Nobody has signed this bundle.",))
    if checked.acceptance_unchecked and checked.rejections:
        return Standing("not-met", "Rejection recorded, not checked", accepted.details)
    if checked.acceptance_unchecked:
        return Standing("unverified", "Sign-offs not checked", accepted.details)
    rejected = any(signoff.verified and signoff.statement.decision == "reject" for signoff in checked.signoffs)
    return Standing(
        "not-met" if rejected else "unverified", "Rejected" if rejected else "Not accepted", accepted.details
    )


def html(values: dict[str, Any]) -> str:
    return render.environment(html=True).get_template("acceptance.html.j2").render(values)


def markdown(values: dict[str, Any]) -> str:
    return render.environment(html=False).get_template("acceptance.md.j2").render(values)
