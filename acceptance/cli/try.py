"""`memaccept try`."""

import argparse
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memaccept.cli._interrupting import exiting_after_a_signal
from memaccept.contract import InputError

if TYPE_CHECKING:
    from memaccept.inputs.plan import Plan

CONTEXT_SETTINGS = {"allow_extra_args": True, "ignore_unknown_options": True}


def command(
    context: typer.Context,
    product: Annotated[
        str | None, typer.Argument(metavar="PRODUCT[==VERSION]", help="Leave it out to list the products.")
    ] = None,
    beside: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="PACKAGE", help="Install this too, or this release of a dependency."),
    ] = None,
    install_only: Annotated[bool, typer.Option("--install-only", help="Fill the cache, and run nothing.")] = False,
    check_only: Annotated[bool, typer.Option("--check-only", hidden=True)] = False,  # For `memaccept run`.
) -> None:
    """Install a product, start what it needs, and test it. After the product come the flags that pytest would take."""
    if sys.platform == "win32":
        raise InputError("Runs need Linux or macOS, for their process groups. On Windows, use WSL.")
    from memaccept.candidates.recipes.products import recipes, release
    from memaccept.candidates.recipes.site import LocalSite
    from memaccept.candidates.recipes.trial import Trial

    if product is None:
        for name, recipe in recipes().items():
            typer.echo(f"{f'{name}=={recipe.version}':34}{recipe.package} from {recipe.source}")
        return
    chosen = release(product, beside or ())
    plan = _checked_plan(chosen.name, context.args)
    if check_only:
        return
    with exiting_after_a_signal(only_once=True) as signals, LocalSite(chosen, plan, _step) as site, signals.allowed():
        trial = Trial(site, _say)
        installed = trial.install()
        if install_only:
            return
        python, environment = trial.start(installed)
        # The folder's own configuration is for another environment, and may name plug-ins that this one lacks.
        (configuration := site.scratch() / "pytest.ini").write_text("[pytest]\n")
        pytest = [str(python), "-P", "-m", "pytest", "-p", "memaccept.plugin", "-p", "no:cacheprovider"]
        pytest += ["-c", str(configuration), f"--rootdir={Path.cwd()}", "--tb=no", "-rN"]
        if not any(word.partition("::")[0].endswith(".py") for word in context.args if word[:1] != "-"):
            pytest.append("--noconftest")
        environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        code = signals.run([*pytest, f"--adapter={chosen.name}", *context.args], environment)
    raise typer.Exit(code if code >= 0 else 128 - code)


def _checked_plan(adapter: str, words: Sequence[str]) -> "Plan":
    """The run's plan, as far as it can be checked before anything is downloaded."""
    from memaccept.candidates.loading.options import given_options
    from memaccept.candidates.loading.registry import find
    from memaccept.judge.policy import policy_from
    from memaccept.reports.output import expect_free
    from memaccept.runner.flag_table import FLAGS, REPEATABLE
    from memaccept.runner.plan import effective_plan
    from memaccept.runner.sources import names_a_fixture, read_sources
    from memaccept.workloads.parts.finding import load_fixture

    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for flag, (key, _, _) in FLAGS.items():
        parser.add_argument(flag, dest=key, action="append" if flag in REPEATABLE else "store")
    try:
        parsed, others = parser.parse_known_args(words)
    except argparse.ArgumentError as error:
        raise InputError(f"{error}.") from None
    for word in others:
        if word.startswith(("--mem-", "--adapter")):
            raise InputError(f"No flag {word.partition('=')[0]}: expected one of {', '.join(FLAGS)}.")
    flags = {key: value for key, value in vars(parsed).items() if value is not None}
    if "adapter" in flags:
        raise InputError("`memaccept try` takes a product in place of --adapter.")
    files = [word.partition("::")[0] for word in others if word[:1] != "-" and names_a_fixture(word)]
    plan = effective_plan(flags | {"adapter": adapter}, files)
    sources = read_sources(plan, own_tests=False)
    policy_from(sources.policy)
    for document in sources.fixtures:
        if document.source in sources.required:
            load_fixture(document)
    given_options(find(adapter).adapter, plan.adapter_options)
    if plan.bundle:
        expect_free(Path(plan.bundle))
    return plan


def _say(line: str) -> None:
    typer.echo(line, err=True)


@contextmanager
def _step(title: str) -> Iterator[None]:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console, began = Console(stderr=True), time.monotonic()
    spinner = Progress(SpinnerColumn(), TextColumn(title), TimeElapsedColumn(), console=console, transient=True)
    spinner.add_task(title, total=None)
    if not console.is_terminal:
        _say(f"{title}...")
    with spinner if console.is_terminal else nullcontext():
        yield
    if console.is_terminal:
        _say(f"{title}: done in {time.monotonic() - began:.0f} s")
