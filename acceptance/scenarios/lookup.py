"""Small questions about a round that several scenarios ask."""

from memaccept.contract import Record
from memaccept.evidence.events import Call
from memaccept.harness.rounds import Round
from memaccept.scenarios import steps
from memaccept.specs.facts import Claim
from memaccept.specs.statements import lexicon


def holder(round_: Round, listing: Call, claim: Claim) -> Record | None:
    """The standing record that holds a claim."""
    return steps.find(round_, lexicon([claim.value]), listing, claim)


def shares_one_client(round_: Round) -> bool:
    """Whether every session is a thread on the same client, so that none can be disturbed alone."""
    return round_.pool.worker(round_.operator.seat.process) is round_.pool.worker(round_.observer.seat.process)
