"""The lab's command line."""

import time
from collections.abc import Sequence
from typing import Annotated

import typer

from lab import HOME, LabError, results, tables
from lab.catalogue import LIGHT, PAIRS, RUNS, Pair, Run, Setup
from lab.results import Row
from lab.running import judged, run_kit, run_pair
from lab.services import Services, install_model

PRODUCTS = tuple(dict.fromkeys(run.setup.adapter for run in RUNS))
BUNDLES = HOME / "bundles"
PARTS = ("conflict", "integrity", "actions", "pairs")


def main(
    products: Annotated[
        list[str] | None, typer.Argument(help=f"{', '.join(PRODUCTS)}; or light, for the first four. Default: all.")
    ] = None,
    part: Annotated[list[str] | None, typer.Option(help=f"{', '.join(PARTS)}; repeatable. Default: all.")] = None,
    install_only: Annotated[bool, typer.Option("--install-only", help="Install, and run nothing.")] = False,
    tables_only: Annotated[bool, typer.Option("--tables-only", help="Rewrite the tables from the last runs.")] = False,
) -> None:
    """Install the pinned products, run the kit on them, and regenerate docs/results.md."""
    chosen = _chosen(
        [name for word in products or PRODUCTS for name in (LIGHT if word == "light" else [word])], PRODUCTS
    )
    parts = _chosen(part or PARTS, PARTS)
    runs = [run for run in RUNS if run.setup.adapter in chosen and run.suite in parts]
    pairs = [pair for pair in PAIRS if pair.bad.adapter in chosen and "pairs" in parts]
    if tables_only:
        _publish({})
        return
    try:
        _install([run.setup for run in runs] + [setup for pair in pairs for setup in pair.setups])
        if install_only:
            return
        with Services() as services:
            sound = [_run(run, services) for run in runs] + [_tell_apart(pair, services) for pair in pairs]
    except LabError as error:
        typer.echo(error, err=True)
        raise typer.Exit(1) from None
    raise typer.Exit(0 if all(sound) else 1)


def _chosen(given: Sequence[str], known: Sequence[str]) -> Sequence[str]:
    for name in given:
        if name not in known:
            typer.echo(f"The lab has no `{name}`: expected one of {', '.join(known)}.", err=True)
            raise typer.Exit(4)
    return given


def _install(setups: Sequence[Setup]) -> None:
    install_model()
    for setup in setups:
        setup.environment.install()


def _run(run: Run, services: Services) -> bool:
    """Whether the run was sound. One that broke says nothing about the product, so it isn't published."""
    started = time.monotonic()
    flags = [f"--mem-suite={run.suite}", f"--mem-workflow={run.workflow}", f"--mem-policy={run.policies[0]}"]
    bundle = run_kit(run.setup, services, BUNDLES / run.name, [*flags, f"--mem-rounds={run.setup.rounds}"])
    rows = [Row.of(judged(bundle, policy)) for policy in run.policies]
    verdicts = ", ".join(f"{row.policy} {row.outcome.verdict}" for row in rows)
    typer.echo(f"{run.name}: {verdicts} ({time.monotonic() - started:.0f} s)")
    for row in rows:
        if broke := [outcome for outcome in (row.outcome, *row.fixtures.values()) if outcome.verdict == "error"]:
            typer.echo(f"  Not published: {broke[0].reason}\n  See {bundle}", err=True)
            return False
    _publish({run.name: rows})
    return True


def _tell_apart(pair: Pair, services: Services) -> bool:
    rows = run_pair(pair, services, BUNDLES)
    typer.echo(f"{pair.name}: " + ", ".join(f"{row.version} {row.outcome.verdict}" for row in rows))
    if [row.outcome.verdict for row in rows] != ["not-met", "met"][: len(rows)]:
        typer.echo(
            f"  Not published: expected {pair.case} to fail the faulty release and pass the fixed one.", err=True
        )
        return False
    _publish({pair.name: rows})
    return True


def _publish(new: results.Results) -> None:
    current = {entry.name for entries in (RUNS, PAIRS) for entry in entries}
    kept = {name: rows for name, rows in (results.load() | new).items() if name in current}
    results.save(kept)
    tables.PAGE.write_text(tables.regenerated(tables.PAGE.read_text("utf-8"), kept), "utf-8")


if __name__ == "__main__":
    typer.run(main)
