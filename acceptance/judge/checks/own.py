"""A buyer's own scenario: its assertions are its checks, and the kit can only record how they went."""

from memaccept.evidence.events import WRITES, Call
from memaccept.evidence.transcript import Round
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.verdicts import met


class Judge(CaseJudge[None]):
    layers = ("own",)

    def round(self, round_: Round) -> Findings:
        return {"own": met("The test's own assertions held.")} if round_.calls[:-1] else {}

    def contenders(self, round_: Round) -> list[Call]:
        writes = [call for call in round_.calls if call.request.op in WRITES]
        return [call for call in writes if any(call is not other and call.overlaps(other) for other in writes)]

    def limits(self) -> list[str]:
        return ["Tests written on the `harness` fixture were judged by their own assertions, not by the kit."]
