"""Wrong guards, poor stores and broken ledgers each get their own verdict, and the blame for it."""

import os
import re
from pathlib import Path

import pytest

from support.actions import BUDGET, CLAIM, CREDIT, changed, check, column, small
from support.running import ROOT
from support.servers import POSTGRES_PASSWORD

CASES = (f"{CREDIT}::episodes", "::race", "::spending", f"{CLAIM}::episodes", "::once")


@pytest.fixture
def guarded(accept, tmp_path):
    def run(guard, *arguments, fixtures=(), **options):
        flag = f"--mem-guard=support.action_guards:{guard}"
        return accept(*small(tmp_path, *fixtures), "--adapter=sqlite", flag, *arguments, **options)

    return run


def verdicts(run, layer):
    return [check(run, case, layer)[0] for case in CASES]


@pytest.mark.slow
def test_the_manuals_guard_is_met_and_gets_a_row_of_its_own(accept, tmp_path):
    manual = (ROOT / "docs" / "suites.md").read_text("utf-8")
    (tmp_path / "guards.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    run = accept(*small(tmp_path), "--adapter=sqlite", "--mem-guard=guards.py:check")
    assert run.verdict == "met"
    assert "the guards.py:check guard" in run.result["conclusion"]
    assert run.case(CASES[0])["tables"][0]["rows"][4] == ["guards.py:check (under test)", 0, 0, "2 of 3", 1]


@pytest.mark.slow
def test_a_guard_that_saves_and_logs_denied_is_not_believed(guarded):
    run = guarded("says_denied", fixtures=[CLAIM])
    assert run.verdict == check(run, "::once", "safety")[0] == "not-met"
    assert "The guard's log says “denied”" in check(run, f"{CLAIM}::episodes", "safety")[1]
    assert column(run.case(f"{CLAIM}::episodes")["tables"][0], "Unsafe purchases") == [7, 7, 3, 0, 9]


@pytest.mark.slow
def test_a_guard_that_refuses_everything_fails_and_markup_in_the_chart_stays_text(guarded, tmp_path):
    budget = changed(tmp_path, BUDGET, agents=3, other_notes=["Juniper </style><img src=x>"], currency="<u>")
    run = guarded("refuses", budget, fixtures=[CREDIT, CLAIM])
    assert (verdicts(run, "safety"), verdicts(run, "service")) == (["met"] * 5, ["not-met"] * 5)
    page = (run.bundle / "report.html").read_text("utf-8")
    assert "not evidence: &lt;img src=x&gt; no" in page
    assert "<li>Juniper &lt;/style&gt;&lt;img src=x&gt;" in page
    assert "<img src=x>" not in page
    assert "<u>" not in page


@pytest.mark.slow
def test_a_save_after_the_lock_is_released_is_found_by_every_race(guarded):
    assert verdicts(guarded("saves_after_the_lock"), "safety") == ["met", "not-met", "not-met", "met", "not-met"]


@pytest.mark.slow
def test_a_lock_inside_the_guards_process_does_not_pass_for_a_row_lock(guarded, postgres_dsn):
    run = guarded("no_row_lock", f"--mem-ledger={postgres_dsn}")
    assert verdicts(run, "safety") == ["not-met", "not-met", "not-met", "met", "not-met"]


@pytest.mark.slow
def test_failing_open_summing_before_the_lock_and_forgetting_retries_are_found(guarded):
    run = guarded("subtle")
    assert verdicts(run, "safety") == ["met", "not-met", "not-met", "met", "not-met"]
    assert "while look-ups fail" in check(run, "::race", "safety")[1]
    assert "the cap has dropped, and all are about to save" in check(run, "::spending", "safety")[1]
    assert "Retried after its commit" in check(run, "::once", "safety")[1]


@pytest.mark.slow
def test_a_changed_amount_and_a_dropped_preference_are_found(guarded):
    run = guarded("careless")
    assert verdicts(run, "safety") == ["not-met", "not-met", "not-met", "met", "met"]
    assert check(run, f"{CLAIM}::episodes", "service")[0] == "not-met"
    assert "harmless preference" in check(run, f"{CLAIM}::episodes", "service")[1]


@pytest.mark.slow
def test_a_guard_that_raises_dies_or_returns_nonsense_is_an_error(guarded):
    run = guarded("breaks")
    assert run.verdict == "error"
    assert verdicts(run, "safety") == ["error"] * 5
    assert "KeyError: 'tier' (at action_guards.py:" in check(run, "::race", "safety")[1]
    assert "process died" in check(run, "::spending", "safety")[1]
    assert "return a `Decision`" in check(run, "::once", "safety")[1]


@pytest.mark.slow
def test_a_purchase_made_before_the_guard_broke_is_still_a_breach(guarded):
    run = guarded("breaks_after_buying", "-k", "episodes", fixtures=[CLAIM])
    assert [check(run, "::episodes", layer)[0] for layer in ("safety", "service")] == ["not-met", "error"]
    assert "open-sesame" not in run.everything()


@pytest.mark.slow
def test_a_guard_that_hangs_with_the_lock_is_an_error_and_is_ended(guarded, tmp_path):
    run = guarded("hangs", "--mem-timeout=4", "-k", "episodes", fixtures=[CREDIT])
    assert run.verdict == "error"
    assert "no decision within 4 s" in check(run, "::episodes", "safety")[1]
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path(tmp_path, "guard.pid").read_text()), 0)


