"""`memaccept compare` and `memaccept run`."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import running
from support.signoffs import (
    cut_off,
    desk_fixture,  # noqa: F401
    edit,
    forge_met,
    reseal,
)

SHORTLIST = """\
kind: plan
format: 1
rounds: 1
candidates:
  - {name: broken, adapter: broken.py}
  - {name: loses updates, adapter: sqlite, adapter_options: {mode: last-write-wins}}
  - {name: keeps both, adapter: sqlite}
"""
BROKEN = """\
from memaccept.adapters import sqlite

class Broken(sqlite.Sqlite):
    def setup(self):
        raise RuntimeError("no licence")
"""


def row(run, name):
    return next(line for line in run.output.splitlines() if line.startswith(name)).removeprefix(name).split()


def describe_as(bundle, name, version):
    described = json.loads((bundle / "result.json").read_bytes())["candidate"]
    old, new = (json.dumps(d, separators=(",", ":"))[:-1] for d in (described, {"name": name, "version": version}))
    edit(bundle / "evidence.jsonl", old, new)
    reseal(bundle)
    return bundle


def change_setting(bundle, key, value):
    edit(bundle / "evidence.jsonl", '"settings":{', f'"settings":{{"{key}":"{value}",')
    edit(bundle / "inputs/plan.yaml", "kind: plan\n", f"kind: plan\n{key}: {value}\n")
    reseal(bundle)
    return bundle


def test_candidates_stand_side_by_side_with_reasons_and_differences(desk):
    run = desk("compare", desk.bundle(), desk.bundle("not-met"))
    assert run.code == 0
    assert row(run, "no-silent-overwrite") == ["kept", "broken"]
    assert row(run, "updates-overwrite-unseen") == ["not", "found", "serious", "gap"]
    assert row(run, "whole run") == ["met", "not-met"]
    assert "(Casey)" in run.output
    assert "options: none | mode=last-write-wins" in run.output
    assert "Not tested alike" not in run.output
    assert "What changed" not in run.output


@pytest.mark.slow
def test_the_first_screen_has_the_choice_and_a_kept_cell_leads_to_what_was_tried(desk, page):
    desk("compare", describe_as(desk.bundle("not-met"), "<img src=x>[red]", "1"), desk.bundle(), "-o", "out.html")
    page.goto(Path("out.html").absolute().as_uri())
    assert "is closest to what you need" in page.inner_text("#headline")
    assert "2. <img src=x>[red] 1" in page.inner_text("#shortlist")
    assert page.locator("img").count() == 0
    shortlist = page.locator("#shortlist").bounding_box()
    assert shortlist["y"] + shortlist["height"] <= 800
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.click("[data-row=no-silent-overwrite] a")
    assert "Tried with: " in page.inner_text(":target")


def test_no_name_or_verdict_is_split_in_a_narrow_terminal(desk, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    names = [f"A-product-with-a-very-long-name-{number}" for number in range(6)]
    run = desk("compare", *(describe_as(desk.bundle("not-met", name), name, "1") for name in names))
    lines = run.output.splitlines()
    totals = [line.split()[2:] for line in lines if line.startswith("whole run")]
    assert [verdict for line in totals for verdict in line] == ["not-met"] * 6
    assert all(f"[{place}] {name} 1" in lines for place, name in enumerate(names, 1))
    assert row(run, "updates-overwrite-unseen")[:2] == ["serious", "gap"]
    assert max(len(line) for line in lines if line.startswith(("whole run", "updates-overwrite-unseen"))) <= 80


def test_a_different_policy_or_number_of_rounds_is_warned_of(desk):
    run = desk("compare", desk.bundle(), desk.bundle("unplanned"), "-o", "out.html")
    for text in (run.output, Path("out.html").read_text("utf-8")):
        assert "differ in policy: keep-conflict for" in text
        assert "differ in rounds: 2 for" in text


def test_a_different_answerer_is_warned_of(desk):
    run = desk("compare", desk.bundle(), change_setting(desk.bundle(name="other"), "answerer", "candidate"))
    assert "Not tested alike. The runs differ in answerer" in run.output


def test_a_fixture_with_the_same_name_and_other_facts_is_warned_of(desk):
    other = desk.bundle(name="other")
    for name in ("evidence.jsonl", "inputs/fixtures/lantern.yaml"):
        edit(other / name, "Morgan", "Quinn")
    reseal(other)
    assert "different editions of the test “lantern”" in desk("compare", desk.bundle(), other).output


def test_a_fixture_that_only_one_candidate_sat_is_warned_of(desk):
    other = desk.bundle(name="other")
    header, plan, *rest = (other / "evidence.jsonl").read_bytes().splitlines(keepends=True)
    planned = json.loads(plan)
    planned["cases"] = [case for case in planned["cases"] if "fixture" not in case]
    (other / "evidence.jsonl").write_bytes(b"".join([header, json.dumps(planned).encode(), b"\n", *rest]))
    reseal(other)
    assert "met) sat the test “lantern”" in desk("compare", desk.bundle(), other).output


def test_two_versions_of_one_product_show_what_changed(desk):
    old, new = describe_as(desk.bundle(), "Acme", "1.9"), describe_as(desk.bundle("not-met"), "Acme", "1.10")
    run = desk("compare", old, new, "-o", "out.html")
    assert run.output.startswith("What changed in Acme, from 1.9 (old) to 1.10 (new)")
    assert "New: [serious gap] A correction is overwritten without warning" in run.output
    assert "also differ in options" in run.output
    page = Path("out.html").read_text("utf-8")
    assert page.index("What changed in Acme, from 1.9 (old) to 1.10 (new)") < page.index('id="headline"')


def test_runs_of_one_name_are_told_apart_by_version_and_then_by_folder(desk):
    for folder, version in (("a", "1"), ("b", "2"), ("c", "2")):
        bundle = desk.bundle(name=f"{folder}/acme")
        edit(bundle / "evidence.jsonl", '"settings":{', '"settings":{"label":"acme",')
        describe_as(bundle, "Acme", version)
    desk("compare", "a/acme", "b/acme", "c/acme", "-o", "out.json")
    labels = [each["label"] for each in json.loads(Path("out.json").read_bytes())["runs"]]
    assert labels == ["acme (1)", "acme (2) (b/acme)", "acme (2) (c/acme)"]


@pytest.mark.parametrize("name", ["out.html", "out.md"])
def test_the_first_screen_names_the_workflow_whatever_the_buyer_calls_it(desk, name):
    helped = change_setting(desk.bundle(), "workflow", "proposal-log")
    edit(helped / "evidence.jsonl", '"settings":{', '"settings":{"label":"acme",')
    reseal(helped)
    desk("compare", helped, "-o", name)
    assert "through the proposal-log workflow" in Path(name).read_text("utf-8").partition("The order.")[0]


def test_a_version_gets_no_credit_for_a_workflow(desk):
    old, new = (describe_as(desk.bundle("not-met", version), "Acme", version) for version in "12")
    helped = change_setting(describe_as(desk.bundle(), "Acme", "2"), "workflow", "proposal-log")
    run = desk("compare", old, helped, new)
    assert run.output.count("What changed") == 1
    assert "has no new finding, and mends none" in run.output


def test_a_run_that_was_cut_off_is_compared_as_incomplete(desk):
    unfinished = desk.bundle(name="unfinished")
    cut_off(unfinished)
    run = desk("compare", desk.bundle(), unfinished)
    assert row(run, "whole run") == ["met", "unverified"]
    assert "never sealed" in run.output


def test_a_forged_bundle_is_not_compared(desk):
    forged = desk.bundle("not-met")
    forge_met(forged)
    run = desk("compare", desk.bundle(), forged, "-o", "out.html")
    assert (run.code, "the evidence gives not-met" in run.output) == (6, True)
    assert not Path("out.html").exists()


@pytest.mark.slow
def test_run_goes_on_after_a_failure_and_ends_with_the_comparison(cli, tmp_path):
    (tmp_path / "plans").mkdir()
    (tmp_path / "plans/plan.yaml").write_text(SHORTLIST)
    (tmp_path / "plans/broken.py").write_text(BROKEN)
    run = cli("run", "plans/plan.yaml")
    assert (run.code, row(run, "whole run")) == (1, ["met", "not-met", "error"]), run.output
    [folder] = (tmp_path / "acceptance-runs").iterdir()
    assert sorted(path.name for path in folder.iterdir()) == [
        "broken",
        "comparison.html",
        "keeps both",
        "loses updates",
    ]
    assert "no licence" in (folder / "comparison.html").read_text("utf-8")


@pytest.mark.slow
def test_run_exits_0_when_all_are_met_and_never_overwrites(cli, tmp_path):
    (tmp_path / "plan.yaml").write_text("kind: plan\nformat: 1\nadapter: sqlite\nrounds: 1\nbundle: out\n")
    assert cli("run", "plan.yaml").code == 0
    assert (tmp_path / "out/candidate/SHA256SUMS").exists()
    again = cli("run", "plan.yaml")
    assert (again.code, "never overwritten" in again.output) == (4, True)


@pytest.mark.slow
def test_run_checks_every_candidate_before_the_first_starts(cli, tmp_path):
    entries = "[{name: good, adapter: sqlite}, {name: typo, adapter: sqlite, adapter_options: {mdoe: x}}]"
    (tmp_path / "plan.yaml").write_text(f"kind: plan\nformat: 1\ncandidates: {entries}\n")
    run = cli("run", "plan.yaml")
    assert run.code == 4
    assert "typo: " in run.output
    assert "mdoe" in run.output
    assert [path.name for path in tmp_path.iterdir()] == ["plan.yaml"]


@pytest.mark.slow
def test_stopping_run_seals_the_current_candidate_and_starts_no_other(tmp_path):
    entries = "[{name: first, adapter: sqlite}, {name: second, adapter: sqlite}]"
    (tmp_path / "plan.yaml").write_text(f"kind: plan\nformat: 1\nrounds: 100000\ncandidates: {entries}\n")
    command = [sys.executable, "-m", "memaccept", "run", "plan.yaml", "-o", "out"]
    evidence = tmp_path / "out/first/evidence.jsonl"
    with subprocess.Popen(command, cwd=tmp_path, env=running.environment(), stdout=subprocess.PIPE, text=True) as run:
        while run.poll() is None and not (evidence.exists() and b'"case-end"' in evidence.read_bytes()):
            time.sleep(0.05)
        run.send_signal(signal.SIGTERM)
        output = run.communicate(timeout=120)[0]
    assert run.returncode == 1
    assert "first: the run is incomplete" in output
    assert "second has no result: it was not run" in output
    assert (tmp_path / "out/first/SHA256SUMS").exists()
    assert not (tmp_path / "out/second").exists()


def test_a_folder_of_bundles_stands_for_them_in_the_order_that_they_ran(desk):
    bundles = [desk.bundle(name="runs/b"), desk.bundle("not-met", "runs/a"), desk.bundle("unplanned", "runs/c")]
    Path("runs/comparison.html").touch()
    Path("runs/notes").mkdir()
    results = [json.loads((bundle / "result.json").read_bytes()) for bundle in bundles]
    assert desk("compare", "runs", "-o", "out.json").code == 0
    compared = [run["run_id"] for run in json.loads(Path("out.json").read_bytes())["runs"]]
    assert compared == [result["run_id"] for result in sorted(results, key=lambda result: result["started_at"])]
    (bundles[0] / "evidence.jsonl").unlink()
    assert desk("compare", "runs").code == 5
    assert desk("compare", "runs/notes").code == 4
