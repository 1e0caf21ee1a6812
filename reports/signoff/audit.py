"""The three questions about a bundle: is it intact, is it reproduced, and was it accepted?"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from memaccept.contract import InputError
from memaccept.evidence import log
from memaccept.evidence.events import Event, RunEnded, Signer
from memaccept.inputs.document import Document
from memaccept.judge.policy import Policy, policy_from
from memaccept.judge.prose import clip
from memaccept.judge.verdicts import Result
from memaccept.reports.bundle import EVIDENCE, POLICY, SUMS
from memaccept.reports.review import Review
from memaccept.reports.signoff import format1, openssh
from memaccept.reports.signoff.reproduction import Claimed, Reproduction, claimed_result, reproduce
from memaccept.reports.signoff.seal import Seal, inspect
from memaccept.reports.signoff.sheet import Line, obstacles, sheet
from memaccept.reports.signoff.signatures import Signoff, read_signoffs
from memaccept.reports.signoff.trust import AllowedSigners

NOT_INTACT = 5
NOT_REPRODUCED = 6
NOT_ACCEPTED = 7
NOT_CHECKED = "not checked"

_UNSEALED = f"There is no {SUMS}: the run was cut off before it was sealed, or the file was removed."


@dataclass(frozen=True)
class Judged:
    review: Review
    result: Result


@dataclass(frozen=True)
class Answer:
    question: str
    word: str
    """Starts with yes or no, or is "not checked"."""
    details: tuple[str, ...]

    @property
    def yes(self) -> bool:
        return self.word.startswith("yes")


@dataclass(frozen=True)
class Audit:
    seal: Seal
    claimed: Claimed | None
    judged: Judged | None
    intact: Answer
    reproduced: Answer
    accepted: Answer
    sheet: tuple[Line, ...]
    other_judge: bool
    """Intact, and not reproduced only because this kit's judge is not the one that the bundle names."""
    terms: tuple[str, ...]
    """The date and the revocations that the auditor had the keys checked against."""

    @property
    def answers(self) -> tuple[Answer, Answer, Answer]:
        return self.intact, self.reproduced, self.accepted

    @property
    def signoffs(self) -> list[Signoff]:
        return [line.signoff for line in self.sheet if line.signoff]

    @property
    def required(self) -> list[Signer]:
        return [line.required for line in self.sheet if line.required]

    @property
    def rejections(self) -> tuple[str, ...]:
        """A sentence for each one on record, verified or not. Whatever shows this bundle has to show them."""
        return tuple(_rejection(signoff) for signoff in self.signoffs if signoff.statement.decision == "reject")

    @property
    def acceptance_unchecked(self) -> bool:
        """Somebody has signed or has to, and there was no list to check that against."""
        return self.accepted.word == NOT_CHECKED and bool(self.sheet)

    @property
    def unfinished(self) -> bool:
        """Never sealed, with nothing else wrong."""
        return self.judged is not None and self.intact.details == (_UNSEALED,)

    @property
    def code(self) -> int:
        """The exit code of the first answer that is no."""
        codes = zip(self.answers, (NOT_INTACT, NOT_REPRODUCED, NOT_ACCEPTED), strict=True)
        return next((code for answer, code in codes if answer.word == "no"), 0)


def audit(
    bundle: Path, allowed_signers: Path | None = None, revoked_keys: Path | None = None, at: str | None = None
) -> Audit:
    """Judges the evidence once. Raises `InputError` only for what is no bundle, or no list of signers."""
    seal = inspect(bundle)
    allowed = AllowedSigners.read(allowed_signers, bundle, revoked_keys, at)
    if allowed:
        openssh.expect_usable(allowed)
    signoffs, faults, required = _as_sealed(seal, allowed)
    lines = sheet(required or (), signoffs)
    claimed = claimed_result(seal)
    judged: Judged | None = None
    try:
        judged = judge_again(seal)
        again = reproduce(seal, claimed, judged.review, judged.result)
    except InputError as error:
        again = Reproduction((f"The evidence can't be judged again: {error}",))
    whole = [f"All {len(seal.digests)} files match {SUMS}, and none was added or removed."]
    if seal.ignored:
        whole.append(f"Ignored and never read, as left by a file manager: {', '.join(seal.ignored)}")
    return Audit(
        seal=seal,
        claimed=claimed,
        judged=judged,
        intact=Answer("intact", "no" if faults else "yes", tuple(faults or whole)),
        reproduced=_reproduced(again),
        accepted=_accepted(lines, required, intact=not faults, checked=allowed is not None),
        sheet=lines,
        other_judge=again.other_judge and not faults,
        terms=allowed.terms if allowed else (),
    )


