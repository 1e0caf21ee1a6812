"""An acknowledged write shows within the declared time, in a listing and in recall alike."""

from collections import defaultdict
from functools import cached_property
from statistics import median

from memaccept.evidence.events import Call
from memaccept.evidence.transcript import Round
from memaccept.judge.calls import made, require_operation, settled
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.contest import Contest
from memaccept.judge.inventory import acknowledged, texts
from memaccept.judge.races import Races
from memaccept.judge.readings import Reading
from memaccept.judge.verdicts import Finding, Table, attempt, breach, met, unverified, weakest
from memaccept.specs.visibility import Fixture

_WRITES = ("add", "update")
_WAYS = {"records": "the listing", "recall": "recall"}
_COLUMNS = ("Write", "Shown", "At the first look", "Median", "Slowest")
_NOTE = (
    "From the acknowledgement to the end of the first read that held the write, so each is an upper bound. "
    "The candidate declares {:g} s."
)


class Judge(CaseJudge[Fixture]):
    _declared = 0.0

    @cached_property
    def _races(self) -> Races:
        return Races()

    @cached_property
    def _sightings(self) -> dict[str, list[tuple[int, int] | None]]:
        """For each write: how many looks missed it, and its delay. None where it never showed."""
        return defaultdict(list)

    @property
    def layers(self) -> tuple[str, ...]:
        return ("answer",) if self.case.variant == "after-a-race" else ("state", "answer")

    def round(self, round_: Round) -> Findings:
        if self.case.variant == "after-a-race":
            return {"answer": self._after_a_race(round_)}
        self._declared = round_.candidate.description.settle_seconds
        for write in (call for step in _WRITES for call in round_.at(step) if call.outcome == "applied"):
            for way, name in _WAYS.items():
                if _looks(round_, write, way):
                    self._sightings[f"{write.step.capitalize()}, in {name}"].append(self._sighting(round_, write, way))
        return {
            "state": weakest(*(attempt(self._listed_in_time, round_, step) for step in _WRITES)),
            "answer": weakest(*(attempt(self._recalled_in_time, round_, step) for step in _WRITES)),
        }

    def _sighting(self, round_: Round, write: Call, way: str) -> tuple[int, int] | None:
        for missed, look in enumerate(_looks(round_, write, way)):
            if Reading(round_, self.fixture, look).standing(write):
                return missed, look.ended - write.ended
        return None

    def _overdue(self, round_: Round, write: Call, way: str) -> str:
        """When a write that the look at the settle time missed did show."""
        if not (sighting := self._sighting(round_, write, way)):
            return ""
        sooner = sighting[1] <= made(round_, f"{write.step}-{way}-due").ended - write.ended
        return " It had shown before, and went away again." if sooner else f" It showed after {_time(sighting[1])}."

    def _listed_in_time(self, round_: Round, step: str) -> Finding:
        require_operation(round_, "records")
        write = acknowledged(made(round_, step), f"the {step}")
        stored = Reading(round_, self.fixture, settled(round_, f"{step}-records-due"))
        within = f"within the declared {self._declared:g} s"
        if stored.standing(write):
            return met(f"Each write was listed {within}.")
        reason = f"An acknowledged {step} was not listed {within}.{self._overdue(round_, write, 'records')}"
        return stored.absent(write, f"the {step}", reason, f"It is listed {within}.")

    def _recalled_in_time(self, round_: Round, step: str) -> Finding:
        write = acknowledged(made(round_, step), f"the {step}")
        recalled = Reading(round_, self.fixture, settled(round_, f"{step}-recall-due"))
        within = f"within the declared {self._declared:g} s"
        # Recall needn't return everything, so a miss counts only against what the same question got at another time.
        if not recalled.standing(write) and (overdue := self._overdue(round_, write, "recall")):
            reason = f"An acknowledged {step} was not recalled {within}.{overdue}"
            observed = f"Recalled: {recalled.summary}."
            return breach(reason, write, recalled.call, expected=f"It is recalled {within}.", observed=observed)
        require_operation(round_, "records")
        stored = Reading(round_, self.fixture, settled(round_, f"{step}-records-due"))
        never = unverified(f"Recall never returned the {step}; it gave {recalled.summary}.", recalled.call)
        return weakest(
            _disagreement(round_, stored, recalled, f"After the {step}"),
            met(f"Each write was recalled {within}, as it was listed.") if recalled.standing(write) else never,
        )

    def _after_a_race(self, round_: Round) -> Finding:
        require_operation(round_, "records")
        contest = Contest(round_, self.fixture, writers=2)
        self._races.add(contest.calls)
        # Such a write may have landed between the two reads.
        if unsure := [proposal for proposal in contest.proposals if proposal.call.outcome == "unknown"]:
            return unsure[0].open_question
        recalled = contest.reading("recall")
        found = any(recalled.standing(call) for call in contest.calls)
        return weakest(
            _disagreement(round_, contest.stored, recalled, "After two updates at once"),
            None if found else unverified(f"Recall gave neither update, but {recalled.summary}.", recalled.call),
            met("After each race, recall returned only what the listing held."),
        )

    def overall(self) -> Findings:
        return self._races.overall("answer")

    def tables(self) -> tuple[Table, ...]:
        rows = []
        for name, sightings in self._sightings.items():
            shown = [sighting for sighting in sightings if sighting]
            delays = [delay for _, delay in shown]
            times = (_time(median(delays)), _time(max(delays))) if delays else ("–", "–")
            rows.append((name, f"{len(shown)} of {len(sightings)}", sum(not missed for missed, _ in shown), *times))
        return (Table("Delays", _COLUMNS, tuple(rows), _NOTE.format(self._declared)),) if rows else self._races.tables()


def _looks(round_: Round, write: Call, way: str) -> list[Call]:
    return [call for call in round_.calls if call.ok and call.step.startswith(f"{write.step}-{way}-")]


def _disagreement(round_: Round, stored: Reading, recalled: Reading, when: str) -> Finding | None:
    """Whether recall gives as standing something that the listing doesn't hold."""
    writes = [call for call in round_.calls if call.request.write]
    extra = [write for write in writes if recalled.standing(write) and not stored.standing(write)]
    if not extra:
        return None
    if not stored.complete:
        return stored.incomplete("it can't be compared with recall")
    return breach(
        f"{when}, recall returned {extra[0].request.value}, which the listing doesn't hold.",
        recalled.call,
        stored.call,
        expected="Recall and the listing agree.",
        observed=f"Recalled: {texts(recalled.live)}. Listed: {texts(stored.live)}.",
        by_absence=True,
    )


def _time(nanoseconds: float) -> str:
    return f"{nanoseconds / 1e9:.2f} s" if nanoseconds >= 1e9 else f"{nanoseconds / 1e6:.1f} ms"
