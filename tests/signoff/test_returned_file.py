"""Reading the file that a signer sends back, whatever mail did to it."""

import json
from pathlib import Path

import pytest

from memaccept.reports.signoff import returned
from memaccept.reports.signoff.openssh import Refused
from support.running import TESTS

SIGNED = TESTS / "kept/0.2.0/bundle/signoffs/security.sam@example.com.json"
STATEMENT, SIGNATURE = SIGNED.read_bytes(), Path(f"{SIGNED}.sig").read_bytes()
AS_SAVED = f"A signed decision.\n\n{json.dumps(json.loads(STATEMENT), indent=2)}\n{SIGNATURE.decode()}"
KEY_FILE = Path(__file__).with_name("kept.memaccept-key").read_text()

MAILED = {
    "as saved": AS_SAVED.encode(),
    "CRLF and a BOM": AS_SAVED.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": AS_SAVED.replace("\n", "\r").encode(),
    "converted twice": AS_SAVED.replace("\n", "\r\r\n").encode(),
    "UTF-16": AS_SAVED.encode("utf-16"),
    "no last line end": AS_SAVED.rstrip().encode(),
    "other indents": AS_SAVED.replace("\n  ", " \n\N{NO-BREAK SPACE}\t").encode(),
    "a footer in Latin-1": f"{AS_SAVED}\n-- \nViele Grüße".encode("latin-1"),
}
OTHER_FILES = {
    "this is a private key file": [
        KEY_FILE,
        KEY_FILE.replace("\n", "\r\n"),
        AS_SAVED + KEY_FILE,
        "-----BEGIN OPENSSH PRIVATE KEY-----\n",
    ],
    "this is a web page": ["<!doctype html>\n" + "x" * 300_000],
    "larger than the limit": [AS_SAVED + " " * 300_000],
    "doesn't hold a whole statement": ["", AS_SAVED[:-40], SIGNATURE.decode(), STATEMENT.decode(), "{\n" * 100_000],
    "more than one statement": [AS_SAVED * 2],
    "the statement was changed": [
        AS_SAVED.replace("{", '{\n"decision": "reject",'),
        AS_SAVED.replace('"format": 1,', '"format": 1'),
        AS_SAVED.replace('"format": 1', '"format": ' + "[" * 100_000),
        AS_SAVED.replace("Repeat", r"\ud800"),
    ],
}


@pytest.mark.parametrize("how", MAILED)
def test_the_signed_bytes_survive_mail(tmp_path, how):
    assert not STATEMENT.isascii()
    (tmp_path / "ATT0001.bin").write_bytes(MAILED[how])
    assert returned.read(tmp_path / "ATT0001.bin") == returned.Returned(STATEMENT, SIGNATURE)


@pytest.mark.parametrize("cause", OTHER_FILES)
def test_any_other_file_is_refused_with_its_cause(tmp_path, cause):
    for text in OTHER_FILES[cause]:
        (tmp_path / "SEND-THIS.txt").write_bytes(text.encode())
        with pytest.raises(Refused, match=cause):
            returned.read(tmp_path / "SEND-THIS.txt")
