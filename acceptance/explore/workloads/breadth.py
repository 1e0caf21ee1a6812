"""Programs that between them try each value of each dimension beside each value of every other."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from random import Random
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from memaccept.evidence.events import PAIRS_COVERED, PAIRS_PLANNED, Aim, Case, Settings
from memaccept.evidence.facts import Fact, fold
from memaccept.explore import covering
from memaccept.explore.covering import PROBES_IN_A_CROWD
from memaccept.explore.dimensions import DIMENSIONS, Probe, offered
from memaccept.explore.exploring import Explorer
from memaccept.explore.probing import CONTROL, CROWD, THRONG_OF, Material, fact_of, is_the_step_of, program_of
from memaccept.harness.proxy import Outage
from memaccept.harness.rounds import Round
from memaccept.inputs.document import Model, Text
from memaccept.workloads.parts.faults import way_to_cut
from memaccept.workloads.parts.fixture import BaseFixture, Value
from memaccept.workloads.parts.interpreter import Interpreter
from memaccept.workloads.parts.program_file import ProgramFile
from memaccept.workloads.parts.stage import Stage
from memaccept.workloads.parts.statements import Sentence
from memaccept.workloads.parts.step import MAX_MODEL_CALLS

_VALUES_A_FACT = 3
_USUAL_PROGRAMS, _USUAL_CROWDS, _CALLS_A_PROGRAM, _SCOPES_A_PROGRAM = 50, 5, 25, 3
"""For the estimate. How many it takes is known only once the candidate has said what it offers."""


class Wording(Model):
    statement: Sentence
    """With {subject} and {value}."""
    question: Text
    """With {subject}, and with no punctuation."""
    subjects: Annotated[tuple[Value, ...], Field(min_length=PROBES_IN_A_CROWD, max_length=PROBES_IN_A_CROWD)]

    @model_validator(mode="after")
    def _tells_its_facts_apart(self) -> Self:
        if "{subject}" not in self.statement or "{subject}" not in self.question:
            raise ValueError("expected {subject} in `statement` and in `question`")
        if len(set(map(fold, self.subjects))) < len(self.subjects):
            raise ValueError("expected each of the `subjects` once")
        return self


class Fixture(BaseFixture):
    scenario: Literal["breadth"]
    plain: Wording
    """The long texts have this wording too."""
    scripts: Wording
    markup: Wording
    values: Annotated[tuple[Value, ...], Field(min_length=_VALUES_A_FACT * PROBES_IN_A_CROWD)]
    shrink_rounds: int = Field(default=30, ge=0, le=1000)
    """The most rounds that are spent on shrinking the program of one effect."""

    @property
    def may_fail_an_embedder(self) -> bool:
        return True

    def facts(self) -> dict[str, list[Fact]]:
        wordings = {"plain": self.plain, "scripts": self.scripts, "markup": self.markup}
        return {kind: [self._fact(kind, each, n) for n in range(PROBES_IN_A_CROWD)] for kind, each in wordings.items()}

    def _fact(self, kind: str, wording: Wording, place: int) -> Fact:
        subject = wording.subjects[place]
        statement, question = (each.replace("{subject}", subject) for each in (wording.statement, wording.question))
        values = self.values[_VALUES_A_FACT * place : _VALUES_A_FACT * (place + 1)]
        return Fact(f"{kind}-{place + 1}", values, statement, subject, question)

    def cases(self, settings: Settings) -> list[Case]:
        facts = (CONTROL, *(fact for of_a_kind in self.facts().values() for fact in of_a_kind))
        entry = ("writes-are-kept",)
        aim = Aim(entry, facts, once=entry, tries_all=True, if_undecided="go-on")
        programs = min(settings.programs, _USUAL_PROGRAMS)
        crowds = _USUAL_CROWDS + len(THRONG_OF) if programs == _USUAL_PROGRAMS and not settings.has_gateway else 0
        calls = programs * _CALLS_A_PROGRAM + crowds * CROWD
        title = "Every pair of dimensions"
        return [self.case("pairs", title, aim, calls=calls, scopes=programs * _SCOPES_A_PROGRAM)]


def search(
    stage: Stage, fixture: Fixture, settings: Settings, broken: Callable[[], set[str]], say: Callable[[str], None]
) -> None:
    abilities = _abilities(stage, settings)
    filters = [step for step, takes in (("read", "records_where"), ("delete_where",) * 2) if takes in abilities]
    material = Material(fixture.facts(), has_batches="batch" in abilities, crowd_filters=filters)
    requests = _count_requests(stage, material, offered(abilities))
    material = replace(material, requests_to_fail=_drawn(requests, Random(settings.seed)))
    unused = {"database", "embedder"} - {part for part, _ in requests}
    values = offered(abilities - unused)
    programs = covering.programs(values, str(settings.seed))[: settings.programs]
    explorer = Explorer(stage, _Probing(stage, material, values), broken, say)
    explorer.explore(fixture.name, dict(enumerate(programs)), fixture.shrink_rounds)


def _abilities(stage: Stage, settings: Settings) -> set[str]:
    """The candidate's operations, and what else the values of the dimensions take."""
    harness, operations = stage.harness, stage.harness.pacing.abilities
    way = None if harness.has_one_client else way_to_cut(stage.tools)
    further = {
        "asking": settings.answerer in ("reader", "candidate"),  # So many questions would cost too much of a model.
        "crowd": not settings.has_gateway,  # And so would so many writes.
        "cut": way is not None,
        "cut reply": way is not None and not way.tunnel,  # Over TLS, the first reply is the handshake's.
        "restart": settings.can_restart and not settings.parallel and "records" in operations,
        "database": bool(settings.database),
        "embedder": settings.embedder,
        "dots": harness.takes_a_scope_that_ends_in("xa.b"),
        "at signs": harness.takes_a_scope_that_ends_in("xa@b"),
    }
    return operations - further.keys() | {name for name, has in further.items() if has}


