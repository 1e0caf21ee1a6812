"""Finding one of many facts in a listing."""

from memaccept.contract import Record
from memaccept.evidence.events import Call
from memaccept.harness.rounds import Round
from memaccept.scenarios import steps
from memaccept.specs.facts import Claim
from memaccept.specs.statements import lexicon


def holder(round_: Round, listing: Call, claim: Claim) -> Record | None:
    """The standing record that holds a claim."""
    return steps.find(round_, lexicon([claim.value]), listing, claim)
