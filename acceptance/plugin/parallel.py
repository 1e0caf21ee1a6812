"""Under pytest-xdist: each worker runs whole rounds on its own host, and the controller seals one bundle.

Nothing passes through a shared disk. The files of the run go out with the worker's input, and a case's
evidence comes back on its last report.
"""

import signal
import threading
import zlib
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pytest

from memaccept.evidence.log import EvidenceLost, unnumbered
from memaccept.plugin import host
from memaccept.plugin.sealing import Sealing
from memaccept.runner.flag_table import FLAGS
from memaccept.runner.recording import Recording
from memaccept.runner.setup import Setup
from memaccept.runner.signals import Signals
from memaccept.runner.sources import names_a_fixture

KEY = "memaccept"


class Forwarding(Recording):
    """A worker's side. It judges its own rounds too, so that pytest's items pass and fail as they run."""

    def __init__(self, config: pytest.Config, setup: Setup) -> None:
        # A worker hears of one Ctrl-C twice: from the terminal, and from the controller.
        super().__init__(setup, Signals(only_once=True))
        self.config = config
        self._packer = zlib.compressobj(1)
        self._packed: list[bytes] = []
        self._working = True
        setup.begin(self.log)
        self._take()  # The controller has recorded the same beginning.
        self.started = True

    def write(self, line: bytes) -> None:
        self._packed.append(self._packer.compress(line))

    def say(self, message: str) -> None:
        """A worker has no terminal. It waits for the controller's, so that a warning comes before what it warns of."""
        channel = self.config.workerinput[KEY]["messages"]  # type: ignore[attr-defined]
        with suppress(OSError, EOFError):
            channel.send(message)
            channel.receive()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        host.until_the_end(self.config, self.signals)
        with self.signals.allowed():
            # The controller closes this channel to stop the worker, and so does its death.
            stop = self.config.workerinput[KEY]["stop"]  # type: ignore[attr-defined]
            stop.setcallback(self._stop, endmarker=None)
            try:
                return (yield)
            finally:
                self._working = False

    def _stop(self, _: None) -> None:
        if self._working:
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    def _take(self) -> bytes:
        packed = b"".join([*self._packed, self._packer.flush()])
        self._packer, self._packed = zlib.compressobj(1), []
        return packed

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.when == "teardown":
            setattr(report, KEY, self._take())
        return report

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        self.config.workeroutput[KEY] = self._take()  # type: ignore[attr-defined]


class Gathering:
    """The controller's side."""

    def __init__(self, sealing: Sealing, selected: dict[str, list[str]]) -> None:
        self._sealing = sealing
        self._stops: dict[Any, Any] = {}
        self._heard: dict[Any, int] = {}
        self._listening = threading.Lock()
        self._input = {"sources": sealing.setup.sources.packed(), "selected": selected, "tests": sealing.config.args}

    def pytest_xdist_setupnodes(self, config: pytest.Config) -> None:
        """xdist refuses a path on the command line that a remote host may lack. Ours travel in the input."""
        config.option.maxschedchunk = config.option.maxschedchunk or 1  # Its batches suit quicker tests than ours.
        words, kept = iter(config.invocation_params.args), []
        for word in words:
            if word in FLAGS:
                kept.append(f"{word}={next(words)}")
            elif word.startswith("-") or not names_a_fixture(word):
                kept.append(word)
        config.invocation_params = replace(config.invocation_params, args=tuple(kept))

    def pytest_configure_node(self, node: Any) -> None:
        self._stops[node] = node.gateway.newchannel()
        messages = node.gateway.newchannel()
        messages.setcallback(partial(self._hear, messages))
        node.workerinput[KEY] = self._input | {"stop": self._stops[node], "messages": messages}

    def _hear(self, channel: Any, message: str) -> None:
        """Every worker makes the same announcements, so the first to get that far speaks for all."""
        with self._listening:
            number = self._heard.get(channel, 0) + 1
            if number > max(self._heard.values(), default=0):
                self._sealing.say(message)
            self._heard[channel] = number
        channel.send(None)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        try:
            return (yield)
        except KeyboardInterrupt:
            self._stop_workers()
            raise

    def _stop_workers(self) -> None:
        """xdist would leave them running, and drop what they have recorded. A second Ctrl-C ends the wait."""
        for stop in self._stops.values():
            with suppress(OSError):
                stop.close()
        try:
            for node in self._stops:
                with suppress(EOFError, node.channel.RemoteError):
                    node.channel.waitclose()
        finally:
            unread = self._sealing.config.pluginmanager.getplugin("dsession").queue
            while not unread.empty():
                if report := unread.get()[1].get("rep"):
                    self.pytest_runtest_logreport(report)
            for node in self._stops:
                self.pytest_testnodedown(node, None)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._record(vars(report).pop(KEY, None))

    def pytest_testnodedown(self, node: Any, error: object) -> None:
        self._record(getattr(node, "workeroutput", {}).pop(KEY, None))
        if error:
            self._sealing.interrupted = f"the worker {node.gateway.id} was lost, and may have left a scope behind"

    def _record(self, packed: bytes | None) -> None:
        if not packed:
            return
        with self._sealing.signals.put_off(), suppress(EvidenceLost):
            for line in zlib.decompress(packed).splitlines():
                self._sealing.log.record_json(unnumbered(line))
