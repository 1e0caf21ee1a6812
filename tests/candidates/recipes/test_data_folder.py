"""The folder that `memaccept try` hands over to be searched for deleted text."""

import json
import sys
from contextlib import nullcontext

import pytest

from memaccept.candidates.loading.factory import AdapterFactory
from memaccept.candidates.loading.registry import find
from memaccept.candidates.loading.workdir import DATA_VARIABLE
from memaccept.candidates.recipes.products import recipes, release
from memaccept.candidates.recipes.site import LocalSite
from memaccept.candidates.recipes.trial import Trial
from memaccept.contract import Context
from memaccept.harness.data_folder import search
from memaccept.inputs.plan import Plan

_PRINTS_AND_KEEPS = """
import socket, sys, time
print("printed text", flush=True)
with open("own.log", "w") as file:
    file.write("kept text")
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
time.sleep(600)
"""


def plan(**options):
    return Plan(kind="plan", format=1, adapter_options=options)


def on(provider, **config):
    return json.dumps({"vector_store": {"provider": provider, "config": config}})


@pytest.mark.parametrize(
    ("product", "options"),
    [
        *((name, {}) for name in recipes()),
        ("chroma", {"embedding_url": "http://127.0.0.1/v1", "version": "1"}),
        ("mem0", {"config": on("faiss"), "style": "add"}),
    ],
)
def test_the_data_stays_with_the_kit_unless_an_option_moves_it(product, options, monkeypatch):
    monkeypatch.setattr("os.environ", {})
    assert not release(product).stores_elsewhere(plan(**options))


@pytest.mark.parametrize(
    ("product", "options"),
    [
        ("langgraph", {"dsn": "env:DATABASE_URL"}),
        ("hindsight", {"url": "http://127.0.0.1"}),
        ("server-memory", {"command": "env MEMORY_FILE_PATH=mine.jsonl mcp-server-memory"}),
        ("mem0", {"dsn": "postgresql://127.0.0.1/mine"}),
        ("mem0", {"config": on("qdrant", host="127.0.0.1")}),
        ("mem0", {"config": '{"graph_store": {"provider": "neo4j"}}'}),
    ],
)
def test_the_users_own_server_or_command_may_keep_data_elsewhere(product, options):
    assert release(product).stores_elsewhere(plan(**options))


def test_cognee_takes_a_database_from_the_users_environment(monkeypatch):
    monkeypatch.setenv("vector_db_provider", "pgvector")
    assert release("cognee").stores_elsewhere(plan())


def test_the_folder_has_what_a_server_writes_and_not_what_the_kit_captures():
    with LocalSite(release("chroma"), plan(), nullcontext) as site:
        port = site.port()
        site.serve("Store", [sys.executable, "-S", "-c", _PRINTS_AND_KEEPS, str(port)], port)
        found = search(site.data, {"printed": ["printed text"], "kept": ["kept text"]})
    assert found.files == {"printed": [], "kept": ["home/own.log"]}


def test_no_folder_is_handed_over_with_the_users_own_command():
    with LocalSite(release("server-memory"), plan(command="mine"), nullcontext) as site:
        _, environment = Trial(site, print).start({})
    assert "data_folder" not in json.loads(environment["MEMACCEPT_TRY"])["plan"]


def test_the_adapters_of_one_harness_share_a_workdir_in_the_folder(tmp_path, monkeypatch):
    monkeypatch.setenv(DATA_VARIABLE, str(tmp_path))
    make = AdapterFactory(find("sqlite").reference, {})
    contexts = [Context("run", tmp_path / "kit" / name, 1) for name in ("one", "one", "two")]
    workdirs = [make(context, {}).context.workdir for context in contexts]
    assert workdirs == [tmp_path / name for name in ("local-one", "local-one", "local-two")]
    assert all(workdir.is_dir() for workdir in workdirs)
