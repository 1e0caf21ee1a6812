"""One session adds a fact and corrects it, with nothing else going on."""

from memaccept.harness.run import Harness
from memaccept.scenarios import steps
from memaccept.specs.sanity import FACTS


def lone_writes(harness: Harness) -> None:
    with harness.round("sequential") as round_:
        writer = round_.session("A")
        first = FACTS.claim(FACTS.initial, harness.tokens)
        writer.add(first, step="add")
        if round_.broken or not steps.find(round_, FACTS, steps.read_back(round_, FACTS, "after-add"), first):
            return
        if base := steps.find(round_, FACTS, writer.read(FACTS.query, step="read"), first):
            writer.update(base, FACTS.claim(FACTS.correction, harness.tokens), step="update")
            steps.read_back(round_, FACTS, "after-update")
