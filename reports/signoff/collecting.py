"""Taking a file that a signer sent back into the bundle, under the rules of any other sign-off."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from memaccept.contract import InputError
from memaccept.judge.prose import clip, sentence
from memaccept.reports.signoff import format1, openssh, returned, signing
from memaccept.reports.signoff.openssh import Refused
from memaccept.reports.signoff.seal import Seal
from memaccept.reports.signoff.signatures import Signoff, signoff_for
from memaccept.reports.signoff.trust import allowed_line


@dataclass(frozen=True)
class Taken:
    signoff: Signoff
    is_new: bool
    """If not, this very sign-off was in the bundle already."""
    allowed_line: str
    """What the auditor may add to the list, once the signer has confirmed the fingerprint."""


def take(file: Path, seal: Seal, earlier: Sequence[Signoff]) -> Taken:
    """Raises `InputError`, and writes nothing, for a file that can't join the earlier sign-offs."""
    try:
        sent = returned.read(file)
        signoff = signoff_for(seal, format1.sealed_result(seal), sent.statement, sent.signature)
    except Refused as refused:
        raise InputError(sentence(clip(str(refused)))) from None
    statement = signoff.statement
    line = allowed_line(statement.identity, statement.namespace, openssh.public_key(sent.signature))
    is_new = signoff not in earlier
    if is_new:
        signing.add(seal.folder, earlier, signoff, sent.signature)
    return Taken(signoff, is_new, line)
