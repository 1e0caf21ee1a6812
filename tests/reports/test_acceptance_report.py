"""`memaccept report`."""

import json
import os
import re
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import pytest

from memaccept.evidence.encoding import encode
from memaccept.evidence.log import read
from support.kept import kept_bundle
from support.reports import with_unclear_answers
from support.signoffs import (
    contents,
    cut_off,
    desk_fixture,  # noqa: F401
    edit,
    forge_met,
    needs,
    reseal,
)

FROM_THE_PLAN = (
    "Example Logistics Ltd",
    "Choose the shared memory store",
    "No acknowledged update may disappear",
    "production will use PostgreSQL",
    "More than two writers were not tested",
)
MARKUP = "<script>document.title='run'</script> [x](javascript:1) | **Signed** <img src=x>"


def report(desk, bundle, name, *more, code=0):
    run = desk("report", bundle, "-o", name, *more)
    assert run.code == code, run.output
    return Path(name).read_text("utf-8", "replace")


def pdf_text(path):
    return " ".join(subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True, check=True).stdout.split())


def pdf_pages(path):
    """The lines of each page, from its header to its footer."""
    text = subprocess.run(["pdftotext", "-layout", path, "-"], capture_output=True, text=True, check=True).stdout
    return [[line.strip() for line in page.splitlines() if line.strip()] for page in text.split("\f")[:-1]]


@pytest.fixture
def weasyprint():
    try:
        return pytest.importorskip("weasyprint")
    except OSError:
        pytest.skip("needs the Pango library")


@pytest.mark.parametrize("name", ["out.html", "out.md"])
def test_the_report_states_the_plan_and_the_verified_signatures(desk, name):
    bundle = desk.signed()
    before = contents(bundle)
    text = report(desk, bundle, name, "--allowed-signers", desk.allowed)
    assert [part for part in (*FROM_THE_PLAN, sha256(before["SHA256SUMS"]).hexdigest()) if part not in text] == []
    assert text.count("Signed: accepted") == 2
    assert contents(bundle) == before


@pytest.mark.parametrize("name", ["out.html", "out.md"])
def test_the_report_names_the_findings_that_its_signers_accept(desk, name):
    bundle = desk.bundle("not-met")
    for signer in ("dana", "sam"):
        desk.sign(bundle, signer, "accept-with-conditions", "--note", "With one writer only.")
    text = re.sub("</?code>|`", "", report(desk, bundle, name, "--allowed-signers", desk.allowed))
    assert "The signers accept 1 finding: updates-overwrite-unseen." in text
    assert "accepts the findings in it: updates-overwrite-unseen." in text
    assert "The sealed result doesn't name" not in text
    assert "The signers accept" not in report(desk, bundle, name)


def test_no_signer_is_said_to_accept_a_finding_that_the_sealed_result_lacks(desk):
    text = report(desk, kept_bundle("conflict-not-met", desk.folder), "out.md")
    assert "The sealed result doesn't name updates-overwrite-unseen" in text
    assert "accepts the findings" not in text


@pytest.mark.parametrize("name", ["out.html", "out.md"])
def test_only_a_verified_signature_is_shown_as_signed(desk, name):
    bundle = desk.bundle()
    desk.sign(bundle, "dana")
    desk.sign(bundle, "sam", "reject", "--note", "Trust me.", key="mallory")
    unchecked = report(desk, bundle, name)
    assert "Signed:" not in unchecked
    assert "Rejection recorded, not checked" in unchecked
    checked = report(desk, bundle, name, "--allowed-signers", desk.allowed)
    assert checked.count("Signed:") == 1
    assert "Not accepted" in checked
    assert "Unverified: rejected" in checked
    assert "its key is not listed" in checked
    assert "Trust me." not in checked


