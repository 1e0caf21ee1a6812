"""`memaccept run`."""

import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from memaccept.cli._interrupting import INTERRUPTED
from memaccept.cli.compare import compare_bundles
from memaccept.contract import InputError
from memaccept.reports.text import one_line
from memaccept.runner.signals import Signals

_PAGE = "comparison.html"


def command(
    plan: Annotated[Path, typer.Argument(help="A plan with `candidates`, or with one `adapter` or `product`.")],
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="A new folder. Default: the plan's `bundle`, or under acceptance-runs/."),
    ] = None,
) -> None:
    """Run every candidate of a plan, each into a bundle of its own, and compare them. Exits 0 only if all are met."""
    from memaccept.inputs.plan import load_plan
    from memaccept.reports.bundle import DEFAULT_PARENT, EVIDENCE, dated_folder
    from memaccept.reports.output import expect_free

    loaded = load_plan(plan)
    shortlist = {entry.name: [f"--mem-candidate={entry.name}"] for entry in loaded.candidates} or {"candidate": []}
    if _PAGE in map(str.casefold, shortlist):
        raise InputError(f"{plan}: a candidate can't be called {_PAGE}, which is the name of the comparison.")
    folder = output or (plan.parent / loaded.bundle if loaded.bundle else None)
    if folder:
        expect_free(folder)
    products = {entry.name: entry.product for entry in loaded.candidates} or {"candidate": loaded.product}
    for_each = {name: [*_runner(products[name]), "-q", f"--mem-plan={plan}", *shortlist[name]] for name in shortlist}
    checks = {name: [*for_each[name], "--check-only" if products[name] else "--collect-only"] for name in shortlist}
    _check_inputs(checks, folder or DEFAULT_PARENT / "unused")
    for name in filter(products.get, shortlist):
        _install(name, for_each[name])
    folder = folder or dated_folder(DEFAULT_PARENT, plan.stem)
    folder.mkdir(parents=True, exist_ok=True)
    codes = _run_each(for_each, folder)
    ran = [name for name in shortlist if (folder / name / EVIDENCE).is_file()]
    missing = [
        f"{name} has no result: " + (f"pytest ended with code {codes[name]}." if name in codes else "it was not run.")
        for name in shortlist
        if name not in ran
    ]
    if not ran:
        typer.echo("\n".join(f"error: {one_line(line)}" for line in missing), err=True)
        raise typer.Exit(1)
    typer.echo()
    verdicts = compare_bundles([folder / name for name in ran], folder / _PAGE, missing)
    raise typer.Exit(1 if missing or any(codes.values()) or set(verdicts) != {"met"} else 0)


def _runner(product: str | None) -> list[str]:
    if not product:
        return [sys.executable, "-m", "pytest", "-p", "memaccept", "-p", "no:cacheprovider"]
    from memaccept.candidates.recipes.products import release

    return [sys.executable, "-m", "memaccept", "try", str(release(product))]


def _install(name: str, command: list[str]) -> None:
    """Before any run, so that a release that doesn't exist is not found out an hour later."""
    with Signals() as signals:
        code = signals.run([*command, "--install-only"])
    if signals.received:
        raise typer.Exit(INTERRUPTED)
    if code:
        raise InputError(f"No candidate was run, because {one_line(name)} could not be installed.")


def _check_inputs(commands: dict[str, list[str]], folder: Path) -> None:
    """Each of these commands checks every flag and file, and neither writes a bundle nor touches a candidate."""
    problems = []
    for name, command in commands.items():
        check = [*command, f"--mem-bundle={folder / name}"]
        done = subprocess.run(check, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
        if done.returncode:
            said = done.stderr.strip() or done.stdout.strip()
            problems.append(f"{name}: {said.removeprefix('ERROR: ').removeprefix('error: ')}")
    if problems:
        raise InputError("\n".join(["No candidate was run.", *problems]))


def _run_each(commands: dict[str, list[str]], folder: Path) -> dict[str, int]:
    """One at a time, so that no candidate's races share the machine with another's. A signal ends the series."""
    codes: dict[str, int] = {}
    with Signals() as signals:
        for place, (name, command) in enumerate(commands.items(), 1):
            if signals.received:
                break
            typer.echo(f"\nCandidate {place} of {len(commands)}: {one_line(name)}")
            codes[name] = signals.run([*command, "--tb=no", "-rN", f"--mem-bundle={folder / name}"])
    return codes
