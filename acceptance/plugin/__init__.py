"""The pytest plugin. Every pytest run loads this file, so the rest loads only when it is asked for."""

import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from memaccept.harness.rounds import Round

NAME = "memaccept-run"

# Flag: its key in a plan, what it takes, and what it means.
FLAGS = {
    "--adapter": ("adapter", "X", "the candidate: a name, a .yaml profile, a .py file or module:Class"),
    "--adapter-option": ("adapter_options", "K=V", "an option of the adapter; env:NAME reads V from there"),
    "--mem-policy": ("policy", "P", "keep-conflict (default), reject-stale, ordering-rule or a YAML file"),
    "--mem-suite": ("suites", "S", "conflict (default), integrity, actions or all"),
    "--mem-rounds": ("rounds", "N", "quick racing rounds (default 20)"),
    "--mem-writers": ("writers", "N", "sessions in the many-writers fixture, up to 64"),
    "--mem-workflow": ("workflow", "W", "direct (default), single-writer or proposal-log"),
    "--mem-answerer": ("answerer", "A", "reader (default), candidate or model"),
    "--mem-model-url": ("model_url", "URL", "an OpenAI-compatible base URL, ending in /v1"),
    "--mem-model": ("model", "NAME", "the model that answers"),
    "--mem-model-prompt": ("model_prompt", "TEXT", "the model's system prompt"),
    "--mem-guard": ("guard", "G", "for the actions suite: your own guard, as module:name"),
    "--mem-ledger": ("ledger", "DSN", "for the actions suite: a PostgreSQL ledger in place of SQLite"),
    "--mem-timeout": ("timeout", "SECONDS", "the limit on one call to the candidate (default 30)"),
    "--mem-seed": ("seed", "N", "seeds the offsets between racing writers"),
    "--mem-bundle": ("bundle", "DIR", "where the run goes (default: a new folder under acceptance-runs/)"),
    "--mem-plan": ("plan", "FILE", "all of these in YAML, plus buyer, purpose and signers; flags win"),
    "--mem-candidate": ("candidate", "NAME", "which of the plan's candidates to run"),
}
REPEATABLE = ("--adapter-option", "--mem-suite")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("memaccept", "acceptance tests for memory stores")
    for flag, (key, metavar, meaning) in FLAGS.items():
        repeats = flag in REPEATABLE
        group.addoption(
            flag,
            dest=f"mem_{key}",
            metavar=metavar,
            action="append" if repeats else "store",
            help=meaning + "; repeatable" * repeats,
        )


class _AsInstalled:
    """pytest would compile each of a plugin's modules afresh to rewrite its asserts, which doubles the start-up."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path, target) if name.startswith("memaccept.") else None


def pytest_configure(config: pytest.Config) -> None:
    asked = config.option.mem_adapter is not None or config.option.mem_plan is not None
    typed = [word.partition("=")[0] for word in config.invocation_params.args]
    if not asked and (idle := [flag for flag in typed if flag in FLAGS and flag != "--mem-bundle"]):
        raise pytest.UsageError(f"{idle[0]} needs --adapter or --mem-plan; without one, no store is tested.")
    if asked and not config.option.help:
        sys.meta_path.insert(0, _AsInstalled)
        config.add_cleanup(lambda: sys.meta_path.remove(_AsInstalled))
        from memaccept.plugin.hooks import register

        register(config)


@pytest.fixture
def harness(request: pytest.FixtureRequest) -> Iterator["Round"]:
    """A new scope in the candidate that --adapter names, and sessions to work in it."""
    run = request.config.pluginmanager.get_plugin(NAME)
    if run is None:
        pytest.skip("this test needs a candidate: pass --adapter")
    yield from run.own_round(request.node)
