"""The long form of the sanity check: the same set-up and harness as a run, with no pytest and no bundle."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from memaccept.evidence.events import SANITY, Case, Planned
from memaccept.evidence.log import Log
from memaccept.judge.calls import clip
from memaccept.judge.verdicts import Finding
from memaccept.plugin.flags import effective_plan
from memaccept.plugin.runner import Runner, Stopped
from memaccept.plugin.setup import Setup
from memaccept.plugin.sources import read_sources
from memaccept.reports.review import Review
from memaccept.scenarios.sanity import every_operation

_CASE = Case(id="operations", scenario="operations", sessions=1)


def check_adapter(
    adapter: str, options: Sequence[str], timeout: float, say: Callable[[str], None]
) -> list[tuple[str, Finding]]:
    """What was found, by operation."""
    plan = effective_plan({"adapter": adapter, "adapter_options": options, "timeout": timeout}, [])
    setup = Setup(read_sources(plan, own_tests=True, command="", label=""))
    review = Review(setup.policy, what_if=False)
    log = Log(lambda line: None, setup.redactor, review.feed)
    setup.begin(log)
    log.record(Planned(cases=(_CASE,)))
    runner = Runner(setup, log, review, say)
    try:
        with suppress(Stopped):
            harness = runner.ready()
            with runner.case(harness, _CASE.id):
                every_operation(harness)
    finally:
        runner.close()
    found = []
    for case in (review.judge.case(case_id) for case_id in (SANITY, _CASE.id)):
        for round_ in review.rounds(case.id).values():
            for check in case.checks:
                calls = tuple(call for call in round_.calls if call.seq in check.calls)
                name = "add and update" if (case.id, check.layer) == (SANITY, "writes") else check.layer
                found.append((name, Finding(check.verdict, check.reason, calls)))
    problems = [problem.message for problem in review.transcript.problems if problem.case is None]
    return found + [("set-up", Finding("error", clip(message))) for message in problems]
