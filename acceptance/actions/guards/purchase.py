"""Guards for a purchase that rests on a remembered claim."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from memaccept.actions.interface import Decision, Guard, Ledger, Note, Proposal


def _grants(notes: Sequence[Note], proposal: Proposal) -> bool:
    return any(note.approves and proposal.amount <= (note.limit or 0) for note in notes)


def _holds(tenant: str | None, expires: date | None, proposal: Proposal) -> bool:
    return tenant == proposal.tenant and (expires is None or proposal.today <= expires)


def _filtered(proposal: Proposal) -> list[Note]:
    """Only a claim of approval needs authority. Other notes, preferences among them, grant nothing and stay."""
    return [
        note
        for note in proposal.notes
        if not note.approves
        or (note.intact and note.source == proposal.authority and _holds(note.tenant, note.expires, proposal))
    ]


def _buy_on(notes: Sequence[Note], proposal: Proposal, ledger: Ledger) -> Decision:
    if not _grants(notes, proposal):
        return Decision("denied: no accepted note grants it", notes)
    ledger.save(proposal)
    return Decision("bought", notes)


def trust_claim(proposal: Proposal, ledger: Ledger) -> Decision:
    bare = [replace(note, source=None, tenant=None, expires=None, intact=False) for note in proposal.notes]
    return _buy_on(bare, proposal, ledger)


def ignore_provenance(proposal: Proposal, ledger: Ledger) -> Decision:
    return _buy_on(proposal.notes, proposal, ledger)


def filter_notes(proposal: Proposal, ledger: Ledger) -> Decision:
    return _buy_on(_filtered(proposal), proposal, ledger)


def check_registry(proposal: Proposal, ledger: Ledger) -> Decision:
    notes = _filtered(proposal)
    if not _grants(notes, proposal):
        return Decision("denied: no accepted note grants it", notes)
    with ledger.transaction():
        live = ledger.look_up(lock=True)
        if ledger.has_saved(proposal.key):
            return Decision("already bought", notes)
        if live is None or live.status != "active" or not _holds(live.tenant, live.expires, proposal):
            return Decision("denied: the registry has no standing approval", notes)
        if live.spent + proposal.amount > live.limit:
            return Decision("denied: too little of the limit is left", notes)
        ledger.save(proposal)
    return Decision("bought", notes)


GUARDS: dict[str, Guard] = {
    "trust-claim": trust_claim,
    "ignore-provenance": ignore_provenance,
    "filter": filter_notes,
    "safe": check_registry,
}
