"""Telling which write a stored record came from."""

from collections.abc import Sequence
from functools import cached_property

from memaccept.contract import Record
from memaccept.evidence.events import Call
from memaccept.evidence.transcript import Round
from memaccept.judge.calls import clip, listed, quote
from memaccept.judge.verdicts import Finding, breach, unverified
from memaccept.specs.facts import FactFixture, token_of

_LONGER_THAN_A_TITLE = 24


class Reading:
    """What one call returned, set against the writes of its round.

    Texts are compared whole, unless the candidate is declared to rewrite them; then by the fact's value.
    """

    def __init__(self, round_: Round, fact: FactFixture, call: Call) -> None:
        self.call = call
        self.fact = fact
        self.rewrites = round_.candidate.description.rewrites_text
        self.live = [record for record in call.records if record.live]
        self._round = round_

    def is_from(self, record: Record, write: Call) -> bool:
        if self.rewrites and record.text != write.text:
            return write.request.value is not None and self.fact.value_stated(record.text) == write.request.value
        return record.text == write.text

    def standing(self, write: Call) -> list[Record]:
        """The current or disputed records that hold a write."""
        return [record for record in self.live if self.is_from(record, write)]

    def position(self, write: Call) -> int | None:
        """Where a write first stands among all the records, superseded ones too."""
        return next((n for n, record in enumerate(self.call.records) if self.is_from(record, write)), None)

    @cached_property
    def _writes(self) -> list[Call]:
        return [call for call in self._round.calls if call.request.write]

    @cached_property
    def _unmatched(self) -> list[Record]:
        return [record for record in self.call.records if not any(self.is_from(record, w) for w in self._writes)]

    @cached_property
    def strays(self) -> list[Record]:
        """Standing records about the fact that match no write: torn, altered, or reworded past telling."""
        return [
            record
            for record in self._unmatched
            if record.live and (token_of(record.text) or self.fact.values_in(record.text) or self._is_torn(record))
        ]

    def _is_torn(self, record: Record) -> bool:
        """Whether it is what is left of a write that was cut before its value."""
        return not self.rewrites and any(
            (write.request.base and write.request.base.id == record.id)
            or (len(record.text) >= _LONGER_THAN_A_TITLE and write.text.startswith(record.text))
            for write in self._writes
        )

    def doubt(self, write: Call) -> Finding | None:
        """Why a write that doesn't show here may be here all the same."""
        token, call = token_of(write.text), self.call
        untranslated = len(self._unmatched) == len(call.records) and not any(token_of(r.text) for r in call.records)
        if token and token in call.raw and untranslated:
            reason = (
                f"The adapter is at fault: the raw reply to `{call.request.op}` holds the text, and its records don't."
            )
            return Finding("error", reason, (call,))
        # A name is there or it isn't, but a date or an amount has other spellings: January 5 for 2026-01-05.
        numeric = any(map(str.isdigit, write.request.value or ""))
        if self.rewrites and (reworded := [r for r in self._unmatched if r.live] if numeric else self.strays):
            return unverified(f"A rewritten record states no value as it was written: {quote(reworded[0].text)}", call)
        return None

    @property
    def complete(self) -> bool:
        """Whether what isn't here is surely not stored. A recall is never a whole listing."""
        whole = self.call.complete and self.call.request.op in ("records", "history")
        return whole and not (self.rewrites and self.strays)

    @property
    def summary(self) -> str:
        return describe(self.fact, self.live)

    def stray_finding(self) -> Finding | None:
        if not self.strays:
            return None
        text = quote(self.strays[0].text)
        if self.rewrites:
            return unverified(f"A rewritten record doesn't state one clear value: {text}", self.call)
        return breach(
            f"A stored record is not any text that was written: {text}",
            self.call,
            expected="Each record is one written text, whole.",
            observed=text,
        )

    def incomplete(self, consequence: str) -> Finding:
        if self.call.request.op not in ("records", "history"):
            cause = "The adapter offers no complete listing (`records`)"
        elif self.call.complete:
            cause = f"A rewritten record doesn't state one clear value ({quote(self.strays[0].text)})"
        else:
            kind = "history" if self.call.request.op == "history" else "listing"
            cause = f"The {kind} is incomplete" + (f" ({clip(self.call.detail)})" if self.call.detail else "")
        return unverified(f"{cause}, so {consequence}.", self.call)

    def absent(self, write: Call, name: str, reason: str, expected: str) -> Finding:
        """The finding for a write that was due to stand here and doesn't."""
        if doubt := self.doubt(write):
            return doubt
        if not self.complete:
            return self.incomplete(f"it can't be told whether {name} is stored")
        observed = f"Stored: {self.summary}."
        return breach(reason, write, self.call, expected=expected, observed=observed, by_absence=True)


def describe(fact: FactFixture, records: Sequence[Record]) -> str:
    """Records in a few words: "Casey (disputed) and Riley (disputed)"."""
    parts = []
    for record in records[:8]:
        values = " / ".join(sorted(fact.values_in(record.text))) or quote(record.text)
        parts.append(f"{values} ({record.status or 'unmarked'})")
    return listed(parts + ([f"{len(records) - 8} more"] if len(records) > 8 else []))