@pytest.mark.parametrize("name", ["out.html", "out.md"])
def test_the_signers_are_shown_an_unclear_answer(desk, name):
    bundle = desk.bundle()
    evidence = bundle / "evidence.jsonl"
    evidence.write_bytes(b"".join(encode(event) + b"\n" for event in with_unclear_answers(read(evidence))))
    reseal(bundle)
    listed = report(desk, bundle, name).partition("Unclear answers, for the signers to read")[2]
    assert "Hm, let me think." in listed
    assert "That Casey and Riley are in dispute." in listed


def test_without_an_output_the_report_goes_beside_the_bundle(desk, monkeypatch):
    bundle = desk.bundle()
    monkeypatch.chdir(bundle)
    assert desk("report", ".").code == 0
    assert "Not signed" in (desk.folder / "met-acceptance.html").read_text("utf-8")
    assert desk("verify", ".", "--intact-only").code == 0


def test_no_output_lands_in_a_bundle_by_any_route(desk):
    bundle, other = desk.bundle(), desk.bundle("not-met")
    before = contents(bundle), contents(other)
    os.symlink(bundle / "report.html", "link.html")
    os.symlink(bundle, "folder")
    for target in ("met/report.html", "met/inputs/new/a.md", "not-met/result.json", "link.html", "folder/a.html"):
        run = desk("report", bundle, "-o", target)
        assert (run.code, "is inside the bundle" in run.output) == (4, True)
    assert desk("compare", bundle, "-o", "met/report.html").code == 4
    os.link(bundle / "report.html", "hard.html")
    assert desk("report", bundle, "-o", "hard.html").code == 4
    assert (contents(bundle), contents(other)) == before


def test_an_unknown_format_is_refused(desk):
    run = desk("report", desk.bundle(), "-o", "out.docx")
    assert (run.code, ".html, .md, .pdf or .json" in run.output) == (4, True)


@pytest.mark.parametrize("name", ["out.html", "out.md"])
def test_another_policy_is_marked_as_a_what_if_and_carries_no_signatures(desk, name):
    bundle = desk.signed()
    text = report(desk, bundle, name, "--policy", "reject-stale", "--allowed-signers", desk.allowed)
    assert "What-if: not an acceptance report" in text
    assert "did not meet the reject-stale policy" in text
    assert "agreed beforehand is keep-conflict, and the verdict under it is met" in text
    assert "Signed:" not in text
    assert "Accepted" not in text
    assert "What-if" not in report(desk, bundle, name, "--policy", "keep-conflict")


def test_a_run_that_was_cut_off_is_shown_as_incomplete(desk):
    bundle = desk.bundle()
    cut_off(bundle)
    text = report(desk, bundle, "out.html")
    assert 'data-verdict="unverified"' in text
    assert "(incomplete run)" in text
    assert desk("report", bundle, "-o", "out.json").code == 5


def test_deleting_the_sums_does_not_leave_a_met_report(desk):
    bundle = desk.bundle()
    (bundle / "SHA256SUMS").unlink()
    text = report(desk, bundle, "out.html")
    assert 'data-verdict="unverified"' in text
    assert "never sealed" in text


def test_a_tampered_bundle_gets_no_report(desk):
    bundle = desk.signed()
    edit(bundle / "evidence.jsonl", "Example Logistics", "Example Freight")
    run = desk("report", bundle, "-o", "out.html")
    assert (run.code, "evidence.jsonl was changed" in run.output) == (5, True)
    assert not Path("out.html").exists()


def test_a_forged_result_is_reported_as_not_reproduced(desk):
    bundle = desk.bundle("not-met")
    forge_met(bundle)
    text = report(desk, bundle, "out.html", code=6)
    assert "Not reproduced: do not rely on this bundle" in text
    assert "data-verdict" not in text
    assert desk("report", bundle, "-o", "out.json").code == 6
    assert not Path("out.json").exists()


