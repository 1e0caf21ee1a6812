"""Adding one person's sign-off to a verified bundle."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from memaccept.contract import InputError
from memaccept.inputs.signers import MAX_SIGNOFFS
from memaccept.judge.prose import sentence
from memaccept.reports.bundle import SIGNOFFS
from memaccept.reports.signoff import openssh
from memaccept.reports.signoff.audit import Audit
from memaccept.reports.signoff.sheet import same_person
from memaccept.reports.signoff.signatures import Signoff
from memaccept.reports.signoff.statement import Statement, first_problem

_FLAGS = {"identity": "--as", "role": "--role", "decision": "--decision", "note": "--note"}


def statement_for(checked: Audit, *, identity: str, role: str, decision: str, note: str) -> Statement:
    assert checked.claimed
    facts = {"sha256sums": checked.seal.digest, "run_id": checked.claimed.run_id, "verdict": checked.claimed.verdict}
    said = {"identity": identity.strip(), "role": role, "decision": decision, "note": note}
    date = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    try:
        return Statement.model_validate({"kind": "signoff", "format": 1, "date": date} | facts | said)
    except ValidationError as error:
        field, problem = first_problem(error)
    if field == "role":
        problem = "expected up to 40 lower-case letters, digits and hyphens, such as `security`"
    raise InputError(f"{_FLAGS.get(field, field)}: {problem}." if field else sentence(problem))


def sign(checked: Audit, statement: Statement, key: Path) -> Signoff:
    _expect_room(checked.signoffs, Signoff(statement, key=""))  # Before anyone is asked for a passphrase or a touch.
    signature = openssh.sign(statement.content, key, statement.namespace)
    signoff = Signoff(statement, openssh.signing_key(statement.content, signature, statement.namespace))
    add(checked.seal.folder, checked.signoffs, signoff, signature)
    return signoff


def add(bundle: Path, earlier: Sequence[Signoff], new: Signoff, signature: bytes) -> None:
    """Writes the statement and its signature, or neither, and replaces no file."""
    _expect_room(earlier, new)
    statement = new.statement
    (bundle / SIGNOFFS).mkdir(exist_ok=True)
    written: list[Path] = []
    try:
        for name, content in ((statement.file, statement.content), (f"{statement.file}.sig", signature)):
            with (bundle / name).open("xb") as file:
                written.append(bundle / name)
                file.write(content)
    except BaseException:
        for path in written:
            path.unlink()
        raise


def _expect_room(earlier: Sequence[Signoff], new: Signoff) -> None:
    for signoff in earlier:
        if same_person(signoff, new):
            raise InputError(
                f"This identity or key has already signed: {signoff.who}. One person signs once, in one role. "
                f"To replace that sign-off, first delete {signoff.statement.file} and its .sig."
            )
    if len(earlier) >= MAX_SIGNOFFS:
        raise InputError(f"The bundle already holds the limit of {MAX_SIGNOFFS} sign-offs.")
