"""Who had to sign, who did, and what stands in the way of acceptance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from memaccept.evidence.events import Signer
from memaccept.inputs.signers import person
from memaccept.reports.signoff.signatures import Signoff
from memaccept.reports.signoff.statement import IN_WORDS


@dataclass(frozen=True)
class Line:
    """A line of the sign-off sheet: a required signer, a sign-off, or the one filled by the other."""

    required: Signer | None
    signoff: Signoff | None


def sheet(required: Sequence[Signer], signoffs: Sequence[Signoff]) -> tuple[Line, ...]:
    """Only a verified sign-off fills a line."""
    filled = _filled(required, [signoff for signoff in signoffs if signoff.verified])
    lines = [Line(signer, filled.get(place)) for place, signer in enumerate(required)]
    return (*lines, *(Line(None, signoff) for signoff in signoffs if signoff not in filled.values()))


def missing(required: Sequence[Signer], signoffs: Sequence[Signoff]) -> list[Signer]:
    """Who would still have to sign if every one of these sign-offs were verified."""
    filled = _filled(required, signoffs)
    return [signer for place, signer in enumerate(required) if place not in filled]


def _filled(required: Sequence[Signer], signoffs: Sequence[Signoff]) -> dict[int, Signoff]:
    """By place in the plan. Named lines go first, so that an open one can't take their signer."""
    free = list(signoffs)
    filled: dict[int, Signoff] = {}
    for place, signer in sorted(enumerate(required), key=lambda entry: entry[1].identity is None):
        if found := next((signoff for signoff in free if fits(signoff, signer)), None):
            free.remove(found)
            filled[place] = found
    return filled


def fits(signoff: Signoff, signer: Signer) -> bool:
    return signer.role == signoff.statement.role and signer.identity in (None, signoff.statement.identity)


def named(signer: Signer) -> str:
    return f"{signer.identity} as {signer.role}" if signer.identity else f"someone as {signer.role}"


def same_person(one: Signoff, other: Signoff) -> str:
    """What shows that two sign-offs are one person's, if anything does."""
    if person(one.statement.identity) == person(other.statement.identity):
        return f"One person signed twice: {one.who} and as {other.statement.role}."
    if one.key == other.key:
        return f"One key signed twice: for {one.who} and for {other.who}."
    return ""


def obstacles(lines: Sequence[Line]) -> Iterator[str]:
    signoffs = [line.signoff for line in lines if line.signoff]
    for signoff in signoffs:
        if not signoff.verified:
            says = IN_WORDS[signoff.statement.decision]
            yield f"The sign-off in the name of {signoff.who} is not verified: {signoff.doubt}. It says: {says}."
        elif signoff.statement.decision == "reject":
            yield f"It was rejected by {signoff.who}."
    yield from filter(None, (same_person(*pair) for pair in combinations(signoffs, 2)))
    for line in lines:
        if line.required and not line.signoff:
            yield f"The plan requires a sign-off by {named(line.required)}, and there is no verified one."
    if not lines:
        yield "Nobody has signed."
