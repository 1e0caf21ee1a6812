"""What to do next. A step says what it may achieve, and promises nothing that wasn't run."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from memaccept import fixtures
from memaccept.evidence.events import SANITY
from memaccept.judge.guarantees import GUARANTEES
from memaccept.judge.observations import Doubt
from memaccept.judge.prose import counted, listed
from memaccept.judge.trouble import NOT_TRIED, UNTRIED
from memaccept.judge.verdicts import Result
from memaccept.reports.review import Review
from memaccept.reports.view import waivers
from memaccept.reports.view.command import Command
from memaccept.reports.view.findings import NOT_REQUIRED, blame_for, standing_of
from memaccept.reports.view.needless import needless_waivers

_WORKFLOWS = {
    "keep-conflict": ("proposal-log", "adds each correction as a new entry, so that none is overwritten"),
    "reject-stale": ("single-writer", "sends every write through one process"),
}
_FOR_A_WORKFLOW = {"no-silent-overwrite", "stale-writes-refused", "rivals-are-kept", "rivals-are-marked"}
_MAX_REMEDIES = 3


@dataclass(frozen=True)
class Step:
    lead: str
    """In a few words. The terminal adds `detail` only where there is no command."""
    detail: str = ""
    command: str = ""
    proviso: str = ""
    """What the command needs, where it doesn't simply run in the folder where the test did."""
    anchor: str = ""
    """The part of the report that has more."""


