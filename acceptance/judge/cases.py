"""Gathering a case's rounds. Each is judged once, and only its marks and the first witness of each mark are kept."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from memaccept.contract.operations import Effect
from memaccept.evidence.events import Call, Case, overlapped
from memaccept.evidence.transcript import RecordedRound, Transcript
from memaccept.judge.checks import CaseMarks, Marks, Naming
from memaccept.judge.conditions import Conditions, contenders
from memaccept.judge.crowding import LATE_AND_NOT_RUN_ALONE, LATE_ROUNDS, never_settling, was_late
from memaccept.judge.goals import Goal
from memaccept.judge.guarantees import GUARANTEES
from memaccept.judge.layers import OWN, RUN
from memaccept.judge.ledger import LedgerCheck
from memaccept.judge.log.log import OperationLog, build_log
from memaccept.judge.marks import Mark, Witness, size_of
from memaccept.judge.model.fairness import BROKEN_IN_A_CONTROL, with_allowances
from memaccept.judge.model.usage import ModelUse
from memaccept.judge.observations import Doubt, Kind, Mishap, Observation, Source, Trial
from memaccept.judge.own_data import own_data_of
from memaccept.judge.pairs import Pairs
from memaccept.judge.policy import Policy
from memaccept.judge.prose import clip
from memaccept.judge.rounds import Found, JudgedRound, entries_untried, judge_round, ledger_marks
from memaccept.judge.rule import verdict_of
from memaccept.judge.trouble import DAMAGED
from memaccept.judge.verdicts import OwnData, RoundResult, Table, Verdict, worst
from memaccept.judge.wording import in_words

_ASSERTIONS_HELD = Trial("own", "the test's own assertions held", under="the buyer's own test")
_KEPT_THROTTLING = Doubt(
    "throttled",
    "the candidate kept throttling the case: {detail}. If it has a rate limit, try a lower --mem-rate",
    source=Source.RUN,
    remedy="If the product limits how fast it may be called, set `--mem-rate` below that limit.",
)
_PROBLEM = Mishap("problem")

_ABOUT_LOSS = ("writes-are-kept", "recall-finds-facts")
_THROTTLED, _LATE = "throttled", "late under load"
_REPLACED_ROUNDS = {
    _THROTTLED: "The candidate throttled writes. Each such round is marked as throttled, and only its breaches count.",
    _LATE: LATE_ROUNDS,
}
_REPEATED_CALLS = "The candidate throttled reads or the removal of scopes, and the kit made those calls again."


class CaseJudge:
    def __init__(self, case: Case, transcript: Transcript, policy: Policy, ledger: LedgerCheck | None) -> None:
        self.case = case
        self.goal = Goal.of(case)
        self.ledger = ledger
        self.own_data: OwnData | None = None
        self.latest: Marks = frozenset()
        self.late_parts: set[int] = set()
        """Those with a round that was late under load, until they have run alone."""
        self._transcript = transcript
        self._policy = policy
        self._conditions = Conditions(self.goal.aim)
        self._pairs = Pairs()
        self._model_use = ModelUse(case, transcript.settings)
        self._rounds: list[tuple[Marks, RoundResult]] = []
        """Each result has the best verdict that the round can have, whatever its marks come to."""
        self._witnesses: dict[Mark, Witness] = {}
        self._last_obstacle: Observation | None = None
        self._log_while_open: OperationLog | None = None
        self._replaced: Counter[str] = Counter()
        self._repeated_calls = 0
        self._distinct_marks: dict[Marks, Marks] = {}
        """The rounds of a long run share a few sets of marks, and each is stored once."""

    def add(self, round_: RecordedRound) -> Marks:
        self._repeated_calls += sum(call.repeated for call in round_.calls)
        round_ = _as_judged(round_)
        if not round_.start.crowded:
            self.late_parts.discard(round_.start.part)
        found, replaced = self._found_in(round_)
        self._keep_witnesses(round_, found)
        self.latest = self._distinct_marks.setdefault(frozenset(found), frozenset(found))
        verdict: Verdict = "unverified" if replaced else "met"
        label = f"{round_.start.label} ({replaced})" if replaced else round_.start.label
        if replaced:
            self._replaced[replaced] += 1
        self._rounds.append((self.latest, _round_result(verdict, contenders(round_.calls), label)))
        return self.latest

    def _found_in(self, round_: RecordedRound) -> tuple[Found, str]:
        """Also says why another round has to take this one's place, if so. Then only its breaches count."""
        if round_.damaged:
            return {Mark("", DAMAGED, layer): DAMAGED.seen() for layer in self.goal.layers}, ""
        log = self._log_of(round_)
        if round_.start.crowded and was_late(round_, found := self._judged(log, None).found):
            lasting = self._kinds_however_late(log)
            found = {mark: seen for mark, seen in found.items() if mark.kind in lasting}
            if self.goal.aim.asserts:  # It can't be run again.
                return found | _own_assertions(round_), ""
            self.late_parts.add(round_.start.part)
            return found, _LATE
        judged = self._judged(log, self.ledger)
        if round_.end and round_.end.throttled:
            return _breaches(judged.found), _THROTTLED
        self._conditions.add(log)
        self._model_use.add(round_)
        self._pairs.add(round_)
        self.own_data = own_data_of(log) or self.own_data
        self._last_obstacle = judged.obstacle
        return judged.found | (_own_assertions(round_) if self.goal.aim.asserts else {}), ""

    def _log_of(self, round_: RecordedRound) -> OperationLog:
        """A live round was looked at just before its end. As a rule only the removal of its scopes came after that."""
        log, self._log_while_open = self._log_while_open, None
        if log and log.round.start is round_.start and not round_.model_calls:
            since = round_.calls[len(log.round.calls) :]
            if all(call.request.operation.effect is Effect.CLEARS for call in since):
                return replace(log, round=round_)
        return build_log(round_, self.goal.aim.facts)

    def _judged(self, log: OperationLog, ledger: LedgerCheck | None) -> JudgedRound:
        of_ledger = ledger.round(log.round) if ledger else {}
        return judge_round(log, self.goal, self._policy, self._transcript.settings, of_ledger)

    def _kinds_however_late(self, log: OperationLog) -> set[Kind]:
        """The kinds of breach that no settle time would have excused."""
        remaining = self._judged(build_log(never_settling(log.round), log.facts), None).found
        return {mark.kind for mark in remaining if mark.is_breach}

    def may_be_late(self, round_: RecordedRound, ledger: LedgerCheck | None, lags: bool) -> set[tuple[str, str]]:
        """The guarantee and kind of each breach in an open round that another look could show to be lateness."""
        self._log_while_open = log = build_log(_as_judged(round_), self.goal.aim.facts)
        if not (round_.start.crowded or lags):  # With no sign of lateness, only what is missing is worth the wait.
            observed = ((name, seen) for name in _ABOUT_LOSS for seen in GUARANTEES[name].check(log, self._policy))
            missing = ((name, seen) for name, seen in observed if seen.is_breach and seen.by_absence)
            return {(name, seen.kind.id) for name, seen in missing if seen.read and log.is_of_the_last_state(seen.read)}
        breaches = _breaches(self._judged(log, ledger).found)
        marks = {mark for mark in breaches if self._policy.covers(mark.guarantee)}
        if not round_.start.crowded:
            marks = {mark for mark in marks if (read := breaches[mark].read) and log.is_of_the_last_state(read)}
        if not marks or (round_.start.crowded and was_late(round_, breaches)):
            return set()
        lasting = self._kinds_however_late(log)
        return {(mark.guarantee, mark.kind.id) for mark in marks if mark.kind not in lasting}

    def _keep_witnesses(self, round_: RecordedRound, found: Found) -> None:
        program = round_.start.data.get("program")
        for mark, seen in found.items():
            known = self._witnesses.get(mark)
            if known is None or (program and mark.is_breach and size_of(program) < known.size):
                self._witnesses[mark] = Witness(in_words(seen), round_.number, program, seen.lasted)
            elif seen.lasted > known.lasted:
                self._witnesses[mark] = replace(known, lasted=seen.lasted)

    def is_witness(self, round_number: int) -> bool:
        return any(witness.round == round_number for witness in self._witnesses.values())

    def marks(self) -> CaseMarks:
        """All that is known of the case so far."""
        of_the_whole: Found = {}
        for mark, seen in self._of_the_whole_case():
            of_the_whole.setdefault(mark, seen)
        if self._rounds:
            once = [entry for entry in self.goal.entries if entry.once]
            of_the_whole |= dict(entries_untried(once, {**of_the_whole, **self._witnesses}, self._last_obstacle))
        endings = self._transcript.ended.get(self.case.id, [])
        return CaseMarks(
            case=self.case,
            goal=self.goal,
            witnesses={mark: Witness(in_words(seen)) for mark, seen in of_the_whole.items()} | self._witnesses,
            rounds=Counter(marks for marks, _ in self._rounds),
            has_ended=bool(endings),
            is_finished=self._is_finished(),
            failed_assertion=next((ending.failure for ending in endings if ending.failure), ""),
        )

    def _of_the_whole_case(self) -> Iterator[tuple[Mark, Observation]]:
        if self.ledger:
            yield from ledger_marks(self.ledger.overall()).items()
        trouble = [*self._conditions.unmet(), *self._model_use.unmet()]
        for ending in self._transcript.ended.get(self.case.id, ()):
            if ending.throttled:
                trouble.append(_KEPT_THROTTLING.seen(detail=ending.throttled))
        if self.late_parts:
            trouble.append(LATE_AND_NOT_RUN_ALONE.seen())
        for problem in self._transcript.problems:
            if problem.case == self.case.id:
                trouble.append(_PROBLEM.seen(detail=clip(problem.message)))
        yield from ((Mark("", seen.kind, RUN), seen) for seen in trouble)

    def _is_finished(self) -> bool:
        """Whether each of its parts ended, with all of the rounds that were planned in the evidence."""
        endings = self._transcript.ended.get(self.case.id)
        if not endings or len({ending.part for ending in endings}) < max(ending.parts for ending in endings):
            return False
        ran = len(self._rounds)
        return ran == sum(ending.rounds for ending in endings) and ran - self._replaced.total() >= self.case.rounds

    def round_results(self, naming: Naming) -> tuple[RoundResult, ...]:
        verdicts = {each: verdict_of(map(naming, each), self.goal, self._policy) for each in self._distinct_marks}
        return tuple(
            replace(result, verdict=worst([result.verdict, verdicts[marks]])) for marks, result in self._rounds
        )

    def tables(self) -> tuple[Table, ...]:
        return (*(self.ledger or self._conditions).tables(), *self._pairs.tables(), *self._model_use.tables())

    def limits(self) -> list[str]:
        """What this case didn't establish, and what it noticed about the guarantees that it is there to try."""
        if not self._rounds:
            return []
        limits = [witness.words.reason for mark, witness in self._witnesses.items() if self._is_worth_a_remark(mark)]
        limits += [_REPLACED_ROUNDS[reason] for reason in self._replaced]
        if self._repeated_calls:
            limits.append(_REPEATED_CALLS)
        limits += self.goal.aim.limits
        if self.ledger:
            limits += self.ledger.limits()
        return [*limits, *self._pairs.limits(), *self._model_use.limits()]

    def _is_worth_a_remark(self, mark: Mark) -> bool:
        if mark.kind is BROKEN_IN_A_CONTROL:
            return self._policy.requires(mark.guarantee)
        return mark.verdict == "remark" and self.goal.is_to_try(mark.guarantee)


def _as_judged(round_: RecordedRound) -> RecordedRound:
    """A later call stands for one that was throttled and made again."""
    return with_allowances(replace(round_, calls=[call for call in round_.calls if not call.repeated]))


def _breaches(found: Found) -> Found:
    return {mark: seen for mark, seen in found.items() if mark.is_breach}


def _own_assertions(round_: RecordedRound) -> Found:
    """A test that made no call has shown nothing. The round's last call removes its scope."""
    return {Mark("", _ASSERTIONS_HELD, OWN): _ASSERTIONS_HELD.seen()} if len(round_.calls) > 1 else {}


def _round_result(verdict: Verdict, calls: list[Call], label: str) -> RoundResult:
    submitted = sorted(calls, key=attrgetter("started"))
    return RoundResult(
        verdict=verdict,
        concurrent=overlapped(calls),
        submitted=tuple(call.session for call in submitted),
        completed=tuple(call.session for call in sorted(calls, key=attrgetter("ended"))),
        outcomes=tuple(call.outcome or call.status for call in submitted),
        label=label,
    )
