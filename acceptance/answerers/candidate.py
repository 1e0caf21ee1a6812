"""The product's own answer, where it has one."""

from collections.abc import Sequence

from memaccept.answerers import Response
from memaccept.evidence.events import Answered
from memaccept.evidence.facts import Fact
from memaccept.harness.rounds import Round
from memaccept.inputs.plan import Plan


class OwnAnswer:
    credentials: Sequence[str] = ()

    def respond(self, round_: Round, fact: Fact, step: str) -> Response | None:
        session = round_.fresh()
        call = session.answer(fact.query, step=step)
        if not call.ok:
            return None
        answered = Answered(session=session.name, step=step, answerer="candidate", text=call.answer or "")
        return Response(answered, call.records)


def build(plan: Plan) -> OwnAnswer:
    return OwnAnswer()
