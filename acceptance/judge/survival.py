"""After an outage, every acknowledged write stands, and one that was cut off is whole or absent."""

from memaccept.evidence.events import Call
from memaccept.evidence.transcript import Round
from memaccept.judge.calls import broke, quote, sentence, trouble
from memaccept.judge.inventory import Inventory, first_of, named, not_taken
from memaccept.judge.readings import Reading
from memaccept.judge.verdicts import Finding, Missing, breach, unverified
from memaccept.specs.statements import lexicon

_WHOLE = "A write that is cut off is whole or absent."


def led_up(round_: Round) -> None:
    """Raise `Missing` where the round went wrong before any fault."""
    for write in (*round_.at("seed"), *round_.at("earlier")):
        if write.outcome != "applied":
            raise Missing(not_taken(write))
    for seed, read in zip(round_.at("seed"), round_.at("read"), strict=False):
        if not read.ok:
            raise Missing(trouble(read))
        seen = Reading(round_, lexicon([seed.request.value or ""]), read)
        if not seen.standing(seed):
            reason = sentence(f"{named(seed)} was acknowledged but is not stored, even before any fault")
            raise Missing(seen.absent(seed, named(seed), reason, "Every acknowledged write is stored."))


class Aftermath:
    """Reads the steps `seed`, `earlier`, `later` and `read-back`. `exposed` are the writes that met the fault."""

    def __init__(self, round_: Round, exposed: list[Call], when: str) -> None:
        self.stored = Inventory(round_, "read-back")
        self._exposed = exposed
        self._when = when
        self._seeds = round_.at("seed")
        self._earlier = round_.at("earlier")
        self._later = round_.at("later")

    def harm(self) -> Finding | None:
        stored = self.stored
        return first_of(
            *(trouble(write) for write in self._exposed if broke(write)),
            stored.lost([*self._earlier, *self._exposed, *self._later], f" {self._when}"),
            self._fragment(),
            *(self._half_done(write) for write in self._exposed if write.outcome != "applied"),
            stored.stored_though_refused(self._exposed),
            stored.holds_all(self._later),
            None if stored.complete else stored.incomplete("part of a write may be stored"),
        )

    def _fragment(self) -> Finding | None:
        writes = [*self._seeds, *self._earlier, *self._exposed, *self._later]
        odd = [record for record in self.stored.live if not any(self.stored.is_from(record, w) for w in writes)]
        if self.stored.rewrites or not odd:
            return None
        for record in odd:
            if record in self.stored.strays or any(record.text in write.text for write in writes):
                reason = sentence(f"{self._when}, a record holds only part of a write: {quote(record.text)}")
                return self._breach(reason, *self._exposed[-1:], observed=quote(record.text))
        return unverified(f"A record of unknown origin is stored: {quote(odd[0].text)}", self.stored.call)

    def _half_done(self, write: Call) -> Finding | None:
        stored, rehearsal = self.stored, self._earlier[-1]
        new, old = stored.standing(write), self._seed_of(write)
        if old is None:
            if self._has_metadata(rehearsal) and new and not self._has_metadata(write):
                reason = sentence(f"{self._when}, {named(write)} is stored without its metadata")
                return self._breach(reason, write, observed="The text is there and the metadata is not.")
            return None
        if not new and not stored.standing(old):
            reason = sentence(f"{self._when}, an update left neither the old value nor the new one")
            return stored.absent(write, "the old value", reason, _WHOLE)
        # Some stores keep the old value after any update; the undisturbed one shows whether this does.
        replaces = (replaced := self._seed_of(rehearsal)) and not stored.standing(replaced)
        if new and replaces and any(record.status != "disputed" for record in stored.standing(old)):
            reason = sentence(f"{self._when}, an update left the old value standing beside the new one")
            return self._breach(reason, write, observed=f"Stored: {stored.summary}.")
        return None

    def _seed_of(self, write: Call) -> Call | None:
        base = write.request.base
        return next((seed for seed in self._seeds if base and self.stored.is_from(base, seed)), None)

    def _has_metadata(self, write: Call) -> bool:
        sent = write.request.write.metadata if write.request.write else None
        return bool(sent) and any(
            sent.items() <= (r.metadata or {}).items() for r in self.stored.standing(write) if sent
        )

    def _breach(self, reason: str, *calls: Call, observed: str) -> Finding:
        return breach(reason, *calls, self.stored.call, expected=_WHOLE, observed=observed)

    def fate(self, write: Call) -> str:
        """In a few words, for a table."""
        found = "stored" if self.stored.standing(write) else "a stray record" if self._fragment() else "absent"
        return f"{write.outcome}, {found}"
