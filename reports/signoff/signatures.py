"""The files in `signoffs/`: whether each belongs to this bundle, and whose it is."""

from dataclasses import dataclass, replace

from pydantic import ValidationError

from memaccept.contract import InputError
from memaccept.inputs.signers import MAX_SIGNOFFS
from memaccept.reports.bundle import RESULT, SIGNOFFS, SUMS
from memaccept.reports.signoff import openssh
from memaccept.reports.signoff.format1 import SealedResult
from memaccept.reports.signoff.openssh import Refused
from memaccept.reports.signoff.seal import Seal, is_signoff
from memaccept.reports.signoff.statement import Statement, first_problem
from memaccept.reports.signoff.trust import AllowedSigners

_MAX_BYTES = 64 * 1024


@dataclass(frozen=True)
class Signoff:
    """A statement about this very bundle, with a signature that fits it."""

    statement: Statement
    key: str
    """The fingerprint."""
    verified: bool = False
    """The auditor's list gives this key to this identity, in this role."""
    doubt: str = ""
    """Why the list doesn't."""

    @property
    def who(self) -> str:
        return f"{self.statement.identity} as {self.statement.role}"


def read_signoffs(
    seal: Seal, sealed: SealedResult | None, allowed: AllowedSigners | None
) -> tuple[list[Signoff], list[str]]:
    """The sign-offs of this bundle, and what is wrong with each of the other files."""
    names = sorted({name.removesuffix(".sig") for name in seal.files if is_signoff(name)})
    if len(names) > MAX_SIGNOFFS:
        raise InputError(f"{seal.folder / SIGNOFFS} holds more than the limit of {MAX_SIGNOFFS} sign-offs.")
    signoffs, faults = [], []
    for name in names:
        try:
            signoffs.append(_signoff(seal, name, sealed, allowed))
        except Refused as refused:
            faults.append(f"{name}: {refused}.")
    return signoffs, faults


def signoff_for(seal: Seal, sealed: SealedResult | None, content: bytes, signature: bytes) -> Signoff:
    """Raises `Refused` unless the statement is valid, is about this bundle, and is the one that was signed."""
    if max(len(content), len(signature)) > _MAX_BYTES:
        raise Refused(f"it is larger than the limit of {_MAX_BYTES // 1024} KiB")
    statement = _statement(content)
    key = openssh.signing_key(content, signature, statement.namespace)
    if sealed and statement.run_id != sealed.run_id:
        raise Refused(f"it was signed for another run, {statement.run_id}; this is {sealed.run_id}")
    if statement.sha256sums != seal.digest:
        raise Refused(f"it was signed for another {SUMS}, so the bundle was changed after signing")
    if sealed and statement.verdict != sealed.verdict:
        raise Refused(f"it gives the verdict as {statement.verdict}, and {RESULT} says {sealed.verdict}")
    return Signoff(statement, key)


def _signoff(seal: Seal, name: str, sealed: SealedResult | None, allowed: AllowedSigners | None) -> Signoff:
    content, signature = _part(seal, name, "the statement"), _part(seal, f"{name}.sig", "its signature (.sig)")
    signoff = signoff_for(seal, sealed, content, signature)
    statement = signoff.statement
    if name != statement.file:
        raise Refused(f"the name doesn't fit the statement inside, which belongs in {statement.file}")
    if allowed is None:
        return signoff
    try:
        openssh.expect_allowed(content, signature, statement.namespace, statement.identity, allowed)
    except Refused as refused:
        return replace(signoff, doubt=str(refused))
    return replace(signoff, verified=True)


def _part(seal: Seal, name: str, what: str) -> bytes:
    if name not in seal.files:
        raise Refused(f"{what} is missing")
    if (content := seal.read(name, _MAX_BYTES)) is None:
        raise Refused(f"{what} is larger than the limit of {_MAX_BYTES // 1024} KiB")
    return content


def _statement(content: bytes) -> Statement:
    try:
        statement = Statement.model_validate_json(content)
    except ValidationError as error:
        field, problem = first_problem(error)
        if field == "format":
            raise Refused("the statement is not of format 1; a later one needs a newer memaccept") from None
        raise Refused(f"it is not a valid statement: {field + ': ' if field else ''}{problem}") from None
    # With a key given twice, a reader could see one decision and the kit another.
    if statement.content != content:
        raise Refused("the statement was changed: it is not laid out as `memaccept sign` writes it")
    return statement
