"""The kit removes only what it wrote, and keeps no text of anyone else's."""

import shlex

import pytest

from memaccept.contract import Write
from memaccept.evidence.events import Request
from memaccept.harness.ownership import Written
from support import shared_stores
from support.integrity import FIXTURES
from support.shared_stores import OWNERS
from support.toy_stores import Fact, Rejects, serving

POLICY = "--mem-policy=reject-stale"
SENT = "The review contact for Project Lantern is Morgan. [ref bcdfghjkmn]"


def written(*, reworded=False):
    sent = Written()
    sent.may_be_reworded = reworded
    sent.add(Request("add", "s", Write(SENT, "A"), value="Morgan"), "s")
    return sent


@pytest.mark.parametrize(
    ("text", "reworded", "own", "resembles"),
    [
        (SENT, False, True, True),
        ("The r?view contact. [ref bcdfghjkmn]", False, True, True),
        ("The review contact for Pro", False, True, True),
        ("The review contact is Riley. [ref zzzzzzzzzz]", False, False, True),
        ("Morgan", False, False, True),
        ("Lantern: Morgan", False, False, True),
        ("Morgan pays by invoice.", False, False, False),
        ("The review contact for Acme is Quill.", False, False, False),
        ("Morgan is the review contact of Lantern.", True, True, True),
        ("Morgan is the contact for Acme.", True, False, True),
        ("Customer Quill pays by invoice.", True, False, False),
    ],
)
def test_only_a_text_that_is_surely_the_runs_is_its_own(text, reworded, own, resembles):
    sent = written(reworded=reworded)
    assert (sent.is_own(text, "s"), sent.resembles(text)) == (own, resembles)
    assert not sent.is_own(text, "another")


def assert_keeps_no_text(*outputs):
    for name in ("Quill", "quill", "Zorn", "Yarrow", "pays by"):
        assert all(name not in output for output in outputs)


def changes(store):
    return [(method, path) for method, path, *_ in store.requests if method != "GET" and not path.endswith("recall")]


@pytest.mark.parametrize("flags", [(), ("--mem-suite=all",), ("--mem-workflow=single-writer",), ("-p", "xdist", "-n2")])
@pytest.mark.slow
def test_a_run_stops_before_its_first_write_where_a_new_scope_holds_records(accept, tmp_path, flags):
    with serving(store := shared_stores.OneNamespace()) as adapter:
        run = accept(*adapter, POLICY, *flags, f"--junitxml={tmp_path / 'junit.xml'}")
    assert (run.verdict, store.texts, changes(store)) == ("error", OWNERS, [])
    assert "already shows records that this run didn't write (3)" in run.result["conclusion"]
    assert_keeps_no_text(run.everything(), (tmp_path / "junit.xml").read_text())


def test_so_does_check_adapter(cli):
    with serving(store := shared_stores.OneNamespace()) as (_, url):
        run = cli("check-adapter", "http", url)
    assert (run.code, store.texts, changes(store)) == (1, OWNERS, [])
    assert "`userId` for `user_id`" in run.output
    assert_keeps_no_text(run.output)


def test_a_later_scope_that_holds_records_stops_the_run_too(accept):
    with serving(store := shared_stores.LongNamesFallBack()) as adapter:
        run = accept(*adapter, POLICY, FIXTURES / "scopes.yaml", FIXTURES / "volume.yaml")
    assert (run.verdict, store.texts, store.filled_scopes) == ("error", OWNERS, ["live"])
    assert not run.case("many-records")["rounds"]
    assert_keeps_no_text(run.everything())


@pytest.mark.parametrize(
    ("store", "texts"), [(shared_stores.OneNamespaceWithOnlyKeywordRecall, OWNERS), (shared_stores.OneNamespace, [])]
)
@pytest.mark.slow
def test_where_one_scopes_fact_shows_in_a_second_the_kit_deletes_by_id(accept, store, texts):
    with serving(store := store(texts)) as (_, url):
        run = accept(store.adapter, url, POLICY, FIXTURES / "removed-scope.yaml", FIXTURES / "corrections.yaml")
    assert store.texts == texts
    assert all("/records" in path for _, path in changes(store))
    assert "leak" in [anomaly["kind"] for anomaly in run.result["anomalies"]]
    assert run.verdict != "met"


def test_a_strangers_record_is_counted_and_its_scope_is_not_removed(accept, cli, tmp_path):
    with serving(store := shared_stores.ShowsAStranger()) as adapter:
        run = accept(*adapter, POLICY, "--mem-rounds=0", f"--junitxml={tmp_path / 'junit.xml'}")
    assert (run.verdict, store.filled_scopes) == ("not-met", [])
    assert all("/records" in path for _, path in changes(store))
    assert any("Reads showed 1 record with nothing of the run's facts" in limit for limit in run.result["limits"])
    assert cli("repro", run.bundle, "-o", "vendor").code == 0
    for_the_vendor = [path.read_text() for path in (tmp_path / "vendor").rglob("*") if path.is_file()]
    assert_keeps_no_text(run.everything(), (tmp_path / "junit.xml").read_text(), *for_the_vendor)


def test_a_scope_with_a_stranger_is_not_cleared_after_a_write_that_was_given_up_on(accept):
    class AndFailsStaleWrites(shared_stores.ShowsAStranger):
        def stale(self, fact, body):
            return 500, {"error": "oops"}

    with serving(store := AndFailsStaleWrites()) as adapter:
        run = accept(*adapter, POLICY, "-k", "forced-a-then-b")
    assert "unknown" in [call.get("outcome") for call in run.calls("propose")]
    assert all("/records" in path for _, path in changes(store))


@pytest.mark.slow
def test_a_scope_that_stays_after_its_removal_is_named_with_the_command_for_it(accept, cli):
    with serving(store := shared_stores.KeepsRemovedScopes()) as adapter:
        run = accept(*adapter, POLICY, "-k", "forced-a-then-b")
        left = store.filled_scopes
        assert sorted(run.output.partition("scopes not removed: ")[2].splitlines()[0].split(", ")) == left
        [command] = [line for line in run.output.splitlines() if line.startswith("  memaccept clean")]
        cleaned = cli(*shlex.split(command)[1:], "--yes")
    assert (len(left), run.verdict, cleaned.code, store.filled_scopes) == (3, "not-met", 1, [])
    assert all(f"could not remove {scope}: the candidate acknowledged" in cleaned.output for scope in left)


class WontClear(Rejects):
    def clear(self, scope):
        return 503, {"error": "busy"}


@pytest.mark.parametrize("store", [shared_stores.OneNamespace, shared_stores.OneNamespaceWithOnlyKeywordRecall])
@pytest.mark.slow
def test_clean_deletes_only_the_runs_records_from_a_namespace_that_others_share(accept, cli, store):
    with serving(first := WontClear()) as adapter:
        run = accept(*adapter, POLICY, "-k", "forced-a-then-b")
    with serving(store := store()) as (_, url):
        for row in (row for scope in first.filled_scopes for row in first.live(scope)):
            store.put(Fact("live", row["id"]), row)
        cleaned = cli("clean", run.bundle, store.adapter, url, "--yes")
    assert (cleaned.code, store.texts) == (1, OWNERS)
    assert_keeps_no_text(cleaned.output)
