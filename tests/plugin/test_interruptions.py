"""Ctrl-C at the worst moments: under xdist, while an event or the bundle is written, and during a restart."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

from memaccept.reports.signoff.audit import audit
from support import running
from support.toy_stores import Keeps, serving

HANGS = "--adapter=support.odd_adapters:Misbehaves", "--adapter-option=how=hangs"


@contextmanager
def started(folder, *flags, until):
    """A run in a process group of its own, as a shell starts it, once the file `until` is there."""
    with subprocess.Popen(
        running.pytest_command(*flags, "--mem-bundle=bundle"),
        cwd=folder,
        env=running.environment(TMPDIR=str(folder)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while not (folder / until).exists():
                assert process.poll() is None, process.stdout.read()
                time.sleep(0.05)
            yield process
        finally:
            process.kill()


def ended(process, folder):
    output = process.communicate(timeout=90)[0]
    return running.Run(process.returncode, output, folder / "bundle")


@pytest.mark.slow
@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_interrupted_workers_stop_clean_up_and_hand_in_their_evidence(tmp_path, send, number):
    with started(tmp_path, *HANGS, "--mem-timeout=100", "-p", "xdist", "-n2", until="hanging") as process:
        send(process.pid, number)
        run = ended(process, tmp_path)
    assert run.verdict == "unverified"
    assert "it was interrupted" in run.result["conclusion"]
    cut_short = {call["request"]["scope"] for call in run.calls() if call.get("status") == "interrupted"}
    assert cut_short
    assert cut_short <= {call["request"]["scope"] for call in run.calls("clean-up")}
    assert not list(tmp_path.glob("memaccept-*"))


CTRL_C_WITHIN = """
import signal
from memaccept.reports.bundle import BundleWriter
from memaccept.reports.review import Review

signal.signal(signal.SIGINT, signal.default_int_handler)
original = {method}
def interrupted(self, given, *more):
    if {condition}:
        signal.raise_signal(signal.SIGINT)
    return original(self, given, *more)
{method} = interrupted
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "condition", "verdict"),
    [
        ("BundleWriter.seal", "True", "met"),
        ("Review.feed", "given.seq == 8", "unverified"),
    ],
    ids=["sealing", "recording"],
)
def test_ctrl_c_while_the_bundle_is_written_leaves_one_that_verifies(accept, tmp_path, method, condition, verdict):
    (tmp_path / "conftest.py").write_text(CTRL_C_WITHIN.format(method=method, condition=condition))
    run = accept("--adapter=sqlite", "--mem-rounds=1")
    assert run.verdict == verdict
    assert audit(run.bundle).code == 0


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_a_restart_that_hangs(tmp_path):
    restart = "echo $$ > pid; mv pid restarting; exec sleep 200"
    (tmp_path / "plan.yaml").write_text(f"kind: plan\nformat: 1\nfixtures: [restart]\nrestart: {restart}")
    with started(tmp_path, "--adapter=sqlite", "--mem-plan=plan.yaml", until="restarting") as process:
        try:
            process.send_signal(signal.SIGINT)
            run = ended(process, tmp_path)
        finally:
            os.kill(int((tmp_path / "restarting").read_text()), signal.SIGKILL)
    assert run.verdict == "unverified"
    assert audit(run.bundle).code == 0
    assert len(run.calls("clean-up")) == 3


@pytest.mark.slow
@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_during_an_adapters_own_restart_leaves_a_bundle_that_verifies(tmp_path, presses):
    (tmp_path / "ours.py").write_text(
        "import time\nfrom memaccept.adapters.sqlite import Sqlite\nclass Ours(Sqlite):\n    startup_seconds = 200\n"
        "    def restart(self):\n        open('restarting', 'w').close()\n        time.sleep(200)"
    )
    (tmp_path / "plan.yaml").write_text("kind: plan\nformat: 1\nfixtures: [restart]\nadapter: ours.py")
    with started(tmp_path, "--mem-plan=plan.yaml", until="restarting") as process:
        for _ in range(presses):
            process.send_signal(signal.SIGINT)
            time.sleep(0.5)
        run = ended(process, tmp_path)
    assert run.verdict == "unverified"
    assert audit(run.bundle).code == 0


class AddsLate(Keeps):
    """Its gateway gives up on an add, which lands once the scope has been removed."""

    late = landed = None

    def add(self, scope, body):
        self.late = scope, body
        return 504, {"error": "upstream timed out"}

    def clear(self, scope):
        reply = super().clear(scope)
        if self.late:
            super().add(*self.late)
            self.late, self.landed = None, self.filled_scopes
        return reply


@pytest.mark.slow
def test_an_add_that_lands_after_its_scope_was_removed_is_cleared_again_and_named(accept):
    with serving(store := AddsLate()) as flags:
        run = accept(*flags)
    scopes = sorted({call["request"]["scope"] for call in run.calls()})
    assert (store.landed, store.filled_scopes) == (scopes, [])
    assert f"may yet land in: {', '.join(scopes)}" in run.output
    assert all(any(scope in limit for limit in run.result["limits"]) for scope in scopes)
