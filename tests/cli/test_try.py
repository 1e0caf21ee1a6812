"""`memaccept try` where things go wrong. The registry is a folder, with releases of a made-up `chromadb`."""

import os
import signal
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import pytest

from support import running

_PROGRAMS = {
    "0.1": "raise SystemExit('no room for the index')",
    "0.2": "server = socket.create_server(('127.0.0.1', int(sys.argv[-1].partition('=')[2]))); time.sleep(600)",
}


def _wheel(folder, version, program):
    info = f"chromadb-{version}.dist-info"
    files = {
        "made_up.py": f"import socket, sys, time\ndef main():\n    {program}\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: chromadb\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": "[console_scripts]\nchroma = made_up:main\n",
        f"{info}/RECORD": "",
    }
    with ZipFile(folder / (name := f"chromadb-{version}-py3-none-any.whl"), "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
    return name


@pytest.fixture
def refusing():
    """An address of our own at which nothing answers."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"


@pytest.fixture
def machine(tmp_path):
    """The variables of a machine with an empty cache."""
    (folder := tmp_path / "registry/chromadb").mkdir(parents=True)
    wheels = [_wheel(folder, *each) for each in _PROGRAMS.items()]
    (folder / "index.html").write_text("".join(f'<a href="{name}">{name}</a>' for name in wheels))
    return {
        "MEMACCEPT_CACHE": str(tmp_path / "cache"),
        "UV_DEFAULT_INDEX": folder.parent.as_uri(),
        "UV_NO_CACHE": "1",
        "UV_NO_CONFIG": "1",
        "UV_HTTP_RETRIES": "0",
    }


@pytest.fixture
def own_model(refusing):
    return f"--adapter-option=embedding_url={refusing}/v1"


def cached(machine):
    return [path.name.rpartition("-")[0] for path in Path(machine["MEMACCEPT_CACHE"]).glob("[!.]*")]


def processes(machine):
    listed = subprocess.check_output(["ps", "-eww", "-o", "args="], text=True)
    return [line for line in listed.splitlines() if machine["MEMACCEPT_CACHE"] in line]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_release_that_does_not_exist_is_named_and_leaves_nothing(cli, machine, own_model):
    done = cli("try", "chroma==9.9", own_model, env=machine)
    assert (done.code, cached(machine)) == (4, [])
    assert "error: chromadb==9.9 could not be installed" in done.output
    assert "no version of chromadb==9.9" in " ".join(done.output.split())


@pytest.mark.slow
def test_a_server_that_will_not_start_is_quoted_and_the_next_run_downloads_nothing(cli, machine, own_model, refusing):
    first = cli("try", "chroma==0.1", own_model, env=machine)
    assert "chromadb==0.1 from PyPI, about" in first.output
    second = cli("try", "chroma==0.1", own_model, env=machine | {"UV_DEFAULT_INDEX": refusing})
    assert "download" not in second.output
    for done in (first, second):
        assert (done.code, "error: Chroma did not start:\nno room for the index" in done.output) == (4, True)
    assert processes(machine) == []


@pytest.mark.slow
def test_a_failed_download_is_an_error_and_the_next_one_works(cli, machine, own_model, refusing):
    words = ("try", "chroma==0.1", own_model, "--install-only")
    done = cli(*words, env=machine | {"UV_DEFAULT_INDEX": refusing})
    assert (done.code, "could not be installed" in done.output, cached(machine)) == (4, True, [])
    assert (cli(*words, env=machine).code, cached(machine)) == (0, ["chroma-0.1"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("--mem-suite=everything", "No suite `everything`"),
        ("--mem-round=3", "No flag --mem-round"),
        ("--adapter-option=uri=x", "Unknown adapter option `uri`"),
        ("--adapter=sqlite", "in place of --adapter"),
        ("--mem-bundle=registry", "never overwritten"),
        ("absent.yaml", "absent.yaml"),
    ],
)
def test_a_slip_is_refused_before_anything_is_downloaded(cli, machine, own_model, word, message):
    done = cli("try", "chroma==0.1", own_model, word, env=machine)
    assert (done.code, message in done.output, cached(machine)) == (4, True, []), done.output


@pytest.mark.slow
@pytest.mark.parametrize(
    ("product", "advice"), [("server-memory", "install Node.js"), ("mem0", "micromamba.*--adapter-option=dsn=")]
)
def test_a_missing_program_is_named_with_the_way_out(cli, machine, tmp_path, product, advice):
    done = cli("try", product, env=machine | {"PATH": str(tmp_path)})
    assert (done.code, cached(machine)) == (4, [])
    assert all(part in done.output for part in advice.split(".*")), done.output


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_no_signal_leaves_the_server_or_the_run_behind(tmp_path, machine, own_model, number):
    bundle = Path(machine["MEMACCEPT_CACHE"]) / "bundle"  # So that the run counts among `processes`.
    words = [sys.executable, "-m", "memaccept", "try", "chroma==0.2", own_model, f"--mem-bundle={bundle}"]
    environment = running.environment(**machine, TMPDIR=os.fspath(tmp_path))
    heeded = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A job in the background starts with it ignored.
    with subprocess.Popen([*words, "--mem-timeout=5"], cwd=tmp_path, env=environment, preexec_fn=heeded) as trying:
        wait_until((bundle / "evidence.jsonl").exists)
        assert any("bin/chroma" in line for line in processes(machine))
        trying.send_signal(number)
    assert trying.returncode == (-number if number == signal.SIGKILL else 130)
    if number == signal.SIGKILL:
        wait_until(lambda: not processes(machine))
    assert processes(machine) == []


@pytest.mark.slow
def test_a_plan_installs_every_product_before_it_runs_any_candidate(cli, machine, tmp_path, refusing):
    (tmp_path / "plan.yaml").write_text(
        "kind: plan\nformat: 1\ncandidates:\n  - {name: ours, adapter: sqlite}\n"
        f"  - {{name: theirs, product: chroma==9.9, adapter_options: {{embedding_url: '{refusing}/v1'}}}}\n"
    )
    done = cli("run", "plan.yaml", "-o", "out", env=machine)
    assert (done.code, (tmp_path / "out").exists()) == (4, False)
    assert "No candidate was run, because theirs could not be installed." in done.output
