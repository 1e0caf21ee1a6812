"""A run as a report needs it: the verdicts, some rounds in full, and what is gathered from all of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from memaccept.evidence.events import Case, Event
from memaccept.evidence.older import upgraded
from memaccept.evidence.transcript import RecordedRound, Transcript
from memaccept.judge.ledger import LedgerCheck
from memaccept.judge.model.usage import Usages
from memaccept.judge.policy import Policy
from memaccept.judge.run import RunJudge
from memaccept.judge.sheet import Occurrence
from memaccept.judge.verdicts import Result
from memaccept.reports import readings, unclear
from memaccept.reports.latency import Latencies

FIRST_ROUNDS_KEPT = 20


class Review:
    """Fed the events of a run, as they happen or from its file, to the same effect."""

    def __init__(self, policy: Policy) -> None:
        self.transcript = Transcript()
        self.judge = RunJudge(self.transcript, policy, _ledger_check)
        self.latencies = Latencies()
        self.model_usages = Usages()
        self.throttled_rounds: Counter[str] = Counter()
        self.unclear_answers: Counter[unclear.UnclearAnswer] = Counter()
        self.readings: Counter[readings.AnswerRead] = Counter()
        self._kept: defaultdict[str, dict[int, RecordedRound]] = defaultdict(dict)
        self._latest: dict[str, RecordedRound] = {}

    @classmethod
    def of(cls, events: Iterable[Event | None], policy: Policy) -> "Review":
        review = cls(policy)
        for event in upgraded(events):
            review.feed(event)
        return review

    def feed(self, event: Event | None) -> None:
        if round_ := self.transcript.feed(event):
            self._add(round_)

    def _add(self, round_: RecordedRound) -> None:
        case = round_.start.case
        marks = self.judge.add(round_)
        if round_.number <= FIRST_ROUNDS_KEPT or (marks and self.judge.of_case(case).is_witness(round_.number)):
            self._kept[case][round_.number] = round_
        self._latest[case] = round_
        self.latencies.add(round_.calls, round_.model_calls)
        if round_.end and round_.end.throttled:
            self.throttled_rounds[case] += 1
        if self.transcript.settings.has_gateway:
            self.model_usages.add(round_)
        has_unclear = round_.answers and any(mark.kind in unclear.KINDS for mark in marks)
        if has_unclear and (aim := self.transcript.cases[case].aim):
            self.unclear_answers.update(unclear.unclear_answers(round_, aim.facts, self.judge.policy))
        self.readings.update(readings.answers_read(round_, self.transcript))

    def rounds(self, case: str) -> dict[int, RecordedRound]:
        """By number: a case's first rounds, its last, and each that is the witness of a finding."""
        latest = self._latest.get(case)
        return self._kept[case] | ({latest.number: latest} if latest else {})

    def breaches_that_count(self, case: str) -> list[Occurrence]:
        """Those of a case that the policy doesn't waive, each with the finding that the run so far makes of it."""
        breaches = (each for each in self.judge.sheet().breaches() if each.case.case.id == case)
        return [each for each in breaches if self.judge.policy.holds_against(each.mark.guarantee, each.mark.finding)]

    def finish(self) -> Result:
        if round_ := self.transcript.close():
            self._add(round_)
        return self.judge.result()


def _ledger_check(case: Case, transcript: Transcript) -> LedgerCheck | None:
    if not case.guarded:
        return None
    from memaccept.actions.checks import ledger_check  # Only a run with the actions suite pays for loading it.

    return ledger_check(case, transcript)
