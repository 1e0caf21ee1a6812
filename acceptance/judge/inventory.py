"""A read of many different facts, set against the writes that should have put them there."""

from collections.abc import Sequence
from functools import cache

from memaccept.contract import Record
from memaccept.evidence.events import Call
from memaccept.evidence.transcript import Round
from memaccept.judge.calls import broke, listed, not_reached, quote, sentence, settled, trouble, undecided
from memaccept.judge.readings import Reading
from memaccept.judge.verdicts import Finding, Missing, breach, unverified, weakest
from memaccept.specs.statements import lexicon


class Inventory(Reading):
    """Each fact has a value of its own, so a rewritten record holds every write whose value it mentions."""

    def __init__(self, round_: Round, step: str) -> None:
        values = [call.request.value for call in round_.calls if call.request.value]
        if not values:
            raise not_reached(round_, "add")
        super().__init__(round_, lexicon(values), settled(round_, step))
        self._values_in = cache(self.fact.values_in)

    def is_from(self, record: Record, write: Call) -> bool:
        return record.text == write.text or (self.rewrites and write.request.value in self._values_in(record.text))

    def lost(self, writes: Sequence[Call], when: str = "") -> Finding | None:
        """The finding where some acknowledged write doesn't stand."""
        due = [write for write in writes if write.outcome == "applied"]
        gone = [write for write in due if not self.standing(write)]
        if not gone:
            return None
        more = f", like {len(gone) - 1} more of the {len(due)}" if len(gone) > 1 else ""
        reason = sentence(f"{named(gone[0])} was acknowledged but is not stored{when}{more}")
        return self.absent(gone[0], named(gone[0]), reason, "Every acknowledged write is stored.")

    def stored_though_refused(self, writes: Sequence[Call]) -> Finding | None:
        for write in writes:
            if write.outcome in ("failed", "conflict") and self.standing(write):
                return breach(
                    sentence(f"{named(write)} was reported as not applied, but it is stored"),
                    write,
                    self.call,
                    expected="A write that is refused or fails leaves nothing.",
                    observed=f"Stored: {self.summary}.",
                )
        return None

    def holds_all(self, writes: Sequence[Call]) -> Finding | None:
        """The finding unless each write stands. One that the candidate didn't take leaves the check open."""
        untaken = [write for write in writes if write.outcome != "applied" and not self.standing(write)]
        return first_of(self.lost(writes), self.stored_though_refused(writes), *map(not_taken, untaken))


def first_of(*findings: Finding | None) -> Finding | None:
    return weakest(*findings) if any(findings) else None


def named(write: Call) -> str:
    """As in a sentence: "A's write “The gate is amber.”"."""
    return f"{write.session}'s write {quote(write.text.rpartition(' [ref ')[0] or write.text)}"


def not_taken(write: Call, name: str = "") -> Finding:
    """Why a write that the check rests on, and that wasn't acknowledged, leaves it open."""
    if broke(write):
        return trouble(write)
    if write.outcome == "conflict":
        return unverified(sentence(f"{name or named(write)} was refused, so the check had nothing to work on"), write)
    finding = undecided(write, name or named(write))
    return finding._replace(reason=finding.reason.replace(", which is not a conflict", ""))


def acknowledged(write: Call, name: str = "") -> Call:
    if write.outcome != "applied":
        raise Missing(not_taken(write, name))
    return write


def all_of(round_: Round, step: str, count: int) -> list[Call]:
    """The calls of a step that has a known number of them."""
    if len(calls := round_.at(step)) != count:
        raise not_reached(round_, step)
    return calls


def after_removal(round_: Round, removal: Call, step: str) -> Inventory:
    """A listing that began at least the settle time after a scope was removed."""
    inventory = Inventory(round_, step)
    if inventory.call.started - removal.ended < int(round_.candidate.description.settle_seconds * 1e9):
        raise Missing(unverified(f"The `{step}` read began before the settle time was over.", inventory.call))
    return inventory


def texts(records: Sequence[Record]) -> str:
    more = [f"{len(records) - 2} more"] if len(records) > 2 else []
    return listed([*(quote(record.text) for record in records[:2]), *more])
