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


def every_operation(harness: Harness) -> None:
    """Each further operation that the adapter offers, one at a time."""
    with harness.round("sequential") as round_:
        writer, other_scope = round_.session("A"), round_.new_scope("other")
        first, second = (FACTS.claim(value, harness.tokens) for value in FACTS.values)
        writer.add(first, step="add")
        round_.settle()
        round_.fresh().recall(FACTS.query, step="recall")
        round_.observer.within(other_scope).read(FACTS.query, step="other-scope")
        if not (base := steps.find(round_, FACTS, writer.read(FACTS.query, step="read"), first)):
            return
        writer.update(base, second, step="update")
        steps.read_back(round_, FACTS, "after-update", history_of=base)
        if round_.offers("answer"):
            round_.fresh().answer(FACTS.query, step="answer")
        if round_.offers("resolve") and steps.resolve(harness, round_, FACTS, FACTS.correction):
            steps.read_back(round_, FACTS, "after-resolve")
        if round_.offers("delete") and (standing := steps.standing(FACTS, writer.read(FACTS.query, step="re-read"))):
            writer.delete(standing[-1], step="delete")
            steps.read_back(round_, FACTS, "after-delete")
        writer.add(FACTS.claim(FACTS.initial, harness.tokens), step="add-again")
        round_.settle()
        round_.operator.clear(step="clear")
        steps.read_back(round_, FACTS, "after-clear")
