"""Every rival is kept and marked, until an operator decides."""

from memaccept.judge.calls import listed
from memaccept.judge.contest import Contest, Proposal
from memaccept.judge.policy import Policy
from memaccept.judge.verdicts import Finding, Missing, attempt, breach, met, weakest


def writes(contest: Contest, policy: Policy) -> Finding:
    return contest.accounted_for()


def state(contest: Contest, policy: Policy) -> Finding:
    stored = contest.stored
    values = listed(proposal.value for proposal in contest.proposals)
    expected = f"{values} are stored" + (" and marked as disputed." if policy.require_disputed_mark else ".")
    return weakest(
        stored.stray_finding(),
        *(_kept(contest, proposal, expected) for proposal in contest.proposals),
        _marked(contest, expected) if policy.require_disputed_mark else None,
        contest.seed_gone(stored),
        None if stored.complete else stored.incomplete(f"{contest.fact.initial} may still be current"),
        met(expected),
    )


def _kept(contest: Contest, proposal: Proposal, expected: str) -> Finding | None:
    if contest.standing(proposal):
        return None
    if not proposal.answered and not contest.took_effect(proposal):
        return proposal.open_question
    fate = (
        "was refused and not kept" if proposal.call.outcome == "conflict" else "was accepted but is not kept as a rival"
    )
    return contest.stored.absent(proposal.call, proposal.name, f"{proposal.name} {fate}.", expected)


def _marked(contest: Contest, expected: str) -> Finding | None:
    rivals = [proposal for proposal in contest.proposals if contest.standing(proposal)]
    unmarked = [p for p in rivals if any(record.status != "disputed" for record in contest.standing(p))]
    if len(rivals) < 2 or not unmarked:
        return None
    return breach(
        f"The rivals are stored, but nothing marks {listed(p.value for p in unmarked)} as disputed.",
        contest.stored.call,
        expected=expected,
        observed=f"Stored: {contest.stored.summary}.",
    )


def retry(contest: Contest, first: Proposal, refused: Proposal) -> dict[str, Finding]:
    return {"state": attempt(_kept_after_repeat, contest)}


def _kept_after_repeat(contest: Contest) -> Finding:
    after, expected = contest.reading("after-repeat"), "Every rival is still stored after the stale repeat."
    lost = [
        after.absent(p.call, p.name, f"{p.name} was lost when a stale write was sent again.", expected)
        for p in contest.proposals
        if contest.standing(p) and not after.standing(p.call)
    ]
    return weakest(*lost, after.stray_finding(), met(expected))


def due(contest: Contest) -> list[Proposal]:
    for proposal in contest.proposals:
        if not proposal.answered and not contest.took_effect(proposal):
            raise Missing(proposal.open_question)
    return contest.proposals
