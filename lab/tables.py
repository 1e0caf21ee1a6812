"""The generated parts of docs/results.md. Each stands between `<!-- lab:NAME -->` and `<!-- /lab -->`."""

import re
from collections.abc import Iterable, Sequence

from lab import CHECKOUT
from lab.catalogue import HOSTED, PAIRS, RUNS, Run
from lab.results import Outcome, Results, Row
from memaccept.reports.text import MARKS, markdown

PAGE = CHECKOUT / "docs/results.md"
_PART = re.compile(r"(<!-- lab:(\w+) -->\n).*?(<!-- /lab -->)", re.DOTALL)
_ESCAPED_NAME = re.compile(r"\\`((?:[\w.-]|\\[_.])+)\\`")
_NOT_RUN = "Not yet run against the live service."


def regenerated(page: str, results: Results) -> str:
    parts = {
        "headline": _headline,
        "conflict": _conflict,
        "integrity": _integrity,
        "reasons": _reasons,
        "pairs": _pairs,
        "actions": _actions,
    }
    return _PART.sub(lambda match: match[1] + parts[match[2]](results) + match[3], page)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, ["---"] * len(header), *rows))


def _rows(results: Results, suite: str) -> list[tuple[Run, Row]]:
    return [(run, row) for run in RUNS if run.suite == suite for row in results.get(run.name, [])]


def _product(run: Run, row: Row) -> str:
    return ", ".join(filter(None, [markdown(row.product), run.setup.note]))


def _text(text: str) -> str:
    """Text stays text, but a plain name in backticks stays code."""
    return _ESCAPED_NAME.sub(lambda match: "`" + match[1].replace("\\", "") + "`", markdown(text))


def _version(row: Row) -> str:
    return _text(f"`{row.version}`")


def _verdict(outcome: Outcome) -> str:
    return f"{MARKS[outcome.verdict]} {outcome.verdict}"


def _reason(outcome: Outcome) -> str:
    return _text(outcome.reason) or "Every required check has its evidence."


def _headline(results: Results) -> str:
    policies = ("keep-conflict", "reject-stale", "ordering-rule")
    lines = []
    for run in RUNS:
        if run.suite == "conflict" and (rows := results.get(run.name)):
            verdicts = {row.policy: _verdict(row.outcome) for row in rows}
            named = [_product(run, rows[0]), _version(rows[0]), run.workflow]
            lines.append([*named, *(verdicts.get(p, "") for p in policies), f"{rows[0].refused} of {rows[0].races}"])
    return _table(["product", "version", "workflow", *(f"`{p}`" for p in policies), "races with a refusal"], lines)


def _conflict(results: Results) -> str:
    lines = [
        [
            _product(run, row),
            _version(row),
            row.policy,
            run.workflow,
            _verdict(row.outcome),
            _reason(row.outcome),
        ]
        for run, row in _rows(results, "conflict")
    ]
    lines += [[f"`{name}`", "", "", "", "", _NOT_RUN] for name in HOSTED]
    return _table(["product", "version", "policy", "workflow", "verdict", "reason"], lines)


def _integrity(results: Results) -> str:
    rows = _rows(results, "integrity")
    fixtures = sorted({name for _, row in rows for name in row.fixtures})
    lines = [
        [_product(run, row), _version(row)]
        + [MARKS[row.fixtures[name].verdict] if name in row.fixtures else "" for name in fixtures]
        for run, row in rows
    ]
    return _table(["product", "version", *fixtures], lines)


def _reasons(results: Results) -> str:
    lines = [
        [_product(run, row), name, _verdict(outcome), _reason(outcome)]
        for run, row in _rows(results, "integrity")
        for name, outcome in row.fixtures.items()
        if outcome.verdict != "met"
    ]
    return _table(["product", "fixture", "verdict", "reason"], lines)


def _pairs(results: Results) -> str:
    lines = []
    for pair in PAIRS:
        if rows := results.get(pair.name):
            releases = [f"{_version(row)}: {_verdict(row.outcome)}" for row in rows] + ["none yet"]
            lines.append(
                [markdown(rows[0].product), pair.fault, f"`{pair.case}`", *releases[:2], _reason(rows[0].outcome)]
            )
    return _table(["product", "reported fault", "case", "faulty release", "fixed release", "reason"], lines)


def _actions(results: Results) -> str:
    lines = [
        [_product(run, row), _version(row), name, _verdict(outcome), _reason(outcome)]
        for run, row in _rows(results, "actions")
        for name, outcome in row.fixtures.items()
    ]
    return _table(["product", "version", "fixture", "verdict", "reason"], lines)
