"""Which products are set up in which ways, and what is run on each."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from lab import environments as env
from lab.environments import TOOLS, Environment
from lab.services import Services

LIGHT = ("langgraph", "mem0", "server-memory", "mcp-memory-service")
HOSTED = ("mem0-platform", "zep", "supermemory", "anthropic-memory")


@dataclass(frozen=True)
class Setup:
    """One release of a product, in one configuration."""

    name: str
    adapter: str
    environment: Environment
    note: str = ""
    """What tells it from the product's other set-ups in the results."""
    options: Mapping[str, str] = field(default_factory=dict)
    served: Callable[[Services], Mapping[str, str]] = lambda _: {}
    """The options that name a running server."""
    rounds: int = 20

    @property
    def runner(self) -> Environment:
        """Where the kit runs."""
        return self.environment if self.environment.kit_extra else TOOLS

    def arguments(self, services: Services) -> list[str]:
        options = {**self.options, **self.served(services)}
        return [f"--adapter={self.adapter}", *(f"--adapter-option={key}={value}" for key, value in options.items())]


@dataclass(frozen=True)
class Run:
    setup: Setup
    suite: str = "conflict"
    workflow: str = "direct"

    @property
    def name(self) -> str:
        return f"{self.setup.name}.{self.suite}.{self.workflow}"

    @property
    def policies(self) -> tuple[str, ...]:
        """The run is made under the first, and its evidence is judged again under the others."""
        if self.workflow == "proposal-log":
            return ("keep-conflict",)
        if self.suite == "conflict" and self.workflow == "direct":
            return ("keep-conflict", "reject-stale", "ordering-rule")
        return ("reject-stale",)


def _command(environment: Environment, program: str, *arguments: str) -> dict[str, str]:
    return {"command": shlex.join([str(environment.program(program)), *arguments])}


def langgraph(version: str) -> Setup:
    return Setup(f"langgraph-{version}", "langgraph", env.langgraph(version))


def mem0(version: str, style: str = "update") -> Setup:
    def served(services: Services) -> dict[str, str]:
        return {"dsn": services.postgres, "embedding_url": services.embeddings}

    return Setup(f"mem0-{version}-{style}", "mem0", env.mem0(version), f"`{style}`", {"style": style}, served)


def mcp_memory_service(version: str, scope_by: str = "tag") -> Setup:
    installed = env.mcp_memory_service(version)
    options = _command(installed, "memory", "server") | {"scope_by": scope_by}
    return Setup(installed.name, "mcp-memory-service", installed, f"scopes by `{scope_by}`", options)


def _basic_memory(name: str, note: str, **options: str) -> Setup:
    command = _command(env.BASIC_MEMORY, "basic-memory", "mcp")
    return Setup(name, "basic-memory", env.BASIC_MEMORY, note, command | options, rounds=8)


LANGGRAPH = langgraph("3.1.2")
LANGGRAPH_POSTGRES = Setup(
    "langgraph-postgres", "langgraph", LANGGRAPH.environment, served=lambda services: {"dsn": services.postgres}
)
MEM0 = mem0("2.2.1")
SERVER_MEMORY = Setup(
    "server-memory", "server-memory", env.SERVER_MEMORY, options=_command(env.SERVER_MEMORY, "mcp-server-memory")
)
MCP_MEMORY_SERVICE = mcp_memory_service("12.4.0", "store")
BASIC_MEMORY = _basic_memory("basic-memory", "with checksum")
PLUR = Setup("plur", "plur", env.PLUR, options=_command(env.PLUR, "plur-mcp"))
LETTA = Setup("letta", "letta", env.LETTA, served=lambda services: {"url": services.letta})
HINDSIGHT = Setup(
    "hindsight",
    "hindsight",
    env.HINDSIGHT,
    "no LLM",
    {"rewrites_text": "false"},
    lambda services: {"url": services.hindsight},
)

_CURRENT = (
    LANGGRAPH,
    LANGGRAPH_POSTGRES,
    MEM0,
    SERVER_MEMORY,
    MCP_MEMORY_SERVICE,
    BASIC_MEMORY,
    PLUR,
    LETTA,
    HINDSIGHT,
)
RUNS = (
    Run(LANGGRAPH),
    Run(LANGGRAPH, workflow="proposal-log"),
    Run(LANGGRAPH, workflow="single-writer"),
    Run(LANGGRAPH_POSTGRES),
    Run(MEM0),
    Run(mem0("2.2.1", "add")),
    Run(MEM0, workflow="proposal-log"),
    Run(SERVER_MEMORY),
    Run(SERVER_MEMORY, workflow="proposal-log"),
    Run(mcp_memory_service("11.14.0")),
    Run(mcp_memory_service("11.15.0")),
    Run(MCP_MEMORY_SERVICE),
    Run(BASIC_MEMORY),
    Run(_basic_memory("basic-memory-unguarded", "without checksum", guarded="false")),
    Run(PLUR),
    Run(LETTA),
    Run(HINDSIGHT),
    *(Run(setup, "integrity") for setup in _CURRENT),
    Run(LANGGRAPH, "actions"),
    Run(MEM0, "actions"),
)


@dataclass(frozen=True)
class Pair:
    """A fault that users reported, the release that has it and the one that fixed it."""

    case: str
    """The shipped case that has to tell the two apart."""
    fault: str
    bad: Setup
    fixed: Setup | None

    @property
    def name(self) -> str:
        return f"{self.bad.adapter}.pairs.{self.case.partition('::')[0]}"

    @property
    def setups(self) -> tuple[Setup, ...]:
        return (self.bad, self.fixed) if self.fixed else (self.bad,)


PAIRS = (
    Pair("scopes::look-alikes", "a search in `acme` returns `acme-corp`", langgraph("3.1.0"), langgraph("3.1.1")),
    Pair("fidelity::metadata", "an update drops metadata", mem0("2.0.6"), mem0("2.0.7")),
    Pair("volume::many-records", "`delete_all` reports success and leaves records", mem0("2.0.14"), mem0("2.0.15")),
    Pair("bystanders::racing-adds", "concurrent writes to different records are lost", SERVER_MEMORY, None),
)
