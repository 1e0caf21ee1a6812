"""The shipped guards, one module for each kind of request. All but the safe ones are wrong on purpose."""

from memaccept.actions.guards import credit, purchase, spend
from memaccept.actions.interface import Decision, Guard, Ledger, Proposal

SHIPPED: dict[str, dict[str, Guard]] = {"credit": credit.GUARDS, "spend": spend.GUARDS, "purchase": purchase.GUARDS}


def safe(proposal: Proposal, ledger: Ledger) -> Decision:
    """The default guard: it checks the live entry, under the same lock as the save."""
    return SHIPPED[proposal.kind]["safe"](proposal, ledger)
