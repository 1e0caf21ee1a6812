"""Each model call of a write is held in turn while another session writes, or is made to fail.

Every round is a program, so it has the control scopes of one, and can be run again alone.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Self, get_args

from pydantic import ValidationError, model_validator

from memaccept.evidence.events import Aim, Case, Settings
from memaccept.gateway.traffic import Fault
from memaccept.harness.rounds import Round
from memaccept.workloads.parts.fixture import FactFixture, Value
from memaccept.workloads.parts.interpreter import Interpreter
from memaccept.workloads.parts.program import DEADLINE_SECONDS, Program
from memaccept.workloads.parts.program_file import Deadline, FactWording, ProgramFile, why_no_holds
from memaccept.workloads.parts.stage import Stage
from memaccept.workloads.parts.step import MAX_MODEL_CALLS

Step = dict[str, Any]
_WORDING = set(FactWording.model_fields)
_CALLS_A_HOLD, _CALLS_A_FAULT, _USUAL_MODEL_CALLS = 35, 22, 3


class Schedule(NamedTuple):
    title: str
    tries: str
    """The guarantee that it is there to try, besides `writes-are-kept`."""
    before: list[Step]
    write: Step
    """A's write, whose model calls are disturbed."""
    other: Step | None = None
    """B's write, while A's is held. With none, A's calls are made to fail."""


class OtherFact(FactWording):
    value: Value


class Fixture(FactFixture):
    scenario: Literal["model"]
    correction: Value
    """The value that B corrects the fact to."""
    rival: Value
    """The value of A's own correction."""
    same_subject: OtherFact
    """Another attribute of the same subject, which a model may merge with the fact."""
    other_subject: OtherFact
    """What is told after a failure, to show that the candidate works again."""
    deadline: Deadline = DEADLINE_SECONDS

    @model_validator(mode="after")
    def _makes_programs(self) -> Self:
        every_fact = [*self.schedules["merge-corrected"].before, self._merge, self._afterwards]
        try:
            ProgramFile.model_validate(self.program(every_fact))
        except ValidationError as error:
            raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
        return self

    @property
    def values(self) -> tuple[str, ...]:
        return (self.initial, self.correction, self.rival)

    @property
    def needs_a_model(self) -> bool:
        return True

    @property
    def _merge(self) -> Step:
        return {"session": "A", "add": "same-subject", "value": self.same_subject.value}

    @property
    def _afterwards(self) -> Step:
        return {"session": "A", "add": "other-subject", "value": self.other_subject.value}

    @property
    def schedules(self) -> dict[str, Schedule]:
        seed: Step = {"session": "operator", "add": "fact", "value": self.initial}
        both_read = [seed, {"session": "A", "read": "fact"}, {"session": "B", "read": "fact"}]
        merge, rival = self._merge, {"session": "A", "update": "fact", "value": self.rival}
        corrects, deletes = (
            {"session": "B", "update": "fact", "value": self.correction},
            {"session": "B", "delete": "fact"},
        )

        def twice(title: str, before: list[Step], write: Step) -> Schedule:
            # A store that rewrites text may make several records of one write, so a lone add is the yardstick.
            if "add" in write:
                before = [write | {"scope": "lone"}, *before]
            write = write | {"token": False}
            return Schedule(title, "no-duplicates", before, write, write | {"session": "B"})

        retire, gone, survives = "old-values-retire", "deleted-stays-gone", "survives-faults"
        return {
            "merge-corrected": Schedule("B corrects a fact while A tells another", retire, [seed], merge, corrects),
            "merge-deleted": Schedule("B deletes a fact while A tells another", gone, [seed], merge, deletes),
            "merge-repeated": twice("A and B both tell another fact of a subject", [seed], merge),
            "rival-corrected": Schedule("A and B correct a fact differently", retire, both_read, rival, corrects),
            "rival-deleted": Schedule("B deletes a fact while A corrects it", gone, both_read, rival, deletes),
            "rival-repeated": twice("A and B make the same correction", both_read, rival),
            "told-twice": twice("A and B both tell a new fact", [], seed | {"session": "A"}),
            "failed-add": Schedule("The model fails while a fact is told", survives, [seed], merge),
            "failed-correction": Schedule("The model fails while a fact is corrected", survives, [seed], rival),
        }

    def cases(self, settings: Settings) -> list[Case]:
        if why_no_holds(settings):
            return []
        return [self._case(variant, schedule) for variant, schedule in self.schedules.items()]

    def _case(self, variant: str, schedule: Schedule) -> Case:
        # The first round stores the values of A's write alone, so the facts are those of the whole case.
        program = ProgramFile.model_validate(self.program(self.disturbed(schedule, 1, "500"))).program
        aim = Aim(
            ("writes-are-kept", schedule.tries),
            tuple(program.facts.values()),
            once=(schedule.tries,),
            needs=("delete",) if schedule.other and "delete" in schedule.other else (),
            if_undecided="not-tested",
            controlled=True,
        )
        rounds = _USUAL_MODEL_CALLS * (1 if schedule.other else len(get_args(Fault)))
        calls = rounds * (_CALLS_A_HOLD if schedule.other else _CALLS_A_FAULT)
        return self.case(variant, schedule.title, aim, sessions=2 if schedule.other else 1, calls=calls, scopes=rounds)

    def not_tested(self, settings: Settings) -> list[str]:
        return [f"The model suite was not tested, because {reason}."] if (reason := why_no_holds(settings)) else []

    def why_it_cannot_run(self, settings: Settings) -> str:
        return why_no_holds(settings)

    def disturbed(self, schedule: Schedule, number: int, fault: Fault | None) -> list[Step]:
        if schedule.other:
            return [*schedule.before, schedule.write | {"hold": number}, schedule.other, {"release": "A"}]
        return [*schedule.before, schedule.write | {"fail": number, "fault": fault}, self._afterwards]

    def program(self, steps: list[Step]) -> dict[str, Any]:
        """A fixture's file, as data."""
        facts = {"fact": self, "same-subject": self.same_subject, "other-subject": self.other_subject}
        wordings = {name: each.model_dump(include=_WORDING, exclude_defaults=True) for name, each in facts.items()}
        return ProgramFile.as_data(self.name, wordings, steps) | self.model_dump(
            include={"deadline"}, exclude_defaults=True
        )


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    schedule = fixture.schedules[case.variant]
    faults: tuple[Fault | None, ...] = (None,) if schedule.other else get_args(Fault)
    calls = _rehearse(stage, fixture, schedule)
    for number in range(1, min(calls, MAX_MODEL_CALLS) + 1):
        for fault in faults:
            label = f"model call {number} of {calls}: {fault or 'held'}"
            if not _play(stage, label, fixture.program(fixture.disturbed(schedule, number, fault))):
                return


