"""`memaccept compare OLD NEW --fail-on-regression`."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from memaccept.contract import InputError
from memaccept.evidence.events import Planned, RoundStarted, RunStarted
from memaccept.judge.layers import OWN
from memaccept.judge.policy import built_in
from memaccept.judge.verdicts import Check
from memaccept.reports.comparison.regression import gate
from memaccept.reports.signoff.audit import Judged
from support.reports import PASSING, Report, broken_at_set_up, changed, events_of, kept_report, renumbered, waiving
from support.signoffs import desk_fixture, edit, reseal  # noqa: F401


def lost(old, new):
    return {each.id: each.verdict for each in gate(old, new).regressions}


def started(name, year, policy=None):
    return Report(changed(events_of(name), RunStarted, started_at=f"{year}-01-01T00:00:00Z"), policy)


def dated(bundle, year):
    was = json.loads((bundle / "result.json").read_bytes())["started_at"]
    edit(bundle / "evidence.jsonl", f'"started_at":"{was}"', f'"started_at":"{year}-01-01T00:00:00Z"')
    reseal(bundle)
    return bundle


def test_only_what_was_kept_can_regress():
    good, bad = started(PASSING, 2020), started("conflict-not-met", 2020)
    assert lost(good, bad) == {
        "no-silent-overwrite": "not-met",
        "rivals-are-kept": "not-met",
        "rivals-are-marked": "not-tested",
    }
    assert lost(good, good) == lost(bad, bad) == lost(bad, good) == {}


def test_a_guarantee_that_the_newer_policy_waives_is_noted_and_is_no_regression():
    policy = waiving("no-silent-overwrite", "rivals-are-kept", "rivals-are-marked")
    found = gate(started(PASSING, 2020), started("conflict-not-met", 2021, policy))
    assert found.regressions == ()
    assert "no-silent-overwrite, rivals-are-kept and rivals-are-marked" in " ".join(found.notes)


def finding(name, **fields):
    return replace(kept_report("conflict-not-met").result.findings[0], id=name, **fields)


def with_findings(*findings):
    """Runs that differ in nothing else, and in which the findings' guarantees are broken."""
    report = kept_report("conflict-not-met")
    return Judged(report.review, replace(report.result, findings=findings))


@pytest.mark.parametrize(
    ("before", "after", "is_new"),
    [
        ("writes-are-lost", "writes-are-lost", False),
        ("writes-are-lost-in-a-race", "writes-are-lost-in-a-race", False),
        ("writes-are-lost", "writes-are-lost-in-a-race", False),
        ("writes-are-lost-in-a-race", "writes-are-lost", True),
        ("writes-are-lost-in-a-race", "writes-are-lost-when-long", True),
        ("ids-cross-scopes", "removals-cross-scopes", True),
    ],
)
def test_a_finding_under_a_broken_guarantee_is_new_unless_the_baseline_took_no_more(before, after, is_new):
    found = gate(with_findings(finding(before)), with_findings(finding(after)))
    assert (found.failed, found.regressions) == (is_new, ())
    assert [each.id for each in found.new_findings] == ([after] if is_new else [])


def test_a_new_finding_that_breaks_nothing_required_is_noted_and_is_no_regression():
    on_disk = finding("deleted-text-is-on-disk", guarantees=("deleted-is-erased",), counts=False)
    found = gate(with_findings(), with_findings(on_disk))
    assert not found.failed
    assert "New, but the newer run's policy doesn't require what it breaks: deleted-text-is-on-disk." in found.notes


def test_a_waived_finding_excuses_the_guarantees_that_it_breaks():
    new = started("conflict-not-met", 2021, waiving("updates-overwrite-unseen", "rivals-are-marked"))
    found = gate(started(PASSING, 2020), new)
    assert not found.failed
    assert "New, but the newer run's policy waives it: updates-overwrite-unseen." in found.notes


def test_a_case_that_only_a_waiver_leaves_without_a_verdict_is_not_lost():
    old = with_findings(finding("updates-overwrite-unseen"))
    emptied, *others = old.result.cases
    result = replace(old.result, cases=tuple(others), not_tested={emptied.id: "It shows nothing either way."})
    waived = finding("updates-overwrite-unseen", waived=True, counts=False, cases=(emptied.id,))
    assert gate(old, Judged(old.review, replace(result, findings=(waived,)))).lost_cases == ()
    assert [case.id for case in gate(old, Judged(old.review, replace(result, findings=()))).lost_cases] == [emptied.id]


