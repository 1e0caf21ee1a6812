"""What a verification says in the terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from memaccept.judge.prose import clip
from memaccept.reports.signoff.audit import Answer, Audit
from memaccept.reports.signoff.sheet import Line, fits, missing, named
from memaccept.reports.signoff.signatures import Signoff
from memaccept.reports.signoff.statement import IN_WORDS
from memaccept.reports.terminal import styled
from memaccept.reports.text import one_line

_MAX_DETAILS = 20


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, highlight=False, soft_wrap=True, markup=False, emoji=False)


def show_answer(out: Console, answer: Answer) -> None:
    style = "green" if answer.word == "yes" else "bold red" if answer.word == "no" else "yellow"
    out.print(Text.assemble(f"{answer.question}: ", (answer.word, style)))
    for detail in answer.details[:_MAX_DETAILS]:
        out.print(Text(f"  {one_line(clip(detail))}"))
    if len(answer.details) > _MAX_DETAILS:
        out.print(f"  And {len(answer.details) - _MAX_DETAILS:,} more.")


def show_rejections(out: Console, checked: Audit) -> None:
    for rejection in checked.rejections:
        out.print(Text.assemble(("rejection: ", "bold red"), one_line(rejection)))


def show_refusal(checked: Audit, consequence: str) -> None:
    out = console(stderr=True)
    show_answer(out, checked.reproduced if checked.intact.yes else checked.intact)
    show_rejections(out, checked)
    out.print(Text(one_line(f"{checked.seal.folder}: {consequence}")))


def show_verdict(out: Console, checked: Audit) -> None:
    """A verdict is shown only for a bundle that bears it out."""
    if checked.judged and checked.intact.yes and checked.reproduced.yes:
        result = checked.judged.result
        out.print(Text.assemble("verdict: ", styled(result.verdict), "\n  ", one_line(result.conclusion)))
    else:
        out.print("verdict: none confirmed")


def show_before_signing(out: Console, checked: Audit) -> None:
    show_verdict(out, checked)
    if checked.reproduced.word != "yes":
        show_answer(out, checked.reproduced)
    show_rejections(out, checked)


def warn_if_not_required(out: Console, checked: Audit, signoff: Signoff) -> None:
    if checked.required and not any(fits(signoff, signer) for signer in checked.required):
        wanted = "; ".join(map(named, checked.required))
        out.print(one_line(f"warning: this is none of the sign-offs that the plan requires: {wanted}."), style="yellow")


def show_who_has_signed(out: Console, checked: Audit, signoffs: Sequence[Signoff]) -> None:
    """By the files alone: whose each key is, only the auditor's list can say."""
    for signoff in signoffs:
        statement = signoff.statement
        said = f"signed: {signoff.who}, {IN_WORDS[statement.decision]}, key {signoff.key}"
        out.print(one_line(said), style="bold red" if statement.decision == "reject" else None)
        if statement.note:
            out.print(f"  note: {one_line(statement.note)}")
    if awaited := missing(checked.required, signoffs):
        out.print(one_line(f"still missing: {'; '.join(map(named, awaited))}"), style="yellow")
    elif signoffs:
        out.print("still missing: nobody")
    else:
        out.print("still missing: anyone, since the plan requires no particular signer", style="yellow")


def show(out: Console, checked: Audit) -> None:
    show_verdict(out, checked)
    for answer in checked.answers:
        show_answer(out, answer)
    for term in checked.terms:  # They follow the last answer, which they qualify.
        out.print(Text(f"  {one_line(term)}"))
    show_rejections(out, checked)
    if checked.sheet:
        out.print("sign-offs:")
    for line in checked.sheet:
        out.print(Text(f"  {one_line(_line(line))}"))
    if checked.seal.digest:
        out.print(f"digest of SHA256SUMS: {checked.seal.digest}")


def _line(line: Line) -> str:
    if line.signoff is None:
        assert line.required
        return f"required, no verified signature: {named(line.required)}"
    statement = line.signoff.statement
    said = f"{line.signoff.who}, {IN_WORDS[statement.decision]}, dated {statement.date}, key {line.signoff.key}"
    if not line.signoff.verified:
        return f"unverified claim: {said}"
    note = f", note: {statement.note}" if statement.note else ""
    return f"{'required' if line.required else 'not required'}, verified: {said}{note}"
