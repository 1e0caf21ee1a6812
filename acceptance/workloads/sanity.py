"""What every run starts and ends with: a lone add and update, and a last look at a fact that was stored first."""

from collections.abc import Generator

from memaccept.evidence.events import SANITY, Aim, Call, Case
from memaccept.evidence.facts import Fact
from memaccept.harness.run import DECLARE_ONE_CLIENT, Harness
from memaccept.workloads.parts import steps

FACT = Fact(
    SANITY,
    ("amber", "violet"),
    statement="The Harbour depot's gate colour is {value}.",
    subject="Harbour",
    question="What is the Harbour depot's gate colour?",
)
CASE = Case(
    id=SANITY,
    scenario=SANITY,
    title="A lone add and update",
    sessions=1,
    calls=10,
    aim=Aim(("writes-are-kept:add",), (FACT,)),
)


def lone_writes(harness: Harness) -> None:
    with harness.round("sequential") as round_:
        writer = round_.session("A")
        first, second = (FACT.stating(value, harness.tokens) for value in FACT.values)
        writer.add(first, step="add")
        if round_.broken or not steps.find(round_, steps.read_back(round_, FACT, "after-add"), first, FACT):
            return
        base = steps.find(round_, writer.read(FACT.query, step="read"), first, FACT)
        if base is None:
            round_.note("untestable", reason="the session that added a fact didn't find it again")
        elif round_.can("update"):
            writer.update(base, second, step="update")
            steps.read_back(round_, FACT, "after-update")


def why_it_cannot_write(harness: Harness, name: str) -> str:
    """For a session whose writes have all failed: the advice to give, if it can write once it is the only client."""
    with harness.round("a second writer") as round_:
        writer = round_.session(name)

        def add(step: str) -> Call:
            return writer.add(FACT.stating(FACT.initial, harness.tokens), step=step)

        writer.close()
        beside_others = add("beside-others")
        if beside_others.outcome == "applied" or beside_others.throttled:
            steps.read_back(round_, FACT, "after-add")
            return ""
        harness.end_every_session()
        alone = add("alone")
        harness.end_every_session()  # Or it would keep the operator from removing the scope.
    if alone.outcome != "applied":
        return ""
    return (
        f"A session's writes failed while others were open, and worked once it was alone. {DECLARE_ONE_CLIENT} "
        f"Its write gave: {beside_others.detail or beside_others.raw or beside_others.outcome}"
    )


def watch(harness: Harness) -> Generator[None, None, None]:
    """Store a fact, and yield while the cases run. Then see whether it is still there."""
    with harness.round("last look") as round_:
        stated = FACT.stating(FACT.initial, harness.tokens)
        round_.operator.add(stated, step="add")
        if round_.broken or round_.throttled:
            return
        if steps.find(round_, steps.read_back(round_, FACT, "after-add"), stated, FACT):
            with round_.set_aside():
                yield
            if not (harness.cannot_go_on or harness.may_have_lost_its_only_client):
                round_.observer.read(FACT.query, step="last-look")