def _rehearse(stage: Stage, fixture: Fixture, schedule: Schedule) -> int:
    """A's write with nothing held. Returns how many model calls it made, or 0 if it wasn't stored."""
    calls = 0

    def count(round_: Round, program: Program) -> None:
        nonlocal calls
        for scope in round_.scopes:
            round_.note("control", scope=scope, rehearsal=True)
        write, traffic = program.steps[-1], round_.pool.traffic
        fact = program.facts[write.fact]
        stored = (record for record in round_.observer.read(fact.query, step="read-back").records if record.live)
        if traffic and any(write.value in fact.mentions(record.text).current for record in stored):
            calls = traffic.calls_of_latest_write
        if calls > MAX_MODEL_CALLS:
            round_.note("missed", number=MAX_MODEL_CALLS + 1)

    played = _play(stage, "nothing held", fixture.program([*schedule.before, schedule.write]), count)
    return calls if played else 0


def _play(stage: Stage, label: str, data: dict[str, Any], then: Callable[[Round, Program], None] | None = None) -> bool:
    """Whether more rounds could show anything."""
    program = ProgramFile.model_validate(data).program
    with stage.harness.round(label, program=data) as round_:
        interpreter = Interpreter(stage, round_, program, 0)
        interpreter.run(None)
        if then and not round_.broken:
            then(round_, program)
    return not (round_.broken or interpreter.gave_up)
