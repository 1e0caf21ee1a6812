"""Where one run's servers stand: a scratch folder, ports on loopback, and processes that end with the run."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from memaccept.adapters.helpers import tether
from memaccept.candidates.recipes import unprivileged
from memaccept.candidates.recipes.cache import Entry
from memaccept.candidates.recipes.installers import end_group, execute, last_words
from memaccept.candidates.recipes.products import Release
from memaccept.candidates.recipes.recipe import Command, Download, Service
from memaccept.contract import InputError
from memaccept.harness.detour import LOOPBACK, on_loopback
from memaccept.harness.standing_proxy import Ports, standing_proxy
from memaccept.inputs.plan import Plan

_START_SECONDS = 600
_STOP_SECONDS = 5
_RESTART_ATTEMPTS = 10


class LocalSite(ExitStack):
    """The `Site` of `memaccept try`, on this machine. Leaving the `with` block stops all its services."""

    def __init__(self, release: Release, plan: Plan, step: Callable[[str], AbstractContextManager[object]]) -> None:
        super().__init__()
        self.step = step
        """Shows that something slow is under way."""
        self.release = release
        self.plan = plan
        """What the user asked for, without the recipe's options."""
        self.version = release.version
        self.given = plan.adapter_options
        self.gateway_port = plan.gateway_port
        self.database_proxy: int | None = None
        self.servers: dict[str, Server] = {}
        self._addresses: dict[Service, str] = {}
        self._ports: set[int] = set()

    def address(self, service: Service) -> str:
        if service not in self._addresses:
            self._addresses[service] = service.start(self)
        return self._addresses[service]

    def proxied(self, url: str) -> str:
        own = Ports(self.port(), self.port())
        self.enter_context(standing_proxy(LOOPBACK, urlsplit(url).port or 0, own))
        self.database_proxy = own.control
        return on_loopback(url, own.database)

    def folder(self, download: Download | None = None) -> Path:
        return Entry.of(download or self.release.download).folder

    def program(self, name: str, download: Download | None = None) -> Path:
        download = download or self.release.download
        path = self.folder(download) / ("node_modules/.bin" if download.source == "npm" else "bin") / name
        if not path.exists():
            raise InputError(f"{download.items[0]} has no program `{name}`, so the kit can't start this release.")
        return path

    def scratch(self, under: Path | None = None) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="memaccept-", dir=under, ignore_cleanup_errors=True)
        return Path(self.enter_context(folder))

    @cached_property
    def data(self) -> Path:
        if any(download.refuses_root for download in self.release.downloads(self.plan)):
            return unprivileged.passable_scratch(self)
        return self.scratch()

    def data_of(self, server: str) -> Path:
        folder = self.data / server
        folder.mkdir(mode=0o700)
        return folder

    @cached_property
    def home(self) -> Path:
        return self.data_of("home")

    def port(self) -> int:
        while True:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                if (port := int(probe.getsockname()[1])) not in self._ports:
                    self._ports.add(port)
                    return port

    @property
    def gateway_url(self) -> str:
        self.gateway_port = self.gateway_port or self.port()
        return f"http://127.0.0.1:{self.gateway_port}/v1"

    @cached_property
    def environment(self) -> dict[str, str]:
        refusing = self.enter_context(socket.socket())
        refusing.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        closed = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1,localhost"}
        return {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(self.home), "LANG": "C.UTF-8", **closed}

    def execute(self, name: str, command: Command, settings: Mapping[str, str] | None = None) -> None:
        with self.step(f"Preparing {name}"):
            execute(f"{name} did not start", command, self.home, {**self.environment, **(settings or {})})

    def serve(
        self, name: str, command: Command, ready: int | Callable[[], bool], settings: Mapping[str, str] | None = None
    ) -> None:
        probe = ready if callable(ready) else lambda: _listens(ready)
        environment = {**self.environment, **(settings or {})}
        log = self.scratch() / f"{name}.log"  # The kit keeps it, so a text in it is not one that the product kept.
        self.servers[name] = server = Server(name, command, environment, self.home, log, probe)
        self.callback(server.stop)
        with self.step(f"Starting {name}"):
            server.start()


class Server:
    """It is tethered to this process, so it ends even if the kit is killed."""

    def __init__(
        self,
        name: str,
        command: Command,
        environment: Mapping[str, str],
        home: Path,
        log: Path,
        ready: Callable[[], bool],
    ) -> None:
        self._name, self._command, self._environment, self._home, self._ready = name, command, environment, home, ready
        self._log = log
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False
        self._changing = threading.Lock()  # A restart comes from another thread than the stop.

    def start(self) -> None:
        with self._changing, self._log.open("wb") as output:
            if self._stopped:
                return
            self._process = process = subprocess.Popen(
                [sys.executable, "-I", "-S", tether.__file__, str(os.getpid()), *self._command],
                env=self._environment,
                cwd=self._home,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        deadline = time.monotonic() + _START_SECONDS
        while not self._ready():
            if process.poll() is not None or time.monotonic() > deadline:
                late = "" if process.returncode else f" within {_START_SECONDS} s"
                printed = last_words(self._log.read_text("utf-8", "replace"))
                raise InputError(f"{self._name} did not start{late}:\n{printed}")
            time.sleep(0.05)

    def restart(self) -> None:
        """Kill it outright, and start it again on the same port and data."""
        for left in reversed(range(_RESTART_ATTEMPTS)):
            self._end(grace=0)
            time.sleep(1)  # PostgreSQL's backends take a moment to notice, and it won't start until they have gone.
            try:
                self.start()
                return
            except InputError:
                if not left:
                    raise

    def stop(self) -> None:
        with self._changing:
            self._stopped = True
        self._end(grace=_STOP_SECONDS)

    def _end(self, grace: float) -> None:
        with self._changing:
            process, self._process = self._process, None
        if process is None:
            return
        with process:
            if grace:
                end_group(process.pid, signal.SIGTERM)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(grace)
            end_group(process.pid, signal.SIGKILL)


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