def _as_sealed(seal: Seal, allowed: AllowedSigners | None) -> tuple[list[Signoff], list[str], list[Signer] | None]:
    """The sign-offs, what was altered, and who has to sign, if that can be read. No judge has a part in this."""
    signoffs, forged = read_signoffs(seal, format1.sealed_result(seal), allowed)
    faults = [*([] if seal.digest else [_UNSEALED]), *seal.faults, *forged]
    if recorded := format1.beginning(seal):
        faults += format1.altered_inputs(seal, recorded)
    if faults:  # A signature vouches for the files that were signed, and these may be others.
        signoffs = [replace(signoff, verified=False, doubt="the bundle is not intact") for signoff in signoffs]
    return signoffs, faults, [Signer(*signer) for signer in recorded.signers] if recorded else None


def judge_again(seal: Seal, policy: Policy | None = None) -> Judged:
    """Under the bundle's own policy, or another."""
    for name in (EVIDENCE, POLICY):
        if name not in seal.files:
            raise InputError(f"{name} is missing.")
    events = log.read(seal.folder / EVIDENCE)
    policy = policy or sealed_policy(seal)
    try:
        review = Review.of(events if seal.digest else _never_sealed(events), policy)
        return Judged(review, review.finish())
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"it was edited, or memaccept has a fault ({clip(repr(error), 200)}).") from error


def sealed_policy(seal: Seal) -> Policy:
    """Parsed as its format was, since today's parser may refuse a slip that an earlier one let through."""
    return policy_from(Document(POLICY, "", format1.read_input(seal, POLICY), {(): 1}))


def _never_sealed(events: Iterable[Event | None]) -> Iterator[Event | None]:
    """Otherwise deleting SHA256SUMS would turn edited evidence into a finished run that is met."""
    for event in events:
        if isinstance(event, RunEnded):
            event = replace(event, interrupted=event.interrupted or "its bundle was never sealed")
        yield event


def _rejection(signoff: Signoff) -> str:
    if signoff.verified:
        return f"It was rejected by {signoff.who}."
    doubted = "An unverified" if signoff.doubt else "An unchecked"
    return f"{doubted} sign-off in the name of {signoff.who} rejects it."


def _reproduced(again: Reproduction) -> Answer:
    if again.faults:
        return Answer("reproduced", "no", again.faults + again.notes)
    if again.notes:
        return Answer("reproduced", "yes, the verdicts only", again.notes)
    return Answer("reproduced", "yes", ("Judged again, the evidence gives the same verdicts and the same reports.",))


def _accepted(lines: tuple[Line, ...], required: list[Signer] | None, *, intact: bool, checked: bool) -> Answer:
    if not checked:
        return Answer("accepted", NOT_CHECKED, ("Identities were not checked: that needs --allowed-signers.",))
    if not intact:
        return Answer("accepted", "no", ("No sign-off counts for a bundle that is not intact.",))
    if required is None:
        return Answer("accepted", "no", (f"{EVIDENCE} doesn't say who has to sign, in a format that this kit reads.",))
    if reasons := tuple(obstacles(lines)):
        return Answer("accepted", "no", reasons)
    conditional = any(line.signoff and line.signoff.statement.decision != "accept" for line in lines)
    reason = "Everyone whom the plan requires has signed" if required else "The plan requires no particular signer"
    return Answer("accepted", "yes, with conditions" if conditional else "yes", (f"{reason}, and nobody rejected.",))
