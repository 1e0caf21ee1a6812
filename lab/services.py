"""The servers that products need, and those that are products, each on loopback and started on first use."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from lab import CHECKOUT, HOME, LabError
from lab.environments import BASE, HINDSIGHT, LETTA, TOOLS, execute

USER_HOME = HOME / "home"
"""The HOME of every product, so that none reads or writes the real one."""
MODEL = USER_HOME / ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx"
"""Where mcp-memory-service looks for MiniLM. The embedding server uses the same files."""
_START_SECONDS = 600


def install_model() -> None:
    TOOLS.install()
    MODEL.mkdir(parents=True, exist_ok=True)
    fetch = "import sys, huggingface_hub as hub; print(hub.hf_hub_download('Xenova/all-MiniLM-L6-v2', sys.argv[1]))"
    for name in ("onnx/model.onnx", "tokenizer.json"):
        if not (target := MODEL / Path(name).name).exists():
            cached = execute(TOOLS.program("python"), "-c", fetch, name).strip()
            Path(shutil.copy(cached, target.with_suffix(".part"))).rename(target)


class Services(ExitStack):
    """Leaving the `with` block stops them all."""

    @cached_property
    def environment(self) -> dict[str, str]:
        """What a product may see: no credentials, and for anything beyond loopback a proxy that refuses."""
        refusing = self.enter_context(socket.socket())
        refusing.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        USER_HOME.mkdir(parents=True, exist_ok=True)
        closed = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1,localhost"}
        return {"PATH": os.environ["PATH"], "HOME": str(USER_HOME), "LANG": "C.UTF-8", **closed}

    @cached_property
    def _postgres_port(self) -> int:
        user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        folder = self.enter_context(tempfile.TemporaryDirectory(prefix="memaccept-lab-"))
        if user:
            shutil.chown(folder, user)
        execute(BASE.program("initdb"), folder, "-U", "lab", "-A", "trust", "-E", "UTF8", "--no-locale", user=user)
        port = _free_port()
        command = [BASE.program("postgres"), "-D", folder, "-h", "127.0.0.1", "-p", str(port), "-k", folder]
        probe = [str(BASE.program("pg_isready")), "-q", "-h", "127.0.0.1", "-p", str(port)]
        self._start("postgres", command, lambda: subprocess.call(probe) == 0, user=user)
        return port

    def database(self, name: str) -> str:
        """The DSN of a new database with pgvector."""
        server = f"postgresql://lab@127.0.0.1:{self._postgres_port}"
        execute(BASE.program("psql"), "-X", f"{server}/postgres", "-c", f"CREATE DATABASE {name}")
        execute(BASE.program("psql"), "-X", f"{server}/{name}", "-c", "CREATE EXTENSION vector")
        return f"{server}/{name}"

    @cached_property
    def postgres(self) -> str:
        return self.database("products")

    @cached_property
    def embeddings(self) -> str:
        port = _free_port()
        command = [TOOLS.program("python"), "-P", CHECKOUT / "lab/embeddings.py", str(port), MODEL]
        self._start("embeddings", command, lambda: _listens(port))
        return f"http://127.0.0.1:{port}/v1"

    @cached_property
    def letta(self) -> str:
        port = _free_port()
        settings = {"LETTA_PG_URI": self.database("letta"), "LETTA_DISABLE_TRACING": "true"}
        schema = CHECKOUT / "lab/letta_schema.py"
        execute(LETTA.program("python"), "-P", schema, environment=self.environment | settings)
        command = [LETTA.program("letta"), "server", "--host=127.0.0.1", f"--port={port}"]
        self._start("letta", command, lambda: _listens(port), settings)
        return f"http://127.0.0.1:{port}"

    @cached_property
    def hindsight(self) -> str:
        port = _free_port()
        settings = {
            "DATABASE_URL": self.database("hindsight"),
            "LLM_PROVIDER": "none",
            "EMBEDDINGS_PROVIDER": "openai",
            "EMBEDDINGS_OPENAI_BASE_URL": self.embeddings,
            "EMBEDDINGS_OPENAI_API_KEY": "unused",
            "EMBEDDINGS_OPENAI_MODEL": "all-MiniLM-L6-v2",
            "RERANKER_PROVIDER": "rrf",
        }
        command = [HINDSIGHT.program("hindsight-api"), "--host=127.0.0.1", f"--port={port}"]
        prefixed = {f"HINDSIGHT_API_{name}": value for name, value in settings.items()}
        self._start("hindsight", command, lambda: _listens(port), prefixed | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"})
        return f"http://127.0.0.1:{port}"

    def _start(
        self,
        name: str,
        command: Sequence[object],
        ready: Callable[[], bool],
        settings: Mapping[str, str] | None = None,
        user: str | None = None,
    ) -> None:
        log = HOME / "logs" / f"{name}.log"
        log.parent.mkdir(exist_ok=True)
        environment = {**self.environment, **(settings or {})}
        with log.open("wb") as output:
            server = subprocess.Popen(
                [str(word) for word in command],
                env=environment,
                cwd=USER_HOME,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                user=user,
                start_new_session=True,
            )
        self.callback(_stop, server)
        deadline = time.monotonic() + _START_SECONDS
        while not ready():
            if server.poll() is not None or time.monotonic() > deadline:
                raise LabError(f"{name} did not start; see {log}.")
            time.sleep(0.2)


def _stop(server: "subprocess.Popen[bytes]") -> None:
    server.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        server.wait(10)
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGKILL)
    server.wait()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
