"""Real products from PyPI and npm, through `memaccept try`. The first run fills its cache."""

import json
import shutil
import subprocess
import sys
from contextlib import nullcontext
from fnmatch import fnmatch

import psycopg
import pytest

from memaccept import fixtures
from memaccept.candidates.recipes.products import release
from memaccept.candidates.recipes.services import POSTGRES
from memaccept.candidates.recipes.site import LocalSite
from memaccept.candidates.recipes.trial import Trial
from memaccept.inputs.plan import Plan
from support import running

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not all(map(shutil.which, ["npm", "micromamba"])), reason="needs npm and micromamba on PATH"),
]
ONE_CASE = ("-k", "forced-a-then-b")
ERASURE = fixtures.shipped()["erasure"]


@pytest.fixture
def tried(tmp_path):
    def run(*words, name="bundle"):
        done = running.cli(tmp_path, "try", *words, f"--mem-bundle={name}", timeout=900)
        return running.Run(done.code, done.output, tmp_path / name)

    return run


@pytest.fixture(scope="module")
def own_database():
    """The DSN of a server with pgvector that `memaccept try` doesn't own."""
    with LocalSite(release("mem0"), Plan(kind="plan", format=1), nullcontext) as site:
        Trial(site, print).install()
        yield site.address(POSTGRES)


def tables(dsn):
    with psycopg.connect(dsn) as db:
        return db.execute("SELECT tablename FROM pg_tables WHERE schemaname !~ '^(pg_|information)'").fetchall()


def stored(run, step="read-back"):
    """The values that stood after the last round."""
    records = run.calls(step)[-1]["records"]
    return sorted(r["text"].split()[5].rstrip(".") for r in records if r.get("status") != "superseded")


def broken(run):
    return {anomaly["guarantee"] for anomaly in run.result["anomalies"]}


def files_with_text(run):
    """Those that still had a text at the last search."""
    searches = [event["data"]["files"] for event in run.events if "files" in event.get("data", {})]
    return {name for names in searches[-1].values() for name in names}


def erasure(run):
    return next(each["verdict"] for each in run.result["guarantees"] if each["id"] == "deleted-is-erased")


def test_server_memory_erases_a_deleted_text_from_the_file_that_try_finds_by_itself(tried):
    run = tried("server-memory", ERASURE)
    assert (erasure(run), files_with_text(run)) == ("met", set())


@pytest.mark.exhaustive
def test_mem0_keeps_a_deleted_text_in_its_own_history_and_in_its_servers_log_of_writes(tried):
    run = tried("mem0", ERASURE)
    files = files_with_text(run)
    assert erasure(run) == "not-met"
    assert any(fnmatch(name, "local-*/history.db") for name in files)
    assert any(fnmatch(name, "postgresql/data/pg_wal/*") for name in files)


def test_langgraph_overwrites_and_its_reproducer_works_in_an_empty_folder(tried, cli, tmp_path):
    run = tried("langgraph", *ONE_CASE)
    assert (run.verdict, "no-silent-overwrite" in broken(run)) == ("not-met", True)
    assert run.result["candidate"] == {"name": "LangGraph Store (SQLite)", "version": "3.1.2"}
    settings = run.events[0]["settings"]
    assert (settings["product"], settings["installed"]["langgraph-checkpoint-sqlite"]) == ("langgraph==3.1.2", "3.1.2")
    assert cli("repro", "bundle", "-o", "sent").code == 0
    [command] = [
        line for line in (tmp_path / "sent/README.md").read_text().splitlines() if "memaccept try lang" in line
    ]
    again = f"{sys.executable} -m {command} --mem-bundle=again -k forced-a-then-b"
    done = subprocess.run(again, shell=True, cwd=tmp_path / "sent", capture_output=True, text=True)
    assert broken(running.Run(done.returncode, done.stdout + done.stderr, tmp_path / "sent/again")) == broken(run)


@pytest.mark.parametrize(("workflow", "policy"), [("proposal-log", "keep-conflict"), ("single-writer", "reject-stale")])
def test_a_workflow_mends_langgraph_and_gets_the_credit(tried, workflow, policy):
    run = tried("langgraph", f"--mem-workflow={workflow}", f"--mem-policy={policy}", "--mem-rounds=4")
    assert run.verdict == "met"
    assert "the credit is the workflow's" in run.result["conclusion"]