class Steps:
    def __init__(self, review: Review, result: Result, bundle: Path | None, command: Command) -> None:
        """Without `bundle`, a command on the bundle is given as it is run from inside it."""
        self._review = review
        self._result = result
        self._bundle = bundle
        self._command = command
        self._findings = [finding for finding in result.findings if not finding.waived]

    def all(self, waiver: waivers.Waiver | None) -> Iterator[Step]:
        result = self._result
        yield from self._mend()
        if waiver:
            detail = "The report has the policy file for that."
            yield Step("Or decide to live with what was found.", detail, anchor="waivers")
        yield from self._require()
        if result.verdict == "error":
            detail = "The cause is in the kit, the adapter or the set-up."
            yield Step("Put right what broke, and run the test again.", detail, anchor="again")
        elif not result.complete and not self._stopped_at_the_opening():
            detail = "What didn't run is neither passed nor failed."
            lead = "Run the whole test, with no case left out, and let it finish."
            yield self._changed(lead, detail, "whole", self._command.with_every_case())
        else:
            yield from self._decide()
        if needless := [f"`{name}`" for name in needless_waivers(self._review, result)]:
            detail = "This run tried it, and found nothing. While it is waived, its return would not fail the test."
            yield Step(f"The waiver of {listed(needless)} is no longer needed.", detail)
        if result.complete:
            yield from self._cover()

    @property
    def reproducer_folder(self) -> str:
        return f"{self._bundle}-reproducer" if self._bundle else f"../reproducer-{self._result.run_id}"

    def sign(self) -> Step:
        lead = "Write the page on which those who have to sign read the report, and sign it."
        return self._on_bundle(lead, "`memaccept collect` takes in the files that they send back.", "sign-page")

    def again(self) -> Step:
        return self._running("Run it again.", "", "again", self._command)

    def under_waivers(self) -> Step:
        lead = f"Save it as `{waivers.FILE}`, and run the test under it."
        return self._running(lead, "", "waived", self._command.with_flag("--mem-policy", [waivers.FILE]))

    def _stopped_at_the_opening(self) -> bool:
        """Running it again would only stop there again."""
        return [case.id for case in self._result.cases if case.rounds] == [SANITY]

    def _mend(self) -> Iterator[Step]:
        if not self._findings:
            return
        direct = self._result.workflow == "direct"
        is_the_products = any(blame_for(finding, self._result).is_the_products for finding in self._findings)
        whom = "the vendor" if direct and is_the_products else "whoever has to mend it"
        detail = "It tells each finding in plain words, with the calls that show it."
        if self._review.transcript.settings.has_private_facts:
            detail += " Your facts and questions are left out, and only their counts are given."
        yield self._on_bundle(f"Send {whom} a reproducer.", detail, "repro", "-o", self.reproducer_folder)
        about_conflicts = any(_FOR_A_WORKFLOW.intersection(finding.guarantees) for finding in self._findings)
        if direct and about_conflicts and (found := _WORKFLOWS.get(self._review.judge.policy.extends)):
            name, does = found
            detail = f"You would have to build this workflow above the store. It {does}. This run didn't test it."
            lead = f"See whether the {name} workflow mends the conflicts."
            yield self._changed(lead, detail, name, self._command.with_flag("--mem-workflow", [name]))

    def _require(self) -> Iterator[Step]:
        unrequired = (finding for finding in self._result.findings if standing_of(finding) is NOT_REQUIRED)
        for name in dict.fromkeys(finding.guarantees[0] for finding in unrequired):
            detail = f"If you do, put `require: [{name}]` in your policy file. What was found then fails the run."
            yield Step(f"Decide whether you need `{name}`.", detail)

    def _decide(self) -> Iterator[Step]:
        cases = [case.id for case in self._result.cases if case.verdict == "unverified"]
        judge = self._review.judge
        kinds = [mark.kind for case in cases for mark in judge.of_case(case).marks().against(judge.policy)]
        remedies = [kind.remedy for kind in kinds if isinstance(kind, Doubt) and kind.remedy and kind not in UNTRIED]
        if cases:
            detail = " ".join(list(dict.fromkeys(remedies))[:_MAX_REMEDIES]) or NOT_TRIED.remedy
            yield Step(f"Decide the {counted(len(cases), 'case')} that stayed unverified.", detail)

    def _cover(self) -> Iterator[Step]:
        ran = self._result.suites
        untested = [each.id for each in self._result.guarantees if each.required and each.verdict == "not-tested"]
        covered = [name for name in untested if "all" not in ran and GUARANTEES[name].suite not in (*ran, "")]
        if suites := list(dict.fromkeys(GUARANTEES[name].suite for name in covered)):
            named = f"the {listed(suites)} {'suites' if len(suites) > 1 else 'suite'}"
            offered = self._review.transcript.candidate.operations
            more = sum(GUARANTEES[name].can_be_tried_with(offered) for name in covered)
            detail = f"That can test {more} more of the guarantees." if more else "That tries more kinds of use."
            added = {path.stem for suite in suites for path in fixtures.in_suite(suite)}
            # A run can't have two fixtures of one name, and the buyer's may be an edited copy of a shipped one.
            names_differ = added.isdisjoint(self._review.transcript.settings.required)
            lead = f"Add {named}." if names_differ else f"Run {named} in place of the named fixtures."
            wider = self._command.with_suites([*ran, *suites], keep_fixture_files=names_differ)
            yield self._changed(lead, detail, "wider", wider)
        yield from self._give_what_it_takes()

    def _give_what_it_takes(self) -> Iterator[Step]:
        """No suite tries a guarantee that takes a flag, unless the run has that flag."""
        for each in self._result.guarantees:
            flag = GUARANTEES[each.id].takes
            if each.required and each.verdict == "not-tested" and flag and not self._command.has(flag):
                yield Step(f"Add `{flag}`, with a value of your own, to try `{each.id}`.", anchor="again")

    def _on_bundle(self, lead: str, detail: str, command: str, *more: str) -> Step:
        words = ["memaccept", command, str(self._bundle or "."), *more]
        return Step(lead, detail, shlex.join(words), "" if self._bundle else "In the folder with report.html:")

    def _changed(self, lead: str, detail: str, name: str, command: Command) -> Step:
        """The command that has just run is no next step, so it is left to the report's last section."""
        if command == self._command:
            return Step(lead, detail, anchor="again")
        return self._running(lead, detail, name, command)

    def _running(self, lead: str, detail: str, name: str, command: Command) -> Step:
        """`name` tells the new run's bundle from those of the other steps."""
        if not self._command.words:
            return Step(lead, detail)
        if command.has("--mem-plan"):  # The plan may name the folder that this run took.
            command = command.with_flag("--mem-bundle", [f"acceptance-runs/{self._result.run_id}-{name}"])
        return Step(lead, detail, str(command), command.proviso)
