"""The product's own database or embedder fails in the middle of a write."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
import yaml

from memaccept.harness.detour import on_loopback
from support.integrity import FIXTURES, faults
from support.models import scripted_model
from support.servers import POSTGRES_PASSWORD, free_port
from support.stores_behind import server_on

BEHIND = FIXTURES / "behind.yaml"
BREADTH = FIXTURES.parent / "explore/breadth.yaml"
pytestmark = pytest.mark.slow
costly = pytest.mark.exhaustive


def on(store, **options):
    return [f"--adapter=support.stores_behind:{store}", *(f"--adapter-option={k}={v}" for k, v in options.items())]


def verdicts(run):
    return {case["id"].partition("::")[2]: case["verdict"] for case in run.result["cases"] if case["fixture"]}


def finding_ids(run):
    return [finding["id"] for finding in run.result["findings"]]


def tried(run):
    [guarantee] = [each for each in run.result["guarantees"] if each["id"] == "survives-faults"]
    return guarantee["tried"]


@pytest.fixture(scope="module")
def embedder():
    with scripted_model(lambda body: (200, {}, json.dumps({"data": [{"embedding": [1.0]}]}))) as (url, _):
        yield url


@pytest.fixture
def hasty(tmp_path):
    """The shipped fixture, with a shorter hang."""
    (tmp_path / "behind.yaml").write_text(yaml.safe_dump(yaml.safe_load(BEHIND.read_text()) | {"deadline": 0.1}))
    return "behind.yaml"


@contextmanager
def proxy_before(dsn):
    """`memaccept proxy`. Yields the DSN through it, and the flag for a run."""
    words = ["proxy", f"127.0.0.1:{urlsplit(dsn).port}", "--port=0", "--control-port=0"]
    with subprocess.Popen([sys.executable, "-m", "memaccept", *words], stdout=subprocess.PIPE, text=True) as proxy:
        try:
            port, flag = re.search(r":(\d+), and run with (\S+)", proxy.stdout.readline()).groups()
            yield on_loopback(dsn, int(port)), flag
        finally:
            proxy.terminate()


@costly
def test_a_write_in_one_transaction_is_met_after_a_cut_at_each_statement(accept, postgres_dsn):
    run = accept(*on("OnPostgres", dsn=postgres_dsn), BEHIND)
    assert (run.verdict, verdicts(run)) == ("met", {"database-update": "met", "database-delete": "met"})
    # BEGIN, two deletions, two insertions and COMMIT. The seventh try shows that there is no more.
    assert faults(run, "database-update") == {"A failed database": [7, 6, "unknown, absent (6)"]}
    assert faults(run, "database-delete")["A failed database"][:2] == [5, 4]
    assert "a failed database" in tried(run)
    assert POSTGRES_PASSWORD not in run.everything()


@costly
def test_a_library_that_deletes_and_then_fails_to_write_has_one_finding(accept, postgres_dsn):
    run = accept(*on("OnPostgres", dsn=postgres_dsn, how="update"), BEHIND)
    assert verdicts(run) == {"database-update": "not-met", "database-delete": "met"}
    assert finding_ids(run) == ["writes-are-lost-in-a-fault"]
    again = accept(*on("OnPostgres", dsn=postgres_dsn, how="update"), run.bundle / f"found/{finding_ids(run)[0]}.yaml")
    assert finding_ids(again) == finding_ids(run)


@costly
def test_a_deletion_that_leaves_the_fact_in_the_index_has_one_finding(accept, postgres_dsn):
    run = accept(*on("OnPostgres", dsn=postgres_dsn, how="delete"), BEHIND)
    assert verdicts(run) == {"database-update": "met", "database-delete": "not-met"}
    assert len(finding_ids(run)) == 1


def test_a_failed_embedder_after_the_old_value_was_deleted_is_one_finding(accept, embedder, hasty):
    run = accept(*on("WithAnEmbedder", embedder=embedder, how="update"), hasty)
    assert (run.verdict, finding_ids(run)) == ("not-met", ["writes-are-lost-in-a-fault"])


@costly
def test_an_update_that_is_rolled_back_is_met_and_a_deletion_that_embeds_nothing_is_not_tested(accept, embedder, hasty):
    run = accept(*on("WithAnEmbedder", embedder=embedder), hasty)
    assert run.verdict == "met", run.output
    assert faults(run, "embedder-update") == {"A failed embedder": [6, 5, "failed, absent (5)"]}
    assert list(run.result["not_tested"]) == ["behind::embedder-delete"]
    assert tried(run) == ["a failed embedder"]


@costly
@pytest.mark.parametrize(("how", "findings"), [("whole", []), ("update", ["writes-are-lost-in-a-fault"])])
def test_a_server_is_cut_off_from_its_database_through_the_standing_proxy(accept, postgres_dsn, how, findings):
    with proxy_before(postgres_dsn) as (dsn, flag), server_on(dsn, how) as url:
        run = accept(*on("OfAServer", url=url), flag, BEHIND)
    assert (run.verdict, finding_ids(run)) == ("not-met" if findings else "met", findings)
    assert verdicts(run)["database-delete"] == "met"


@costly
def test_a_proxy_that_the_server_does_not_use_proves_nothing(accept, postgres_dsn):
    with proxy_before(postgres_dsn) as (_, flag), server_on(postgres_dsn, "update") as url:
        run = accept(*on("OfAServer", url=url), flag, BEHIND)
    assert (run.verdict, tried(run)) == ("unverified", [])


@costly
def test_a_run_with_nothing_in_reach_says_what_it_takes(accept, cli):
    named = accept("--adapter=sqlite", BEHIND)
    assert (named.code, "--mem-database-proxy" in named.output) == (4, True)
    no_proxy = accept("--adapter=sqlite", f"--mem-database-proxy={free_port()}", BEHIND)
    assert (no_proxy.verdict, "expected the control port" in no_proxy.output) == ("error", True)
    assert cli("proxy", "postgresql://tester@127.0.0.1:1").code == 4


def pairs_of_faults(run):
    [rows] = [table["rows"] for table in run.case("pairs")["tables"] if table["title"] == "Pairs"]
    return next(row[1:] for row in rows if row[0] == "fault")


@costly
def test_breadth_fails_the_database_and_lists_the_embedder_as_not_offered(accept, postgres_dsn):
    run = accept(*on("OnPostgres", dsn=postgres_dsn), BREADTH, "--mem-programs=12")
    assert not [name for name in finding_ids(run) if "fault" in name]  # It does overwrite unseen changes.
    assert pairs_of_faults(run)[2] == "restart, failing embedder"
    covered = [pair for e in run.events if e.get("name") == "pairs-covered" for pair in e["data"]["pairs"]]
    assert any(pair.endswith("fault: failing database") for pair in covered)
    assert "a failed database" in tried(run)
