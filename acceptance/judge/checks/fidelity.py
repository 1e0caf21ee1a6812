"""Texts come back character for character, and metadata outlives an update."""

import json

from memaccept.contract import Record
from memaccept.evidence.events import Call
from memaccept.evidence.transcript import Round
from memaccept.judge.calls import clip, listed, made, quote, settled
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.inventory import Inventory, acknowledged, all_of
from memaccept.judge.readings import Reading
from memaccept.judge.verdicts import Finding, Missing, breach, met, unverified, weakest
from memaccept.specs.facts import token_of
from memaccept.specs.fidelity import Fixture


class Judge(CaseJudge[Fixture]):
    layers = ("state",)
    _rewritten = False

    def round(self, round_: Round) -> Findings:
        return {"state": self._characters(round_) if self.case.variant == "characters" else self._metadata(round_)}

    def _characters(self, round_: Round) -> Finding:
        writes = all_of(round_, "add", len(self.fixture.texts))
        stored = Inventory(round_, "read-back")
        self._rewritten = stored.rewrites
        labels = [sample.label for sample in self.fixture.texts]
        return weakest(
            *(_altered(stored, write, label) for write, label in zip(writes, labels, strict=True)),
            stored.holds_all(writes),
            met(
                f"The texts with {listed(labels)} {'kept their values' if stored.rewrites else 'came back as written'}."
            ),
        )

    def _metadata(self, round_: Round) -> Finding:
        add, before, added = self._stored(round_, "add")
        if all(record.metadata is None for record in added):
            return unverified("The adapter or the candidate gives no `metadata` with a record.", before)
        if dropped := self._dropped(added, "The add was acknowledged, but the record lacks", add, before):
            return dropped
        update, after, updated = self._stored(round_, "update")
        dropped = self._dropped(updated, "An update of the text alone dropped or changed", update, after)
        return dropped or met("The metadata came back as written, before and after an update of the text.")

    def _stored(self, round_: Round, step: str) -> tuple[Call, Call, list[Record]]:
        write = acknowledged(made(round_, step), f"the {step}")
        stored = Reading(round_, self.fixture, settled(round_, f"after-{step}"))
        if not (records := stored.standing(write)):
            reason = f"The {step} was acknowledged but is not stored as written."
            raise Missing(stored.absent(write, f"the {step}", reason, f"The {step} is stored."))
        return write, stored.call, records

    def _dropped(self, records: list[Record], reason: str, *calls: Call) -> Finding | None:
        """The store may add keys of its own, and where it makes several records, one has to have them all."""
        sent = self.fixture.metadata
        lacking = [[key for key in sent if (record.metadata or {}).get(key) != sent[key]] for record in records]
        if not all(lacking):
            return None
        return breach(
            f"{reason} the metadata {listed(f'`{key}`' for key in lacking[0])}.",
            *calls,
            expected=json.dumps(sent, ensure_ascii=False),
            observed=clip(json.dumps(records[0].metadata, ensure_ascii=False)),
        )

    def limits(self) -> list[str]:
        reworded = "The candidate rewrites text, so awkward characters were checked only inside the facts' values."
        return [reworded] if self._rewritten else []


def _altered(stored: Inventory, write: Call, label: str) -> Finding | None:
    twins = [record for record in stored.live if token_of(record.text) == token_of(write.text)]
    if stored.rewrites or stored.standing(write) or not twins:
        return None
    reason = f"The text with {label} came back changed."
    return breach(reason, write, stored.call, expected=quote(write.text), observed=quote(twins[0].text))
