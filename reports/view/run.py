"""All that the templates of one run are given."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from memaccept.contract import Description
from memaccept.evidence.events import RunStarted, Settings
from memaccept.judge.conclusion import name_of, tested
from memaccept.judge.goals import Goal
from memaccept.judge.model.usage import usage_of
from memaccept.judge.policy import Policy
from memaccept.judge.prose import counted, listed
from memaccept.judge.verdicts import Result, Table
from memaccept.reports.found import smallest_programs
from memaccept.reports.latency import Latency
from memaccept.reports.review import Review
from memaccept.reports.text import configuration_of
from memaccept.reports.unclear import UnclearAnswer
from memaccept.reports.view import waivers
from memaccept.reports.view.account import account
from memaccept.reports.view.cases import CaseView, case_views
from memaccept.reports.view.command import Command
from memaccept.reports.view.counts import counts
from memaccept.reports.view.exhibits import Trouble, troubles
from memaccept.reports.view.findings import FindingView, Standing, buyers_code_at_fault, by_standing, finding_view
from memaccept.reports.view.grader import GraderView, grader_view
from memaccept.reports.view.grid import Grid, grids
from memaccept.reports.view.own_data import OwnDataView, own_data_view
from memaccept.reports.view.sheet import PolicyLine, SheetLine, Status, by_status, policy_lines, sheet
from memaccept.reports.view.steps import Step, Steps
from memaccept.reports.view.wording import ANSWERERS, LAYERS, VERDICTS


@dataclass(frozen=True)
class RunView:
    """Each part is worked out when it is first shown, so that the terminal doesn't pay for the page."""

    _review: Review
    result: Result
    bundle: Path | None = None
    """Where the bundle is, for the terminal. A document reads the same wherever the folder is moved."""
    typed_command: str = ""
    """The run's command with the folders that the evidence leaves out, for the terminal."""

    @property
    def header(self) -> RunStarted | None:
        return self._review.transcript.header

    @property
    def settings(self) -> Settings:
        return self._review.transcript.settings

    @property
    def description(self) -> Description:
        return self._review.transcript.candidate.description

    @property
    def policy(self) -> Policy:
        return self._review.judge.policy

    @property
    def uses_policy(self) -> bool:
        return any(Goal.of(case).depends_on_policy for case in self._review.transcript.cases.values())

    @property
    def title(self) -> str:
        """What was tested. It names the workflow, since a verdict may be the workflow's doing."""
        return tested(self._review.transcript)

    @property
    def headline(self) -> str:
        verdict, gloss = self.result.verdict, VERDICTS[self.result.verdict]
        if verdict == "met" and self.result.findings:
            groups = by_standing(self.result.findings).items()
            gloss = "it passed, with " + listed(f"{counted(len(group), 'finding')} {of.label}" for of, group in groups)
        elif verdict == "met" and self.policy.waive:
            gloss = "it passed, with waivers"
        if verdict == "not-met" and self.failed_in_its_place:
            gloss = f"{self.failed_in_its_place} failed this test, and not the product"
        incomplete = "" if self.result.complete else " (incomplete run)"
        return f"{verdict.replace('-', ' ').capitalize()}{incomplete}: {gloss}"

    @property
    def failed_in_its_place(self) -> str:
        """The buyer's code, where all that counts was found against that and nothing against the product."""
        return buyers_code_at_fault(each for each in self.result.findings if each.counts)

    @property
    def setup(self) -> str:
        settings = self.settings
        workflow = name_of(settings, "workflow")
        above = "No workflow above the store" if workflow == "direct" else f"The {workflow} workflow above the store"
        guard = f"; actions checked by the {settings.guard} guard" if settings.guard else ""
        answerer = f"the model {settings.model}" if settings.model else name_of(settings, "answerer")
        model = f"; the product's model was at {settings.upstream}" if settings.upstream else ""
        model = "; a scripted stand-in played the product's model" if settings.stand_in else model
        return f"{above}; questions answered by {ANSWERERS.get(answerer, answerer)}{guard}{model}."

    @property
    def configuration(self) -> str:
        return configuration_of(self.description)

    @cached_property
    def findings(self) -> tuple[FindingView, ...]:
        """Worst first, and those that are waived last."""
        programs = smallest_programs(self._review)
        return tuple(finding_view(self._review, self.result, each, programs) for each in self.result.findings)

    @property
    def findings_by_standing(self) -> dict[Standing, list[FindingView]]:
        views = {view.finding.id: view for view in self.findings}
        return {of: [views[each.id] for each in group] for of, group in by_standing(self.result.findings).items()}

    @property
    def counts(self) -> list[str]:
        return counts(self._review, self.result)

    @cached_property
    def own_data(self) -> OwnDataView | None:
        return own_data_view(self._review.transcript, self.result, self.policy)

    @property
    def deciding(self) -> list[FindingView]:
        """The findings that decide the verdict."""
        return [each for each in self.findings if each.finding.counts]

    @cached_property
    def troubles(self) -> tuple[Trouble, ...]:
        return tuple(troubles(self._review, self.result))

    @property
    def reproducer_folder(self) -> str:
        return self._steps.reproducer_folder

    @property
    def account(self) -> str:
        return account(self._review, self.result, next(iter(self.deciding), None))

    @cached_property
    def sheet(self) -> tuple[SheetLine, ...]:
        return sheet(self.result)

    @property
    def by_status(self) -> dict[Status, list[SheetLine]]:
        return by_status(self.sheet)

    @property
    def sheet_in_order(self) -> list[SheetLine]:
        """The bad news first, and what the policy doesn't require last."""
        return [*(line for lines in self.by_status.values() for line in lines), *self.outside_the_policy]

    @property
    def outside_the_policy(self) -> list[SheetLine]:
        return [line for line in self.sheet if not line.in_policy]

    @property
    def warning(self) -> str:
        """That the races were too blunt for "kept" to mean much."""
        return self.result.limits[0] if self.result.control and self.result.control.blunt else ""

    @cached_property
    def policies(self) -> tuple[PolicyLine, ...]:
        return policy_lines(self._review, self.result)

    @property
    def other_policies(self) -> list[PolicyLine]:
        """Those that the evidence says something about."""
        ran = any(case.rounds for case in self.result.cases)
        return [
            line for line in self.policies if ran and line.name != self.policy.name and line.verdict != "not-tested"
        ]

    @cached_property
    def waiver(self) -> waivers.Waiver | None:
        return waivers.waiver(self._review, self.result)

    @property
    def steps(self) -> list[Step]:
        return list(self._steps.all(self.waiver))

    @property
    def steps_to_signing(self) -> list[Step]:
        """For every document but the acceptance report itself."""
        return [*self.steps, self._steps.sign()] if self.result.verdict == "met" else self.steps

    @property
    def waiver_step(self) -> Step:
        return self._steps.under_waivers()

    @property
    def again(self) -> Step:
        return self._steps.again()

    @property
    def _steps(self) -> Steps:
        command = Command.parsed(self.typed_command or self.settings.command)
        return Steps(self._review, self.result, self.bundle, command)

    @property
    def latencies(self) -> tuple[Latency, ...]:
        return self._review.latencies.figures()

    @property
    def throttling(self) -> str:
        calls, rounds = sum(each.throttled for each in self.latencies), self._review.throttled_rounds.total()
        redone = f" A write was throttled in {counted(rounds, 'round')}, of which only the breaches count."
        return f"The candidate throttled {counted(calls, 'call')}.{redone if rounds else ''}" if calls else ""

    @property
    def model_table(self) -> Table | None:
        return self._review.model_usages.table()

    @cached_property
    def model_usage(self) -> dict[int, str]:
        """By a call's event number, the model calls and tokens that it took, in words."""
        rounds = (round_ for case in self._review.transcript.cases for round_ in self._review.rounds(case).values())
        return {call.seq: str(usage_of(call, each)) for each in rounds if each.model_calls for call in each.calls}

    @property
    def unclear_answers(self) -> list[tuple[UnclearAnswer, int]]:
        """Each with the number of times that it was given."""
        return list(self._review.unclear_answers.items())

    @cached_property
    def grader(self) -> GraderView | None:
        return grader_view(self._review)

    @cached_property
    def cases(self) -> dict[str, CaseView]:
        return case_views(self._review, self.result)

    @property
    def layers(self) -> dict[str, str]:
        """What each layer of the run's cases means."""
        used = {check.layer for case in self.result.cases for check in case.checks}
        return {layer: meaning for layer, meaning in LAYERS.items() if layer in used}

    @property
    def grids(self) -> list[Grid]:
        return grids(self.result.cases)
