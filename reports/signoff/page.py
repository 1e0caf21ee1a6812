"""The signing page: the acceptance report, and below it a form that makes a sign-off in the browser."""

from base64 import b64encode
from dataclasses import asdict
from hashlib import sha256
from typing import Any

from markupsafe import Markup

from memaccept.inputs.signers import MAX_QUOTED_IDENTITY, MAX_SIGNOFFS
from memaccept.reports import render
from memaccept.reports.signoff import document
from memaccept.reports.signoff.audit import Audit
from memaccept.reports.signoff.statement import (
    IN_WORDS,
    MAX_NOTE_CHARACTERS,
    MAX_ROLE_CHARACTERS,
    ROLE_PATTERN,
    decisions_on,
)

_MIN_PASSPHRASE_CHARACTERS = 12


def html(checked: Audit) -> str:
    """For a bundle that is intact and reproduced."""
    script = (render.TEMPLATES / "signing.js").read_text("ascii")
    signing = {
        "for_signing": True,
        "script": Markup(script),
        "script_digest": Markup(b64encode(sha256(script.encode()).digest()).decode()),
        "facts": _facts(checked),
    }
    return document.html(document.context(checked, None) | signing)


def _facts(checked: Audit) -> dict[str, Any]:
    """What the script signs, and the rules that it tells the signer early. `memaccept collect` enforces them."""
    assert checked.claimed
    return {
        "sha256sums": checked.seal.digest,
        "run_id": checked.claimed.run_id,
        "verdict": checked.claimed.verdict,
        "decisions": {decision: IN_WORDS[decision] for decision in decisions_on(checked.claimed.verdict)},
        "required": [asdict(signer) for signer in dict.fromkeys(checked.required)],
        "signed": [{"identity": each.statement.identity, "key": each.key} for each in checked.signoffs],
        "role_pattern": ROLE_PATTERN,
        "limits": {
            "identity": MAX_QUOTED_IDENTITY,
            "note": MAX_NOTE_CHARACTERS,
            "passphrase": _MIN_PASSPHRASE_CHARACTERS,
            "role": MAX_ROLE_CHARACTERS,
            "signoffs": MAX_SIGNOFFS,
        },
    }
