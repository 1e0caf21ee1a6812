"""Every command that the terminal, a report or a reproducer prints is given to a shell, and has to work.

Commands are found by their look, so a new one is picked up as soon as one of these runs prints it.
"""

import html
import json
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from memaccept import fixtures
from memaccept.discovery import plug_in_files
from support import running

pytestmark = pytest.mark.slow

VERBS = "|".join(plug_in_files("memaccept.cli"))
COMMAND = rf"(?:pytest (?=.*--(?:adapter|mem-plan)=)|memaccept (?:{VERBS}) )"
IN_A_LINE = re.compile(rf"(?:^ *|: )({COMMAND}.*)$|`({COMMAND}[^`]*)`", re.MULTILINE)
IN_THE_BUNDLE = "In the folder with report.html:"
OWN_CODE = """\
import os
from memaccept import Unavailable
from memaccept.candidates.loading.registry import find

class Ours(find("sqlite").adapter):
    def clear(self, scope):
        if os.environ.get("REMOVALS_FAIL") and "r000001" not in scope:
            raise Unavailable("not now")
        return super().clear(scope)
"""
LOSES_UPDATES = "--adapter-option=mode=last-write-wins --mem-rounds=0"


@dataclass(frozen=True)
class Printed:
    line: str
    folder: Path
    """Where it is to be run."""


def commands_in(text):
    """Without those that wait for files which the signers have yet to send."""
    lines = ((match[1] or match[2]).strip() for match in IN_A_LINE.finditer(text))
    return [line for line in lines if not line.endswith("FILE...")]


def as_text(page):
    blocks = re.sub(r"</?code>", "`", re.sub(r"</?(?:pre|p|li)\b[^>]*>", "\n", page))
    return html.unescape(re.sub(r"<[^>]*>", "", blocks))


def in_a_report(text, bundle, folder):
    for line in commands_in(text):
        before = text[: text.index(line)].rstrip("`\n ")
        yield Printed(line, bundle if before.endswith(IN_THE_BUNDLE) else folder)


class Shell:
    """The long fixtures are set aside from outside, so that each command can be given as it was printed."""

    def __init__(self, *also_long):
        shipped = [f"{name}::" for name in fixtures.shipped() if name not in ("lantern", "reopening")]
        long = [f"--deselect={case}" for case in (*shipped, *also_long)]
        self._environment = running.environment(
            PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            PYTEST_ADDOPTS=" ".join(["-p memaccept -p no:cacheprovider", *long]),
        )
        self.given = []
        self._shapes = set()

    def follow(self, first):
        """A run and all that it prints, then a reproducer's command and the next steps that this prints."""
        self._follow(first, follow_a_run=True, follow_a_reproducer=True)
        return "\n".join(self.given)

    def _follow(self, command, *, follow_a_run, follow_a_reproducer):
        shape = re.sub(r"\d{4}-[\d-]+|ma[0-9a-f]{8}|--mem-seed=\d+", "", f"{command.folder} {command.line}")
        if shape in self._shapes:
            return
        self._shapes.add(shape)
        output, bundles = self._execute(command)
        if reproducer := re.search(r"^reproducer: (.*)$", output, re.MULTILINE):
            if follow_a_reproducer and Path(reproducer[1]).is_absolute():  # The page's command makes the same folder.
                for each in list(self._of_a_reproducer(command, output, Path(reproducer[1]))):
                    self._follow(each, follow_a_run=True, follow_a_reproducer=each.folder == command.folder)
        elif follow_a_run or not bundles:
            for each in list(self._of_a_run(command, output, bundles)):
                self._follow(each, follow_a_run=False, follow_a_reproducer=follow_a_reproducer)

    def _execute(self, command):
        self.given.append(command.line)
        done = subprocess.run(
            command.line,
            shell=True,
            cwd=command.folder,
            env=self._environment,
            capture_output=True,
            text=True,
            input="y\n",  # `clean` asks before it removes.
        )
        output = done.stdout + done.stderr
        said = f"{command.line}\nin {command.folder}\n{output}"
        bundles = [Path(path) for path in re.findall(r"^report: (.*)/report.html$", output, re.MULTILINE)]
        verdicts = {json.loads((bundle / "result.json").read_bytes())["verdict"] for bundle in bundles}
        assert "error" not in verdicts, said
        assert done.returncode == (0 if verdicts <= {"met"} else 1), said
        return output, bundles

    def _of_a_run(self, command, output, bundles):
        for line in commands_in(output):
            assert set(shlex.split(line)) != set(shlex.split(command.line)), "the next step is the same command"
            yield Printed(line, command.folder)
        if command.line != self.given[0]:
            return
        for bundle in bundles:
            summary = (bundle / "report.md").read_text("utf-8")
            if waivers := re.search(r"```\n(kind: policy\n.*?)```", summary, re.DOTALL):
                (command.folder / "waivers.yaml").write_text(waivers[1])
            yield from in_a_report(summary, bundle, command.folder)
            yield from in_a_report(as_text((bundle / "report.html").read_text("utf-8")), bundle, command.folder)

    def _of_a_reproducer(self, command, output, overview):
        for line in commands_in(output):
            yield Printed(line, overview.parent if f"in that folder: {line}" in output else command.folder)
        if "is not here: copy it to" not in overview.read_text("utf-8"):
            for page in overview.parent.rglob("*.md"):
                yield from (Printed(line, overview.parent) for line in commands_in(page.read_text("utf-8")))


