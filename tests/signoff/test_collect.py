"""`memaccept collect`, on files that ssh-keygen signed, so that no rule rests on the signing page."""

import shutil
from pathlib import Path

import pytest

from support.signoffs import contents, desk_fixture, edit  # noqa: F401

pytestmark = pytest.mark.slow


def sent_back(desk, bundle, name, role, **how):
    """A returned file for this bundle, which is left as it was."""
    copy = Path(shutil.copytree(bundle, desk.folder / "copy", ignore=shutil.ignore_patterns("signoffs")))
    desk.sign_by_hand(copy, name, role, file="signed.json", **how)
    file = desk.folder / f"returned-{len(list(desk.folder.iterdir()))}.txt"
    file.write_bytes((copy / "signoffs/signed.json").read_bytes() + (copy / "signoffs/signed.json.sig").read_bytes())
    shutil.rmtree(copy)
    return file


def refusals(run):
    return [line for line in run.output.splitlines() if line.startswith("refused: ")]


def test_it_says_who_is_missing_and_leaves_the_list_to_the_auditor(desk):
    bundle = desk.bundle()
    dana = sent_back(desk, bundle, "dana", "buyer")
    zoe = sent_back(desk, bundle, "mallory", "security", identity="#7 Zoe O'Neil")
    listed = desk.allowed.read_text()
    assert "still missing: someone as security\n" in desk("collect", bundle, dana).output

    run = desk("collect", bundle, dana, zoe)
    assert run.code == 0, run.output
    assert f"already in the bundle: {dana}" in run.output
    assert "signed: dana@example.com as buyer, accepted, key SHA256:" in run.output
    assert "still missing: nobody" in run.output
    assert desk.allowed.read_text() == listed
    assert desk.verify(bundle).code == 7

    desk.allowed.write_text("".join(line for line in run.output.splitlines(True) if "namespaces=" in line))
    assert desk.verify(bundle).code == 0


def test_what_sign_would_refuse_is_refused_and_adds_nothing(desk):
    bundle = desk.bundle("not-met")
    first = sent_back(desk, bundle, "dana", "buyer", decision="reject")
    assert "signed: dana@example.com as buyer, rejected" in desk("collect", bundle, first).output
    before = contents(bundle)
    faults = [
        ("plain `accept` is refused", {"decision": "accept"}),
        ("needs a note", {"decision": "accept-with-conditions"}),
        ("at most 4000 characters", {"note": "n" * 4001}),
        ("gives the verdict as met", {"decision": "accept", "verdict": "met"}),
        ("identity: expected", {"identity": "*@example.com"}),
        ("signed for another role or purpose", {"namespace": "git"}),
        ("signed for another run", {"run_id": "another"}),
        ("signed for another SHA256SUMS", {"sha256sums": "0" * 64}),
        ("has already signed", {"identity": "DANA@example.com"}),
        ("has already signed", {"key": "dana"}),
    ]
    files = [sent_back(desk, bundle, "sam", "security", **{"decision": "reject"} | how) for _, how in faults]
    second = sent_back(desk, bundle, "dana", "buyer", decision="accept-with-conditions", note="After all.")
    run = desk("collect", bundle, *files, second, "absent.txt")
    assert run.code == 4
    causes = [*(cause for cause, _ in faults), "has already signed", "can't be read"]
    for cause, refusal in zip(causes, refusals(run), strict=True):
        assert cause in refusal
    assert contents(bundle) == before


def test_files_that_come_together_count_against_each_other_and_against_the_limit(desk, monkeypatch):
    monkeypatch.setattr("memaccept.reports.signoff.signing.MAX_SIGNOFFS", 2)
    bundle = desk.bundle()
    signers = [("dana", "buyer"), ("dana", "security"), ("lee", "legal"), ("sam", "security")]
    run = desk("collect", bundle, *(sent_back(desk, bundle, name, role) for name, role in signers))
    twice, too_many = refusals(run)
    assert (run.code, "has already signed" in twice, "limit of 2 sign-offs" in too_many) == (4, True, True)
    assert "none of the sign-offs that the plan requires" in run.output
    assert "limit of 2 sign-offs" in desk.sign(bundle, "sam").output
    taken = sorted(path.stem for path in bundle.glob("signoffs/*.json"))
    assert taken == ["buyer.dana@example.com", "legal.lee@example.com"]


def test_a_bundle_that_is_not_intact_gets_no_page_and_takes_no_file(desk):
    bundle = desk.bundle()
    file = sent_back(desk, bundle, "dana", "buyer")
    for run in (desk("sign-page", bundle, "-o", bundle / "sign.html"), desk("collect", bundle, bundle / file.name)):
        assert (run.code, "is inside the bundle" in run.output) == (4, True)
    edit(bundle / "report.md", "met", "good")
    before = contents(desk.folder)
    assert [desk("sign-page", bundle).code, desk("collect", bundle, file).code] == [5, 5]
    assert contents(desk.folder) == before