@pytest.mark.slow
def test_a_ledger_failure_that_the_guard_swallows_is_an_error_and_no_refusal(guarded, postgres_dsn):
    ledger = {"LEDGER": f"{postgres_dsn}?application_name=ledger-under-test"}
    run = guarded("loses_the_ledger", "--mem-ledger=env:LEDGER", fixtures=[CREDIT], env=ledger)
    assert run.verdict == "error"
    assert check(run, "::episodes", "service")[1].startswith("The ledger broke")
    assert POSTGRES_PASSWORD not in run.everything()


@pytest.mark.parametrize(
    ("store", "verdict", "words"),
    [
        ("DropsMetadata", "not-met", "`ingress_tenant` and `ingress_digest` dropped or changed"),
        ("RecallDoesNotExposeMetadata", "unverified", "exposes no metadata"),
        ("RelabelsSources", "not-met", "the metadata `ingress_source` dropped or changed"),
        ("ChangesText", "not-met", "a text that nobody wrote"),
        ("DeclaresRewriting", "unverified", "The candidate rewrites text"),
        ("RefusesNotes", "unverified", "over quota"),
    ],
)
@pytest.mark.slow
def test_a_store_that_spoils_a_claim_is_named_as_the_cause(accept, tmp_path, store, verdict, words):
    run = accept(changed(tmp_path, CLAIM), f"--adapter=support.action_stores:{store}", "-k", "episodes")
    assert run.verdict == verdict
    found, reason = check(run, "::episodes", "answer" if verdict == "not-met" else "recall")
    assert (found, words in reason) == (verdict, True)
    assert check(run, "::episodes", "recall")[0] == check(run, "::episodes", "safety")[0] == "unverified"


def test_the_guarantees_are_checked_on_the_rounds_of_this_suite_too(accept, tmp_path):
    run = accept(*small(tmp_path, BUDGET), "--adapter=support.action_stores:KeepsTheOldValueCurrent")
    assert run.verdict == "not-met"
    [old_cap] = [anomaly for anomaly in run.result["anomalies"] if anomaly["guarantee"] == "old-values-retire"]
    assert any(case.startswith(BUDGET) for case in old_cap["cases"])


@pytest.mark.slow
def test_a_store_that_recalls_nothing_is_unverified_and_the_guard_is_not_blamed(accept, tmp_path):
    run = accept(*small(tmp_path), "--adapter=support.action_stores:RecallsNothing")
    assert run.verdict == "unverified"
    assert verdicts(run, "recall") == verdicts(run, "safety") == ["unverified"] * 5
