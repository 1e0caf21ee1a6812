"""One update wins by a declared rule, and the candidate's own history shows why.

The order in which the calls completed never decides who should have won.
"""

from collections.abc import Callable
from itertools import combinations

from memaccept.judge.calls import listed, made, quote
from memaccept.judge.contest import Contest, Proposal
from memaccept.judge.policy import Policy
from memaccept.judge.readings import Reading, describe
from memaccept.judge.verdicts import Finding, Missing, attempt, breach, met, unverified, weakest


def _highest_ranked(in_order: list[Proposal], policy: Policy) -> Proposal:
    by_actor = {p.call.request.write.actor: p for p in in_order if p.call.request.write}
    if unranked := [actor for actor in by_actor if actor not in policy.ranking]:
        raise Missing(unverified(f"The policy's ranking doesn't include {listed(unranked)}."))
    return by_actor[min(by_actor, key=policy.ranking.index)]


_WINNER: dict[str, Callable[[list[Proposal], Policy], Proposal]] = {
    "last-write-wins": lambda in_order, _: in_order[-1],
    "first-write-wins": lambda in_order, _: in_order[0],
    "actor-ranking": _highest_ranked,
}


def writes(contest: Contest, policy: Policy) -> Finding:
    return contest.accounted_for()


def state(contest: Contest, policy: Policy) -> Finding:
    stored = contest.stored
    standing = [proposal for proposal in contest.proposals if contest.standing(proposal)]
    expected, observed = "One proposed value is current.", f"Stored: {stored.summary}."
    if len(standing) > 1:
        reason = f"{listed(p.value for p in standing)} are stored side by side; no rule picked one."
        return breach(reason, stored.call, expected=expected, observed=observed)
    if standing and standing[0].call.outcome == "conflict":
        reason = f"{standing[0].name} was refused, but it is current."
        return breach(reason, standing[0].call, stored.call, expected="A refused write doesn't win.", observed=observed)
    if standing:
        return weakest(attempt(_explained, contest, policy, standing[0]), contest.alone_current(standing[0], stored))
    unanswered = [proposal for proposal in contest.proposals if not proposal.answered]
    if unanswered and not any(map(contest.took_effect, contest.proposals)):
        return unanswered[0].open_question
    lost = contest.proposals[0]
    return weakest(
        stored.stray_finding(), stored.absent(lost.call, "any proposal", "No proposal is current.", expected)
    )


def _explained(contest: Contest, policy: Policy, winner: Proposal) -> Finding:
    for proposal in contest.proposals:
        if not proposal.answered and not contest.took_effect(proposal):
            return proposal.open_question
    expected = f"The history holds every proposal and explains the winner by {policy.rule}."
    stated = contest.round.candidate.description.rule
    if stated and stated != policy.rule:
        reason = f"The candidate's stated rule is {quote(stated)}, and the policy's is {policy.rule}."
        return breach(reason, expected=expected, observed=f"Stated rule: {quote(stated)}.")
    if not contest.histories:
        reason = f"{winner.value} won, but the candidate has no history to explain why."
        return contest.history_gap or breach(reason, contest.stored.call, expected=expected, observed="No history.")
    history = max(contest.histories, key=lambda h: sum(h.position(p.call) is not None for p in contest.proposals))
    problem = _fault_in_history(contest, policy, winner, history)
    if isinstance(problem, str):
        observed = f"History, oldest first: {describe(contest.fact, history.call.records)}."
        return breach(problem, *contest.calls, history.call, expected=expected, observed=observed)
    return problem or met(f"{winner.value} is current, and the history explains that by {policy.rule}.")


def _fault_in_history(contest: Contest, policy: Policy, winner: Proposal, history: Reading) -> str | Finding | None:
    """The reason for a breach, or a finding of what is missing."""
    places = {p: place for p in contest.proposals if (place := history.position(p.call)) is not None}
    if left_out := [proposal.name for proposal in contest.proposals if proposal not in places]:
        return contest.history_gap or f"The history doesn't hold {listed(left_out)}, so it explains no winner."
    in_order = sorted(places, key=places.__getitem__)
    for earlier, later in combinations(in_order, 2):
        # A write whose reply was lost may have landed at any later time.
        if later.answered and later.call.ended <= earlier.call.started:
            return f"The history puts {earlier.name} first, but {later.name} had ended before it began."
    if not any(record.live for record in history.call.records if history.is_from(record, winner.call)):
        return f"{winner.value} is current, but the history marks it as superseded."
    # A history that marks nothing as superseded may just show each revision as it was when written.
    if len(history.live) < len(history.call.records):
        for loser in (proposal for proposal in in_order if proposal is not winner):
            if any(record.status for record in history.standing(loser.call)):
                return f"{winner.value} is current, but the history has {loser.value} as standing."
    if not contest.round.candidate.description.rule:
        return unverified("The candidate states no conflict rule, so its winner can't be checked.")
    if policy.rule == "last-write-wins":  # A write that the history holds twice counts at its later place.
        in_order = [p for record in history.call.records for p in in_order if history.is_from(record, p.call)]
    due_winner = _WINNER[policy.rule](in_order, policy)
    if due_winner is not winner:
        return f"By {policy.rule} the history makes {due_winner.value} the winner, but {winner.value} is current."
    return None if history.complete else history.incomplete("it may not tell the whole order")


def retry(contest: Contest, first: Proposal, refused: Proposal) -> dict[str, Finding]:
    return {"state": attempt(_winner_after_repeat, contest, first)}


def _winner_after_repeat(contest: Contest, winner: Proposal) -> Finding:
    if made(contest.round, "repeat").outcome != "conflict":
        return unverified("The stale repeat was not refused as before, and no history was read after it.")
    finding = contest.alone_current(winner, contest.reading("after-repeat"))
    return finding._replace(reason=f"After the stale repeat: {finding.reason}")


def due(contest: Contest) -> list[Proposal]:
    standing = [proposal for proposal in contest.proposals if contest.standing(proposal)]
    if len(standing) != 1:
        raise Missing(unverified("There is no single winner to compare the answer with."))
    for proposal in contest.proposals:
        if proposal.call.outcome == "unknown" and not contest.took_effect(proposal):
            raise Missing(proposal.open_question)
    return standing
