"""The signing page in a real browser, opened from disk."""

import json
import subprocess
from pathlib import Path

import pytest
from pydantic import ValidationError

from memaccept.reports.signoff.statement import Statement
from support.signoffs import contents, desk_fixture, edit, reseal  # noqa: F401

pytestmark = pytest.mark.slow

PASSPHRASE = "correct horse battery staple"
KEPT_KEY = Path(__file__).with_name("kept.memaccept-key")
"""Made by the first signing page, under that passphrase. Every later page has to open it."""
KEPT_FINGERPRINT = "SHA256:atDrQB+OXJ0Isoihv6zWQIZfNoKm8oMMeLsmvpHfus8"
NOTE = '\x85 Für 倉庫 😀 "only" \\ </script>\n\tnext\x7f\x01\u2028line\ufeff '
MARKUP = "</script><script>document.title='ran'</script><!--<img src=x id=sign-facts>"
MARKED_UP_IDENTITY = "</script><b id=bold>'&amp;"
SIGN = "Sign, and save the file to send back"


def open_page(desk, page, bundle):
    run = desk("sign-page", bundle)
    assert run.code == 0, run.output
    page.goto(Path(f"{bundle}-sign.html").as_uri())


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).press("Enter")
    download.value.save_as(download.value.suggested_filename)
    return Path(download.value.suggested_filename)


def problem(page, button):
    pressed = page.get_by_role("button", name=button)
    pressed.press("Enter")
    return page.locator("form", has=pressed).locator(".problem:not(:empty)").inner_text()


def type_new_passphrase(page, first, second):
    page.get_by_label("Choose a passphrase").fill(first)
    page.get_by_label("Type it again").fill(second)


def choose_key(page, file, passphrase):
    page.get_by_label("I have a key file").check()
    page.get_by_label("Your key file").set_input_files(file)
    page.get_by_label("Its passphrase").fill(passphrase)


def open_key(page, file):
    choose_key(page, file, PASSPHRASE)
    page.keyboard.press("Enter")
    page.get_by_text("Your key is ready").wait_for()


def ssh_keygen(*arguments, given):
    return subprocess.run(["ssh-keygen", *arguments], input=given, capture_output=True, check=True).stdout.decode()


def with_markup(desk):
    """A bundle whose product, buyer and signers are named in markup."""
    bundle = desk.bundle()
    edit(bundle / "evidence.jsonl", "memaccept reference store", MARKUP)
    for name in ("evidence.jsonl", "inputs/plan.yaml"):
        edit(bundle / name, "Example Logistics Ltd", MARKUP)
        edit(bundle / name, "dana@example.com", MARKED_UP_IDENTITY)
    reseal(bundle)
    assert desk.sign(bundle, "lee", "reject", f"--as=lee{MARKED_UP_IDENTITY}").code == 0
    return bundle


def test_no_tag_from_a_candidate_a_plan_or_a_signer_reaches_the_page(desk):
    assert desk("sign-page", with_markup(desk), "-o", "sign.html").code == 0
    source = Path("sign.html").read_text("utf-8")
    assert [source.count(tag) for tag in ("<script", "</script", "<img", "<b id")] == [2, 2, 0, 0]
    assert "&lt;/script&gt;&lt;script&gt;document.title" in source


def test_a_signer_with_only_a_browser_makes_an_ordinary_signoff_and_uses_the_key_again(desk, page):
    requests, complaints = [], []
    page.context.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    bundle, other = desk.bundle(), desk.bundle("not-met")
    before = contents(bundle)
    open_page(desk, page, bundle)
    assert contents(bundle) == before
    assert "No acknowledged update may disappear" in page.inner_text("main")

    type_new_passphrase(page, "eleven char", "eleven char")
    assert "at least 12 characters" in problem(page, "Make my key")
    type_new_passphrase(page, PASSPHRASE, PASSPHRASE.upper())
    assert "passphrases differ" in problem(page, "Make my key")
    type_new_passphrase(page, PASSPHRASE, PASSPHRASE)
    key = downloaded(page, "Make my key")
    page.get_by_label("dana@example.com").check()
    page.get_by_label("Accept", exact=True).check()
    page.locator("textarea").fill(NOTE)
    signed = downloaded(page, SIGN)
    assert (key.name.startswith("DO-NOT-SEND"), signed.name.startswith("SEND-THIS")) == (True, True)

    Path("changed.txt").write_bytes(signed.read_bytes().replace(b'"accept"', b'"reject"'))
    run = desk("collect", bundle, "changed.txt", key, f"{bundle}-sign.html")
    assert (run.code, contents(bundle)) == (4, before)
    for cause in ("The statement or its signature was changed", "This is a private key file", "This is a web page"):
        assert cause in run.output
    run = desk("collect", other, signed)
    assert (run.code, "signed for another run" in run.output, (other / "signoffs").exists()) == (4, True, False)

    Path("renamed").write_bytes(signed.read_text("ascii").replace("\n", "\r\n").encode("utf-8-sig"))
    run = desk("collect", bundle, "renamed")
    assert (run.code, "still missing: someone as security" in run.output) == (0, True), run.output
    (line,) = [line.strip() for line in run.output.splitlines() if "namespaces=" in line]
    fingerprint = ssh_keygen("-l", "-f", "-", given=line.split(maxsplit=2)[2].encode()).split()[1]
    assert page.inner_text("#sign-fingerprint") == fingerprint
    assert f"read out the fingerprint: {fingerprint}" in run.output

    desk.allowed.write_text(f"{desk.allowed.read_text()}{line}\n")
    file = bundle / "signoffs/buyer.dana@example.com.json"
    who = ["-I", "dana@example.com", "-n", "memaccept-buyer"]
    assert "Good" in ssh_keygen("-Y", "verify", "-f", desk.allowed, *who, "-s", f"{file}.sig", given=file.read_bytes())
    desk.sign(bundle, "sam")
    run = desk.verify(bundle)
    assert (run.code, f"digest of SHA256SUMS: {page.inner_text('#sign-digest')}\n" in run.output) == (0, True)

    twin = desk.bundle(name="twin")
    desk.sign(twin, "dana", "accept", "--note", NOTE)
    by_command = twin / file.relative_to(bundle)
    edit(by_command, *(json.loads(each.read_bytes())["date"] for each in (by_command, file)))
    assert file.read_bytes() == by_command.read_bytes()

    open_page(desk, page, other)
    choose_key(page, signed, PASSPHRASE)
    assert "not a key file" in problem(page, "Open my key")
    choose_key(page, key, f"{PASSPHRASE}s")
    assert "passphrase doesn't open this key file" in problem(page, "Open my key")
    assert "First make or open your key" in problem(page, SIGN)
    open_key(page, key)
    assert page.get_by_label("Accept", exact=True).count() == 0
    page.get_by_label("dana@example.com").check()
    page.get_by_label("Accept with conditions").check()
    assert "Write your conditions" in problem(page, SIGN)
    page.locator("textarea").fill("One writer only.")
    assert f"accepted with conditions, key {fingerprint}" in desk("collect", other, downloaded(page, SIGN)).output

    assert requests == [Path(f"{each}-sign.html").as_uri() for each in (bundle, other)]
    assert complaints == []


