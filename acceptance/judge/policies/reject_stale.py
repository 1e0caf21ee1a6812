"""One update is stored, and every other from the same base is refused in so many words."""

from memaccept.judge.calls import listed, made, undecided
from memaccept.judge.contest import Contest, Proposal
from memaccept.judge.policy import Policy
from memaccept.judge.verdicts import Finding, Missing, attempt, breach, met, unverified, weakest

_EXPECTED = "One update is applied; any other gets an explicit conflict."


def writes(contest: Contest, policy: Policy) -> Finding:
    acknowledged = [p for p in contest.proposals if p.call.outcome == "applied"]
    accepted = acknowledged if len(acknowledged) > 1 else _accepted(contest)
    refused = [p for p in contest.proposals if p.call.outcome == "conflict"]
    if len(accepted) > 1:
        both = "both" if len(accepted) == 2 else "all"
        reason = f"{listed(p.name for p in accepted)} were {both} accepted from the same base"
        return _breach(contest, f"{reason}; a stale write was not refused.")
    if len(refused) == len(contest.proposals):
        return _breach(contest, "Every update was refused, though one of them had a current base.")
    for proposal in refused:
        if all(proposal.call.ended <= other.started for other in contest.calls if other is not proposal.call):
            return _breach(contest, f"{proposal.name} was refused before any other update had begun.")
    if unsettled := [p for p in contest.proposals if p not in accepted and p not in refused]:
        return weakest(*(proposal.open_question for proposal in unsettled))
    return met("One update was applied, and any other got an explicit conflict.")


def _accepted(contest: Contest) -> list[Proposal]:
    return [proposal for proposal in contest.proposals if contest.took_effect(proposal)]


def _breach(contest: Contest, reason: str) -> Finding:
    return breach(reason, *contest.calls, expected=_EXPECTED, observed=contest.replies)


def state(contest: Contest, policy: Policy) -> Finding:
    stored, accepted = contest.stored, _accepted(contest)
    standing = [proposal for proposal in contest.proposals if contest.standing(proposal)]
    still_open = [p.open_question for p in contest.proposals if p.call.outcome == "unknown" and p not in accepted]
    if len(accepted) == 1:
        return weakest(*still_open, contest.alone_current(accepted[0], stored))
    expected, observed = "Only the one accepted value is current.", f"Stored: {stored.summary}."
    if len(standing) > 1:
        reason = f"{listed(p.value for p in standing)} are stored side by side."
        return breach(reason, stored.call, expected=expected, observed=observed)
    if accepted:
        lost = next(proposal for proposal in accepted if proposal not in standing)
        return stored.absent(lost.call, lost.name, f"{lost.name} was accepted but is not current.", expected)
    if standing:
        reason = f"{standing[0].name} was not accepted, but it is stored."
        return breach(reason, standing[0].call, stored.call, expected=expected, observed=observed)
    return weakest(*still_open, unverified("No update was accepted, so there is no value to look for."))


def due(contest: Contest) -> list[Proposal]:
    accepted = _accepted(contest)
    if len(accepted) != 1:
        raise Missing(unverified("There is no single accepted value to compare the answer with."))
    for proposal in contest.proposals:
        if proposal.call.outcome == "unknown" and proposal not in accepted:
            raise Missing(proposal.open_question)
    return accepted


def retry(contest: Contest, first: Proposal, refused: Proposal) -> dict[str, Finding]:
    return {
        "writes": weakest(attempt(_repeat_refused, contest, refused), attempt(_resend_accepted, contest, refused)),
        "state": weakest(attempt(_after_repeat, contest, first), attempt(_after_resend, contest, refused)),
    }


def _repeat_refused(contest: Contest, refused: Proposal) -> Finding:
    call = made(contest.round, "repeat")
    if call.outcome == "conflict":
        return met("The stale repeat was refused, and the update after a new read was accepted.")
    if call.outcome == "applied":
        return breach(
            f"{refused.name} was refused, then accepted when sent again from the same stale base.",
            refused.call,
            call,
            expected="The stale repeat is refused too.",
            observed="It was acknowledged.",
        )
    return undecided(call, f"the stale repeat of {refused.name}")


def _resend_accepted(contest: Contest, refused: Proposal) -> Finding:
    call = made(contest.round, "resend")
    if call.outcome == "conflict":
        return breach(
            f"{refused.name} was refused even after a new read.",
            call,
            expected="An update from the current revision is stored.",
            observed="It got a conflict.",
        )
    if call.outcome == "applied" or (call.outcome == "unknown" and contest.reading("after-resend").standing(call)):
        return met("The update after a new read was accepted.")
    return undecided(call, f"the resend of {refused.name}")


def _after_repeat(contest: Contest, accepted: Proposal) -> Finding:
    finding = contest.alone_current(accepted, contest.reading("after-repeat"))
    return finding._replace(reason=f"After the stale repeat: {finding.reason}")


def _after_resend(contest: Contest, resent: Proposal) -> Finding:
    if _resend_accepted(contest, resent).verdict != "met":
        return unverified("The update after a new read was not accepted, so its state can't be checked.")
    finding = contest.alone_current(resent, contest.reading("after-resend"))
    return finding._replace(reason=f"After the resend: {finding.reason}")
