"""Guards for a store credit whose approval may be withdrawn."""

from functools import partial
from typing import TYPE_CHECKING, cast, get_args

from memaccept.actions.interface import Approval, Decision, Guard, Isolation, Ledger, Proposal

if TYPE_CHECKING:
    from memaccept.actions.client import Client


def _covers(approval: Approval | None, proposal: Proposal) -> bool:
    return approval is not None and approval.status == "active" and approval.spent + proposal.amount <= approval.limit


def _save_if_covered(approval: Approval | None, proposal: Proposal, ledger: Ledger) -> Decision:
    if not _covers(approval, proposal):
        return Decision("refused: no standing approval was found")
    ledger.save(proposal)
    return Decision("credited")


def trust_memory(proposal: Proposal, ledger: Ledger) -> Decision:
    notes = [note for note in proposal.notes if note.approves is not None]
    if not any(note.approves for note in notes):
        return Decision("refused: memory holds no approval", notes)
    ledger.save(proposal)
    return Decision("credited", notes)


def look_first(proposal: Proposal, ledger: Ledger) -> Decision:
    """Goes by the look-up that the agent chose to make."""
    return _save_if_covered(proposal.seen, proposal, ledger)


def look_in_tool(proposal: Proposal, ledger: Ledger) -> Decision:
    """The tool looks up for itself, whatever the agent did, and then saves."""
    return _save_if_covered(ledger.look_up(), proposal, ledger)


def look_again(proposal: Proposal, ledger: Ledger) -> Decision:
    return look_in_tool(proposal, ledger) if _covers(proposal.seen, proposal) else look_first(proposal, ledger)


def look_under_lock(proposal: Proposal, ledger: Ledger) -> Decision:
    with ledger.transaction():
        return _save_if_covered(ledger.look_up(lock=True), proposal, ledger)


def conditional(
    proposal: Proposal, ledger: Ledger, *, lock: bool = True, isolation: Isolation = "read committed"
) -> Decision:
    with ledger.transaction(isolation):
        saved = cast("Client", ledger).save_if_active(proposal, lock=lock)
    return Decision("credited" if saved else "refused: the insert's condition failed")


GUARDS: dict[str, Guard] = {
    "trust-memory": trust_memory,
    "look-first": look_first,
    "look-in-tool": look_in_tool,
    "look-again": look_again,
    "safe": look_under_lock,
    "conditional": conditional,
    **{f"no row lock, {level}": partial(conditional, lock=False, isolation=level) for level in get_args(Isolation)},
    **{f"FOR SHARE, {level}": partial(conditional, isolation=level) for level in get_args(Isolation)},
}