def test_a_test_of_the_buyers_own_that_now_fails_is_a_regression():
    old = kept_report(PASSING)
    case, *others = old.result.cases
    failed = replace(case, checks=(Check(OWN, "not-met", "The test's own assertion failed."),))
    new = Judged(old.review, replace(old.result, cases=(failed, *others)))
    assert gate(old, new).reasons == [(case.id, "The test's own assertion failed.")]
    assert not gate(new, new).failed


def test_a_finding_has_gone_only_if_the_newer_run_looked_for_it():
    old = started("conflict-not-met", 2020)
    assert "Gone: updates-overwrite-unseen." in gate(old, started(PASSING, 2021)).notes
    for new in (started("actions-met", 2021), started("conflict-not-met", 2021, built_in("ordering-rule"))):
        found = gate(old, new)
        assert found.gone_findings == ()
        assert "In the baseline, and not looked for again: updates-overwrite-unseen." in found.notes


def test_a_newer_run_that_was_cut_off_in_its_last_case_has_regressed():
    events = events_of(PASSING)
    last_round = max(place for place, event in enumerate(events) if isinstance(event, RoundStarted))
    found = gate(kept_report(PASSING), Report(events[:last_round]))
    assert found.failed
    assert [case.id for case in found.lost_cases] == [events[last_round].case]


def test_a_newer_run_whose_set_up_broke_has_regressed():
    broken = Report(broken_at_set_up(events_of(PASSING)))
    assert lost(kept_report(PASSING), broken)["writes-are-kept"] == "unverified"


def test_a_change_of_policy_hides_no_regression():
    laxer = started("conflict-not-met", 2021, built_in("ordering-rule"))
    assert "rivals-are-kept" in lost(started(PASSING, 2020), laxer)


def test_a_fixture_that_was_edited_hides_no_regression():
    old, events = kept_report("integrity-met"), events_of("integrity-not-met")
    plan = next(event for event in events if isinstance(event, Planned))
    other = plan.fixtures | {"scopes": plan.fixtures["scopes"] | {"description": "Another test."}}
    found = gate(old, Report(changed(events, Planned, fixtures=other)))
    assert {"deleted-stays-gone", "scopes-are-isolated"} <= {each.id for each in found.regressions}
    assert "These fixtures were edited between the runs: scopes." in found.notes


def test_the_cases_of_a_fixture_that_was_dropped_are_a_regression():
    old, events = kept_report("integrity-met"), events_of("integrity-met")
    plan = next(event for event in events if isinstance(event, Planned))
    dropped = [case.id for case in plan.cases if case.fixture == "scopes"]
    events = [event for event in events if getattr(event, "case", None) not in dropped]
    new = Report(renumbered(changed(events, Planned, cases=tuple(c for c in plan.cases if c.id not in dropped))))
    found = gate(old, new)
    assert found.failed
    assert [case.id for case in found.lost_cases] == dropped
    assert not gate(new, old).failed


def test_runs_that_share_no_case_have_lost_every_case():
    old = kept_report(PASSING)
    found = gate(old, kept_report("integrity-met"))
    assert [case.id for case in found.lost_cases] == [case.id for case in old.result.cases]


def test_a_baseline_that_ran_no_case_is_refused():
    with pytest.raises(InputError, match="ran no case"):
        gate(Report(broken_at_set_up(events_of(PASSING))), kept_report(PASSING))


def test_the_wrong_order_is_refused_where_it_matters_unless_the_baseline_is_named(desk):
    old, new = dated(desk.bundle(), 2020), dated(desk.bundle("not-met"), 2021)
    run = desk("compare", new, old, "--fail-on-regression")
    assert run.code == 4
    assert "--baseline" in run.output
    assert "No regression" not in run.output
    assert desk("compare", "--baseline", new, old, "--fail-on-regression").code == 0
    assert desk("compare", old, new, "--baseline", new, "--fail-on-regression").code == 0
    assert desk("compare", new, "--baseline", old, "--fail-on-regression").code == 1
    assert desk("compare", dated(desk.bundle(name="again"), 2022), old, "--fail-on-regression").code == 0


def test_the_command_exits_1_on_a_regression_and_still_writes_its_file(desk):
    old, new = desk.bundle(), desk.bundle("not-met")
    assert desk("compare", old, new, "--fail-on-regression", "-o", "out.json").code == 1
    written = json.loads(Path("out.json").read_bytes())
    assert [run["verdict"] for run in written["runs"]] == ["met", "not-met"]
    assert [each["id"] for each in written["new_findings"]] == ["updates-overwrite-unseen"]
    assert written["regressions"][0]["id"] == "no-silent-overwrite"
    assert desk("compare", old, new, "--fail-on-regression", "-o", "out.md").code == 1
    assert "**Regression: the finding updates-overwrite-unseen is new" in Path("out.md").read_text("utf-8")
    assert desk("compare", old, "--fail-on-regression").code == 4
