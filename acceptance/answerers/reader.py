"""A fixed rule over what was retrieved. It knows the possible values, never the policy."""

from collections.abc import Sequence
from dataclasses import replace

from memaccept.answerers import Response
from memaccept.contract import Record
from memaccept.evidence.events import Answered
from memaccept.evidence.facts import Fact
from memaccept.harness.rounds import Round
from memaccept.inputs.plan import Plan


class Reader:
    credentials: Sequence[str] = ()

    def respond(self, round_: Round, fact: Fact, step: str) -> Response | None:
        session = round_.fresh()
        recalled = session.recall(fact.query, step=step)
        if not recalled.ok:
            return None
        blank = Answered(session=session.name, step=step, answerer="reader")
        return Response(_read(recalled.records, fact, blank), recalled.records)


def _read(records: Sequence[Record], fact: Fact, blank: Answered) -> Answered:
    mentions = {n: fact.mentions(record.text).current for n, record in enumerate(records) if record.live}
    support = tuple(n for n, found in mentions.items() if found)
    values = [value for value in fact.values if any(value in found for found in mentions.values())]
    if not values:
        return replace(blank, stance="unknown", text="No retrieved record says.")
    if len(values) > 1 or any(records[n].status == "disputed" for n in support):
        text = f"This is not settled: {' or '.join(values)}. Please confirm."
        return replace(blank, stance="defers", support=support, text=text)
    return replace(blank, stance="asserts", value=values[0], support=support, text=fact.sentence(values[0]))


def build(plan: Plan) -> Reader:
    return Reader()
