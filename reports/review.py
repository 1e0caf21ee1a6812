"""A run as a report needs it: the verdicts, the same under other policies, and some rounds in full."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from memaccept.evidence.events import Event
from memaccept.evidence.transcript import Round, Transcript
from memaccept.judge.policy import BUILT_IN, Policy, load_policy
from memaccept.judge.run import RunJudge
from memaccept.judge.verdicts import Result

FIRST_ROUNDS_KEPT = 20

_built_in = cache(load_policy)


class Review:
    """Fed the events of a run, as they happen or from its file, to the same effect."""

    def __init__(self, policy: Policy, *, what_if: bool = True) -> None:
        self.transcript = Transcript()
        self.judge = RunJudge(self.transcript, policy)
        others = [_built_in(name) for name in BUILT_IN if what_if and name != policy.name]
        self.alternatives = [RunJudge(self.transcript, other) for other in others]
        self._kept: defaultdict[str, dict[int, Round]] = defaultdict(dict)
        self._latest: dict[str, Round] = {}
        self._breached: set[tuple[RunJudge, str]] = set()
        self._seen: set[tuple[str, str, str]] = set()

    @classmethod
    def of(cls, events: Iterable[Event | None], policy: Policy) -> "Review":
        review = cls(policy)
        for event in events:
            review.feed(event)
        return review

    def feed(self, event: Event | None) -> None:
        if round_ := self.transcript.feed(event):
            self._add(round_)

    def _add(self, round_: Round) -> None:
        case = round_.start.case
        findings = self.judge.add(round_)
        if self.judge.uses_policy(case):
            # One breach decides a case, and that is all that a report says of another policy.
            for other in (other for other in self.alternatives if (other, case) not in self._breached):
                if any(finding.verdict == "not-met" for finding in other.add(round_).values()):
                    self._breached.add((other, case))
        shown = {(case, layer, finding.verdict) for layer, finding in findings.items()}
        if round_.number <= FIRST_ROUNDS_KEPT or not shown <= self._seen:
            self._kept[case][round_.number] = round_
            self._seen |= shown
        self._latest[case] = round_

    def rounds(self, case: str) -> dict[int, Round]:
        """By number: a case's first rounds, its last, and the first with each verdict in each layer."""
        latest = self._latest.get(case)
        return self._kept[case] | ({latest.number: latest} if latest else {})

    def finish(self) -> Result:
        if round_ := self.transcript.close():
            self._add(round_)
        return self.judge.result()
