"""Fixtures of the actions suite with a buyer's changes, and the tables of a run."""

import yaml

from memaccept import fixtures

CREDIT, BUDGET, CLAIM = "approval-withdrawn", "shared-budget", "remembered-claim"
_THREE_AGENTS = {"agents": 3, "smallest_request": 35, "largest_request": 35, "other_notes": []}
_THREE_AGENTS |= {"arrive_within_ms": 5, "think_up_to_ms": 5, "drop_at_ms": 5}
_SMALL = {CREDIT: {"races": 0}, BUDGET: _THREE_AGENTS}


def shipped(name):
    return yaml.safe_load(fixtures.shipped()[name].read_bytes())


def changed(folder, name, **changes):
    path = folder / f"{name}.yaml"
    path.write_text(yaml.safe_dump(shipped(name) | changes, allow_unicode=True), encoding="utf-8")
    return path


def small(folder, *names):
    return [changed(folder, name, **_SMALL.get(name, {})) for name in names or (CREDIT, BUDGET, CLAIM)]


def column(table, heading):
    return [row[table["columns"].index(heading)] for row in table["rows"]]


def check(run, variant, layer):
    found = next(check for check in run.case(variant)["checks"] if check["layer"] == layer)
    return found["verdict"], found["reason"]
