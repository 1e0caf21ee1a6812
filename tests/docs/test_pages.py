"""The pages that teach by example, followed as a reader would follow them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import yaml

from support.running import ROOT
from support.servers import free_port, reference_server

pytestmark = pytest.mark.slow
FAILING = ("not-met:", "Regression:")


def blocks(page):
    """Each fenced block with its language. A numbered list that starts by opening a file is a `browser` block."""
    fenced = r"^```(?P<language>\w+)\n(?P<code>.*?)^```$"
    listed = r"^(?P<steps>1\. Open `.*?)\n\n"
    found = re.finditer(f"{fenced}|{listed}", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [("browser", block["steps"]) if block["steps"] else (block["language"], block["code"]) for block in found]


def shell(folder, command, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-e", "-c", command],
        cwd=folder,
        env=os.environ | {"PATH": path, "COLUMNS": "500"} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=900,
    )
    return done.returncode, done.stdout


def patch(folder, diff):
    header, *lines = diff.splitlines(keepends=True)
    file = folder / header.removeprefix("--- ").strip()
    old, new = ("".join(line[1:] for line in lines if line[0] in signs) for signs in (" -", " +"))
    assert file.read_text("utf-8").count(old) == 1
    file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")


def type_in(folder, session):
    """Each command prints the lines shown under it, where … is any text, and fails only if they say so."""
    for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        code, output = shell(folder, command)
        assert code == int(any(line.startswith(FAILING) for line in shown)), f"{command}\n{output}"
        for line in shown:
            pattern = ".*".join(map(re.escape, line.split("…")))
            assert re.search(f"^{pattern}$", output, re.MULTILINE), f"{command}\nexpected: {line}\n{output}"


def browse(folder, steps, tab):
    """Each step starts with what to do, and has the controls' labels in bold and its file's name as code."""
    for step in steps.splitlines():
        labels, files = re.findall(r"\*\*(.+?)\*\*", step), re.findall(r"`(.+?)`", step)
        match step.split()[1]:
            case "Open":
                tab.goto((folder / files[0]).as_uri())
            case "Type":
                for label in labels:
                    tab.get_by_label(label).fill("correct horse battery staple")
            case "Select":
                for label in labels:
                    tab.get_by_role("radio", name=label).first.check()
            case "Press":
                with tab.expect_download() as download:
                    tab.get_by_role("button", name=labels[0]).click()
                saved = download.value.suggested_filename
                assert saved.startswith(files[0].removesuffix("…"))
                download.value.save_as(folder / saved)
            case _:
                pytest.fail(f"This test can't follow the step: {step}")


def follow(page, folder, tab=None):
    """Save each block that starts with a file's name, apply each diff, run each command, and browse in the tab."""
    assert "console" in dict(blocks(page))
    for language, text in blocks(page):
        if language == "console":
            type_in(folder, text)
        elif language == "browser":
            browse(folder, text, tab)
        elif language == "diff":
            patch(folder, text)
        elif named := re.match(r"# (\w+\.\w+)\n", text):
            (folder / named[1]).write_text(text, "utf-8")


@pytest.mark.skipif(not shutil.which("npm") or not shutil.which("ssh-keygen"), reason="needs npm and ssh-keygen")
def test_the_tutorial_goes_from_a_failing_product_to_a_gate_that_catches_a_fault(tmp_path, page):
    follow("tutorial.md", tmp_path, tab=page)


@pytest.mark.parametrize("page", ["own-code.md", "own-data.md"])
def test_a_pages_examples_give_what_it_shows(tmp_path, page):
    follow(page, tmp_path)


def first_example(page, port):
    """The file that a page opens with and the commands that follow it, for a server on this port."""
    return [text.replace("8765", str(port)) for _, text in blocks(page)[:2]]


@pytest.mark.exhaustive
def test_the_python_adapter_is_sound_and_shows_a_lost_update(tmp_path):
    follow("adapters.md", tmp_path)


@pytest.mark.exhaustive
def test_the_first_profile_passes_on_the_reference_server(tmp_path):
    with reference_server("--mode=reject-stale") as url:
        profile, session = first_example("profiles.md", httpx.URL(url).port)
        (tmp_path / "acme.yaml").write_text(profile, "utf-8")
        type_in(tmp_path, session)


@pytest.mark.exhaustive
def test_the_shim_is_sound_and_shows_a_lost_update(tmp_path):
    port = free_port()
    shim, session = first_example("http-protocol.md", port)
    with subprocess.Popen([sys.executable, "-c", shim], stderr=subprocess.DEVNULL) as server:
        try:
            with httpx.Client(transport=httpx.HTTPTransport(retries=6)) as waiting:
                waiting.get(f"http://127.0.0.1:{port}/info")
            type_in(tmp_path, session)
        finally:
            server.terminate()


def test_the_ci_job_is_green_until_the_store_gets_worse_and_always_leaves_a_summary(tmp_path):
    steps = yaml.safe_load(dict(blocks("ci.md"))["yaml"])["jobs"]["memory"]["steps"]
    scripts = [step["run"] for step in steps if "run" in step and not step["run"].startswith("pip ")]

    def job(mode):
        plan = f"kind: plan\nformat: 1\nadapter: sqlite\nadapter_options: {{mode: {mode}}}\nrounds: 2\n"
        (tmp_path / "plan.yaml").write_text(plan)
        return [shell(tmp_path, script, GITHUB_STEP_SUMMARY=f"{mode}.md")[0] for script in scripts]

    job("keep-conflict")
    (tmp_path / "run").rename(tmp_path / "accepted")
    assert job("keep-conflict") == [0, 0]
    shutil.rmtree(tmp_path / "run")
    assert job("last-write-wins") == [1, 1]
    assert "did not meet the keep-conflict policy" in (tmp_path / "last-write-wins.md").read_text("utf-8")