@pytest.mark.parametrize(("verdict", "result"), [("met", "PASSED"), ("not-met", "FAILED"), ("unverified", "FAILED")])
def test_only_met_is_passed_in_the_in_toto_statement(desk, verdict, result):
    bundle = desk.bundle("not-met" if verdict == "not-met" else "met")
    if verdict == "unverified":
        edit(bundle / "evidence.jsonl", '"type":"end",', '"type":"end","interrupted":"it was interrupted",')
        reseal(bundle)
    statement, files = json.loads(report(desk, bundle, "out.json")), contents(bundle)
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["predicateType"] == "https://in-toto.io/attestation/test-result/v0.1"
    [subject], predicate = statement["subject"], statement["predicate"]
    assert (predicate["result"], subject["annotations"]["verdict"]) == (result, verdict)
    assert len(predicate["failedTests" if verdict == "not-met" else "passedTests"]) == 6
    assert "inputs/policy.yaml" in [resource["name"] for resource in predicate["configuration"]]
    for resource in (subject, *predicate["configuration"]):
        assert resource["digest"] == {"sha256": sha256(files[resource["name"]]).hexdigest()}


def test_a_what_if_has_no_in_toto_statement(desk):
    assert desk("report", desk.bundle(), "--policy", "reject-stale", "-o", "out.json").code == 4


@pytest.mark.slow
def test_a_note_stays_text_and_the_page_fits_a_phone(desk, page):
    bundle = desk.bundle()
    desk.sign(bundle, "dana")
    desk.sign(bundle, "sam", "accept-with-conditions", "--note", f"{MARKUP}\n# {'w' * 300}")
    markdown = report(desk, bundle, "out.md", "--allowed-signers", desk.allowed)
    assert r"\<script\>" in markdown
    assert r"\| \*\*Signed\*\*" in markdown
    assert "\n# w" not in markdown
    report(desk, bundle, "out.html", "--allowed-signers", desk.allowed)
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(Path("out.html").absolute().as_uri())
    assert page.inner_text("#standing strong") == "Accepted with conditions"
    assert MARKUP in page.inner_text("blockquote.note")
    assert page.locator("script, img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.slow
@needs("pdftotext")
def test_the_pdf_holds_the_report_with_a_long_note_and_strands_no_heading(desk, weasyprint):
    bundle = desk.bundle("not-met")
    desk.sign(bundle, "dana", "reject", "--note", "It loses updates.\n" * 222)
    report(desk, bundle, "out.pdf", "--allowed-signers", desk.allowed)
    text = pdf_text("out.pdf")
    wanted = (*FROM_THE_PLAN, "Signed: rejected", "One change replaced the other", "Page 1 of")
    assert [part for part in wanted if part not in text] == []
    assert (text.count("It loses updates."), text.count("`")) == (222, 0)
    html = report(desk, bundle, "out.html", "--allowed-signers", desk.allowed)
    headings = {heading.strip() for heading in re.findall("<h[234][^>]*>([^<]+)", html)}
    assert [lines[-2] for lines in pdf_pages("out.pdf") if lines[-2] in headings] == []


@pytest.mark.slow
@needs("pdftotext")
def test_each_page_of_an_incomplete_runs_pdf_says_so(desk, weasyprint):
    bundle = desk.bundle()
    cut_off(bundle)
    report(desk, bundle, "out.pdf")
    assert {lines[0] for lines in pdf_pages("out.pdf")} == {"INCOMPLETE RUN"}


@pytest.mark.slow
@needs("pdftotext")
def test_making_a_pdf_fetches_nothing(desk, weasyprint):
    from memaccept.reports.output import pdf

    Path("extra.css").write_text("p::after { content: ' fetched' }")
    html = f'<link rel="stylesheet" href="{Path("extra.css").absolute().as_uri()}"><p>plain</p>'
    weasyprint.HTML(string=html).write_pdf("control.pdf")
    Path("ours.pdf").write_bytes(pdf(html))
    assert (pdf_text("control.pdf"), pdf_text("ours.pdf")) == ("plain fetched", "plain")


def test_a_pdf_without_the_extra_says_what_to_install(desk, monkeypatch):
    monkeypatch.setitem(sys.modules, "weasyprint", None)
    run = desk("report", desk.bundle(), "-o", "out.pdf")
    assert (run.code, "memaccept[pdf]" in run.output) == (4, True)
