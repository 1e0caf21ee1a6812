"""A workload that a user writes as data. `parts.program_file` has its keys."""

from collections.abc import Iterator
from dataclasses import replace

from memaccept.evidence.events import Aim, Case, Settings
from memaccept.workloads.parts.faults import why_it_cannot_fail
from memaccept.workloads.parts.interpreter import Interpreter
from memaccept.workloads.parts.program_file import ProgramFile, why_no_holds
from memaccept.workloads.parts.scenario import ProgramCase, Scenario, run_programs
from memaccept.workloads.parts.stage import Stage

_RACES = 6
_LONG_WAIT_SECONDS = 1


class Fixture(ProgramFile, Scenario):
    def program_cases(self) -> list[ProgramCase]:
        program = self.program
        aim = Aim(
            ("writes-are-kept",),
            tuple(fact for fact in program.facts.values() if fact.values),
            race=program.races,
            tries_all=True,
            controlled=program.needs_a_model,
        )
        label, rounds = ("racing", _RACES) if any(step.together for step in self.steps) else ("sequential", 1)
        return [ProgramCase("program", self.description or self.name, aim, {label: program}, self.rounds or rounds)]

    def cases(self, settings: Settings) -> list[Case]:
        if self.not_tested(settings):
            return []
        [case], program = self.program_cases(), self.program
        # One that runs only as part of a suite may not apply to a candidate, and must not lower that suite then.
        aim = replace(case.aim, if_undecided="unverified" if self.name in settings.required else "not-tested")
        has_a_long_wait = any((step.wait or 0) >= _LONG_WAIT_SECONDS for step in self.steps)
        waits = case.rounds == 1 and has_a_long_wait and not program.races
        return [replace(self.planned(case), aim=aim, sessions=len(program.sessions), rounds=1, waits=waits)]

    def not_tested(self, settings: Settings) -> list[str]:
        reason = self.why_it_cannot_run(settings)
        return [f"The fixture {self.name} was not tested, because {reason}."] if reason else []

    def why_it_cannot_run(self, settings: Settings) -> str:
        reasons = [why_it_cannot_fail(part, settings) for part in sorted(self.program.failing)]
        if self.needs_a_model:
            reasons.insert(0, why_no_holds(settings))
        return next(filter(None, reasons), "")


run = run_programs


def run_around_waits(stage: Stage, fixture: Fixture, case: Case) -> Iterator[None]:
    """For a case that `waits`: the same, but it yields at each wait, and other cases can run meanwhile."""
    with stage.harness.round("sequential") as round_:
        for _ in Interpreter(stage, round_, fixture.program, 0).play(stage.tools.answerer):
            with round_.set_aside():
                yield
