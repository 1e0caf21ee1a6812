"""The file that a signer sends back from the signing page: a statement, and then its SSH signature.

Mail may change a text's line ends, indents and character set. So the page writes the statement in ASCII, with JSON's
escapes, and the bytes that were signed are laid out again here.
"""

import json
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from dataclasses import dataclass
from pathlib import Path

from memaccept.reports.signoff.openssh import Refused
from memaccept.reports.signoff.statement import laid_out

_MAX_BYTES = 256 * 1024
_STATEMENT = re.compile(r"^\{\n(?:[^{}].*\n)*\}$", re.MULTILINE)
_SIGNATURE = re.compile(r"^-----BEGIN SSH SIGNATURE-----\n(?:[^-].*\n)*-----END SSH SIGNATURE-----$", re.MULTILINE)
_PRIVATE_KEY = re.compile(r'^("kind": "memaccept-private-key"|-----BEGIN [A-Z ]*PRIVATE KEY-----)', re.MULTILINE)
_WANTED = "the file whose name starts with SEND-THIS"


@dataclass(frozen=True)
class Returned:
    """As the two files in `signoffs/` would hold them. Neither has been checked."""

    statement: bytes
    signature: bytes


def read(path: Path) -> Returned:
    """Raises `Refused`, with the cause, for any other kind of file."""
    content = _start_of(path)
    text = _lines(content)
    if text.lower().startswith("<!doctype html"):
        raise Refused(f"this is a web page, and no sign-off. The signer opens the signing page, and sends {_WANTED}")
    if _PRIVATE_KEY.search(text):
        raise Refused(
            "this is a private key file, which its owner should never send. Delete every copy that you have. "
            f"Ask them to make a new key, to sign with that, and to send only {_WANTED}"
        )
    if len(content) > _MAX_BYTES:
        raise Refused(f"it is larger than the limit of {_MAX_BYTES // 1024} KiB for a sign-off. Ask for {_WANTED}")
    statements, signatures = _STATEMENT.findall(text), _SIGNATURE.findall(text)
    if not (statements and signatures):
        raise Refused(f"it doesn't hold a whole statement and its signature. Ask for {_WANTED}, as an attachment")
    if len(statements) > 1 or len(signatures) > 1:
        raise Refused("it holds more than one statement or signature. Each sign-off needs a file of its own")
    return Returned(_as_signed(statements[0]), f"{signatures[0]}\n".encode())


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise Refused(f"it can't be read: {error.strerror}") from None


def _lines(content: bytes) -> str:
    """Without empty lines or indents, and with one kind of line end."""
    encoding = "utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
    lines = (line.strip() for line in content.decode(encoding, "replace").splitlines())
    return "\n".join(filter(None, lines))


def _as_signed(text: str) -> bytes:
    try:
        fields = json.loads(text)
        # With a key given twice, a reader of the file could see one decision and the kit another.
        if json.dumps(fields, indent=0) == text:
            return laid_out(fields)
    except (ValueError, RecursionError):
        pass
    raise Refused("the statement was changed: it is not laid out as the signing page writes it")