@pytest.mark.exhaustive
def test_markup_stays_text_and_the_page_may_connect_to_nothing(desk, page):
    bundle, identity = with_markup(desk), MARKED_UP_IDENTITY
    open_page(desk, page, bundle)
    open_key(page, KEPT_KEY)
    assert page.inner_text("#sign-key-fingerprint") == KEPT_FINGERPRINT
    assert page.title().startswith(f"To sign: {MARKUP}")
    assert (page.locator("script").count(), page.locator("img, #bold").count()) == (2, 0)
    assert f"lee{identity} as legal rejects it" in page.inner_text("#sign")

    page.get_by_label("Reject").check()
    page.get_by_label("I sign as security").check()
    page.get_by_label("Your email address").fill(f"LEE{identity}")
    assert "has already signed" in problem(page, SIGN)
    page.get_by_role("radio", name=identity).check()
    assert f"signed: {identity} as buyer, rejected" in desk("collect", bundle, downloaded(page, SIGN)).output
    assert page.locator("#bold").count() == 0

    blocked = """() => new Promise(resolve => {
        document.addEventListener("securitypolicyviolation", event => resolve(event.effectiveDirective));
        fetch("data:,").then(() => resolve("nothing"), () => {});
    })"""
    assert page.evaluate(blocked) == "connect-src"


@pytest.mark.exhaustive
def test_the_page_allows_the_same_statements_as_the_kit(desk, page):
    open_page(desk, page, desk.bundle("unplanned"))
    sound = {"identity": "dana@example.com", "role": "buyer", "decision": "accept", "note": ""}
    variants = {
        "identity": ["", "Zoë O'Neil", "-x", "a  b", "a\xa0b", "a\u200bb", "a\tb", *(f"a{each}" for each in '*?!,"')],
        "role": ["", "Buyer", "-a", "a-1", "../a", "a\n", "a" * 40, "a" * 41],
        "decision": ["", "reject", "accept-with-conditions"],
        "note": ["😀" * 4000, "😀" * 4001],
    }
    variants["identity"] += ["~@+_.-" * 26 + "aaaa", "a" * 161, "é" * 26, "é" * 27, "😀" * 13, "😀" * 14, "(" * 54]
    attempt = "said => { try { return statementOf(said) } catch (error) { return null } }"
    base = page.evaluate(attempt, sound)
    for field, values in variants.items():
        for value in values:
            try:
                allowed = bool(Statement.model_validate(base | {field: value}))
            except ValidationError:
                allowed = False
            assert bool(page.evaluate(attempt, sound | {field: value})) == allowed, (field, value)

    open_key(page, KEPT_KEY)
    page.get_by_label("Your email address").fill(" lee@example.com ")
    page.get_by_label("Your role").fill("legal")
    page.get_by_label("Accept", exact=True).check()
    downloaded(page, SIGN)
    page.get_by_role("button", name="Change my decision").click()
    page.get_by_label("Reject").check()
    assert "signed: lee@example.com as legal, rejected" in desk("collect", "unplanned", downloaded(page, SIGN)).output


@pytest.mark.exhaustive
def test_a_browser_that_cannot_sign_shows_the_report_and_says_so(desk, page):
    open_page(desk, page, desk.bundle())
    page.get_by_label("I have no key yet").wait_for()
    assert not page.get_by_text("You can't sign in this browser").is_visible()
    page.add_init_script("crypto.subtle.generateKey = () => Promise.reject(new DOMException('', 'NotSupportedError'))")
    without_scripts = page.context.browser.new_page(java_script_enabled=False)
    for each in (page, without_scripts):
        each.goto(page.url)
        assert each.get_by_text("You can't sign in this browser").is_visible()
        assert each.locator("#verdict").is_visible()
        assert not each.locator("#sign-steps").is_visible()