def test_after_a_failure_of_the_buyers_own_adapter_and_after_its_reproducer(tmp_path):
    (tmp_path / "ours.py").write_text(OWN_CODE)
    first = f"pytest --adapter={tmp_path}/ours.py {LOSES_UPDATES} --mem-seed=1 --mem-bundle='a run'"
    given = Shell().follow(Printed(first, tmp_path))
    for expected in (
        "repro . -o",
        "--with-code",
        "--mem-policy=waivers.yaml",
        "adapter/ours.py .*--mem-suite=conflict",
    ):
        assert re.search(expected, given), given


def test_after_a_plan_that_names_its_bundle_and_an_edited_copy_of_a_shipped_fixture(tmp_path):
    (tmp_path / "facts.yaml").write_text(fixtures.shipped()["lantern"].read_text().replace("Casey", "Quinn"))
    plan = {"kind": "plan", "format": 1, "adapter": "sqlite", "rounds": 0, "bundle": "run"}
    (tmp_path / "our plan.yaml").write_text(json.dumps(plan))
    given = Shell().follow(Printed("pytest facts.yaml '--mem-plan=our plan.yaml'", tmp_path))
    for expected in ("memaccept sign-page", "-again", "--mem-suite=conflict"):
        assert expected in given, given


def test_after_a_few_cases_of_the_model_suite(tmp_path):
    fixture = yaml.safe_load(fixtures.shipped()["model-calls"].read_bytes()) | {"name": "quick", "deadline": 0.3}
    (tmp_path / "quick.yaml").write_text(yaml.safe_dump(fixture))
    store = "--adapter=support.model_stores:Merging --adapter-option=race=snapshot"
    shell = Shell("quick::failed-", "quick::rival", "quick::other", "quick::same", "lantern::", "reopening::")
    given = shell.follow(Printed(f"pytest quick.yaml -k 'delet or told-twice' {store} --mem-rounds=0", tmp_path))
    assert re.search(r"[a-z-]+/fixture.yaml [a-z-]+/fixture.yaml", given), given
    assert "pytest quick.yaml -k 'delet or told-twice' --adapter" in given.partition("\n")[2]


def test_after_a_run_that_left_scopes_behind(tmp_path):
    (tmp_path / "ours.py").write_text(OWN_CODE)
    given = Shell().follow(Printed("REMOVALS_FAIL=1 pytest --adapter=ours.py --mem-rounds=0 -k forced-a", tmp_path))
    assert re.search(r"^pytest --adapter=ours.py --mem-rounds=0 --mem-seed=\d+$", given, re.MULTILINE), given


def test_a_copy_of_a_shipped_fixture_runs_once_beside_its_suite(accept, tmp_path):
    (tmp_path / "copy.yaml").write_text(fixtures.shipped()["lantern"].read_text())
    run = accept("copy.yaml", "--mem-suite=conflict", "--adapter=sqlite", "--mem-rounds=0")
    assert run.verdict == "met"
    assert [path.name for path in (run.bundle / "inputs/fixtures").iterdir()] == ["lantern.yaml"]