def _count_requests(stage: Stage, material: Material, values: covering.Values) -> dict[tuple[str, str], int]:
    """By what can fail behind the product and the operation, how many requests go there, where any do."""
    requests: dict[tuple[str, str], int] = {}
    for fault in values["fault"]:
        every = (Probe(operation, metadata="texts", fault=fault) for operation in values["operation"])
        probes = [probe for probe in every if probe.failing and probe.makes_sense()]
        if probes:
            too_late = {(probe.failing, probe.operation): MAX_MODEL_CALLS for probe in probes}
            data = program_of(probes, replace(material, requests_to_fail=too_late))
            rehearse = partial(_rehearse, stage, material, probes, ProgramFile.model_validate(data))
            requests |= stage.harness.play("counting requests", rehearse, program=data) or {}
    return requests


def _rehearse(
    stage: Stage, material: Material, probes: list[Probe], file: ProgramFile, round_: Round
) -> dict[tuple[str, str], int]:
    round_.may_be_refused = True
    interpreter = Interpreter(stage, round_, file.program, 0)
    interpreter.run(None)
    outages = _outages(probes, material, interpreter)
    return {(probe.failing, probe.operation): outage.requests for probe, outage in outages if outage.requests}


def _outages(probes: list[Probe], material: Material, interpreter: Interpreter) -> Iterator[tuple[Probe, Outage]]:
    for place, probe in enumerate(probes):
        for step, outage in interpreter.outages:
            if is_the_step_of(step, probe, place, material):
                yield probe, outage


def _drawn(requests: dict[tuple[str, str], int], random: Random) -> dict[tuple[str, str], int]:
    """One of the later half of each write's requests. By then it has most likely changed something."""
    counts = {key: min(count, MAX_MODEL_CALLS) for key, count in requests.items()}
    return {key: count - int(random.random() * (count // 2)) for key, count in counts.items()}


class _Probing:
    def __init__(self, stage: Stage, material: Material, values: covering.Values) -> None:
        self._stage = stage
        self._material = material
        self._values: covering.Values | None = values
        """Until the plan is in the evidence."""

    def as_file(self, parts: list[Probe]) -> dict[str, Any]:
        return program_of(parts, self._material)

    def simpler(self, parts: list[Probe]) -> Iterator[list[Probe]]:
        """Probes that share a program share its scopes too."""
        for place, probe in enumerate(parts):
            for plainer in probe.plainer():
                yield [each._replace(scope=plainer.scope) for each in (*parts[:place], plainer, *parts[place + 1 :])]

    def play(self, parts: list[Probe], interpreter: Interpreter, round_: Round) -> None:
        if self._values:
            left_out = {
                name: [each for each in every if each not in self._values[name]] for name, every in DIMENSIONS.items()
            }
            round_.note(PAIRS_PLANNED, pairs=list(covering.seeds_of_pairs(self._values)), left_out=left_out)
        round_.may_be_refused = True
        interpreter.run(self._stage.tools.answerer)
        if not (round_.broken or round_.throttled):
            self._values = None
        if not (round_.broken or interpreter.gave_up):
            made = [
                each for n, each in enumerate(parts) if fact_of(each, n, self._material).name not in interpreter.unmade
            ]
            hit = [probe for probe, outage in _outages(parts, self._material, interpreter) if outage.hit]
            made = [each._replace(fault="none") if each.is_cut and each not in hit else each for each in made]
            round_.note(PAIRS_COVERED, pairs=sorted({pair for probe in made for pair in probe.pairs()}))