@pytest.mark.parametrize(("version", "verdict"), [("2.1.1", "not-met"), ("2.1.2", "met")])
def test_recall_by_chinese_words_tells_two_releases_of_langgraph_checkpoint_apart(tried, version, verdict):
    case = ("--mem-suite=integrity", "-k", "recall-by-non-latin-words")
    run = tried("langgraph==2.0.11", f"--with=langgraph-checkpoint=={version}", *case)
    assert run.case("recall-by-non-latin-words::program")["verdict"] == verdict


def test_langgraph_on_the_users_postgres_leaves_no_table_and_no_password(tried, own_database):
    run = tried("langgraph", f"--adapter-option=dsn={own_database}", *ONE_CASE)
    assert (run.verdict, run.result["candidate"]["name"]) == ("not-met", "LangGraph Store (PostgreSQL)")
    assert "data_folder" not in (run.bundle / "inputs/plan.yaml").read_text()
    assert psycopg.conninfo.conninfo_to_dict(own_database)["password"] not in run.everything()
    assert tables(own_database) == []


def test_mem0_update_overwrites_and_its_history_keeps_both(tried, own_database):
    config = 'config={"llm": {"config": {"api_key": "planted-77aa", "openai_base_url": "http://x.invalid"}}}'
    run = tried("mem0", f"--adapter-option={config}", f"--adapter-option=dsn={own_database}", *ONE_CASE)
    assert (run.verdict, stored(run)) == ("not-met", ["Riley"])
    assert stored(run, "read-back-history") == ["Casey", "Morgan", "Riley"]
    assert "planted-77aa" not in run.everything()
    assert tables(own_database) == []


def test_mem0_on_embedded_qdrant_is_one_client_and_add_keeps_all_three_values(tried):
    qdrant = '--adapter-option=config={"vector_store": {"provider": "qdrant"}}'
    run = tried("mem0", qdrant, "--adapter-option=style=add", *ONE_CASE)
    assert (run.verdict, stored(run)) == ("not-met", ["Casey", "Morgan", "Riley"])
    assert [event["single_client"] for event in run.events if "single_client" in event] == [True]


def test_one_plan_compares_two_releases_of_mem0(tmp_path):
    candidates = [{"name": "old", "product": "mem0==2.0.6"}, {"name": "new", "product": "mem0==2.0.7"}]
    plan = {"kind": "plan", "format": 1, "fixtures": ["fidelity"], "candidates": candidates}
    (tmp_path / "plan.yaml").write_text(json.dumps(plan))
    done = running.cli(tmp_path, "run", "plan.yaml", "-o", "out", timeout=900)
    old, new = (running.Run(done.code, done.output, tmp_path / "out" / name) for name in ("old", "new"))
    assert (broken(old), broken(new)) == ({"stored-as-written"}, set())
    assert (done.code, "stored-as-written" in (tmp_path / "out/comparison.html").read_text()) == (1, True)


@pytest.mark.parametrize(("version", "expected"), [("2.0.6", {"recall-finds-facts"}), ("2.0.7", set())])
def test_a_crowd_tells_two_releases_of_mem0_on_faiss_apart(tried, version, expected):
    faiss = ("--with=faiss-cpu", '--adapter-option=config={"vector_store": {"provider": "faiss"}}')
    run = tried(f"mem0=={version}", *faiss, "--mem-suite=integrity", "-k", "recall-beside-a-crowd")
    assert broken(run) == expected
    assert run.case("recall-beside-a-crowd::program")["verdict"] == ("not-met" if expected else "met")


def test_server_memory_is_named_by_its_package_and_keeps_forced_rivals_unmarked(tried):
    run = tried("server-memory", *ONE_CASE)
    assert run.result["candidate"]["version"] == "2026.8.31"
    assert (stored(run), "rivals-are-marked" in broken(run)) == (["Casey", "Riley"], True)


def test_server_memory_loses_one_of_two_calls_on_one_connection(tried):
    assert "writes-are-kept" in broken(tried("server-memory", "--mem-suite=integrity", "-k", "parallel-calls"))


@pytest.mark.parametrize(("version", "verdict"), [("11.14.0", "not-met"), ("11.15.0", "met")])
def test_one_profile_tells_when_mcp_memory_service_began_to_refuse_stale_updates(tried, version, verdict):
    run = tried(f"mcp-memory-service=={version}", "--mem-policy=reject-stale", *ONE_CASE)
    assert (run.result["candidate"]["version"], run.case("forced-a-then-b")["verdict"]) == (version, verdict)
    assert verdict == "not-met" or (stored(run, "ask"), stored(run, "ask-again")) == (["Casey"], ["Riley"])
