"""One folder for each pinned release, and how it is filled."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lab import CHECKOUT, HOME, LabError


@dataclass(frozen=True)
class Environment:
    name: str
    source: Literal["conda", "pypi", "npm"]
    packages: tuple[str, ...]
    kit_extra: str | None = None
    """The kit goes in too, with this extra, where the product is a library that the adapter imports."""

    @property
    def folder(self) -> Path:
        return HOME / "envs" / self.name

    @property
    def installed(self) -> bool:
        stamp = self.folder / "pins.txt"
        return stamp.exists() and stamp.read_text() == self._pins

    @property
    def _pins(self) -> str:
        return "\n".join([*self.packages, *([f"{CHECKOUT}[{self.kit_extra}]"] if self.kit_extra else [])])

    def program(self, name: str) -> Path:
        return self.folder / ("node_modules/.bin" if self.source == "npm" else "bin") / name

    def install(self) -> None:
        if self.installed:
            return
        if self.source == "pypi":
            BASE.install()
        print(f"Installing {self.name}: {' '.join(self.packages)}", flush=True)
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        if self.source == "conda":
            channel = ("--override-channels", "--channel=conda-forge")
            execute("micromamba", "create", "--yes", "--prefix", self.folder, *channel, *self.packages)
        elif self.source == "npm":
            quietly = ("--omit=optional", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier")
            execute("npm", "install", "--prefix", self.folder, *quietly, *self.packages)
        else:
            kit = ("--editable", f"{CHECKOUT}[{self.kit_extra}]") if self.kit_extra else ()
            execute(BASE.program("uv"), "venv", "--python", BASE.program("python"), self.folder)
            execute(BASE.program("uv"), "pip", "install", "--python", self.program("python"), *kit, *self.packages)
        (self.folder / "pins.txt").write_text(self._pins)


def execute(*command: str | Path, user: str | None = None, environment: dict[str, str] | None = None) -> str:
    """Run a program to its end, and return what it printed."""
    if not shutil.which(command[0]):
        raise LabError(f"The lab needs `{command[0]}` on PATH.")
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", cwd=HOME, user=user, env=environment
    )
    if done.returncode:
        raise LabError(f"{' '.join(map(str, command))} failed:\n{(done.stdout + done.stderr)[-3000:]}")
    return done.stdout


# conda-forge's Python loads SQLite extensions, which mcp-memory-service needs and many other builds can't.
BASE = Environment("base", "conda", ("python=3.12", "uv", "postgresql=18.6", "pgvector=0.8.1"))
TOOLS = Environment("tools", "pypi", ("onnxruntime", "tokenizers<0.23", "huggingface_hub"), kit_extra="mcp,serve")


def langgraph(sqlite: str) -> Environment:
    packages = (f"langgraph-checkpoint-sqlite=={sqlite}", "langgraph-checkpoint-postgres==3.2.0")
    return Environment(f"langgraph-{sqlite}", "pypi", packages, kit_extra="langgraph")


def mem0(version: str) -> Environment:
    return Environment(f"mem0-{version}", "pypi", (f"mem0ai=={version}",), kit_extra="mem0")


def mcp_memory_service(version: str) -> Environment:
    packages = (f"mcp-memory-service=={version}", "onnxruntime", "tokenizers<1")
    return Environment(f"mcp-memory-service-{version}", "pypi", packages)


SERVER_MEMORY = Environment("server-memory", "npm", ("@modelcontextprotocol/server-memory@2026.8.31",))
PLUR = Environment("plur", "npm", ("@plur-ai/mcp@0.20.0",))
BASIC_MEMORY = Environment("basic-memory", "pypi", ("basic-memory==0.24.1",))
LETTA = Environment("letta", "pypi", ("letta[server,postgres,sqlite]==0.16.8", "pydantic<2.13"))
HINDSIGHT = Environment("hindsight", "pypi", ("hindsight-api-slim==1.2.0",))
