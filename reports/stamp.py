"""Telling a document that the kit wrote from anybody else's file, and from one that somebody has edited since."""

import re
from hashlib import sha256

_WORDS = b"Written by memaccept, sha256 "
_STAMP = re.compile(re.escape(_WORDS) + rb"([0-9a-f]{64})")
_LAYOUTS = (
    r'\{\n "format": 1,\n "runs": \[\n  \{\n   "label": [^\n]*\n   "sha256sums": .*\n\}\n',
    r'\{\n  "_type": "https://in-toto\.io/Statement/v1",\n  "subject": \[\n    \{\n      "name": "SHA256SUMS",\n'
    r'.*?\n        "run_id": .*\n\}\n',
)
"""Of the JSON documents, which can have no comment and so no stamp."""


def stamped(data: bytes, suffix: str) -> bytes:
    """The document with a comment that holds its own digest."""
    if suffix == ".json":
        return data
    if suffix == ".pdf":
        # Here the comment moves nothing that the file's table of offsets points at.
        body, keyword, end = data.rpartition(b"startxref")
        before, after = body + b"% " + _WORDS, b"\n" + keyword + end
    else:
        before, after = data + b"\n<!-- " + _WORDS, b" -->\n"
    return before + _digest(before + after) + after


def is_own_output(data: bytes) -> bool:
    if stamps := list(_STAMP.finditer(data)):
        start, end = stamps[-1].span(1)
        return data[start:end] == _digest(data[:start] + data[end:])
    text = data.decode("utf-8", "replace").replace("\r\n", "\n")
    return any(re.fullmatch(layout, text, re.DOTALL) for layout in _LAYOUTS)


def _digest(data: bytes) -> bytes:
    """Git may convert the line ends, which is no edit."""
    return sha256(data.replace(b"\r\n", b"\n")).hexdigest().encode()
