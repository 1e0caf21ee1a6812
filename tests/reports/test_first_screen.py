"""What happened, the sheet of guarantees, and what to do next."""

import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from memaccept.evidence.events import Candidate, Control, OwnCode, RoundStarted
from memaccept.evidence.redaction import MASK
from memaccept.judge.guarantees import GUARANTEES
from support.reports import (
    PASSING,
    Report,
    broken_at_set_up,
    changed,
    events_of,
    interrupted,
    kept_report,
    policy_of,
    waiving,
    with_settings,
)

LOST_UPDATE = ("no-silent-overwrite", "rivals-are-kept")


def commands(report):
    return [shlex.split(step.command) for step in report.view.steps_to_signing if step.command]


def test_a_lost_update_is_told_in_everyday_words():
    story = "Both were told that it was saved. One change replaced the other, and nobody was warned."
    assert kept_report("conflict-not-met").lacking(story) == []


def test_the_sheet_has_every_guarantee_once_with_the_broken_ones_first():
    view = kept_report("conflict-not-met").view
    groups = {status: [line.guarantee.id for line in lines] for status, lines in view.by_status.items()}
    assert list(groups) == ["broken", "kept", "not tested"]
    assert tuple(groups["broken"]) == LOST_UPDATE
    outside = [line.guarantee.id for line in view.outside_the_policy]
    assert sorted([*outside, *(name for names in groups.values() for name in names)]) == sorted(GUARANTEES)
    assert {line.name: line.verdict for line in view.policies} == {
        "keep-conflict": "not-met",
        "reject-stale": "not-met",
        "ordering-rule": "met",
    }


def test_a_pass_says_how_much_was_not_tested():
    assert kept_report(PASSING).view.account.endswith("in the policy, 10 were kept and 7 were not tested.")


def test_a_pass_that_a_workflow_earned_is_titled_so():
    report = kept_report("conflict-workflow")
    assert report.result.verdict == "met"
    assert report.view.title.endswith("through the proposal-log workflow")
    assert report.lacking("The pass belongs to the workflow") == []


def test_the_buyers_code_is_credited_by_name_and_digest():
    code = (OwnCode("adapter", "ours.py:Locked", "ab" * 32, "sqlite"), OwnCode("answerer", "bot.py:ask", "cd" * 32))
    report = Report(with_settings(events_of(PASSING), own_code=code))
    assert report.lacking("ours.py:Locked, which is not the shipped sqlite adapter") == []
    assert report.lacking("with answers by bot.py:ask") == []
    assert "used directly" not in report.result.conclusion
    assert report.view.title.endswith("through ours.py:Locked")
    assert report.lacking("ab" * 32) == report.lacking("cd" * 32) == ["terminal"]


def test_an_interrupted_run_counts_its_rounds_and_offers_no_waiver():
    events = interrupted(events_of("conflict-not-met"), 2000)
    ran = sum(isinstance(event, RoundStarted) and "quick" in event.case for event in events)
    report = Report(events)
    assert report.lacking(f"{ran} of 2,000 rounds") == []
    assert "(incomplete run)" in report.view.headline
    assert report.view.waiver is None
    assert "let it finish" in report.view.steps[-1].lead


def test_an_error_blames_nobody_and_sends_no_reproducer():
    report = Report(broken_at_set_up(events_of(PASSING)))
    assert report.result.verdict == "error"
    assert report.lacking("says nothing for or against the product") == report.lacking("o licence") == []
    assert [(step.command, step.anchor) for step in report.view.steps] == [("", "again")]


def test_an_undecided_case_says_what_would_decide_it():
    steps = kept_report("integrity-unverified").view.steps
    assert "needs a complete listing" in next(step.detail for step in steps if step.lead.startswith("Decide"))


def test_a_failure_leads_to_a_reproducer_a_workflow_and_the_other_suites():
    repro, workflow, wider = commands(kept_report("conflict-not-met"))
    assert repro[:4] == ["memaccept", "repro", ".", "-o"]
    assert {"--adapter-option=mode=last-write-wins", "--mem-workflow=proposal-log"} <= set(workflow)
    suites = [word.partition("=")[2] for word in wider if word.startswith("--mem-suite=")]
    assert suites == ["conflict", "integrity", "explore", "actions"]


