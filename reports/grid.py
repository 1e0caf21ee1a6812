"""The table of layer by case."""

from collections.abc import Sequence
from dataclasses import dataclass

from memaccept.judge.verdicts import CaseResult, Check


@dataclass(frozen=True)
class Grid:
    layers: tuple[str, ...]
    rows: tuple[tuple[CaseResult, tuple[Check | None, ...]], ...]


def grids(cases: Sequence[CaseResult]) -> list[Grid]:
    """Neighbouring cases share a table for as long as it stays narrow."""
    groups: list[tuple[dict[str, None], list[CaseResult]]] = []
    for case in cases:
        layers = dict.fromkeys(check.layer for check in case.checks)
        if not groups or (len(groups[-1][0] | layers) > 4 and groups[-1][1][-1].fixture != case.fixture):
            groups.append(({}, []))
        groups[-1][0].update(layers)
        groups[-1][1].append(case)
    return [Grid(tuple(layers), tuple(_row(case, tuple(layers)) for case in members)) for layers, members in groups]


def _row(case: CaseResult, layers: tuple[str, ...]) -> tuple[CaseResult, tuple[Check | None, ...]]:
    checks = {check.layer: check for check in case.checks}
    return case, tuple(checks.get(layer) for layer in layers)
