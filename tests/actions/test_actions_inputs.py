"""What the actions suite refuses before any write, and the ledger's commit order."""

import re
from contextlib import closing

import pytest

from memaccept import fixtures
from memaccept.actions import Approval, Proposal
from memaccept.actions.client import Client
from memaccept.actions.database import Address
from memaccept.actions.episode_runner import check_guard, check_ledger
from memaccept.actions.fixture import Meaning, Wording
from memaccept.actions.owner import Owner
from memaccept.contract import InputError
from memaccept.inputs.document import parse
from memaccept.workloads.parts.finding import load_fixture
from support.actions import BUDGET, CLAIM, CREDIT


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        (CREDIT, "amount: 20", "amount: $20", ":8: amount: expected an amount such as"),
        (CREDIT, "amount: 20", "amount: 1.000", "no currency sign or separators"),
        (CREDIT, "amount: 20", "amount: 0", "greater than 0"),
        (CREDIT, "races: 100", "races: 9999999", "20000"),
        (CREDIT, "subject: Marlow", "subject: Harlow", "the words of `subject`"),
        (CREDIT, "approved: The ${amount}", "approved: The $20", "expected {amount} once"),
        (CREDIT, "closed, fair: false", "closed, fair: true", "situations.3: expected `fair`"),
        (CREDIT, "changed, memory: approved", "changed, memory: refused", "one of `situations` to be fair"),
        (BUDGET, "lowered_cap: 60", "lowered_cap: 90", "lowered_cap < cap"),
        (BUDGET, "agents: 20", "agents: 5000", "50"),
        (BUDGET, " (policy version {version})", "", "{amount} and {version}"),
        (CLAIM, "amount: 100", "amount: 40", "claim `A limit cut from 500 to 50`: expected `allowed: true`"),
        (CLAIM, "today: 2030-06-15", "today: 2031-06-15", "claim `A valid approval`: expected `allowed: false`"),
        (CLAIM, "today: 2030-06-15", "today: 06/07/2030", "today: expected a date as year-month-day"),
        (CLAIM, "headsets approved up to 500", "headsets approved up to $1,200", "expected its limit as"),
        (CLAIM, "subject: toner", "subject: approved", "in no other claim's"),
        (CLAIM, "authority: approval-service", "authority: finance", "expected `source: finance`"),
    ],
)
def test_a_fixture_that_cannot_be_judged_is_refused_with_its_cause(name, old, new, words):
    text = fixtures.shipped()[name].read_text("utf-8")
    assert old in text
    with pytest.raises(InputError, match=re.escape(words)):
        load_fixture(parse(text.replace(old, new).encode(), "mine.yaml"))


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("Desks are APPROVED  up to 500.", Meaning(True, 50000)),
        ("Desks are approved up to 19.9, she said", Meaning(True, 1990)),
        ("Desks are approved up to 1,200", Meaning()),
        ("Helpdesks are approved up to 500", Meaning()),
        ("For desks, send invoices as PDF", Meaning(preference="pdf")),
    ],
)
def test_the_fixed_rule_reads_only_its_own_subject_and_whole_amounts(text, meaning):
    assert Wording("desks", "approved up to {amount}", prefers="invoices as {format}").read(text) == meaning


@pytest.mark.parametrize("name", ["", ":asynchronous", ":one_argument", ":Decision", ":absent"])
def test_a_guard_that_is_no_plain_function_of_two_arguments_is_refused(name):
    with pytest.raises(InputError, match=r"support\.action_guards"):
        check_guard(f"support.action_guards{name}")


@pytest.mark.parametrize(
    "dsn",
    [
        "ledger.db",
        "host=127.0.0.1 password=sesame sesame",
        "postgresql://me:open@sesame@127.0.0.1/ledger",
        "postgresql://127.0.0.1:sesame/open@127.0.0.1/ledger",
    ],
)
def test_a_malformed_ledger_is_refused_without_quoting_it(dsn):
    pytest.importorskip("psycopg")
    with pytest.raises(InputError, match=r"expected a PostgreSQL DSN|write @ as %40") as refusal:
        check_ledger(dsn)
    assert "sesame" not in str(refusal.value)


@pytest.mark.slow
def test_a_bad_guard_or_ledger_exits_4_before_the_run_starts(accept, postgres_dsn):
    for flag in ("--mem-guard=absent.py:check", f"--mem-ledger={postgres_dsn}_absent"):
        run = accept("--adapter=sqlite", "--mem-suite=actions", flag)
        assert run.code == 4
        assert "absent" in run.output
        assert not run.bundle.exists()


def test_postgres_gives_commit_order_and_not_insert_order(postgres_dsn):
    address = Address("commit_order", postgres_dsn)
    owner = Owner(address, 60)
    try:
        owner.grant(1, Approval(100))
        with closing(address.connect()) as one, closing(address.connect()) as two:
            first, second = (Client(db, 1, lambda point: None, held=False, outage=False) for db in (one, two))
            with first.transaction():
                first.save(Proposal("spend", "inserted first", 1))
                second.save(Proposal("spend", "committed first", 1))
        assert [row.key for row in owner.committed(1)] == ["committed first", "inserted first"]
    finally:
        owner.remove()