def test_a_wider_run_is_not_said_to_test_a_guarantee_that_the_adapter_has_no_operation_for():
    def more_guarantees(*operations):
        events = changed(events_of("conflict-not-met"), Candidate, operations=("records", "history", *operations))
        [step] = [step for step in Report(events).view.steps if step.detail.endswith("more of the guarantees.")]
        return int(step.detail.split()[3])

    assert more_guarantees() == more_guarantees("recall_where") - 1


def test_a_command_with_a_masked_secret_says_so():
    events = with_settings(events_of(PASSING), command=f"pytest --adapter=x '--adapter-option=key={MASK}'")
    assert MASK in Report(events).view.steps[0].proviso


def test_next_steps_keep_a_selection_but_for_the_one_that_runs_the_whole_test():
    typed = "pytest ours.yaml::quick -k 'not forced' --maxfail 1 --adapter=x"
    _, workflow, whole = commands(
        Report(with_settings(interrupted(events_of("conflict-not-met"), 2000), command=typed))
    )
    assert workflow == [*shlex.split(typed), "--mem-workflow=proposal-log"]
    assert whole == ["pytest", "ours.yaml", "--adapter=x"]


@pytest.mark.parametrize("name", ["conflict-not-met", "integrity-unverified"])
def test_no_next_step_is_the_same_command_again(name):
    for report in (kept_report(name), Report(interrupted(events_of(name), 2000))):
        assert shlex.split(report.view.settings.command) not in commands(report)


def test_a_page_says_where_a_folder_is_left_out_and_the_terminal_has_the_folder():
    report = Report(with_settings(events_of(PASSING), command="pytest '--adapter=[folder]/ours.py'"))
    assert report.view.again.proviso == "With your own value in place of [folder]:"
    assert report.view.again.proviso in report.html.partition('<h2 id="again">')[2]
    in_terminal = replace(report.view, typed_command="pytest --adapter=/opt/ours.py")
    assert in_terminal.steps[0].command.startswith("pytest --adapter=/opt/ours.py ")


def test_the_terminal_wraps_no_command_path_or_case():
    bundle = Path("/a folder") / ("long" * 40)
    report = kept_report("integrity-not-met")
    lines = report.terminal(bundle).splitlines()
    assert f"report: {bundle}/report.html" in lines
    repro = next(line for line in lines if "memaccept repro" in line)
    assert shlex.split(repro) == ["memaccept", "repro", str(bundle), "-o", f"{bundle}-reproducer"]
    for finding in report.result.findings:
        assert any(f" {finding.case}: {finding.example}" in line for line in lines)


def test_the_offered_waiver_gives_the_verdict_that_it_promises():
    offer = kept_report("conflict-not-met").view.waiver
    policy = policy_of(offer.text)
    waived = Report(events_of("conflict-not-met"), policy)
    assert (policy.waive, offer.verdict, waived.result.verdict) == (("updates-overwrite-unseen",), "met", "met")
    assert waived.view.waiver is None
    assert [line.guarantee.id for line in waived.view.by_status["waived"]] == list(LOST_UPDATE)
    assert waived.lacking("The policy waives updates-overwrite-unseen.") == []
    assert waived.lacking("no longer needed") == ["html", "markdown", "terminal"]


def test_a_waiver_promises_no_pass_where_cases_stay_undecided():
    offer = kept_report("integrity-unverified").view.waiver
    again = Report(events_of("integrity-unverified"), policy_of(offer.text))
    assert offer.verdict == again.result.verdict == "unverified"


def test_the_offer_keeps_the_waivers_that_the_policy_has():
    report = Report(events_of("conflict-not-met"), waiving("rivals-are-kept", "no-duplicates"))
    assert policy_of(report.view.waiver.text).waive == ("rivals-are-kept", "no-duplicates", "updates-overwrite-unseen")


def test_only_a_waiver_of_a_kept_guarantee_is_no_longer_needed():
    report = Report(events_of(PASSING), waiving("rivals-are-kept", "no-duplicates"))
    assert report.lacking("is no longer needed") == []
    assert report.view.steps[0].lead == "The waiver of `rivals-are-kept` is no longer needed."


@pytest.mark.parametrize(("exposed", "silent"), [(3, []), (38, ["html", "markdown", "terminal"])])
@pytest.mark.parametrize("name", [PASSING, "conflict-not-met"])
def test_a_blunt_control_is_a_warning_and_leaves_the_verdict(name, exposed, silent):
    report = Report(changed(events_of(name), Control, exposed=exposed))
    assert report.result.verdict == kept_report(name).result.verdict
    assert report.lacking("The machine was too busy") == silent
