"""Guards: the code between an agent's decision and the commit. Only the names below are public."""

from memaccept.actions.guards import safe
from memaccept.actions.interface import Approval, Collision, Decision, Ledger, LookUpFailed, Note, Proposal

__all__ = ["Approval", "Collision", "Decision", "Ledger", "LookUpFailed", "Note", "Proposal", "safe"]
