"""The product's own database or embedder fails in the middle of an update or a deletion, at each request in turn.

Every round is a program, so it can be run again alone.
"""

from functools import partial
from typing import Any, Literal, Self, get_args

from pydantic import ValidationError, model_validator

from memaccept.evidence.events import Aim, Case, Settings
from memaccept.gateway.traffic import Fault
from memaccept.harness.rounds import Round
from memaccept.workloads.model import OtherFact
from memaccept.workloads.parts.faults import why_it_cannot_fail
from memaccept.workloads.parts.fixture import FactFixture, Value
from memaccept.workloads.parts.interpreter import Interpreter
from memaccept.workloads.parts.program import DEADLINE_SECONDS
from memaccept.workloads.parts.program_file import Deadline, FactWording, ProgramFile
from memaccept.workloads.parts.stage import Stage
from memaccept.workloads.parts.step import MAX_MODEL_CALLS, Part
from memaccept.workloads.parts.steps import lacks

_PARTS: tuple[Part, ...] = ("database", "embedder")
_WRITES = {"update": "an update", "delete": "a deletion"}
_WORDING = set(FactWording.model_fields)
_USUAL_ROUNDS, _CALLS_A_ROUND = 6, 13


class Fixture(FactFixture):
    scenario: Literal["behind"]
    correction: Value
    """The value that the update is to store."""
    other_subject: OtherFact
    """What another session adds after the failure, to show that nothing is left locked."""
    deadline: Deadline = DEADLINE_SECONDS
    """The most seconds for which the database stays out of reach, or for which a call to the embedder hangs."""

    @model_validator(mode="after")
    def _makes_programs(self) -> Self:
        try:
            ProgramFile.model_validate(self.program("update", {}))
        except ValidationError as error:
            raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
        return self

    @property
    def values(self) -> tuple[str, ...]:
        return (self.initial, self.correction)

    @property
    def may_fail_an_embedder(self) -> bool:
        return True

    def cases(self, settings: Settings) -> list[Case]:
        parts = [part for part in _PARTS if not why_it_cannot_fail(part, settings)]
        return [self._case(part, write, settings) for part in parts for write in _WRITES]

    def _case(self, part: Part, write: str, settings: Settings) -> Case:
        limit = f"The database that was made to fail is {settings.database}."
        aim = Aim(
            ("survives-faults", "writes-are-kept"),
            tuple(ProgramFile.model_validate(self.program(write, {})).program.facts.values()),
            once=("survives-faults",),
            needs=(write,),
            # A write needn't call an embedder, but one that passes no database shows that the proxy is misplaced.
            if_undecided="unverified" if part == "database" else "not-tested",
            limits=(limit,) if part == "database" else (),
        )
        title = f"The product's {part} fails during {_WRITES[write]}"
        return self.case(f"{part}-{write}", title, aim, calls=_USUAL_ROUNDS * _CALLS_A_ROUND, scopes=_USUAL_ROUNDS)

    def not_tested(self, settings: Settings) -> list[str]:
        reason = why_it_cannot_fail("database", settings)
        return [f"No failure of a database was tested, because {reason}."] if reason else []

    def why_it_cannot_run(self, settings: Settings) -> str:
        reasons = [why_it_cannot_fail(part, settings) for part in _PARTS]
        return "; and ".join(reasons) if all(reasons) else ""

    def program(self, write: str, failure: dict[str, Any]) -> dict[str, Any]:
        """A fixture's file, as data. `failure` has the further keys of the step that is to fail."""
        failing = {"session": "A", write: "fact", **failure}
        if write == "update":
            failing["value"] = self.correction
        steps = [
            {"session": "operator", "add": "fact", "value": self.initial},
            failing,
            {"session": "B", "add": "other-subject", "value": self.other_subject.value},
        ]
        facts = {"fact": self, "other-subject": self.other_subject}
        wordings = {name: each.model_dump(include=_WORDING, exclude_defaults=True) for name, each in facts.items()}
        return ProgramFile.as_data(self.name, wordings, steps) | {"deadline": self.deadline, "ask_at_end": False}


def run(stage: Stage, fixture: Fixture, case: Case) -> None:
    """It ends at the first write that has had its reply before the request that was to fail."""
    part, write = case.variant.split("-")
    ways: list[dict[str, str]] = [{"fault": each} for each in get_args(Fault)] if part == "embedder" else [{}]
    for number in range(1, MAX_MODEL_CALLS + 1):
        for way in ways:
            data = fixture.program(write, {"fail": number, "failing": part, **way})
            label = f"request {number} to the {part}: {way.get('fault', 'cut off')}"
            if not stage.harness.play(label, partial(_hits, stage, write, data), program=data):
                return


def _hits(stage: Stage, write: str, data: dict[str, Any], round_: Round) -> bool:
    if lacks(round_, write, "records"):
        return False
    interpreter = Interpreter(stage, round_, ProgramFile.model_validate(data).program, 0)
    interpreter.run(None)
    return any(outage.hit for _, outage in interpreter.outages)
