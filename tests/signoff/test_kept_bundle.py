"""Bundles that earlier releases sealed and people signed. These tests may never be loosened."""

import json
import shutil
from pathlib import Path

import pytest

from memaccept.evidence import log
from memaccept.judge.policy import load_policy
from memaccept.reports.review import Review
from support.running import TESTS
from support.signoffs import answers, desk_fixture  # noqa: F401

KEPT = sorted((TESTS / "kept").iterdir())
SUITES = sorted(TESTS.glob("kept/*/suites/*.tar.xz"))
CORRECTED = {
    # The evidence of both shows a breach, and release 0.1.0 didn't look for it there.
    "0.1.0/integrity-unverified": {"bystanders::beside-a-conflict": "not-met", "corrections::late-proposal": "not-met"},
}
"""The cases whose sealed verdict was wrong, each with the right one. The runs' own verdicts stand."""


@pytest.fixture(params=KEPT, ids=lambda path: path.name)
def kept(request):
    return request.param


@pytest.fixture
def later(desk, monkeypatch):
    monkeypatch.setattr("memaccept.judge.run.__version__", "999.0")
    return desk


def name_of(archive):
    return f"{archive.parent.parent.name}/{archive.name.removesuffix('.tar.xz')}"


def test_a_bundle_of_format_1_is_kept():
    assert 1 in [json.loads((path / "bundle" / "result.json").read_bytes())["format"] for path in KEPT]


def test_a_later_release_finds_it_intact_and_accepted_with_the_same_verdicts(later, kept):
    run = later("verify", kept / "bundle", "--allowed-signers", kept / "allowed_signers")
    assert (run.code, answers(run)) == (0, ("yes", "yes, the verdicts only", "yes, with conditions")), run.output
    assert "verdict: met" in run.output


def test_a_later_release_reports_on_it_and_compares_it(later, kept):
    assert later("report", kept / "bundle", "--allowed-signers", kept / "allowed_signers", "-o", "a.html").code == 0
    page = Path("a.html").read_text("utf-8")
    assert page.count('data-signed="yes"') == 2
    assert "Repeat the run before go-live – on PostgreSQL." in page
    assert later("compare", kept / "bundle", "-o", "c.html").code == 0
    assert 'data-verdict="met"' in Path("c.html").read_text("utf-8")


def test_a_change_of_wording_comes_with_a_new_version(desk, kept):
    """Under the same version number, `verify` would take users' honest bundles for edited ones."""
    run = desk("verify", kept / "bundle", "--intact-only")
    assert run.code == 0, f"Raise the version; if it is unreleased, run support/make_kept_bundle.py.\n{run.output}"


@pytest.mark.parametrize("archive", SUITES, ids=name_of)
def test_every_suites_bundle_opens_with_the_verdicts_that_were_sealed(desk, archive):
    shutil.unpack_archive(archive, desk.folder)
    bundle, corrected = desk.folder / name_of(archive).partition("/")[2], CORRECTED.get(name_of(archive), {})
    trusted = ("--allowed-signers", archive.with_name("allowed_signers"))

    run = desk("verify", bundle, *trusted)
    assert answers(run)[:2] == ("yes", "yes, the verdicts only"), run.output
    assert answers(run)[2].startswith("yes"), run.output
    assert run.code == 0, run.output
    assert desk("report", bundle, *trusted, "-o", "report.html").code == 0
    assert 'data-signed="yes"' in Path("report.html").read_text("utf-8")

    sealed = json.loads((bundle / "result.json").read_bytes())
    today = Review.of(log.read(bundle / "evidence.jsonl"), load_policy(str(bundle / "inputs" / "policy.yaml"))).finish()
    assert today.verdict == sealed["verdict"]
    verdicts = {case["id"]: case["verdict"] for case in sealed["cases"]}
    assert {case.id: case.verdict for case in today.cases} == verdicts | corrected
