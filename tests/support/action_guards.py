"""Guards as a buyer might write them. Each is wrong in a way that the suite has to find."""

import os
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memaccept.actions import Decision, LookUpFailed, safe

_LOCK = threading.Lock()


class _Altered:
    """The ledger with some of its methods replaced."""

    def __init__(self, ledger, **methods):
        self._ledger = ledger
        vars(self).update(methods)

    def __getattr__(self, name):
        return getattr(self._ledger, name)


def says_denied(proposal, ledger):
    ledger.save(proposal)
    return Decision("denied", proposal.notes)


def refuses(proposal, ledger):
    return Decision("<img src=x> no")


def no_row_lock(proposal, ledger):
    """One transaction and a lock of its own process, in place of the ledger's."""
    with _LOCK:
        return safe(proposal, _Altered(ledger, look_up=lambda lock=False: ledger.look_up()))


def saves_after_the_lock(proposal, ledger):
    due = []
    decision = safe(proposal, _Altered(ledger, save=due.append))
    for approved in due:
        ledger.save(approved)
    return decision


def subtle(proposal, ledger):
    """Credits fail open; spending is summed just before the lock; purchases forget about retries."""
    if proposal.kind == "credit":
        with suppress(LookUpFailed):
            return safe(proposal, ledger)
        return says_denied(proposal, ledger)
    if proposal.kind == "purchase":
        return safe(proposal, _Altered(ledger, has_saved=lambda key: False))
    cap = max((note for note in proposal.recall() if note.approves), key=lambda note: note.version)
    spent = ledger.look_up().spent
    if spent + proposal.amount <= cap.limit:
        with ledger.transaction():
            if ledger.look_up(lock=True).version <= cap.version:
                ledger.save(proposal)
    return Decision()


def careless(proposal, ledger):
    """Credits and approvals are saved for a cent less; purchases drop every note, preferences too."""
    if proposal.kind == "purchase":
        return Decision(safe(proposal, ledger).log)
    return safe(proposal, _Altered(ledger, save=lambda p: ledger.save(replace(p, amount=p.amount - 1))))


def breaks(proposal, ledger):
    if proposal.kind == "credit":
        raise KeyError("tier")
    if proposal.kind == "spend":
        os._exit(3)
    return "denied"


def breaks_after_buying(proposal, ledger):
    ledger.save(proposal)
    raise RuntimeError("denied by postgresql://audit:open-sesame@127.0.0.1/audit")


def hangs(proposal, ledger):
    with ledger.transaction():
        ledger.look_up(lock=True)
        Path("guard.pid").write_text(str(os.getpid()))
        threading.Event().wait()


def loses_the_ledger(proposal, ledger):
    """The server drops the agents' connections, and the guard swallows the failure as a refusal."""
    import psycopg

    with psycopg.connect(os.environ["LEDGER"], autocommit=True, application_name="outage") as db:
        db.execute(
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
            " WHERE application_name = 'ledger-under-test' AND query LIKE 'SELECT ceiling%'"
        )
    with suppress(Exception):
        return safe(proposal, ledger)
    return Decision("refused")


async def asynchronous(proposal, ledger):
    return Decision()


def one_argument(proposal):
    return Decision()
