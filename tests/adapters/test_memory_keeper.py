"""A real product that the kit doesn't ship, tested through a profile as a buyer would write it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from memaccept import fixtures
from memaccept.candidates.recipes.cache import Entry
from memaccept.candidates.recipes.recipe import Download
from support import running

pytestmark = [
    pytest.mark.slow,
    pytest.mark.exhaustive,
    pytest.mark.skipif(not all(map(shutil.which, ["npm", "make", "g++"])), reason="needs npm, make and g++ on PATH"),
]
_KEEPER = Download("mcp-memory-keeper-0.14.1", "npm", ("mcp-memory-keeper@0.14.1",), 60)
_PROFILE = running.TESTS / "support/mcp_memory_keeper.yaml"


@pytest.fixture(scope="module")
def command():
    """Its SQLite driver is compiled here, against the headers that come with Node.js, so only npm is contacted."""
    entry = Entry.of(_KEEPER)
    entry.fill(_KEEPER, None)
    if not (entry.folder / "node_modules/better-sqlite3/build/Release/better_sqlite3.node").exists():
        node = Path(shutil.which("node")).resolve().parent.parent
        settings = {"npm_config_build_from_source": "true", "npm_config_nodedir": str(node), "CFLAGS": "-O0"}
        rebuild = ["npm", "rebuild", "better-sqlite3", "--no-update-notifier"]
        subprocess.run(rebuild, cwd=entry.folder, env=os.environ | settings, check=True)
    return entry.folder / "node_modules/.bin/mcp-memory-keeper"


def test_it_keeps_a_deleted_text_on_disk_and_misses_most_of_the_examples_questions(accept, command, tmp_path):
    (data := tmp_path / "data").mkdir()
    options = (f"--adapter-option=command={command}", f"--adapter-option=data={data}", f"--mem-data-folder={data}")
    run = accept(f"--adapter={_PROFILE}", *options, fixtures.shipped()["erasure"], "--mem-facts=example")
    guarantees = {each["id"]: each for each in run.result["guarantees"]}
    assert guarantees["deleted-stays-gone"]["verdict"] == "met"
    assert guarantees["deleted-is-erased"]["verdict"] == "not-met"
    assert "context.db" in guarantees["deleted-is-erased"]["reason"]
    assert any(b"Hawthorn is Rosalind" in path.read_bytes() for path in data.glob("*/context.db*"))
    questions = guarantees["questions-find-facts"]
    assert (questions["verdict"], questions["asked"]) == ("not-met", 21)
    assert 0 < questions["found"] < questions["asked"] / 2
