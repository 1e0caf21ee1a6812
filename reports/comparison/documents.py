"""A comparison as a file."""

from pathlib import Path

from pydantic_core import to_json

from memaccept.reports import render
from memaccept.reports.comparison.overview import Comparison
from memaccept.reports.comparison.runs import Run

_FROM_THE_RESULT = (
    *("run_id", "verdict", "complete", "conclusion", "candidate", "workflow", "policy"),
    *("guarantees", "findings", "own_data"),
)


def document(comparison: Comparison, output: Path) -> str:
    """In the format that the file's name asks for. A PDF is made from the HTML."""
    match output.suffix.lower():
        case ".json":
            return _as_json(comparison)
        case ".md":
            return render.environment(html=False).get_template("comparison.md.j2").render(comparison=comparison)
    return render.environment(html=True).get_template("comparison.html.j2").render(comparison=comparison)


def _as_json(comparison: Comparison) -> str:
    order, gate = comparison.order, comparison.gate
    candidates = [
        {
            "label": each.candidate.run.label,
            "place": order.place_of(each),
            "runs": [run.label for run in each.candidate.runs],
            "must_build": each.run.description.must_build,
            "problems": [{"id": one.id, "severity": one.severity, "kind": one.kind} for one in each.problems],
        }
        for each in order.standings
    ]
    releases = [
        {"old": each.old.label, "new": each.new.label}
        | {"new_findings": each.new_findings, "mended_findings": each.mended_findings}
        for each in comparison.upgrades
    ]
    content = {
        "format": 1,
        "runs": [_run(run) for run in comparison.runs],
        "candidates": candidates,
        "releases": releases,
        "warnings": [*(f"Not tested alike. {each}" for each in comparison.unlike), *comparison.warnings],
    }
    if gate:
        content |= {"new_findings": gate.new_findings, "gone_findings": gate.gone_findings}
        content |= {"regressions": gate.regressions, "lost_cases": gate.lost_cases, "notes": gate.notes}
    return to_json(content, indent=1).decode() + "\n"


def _run(run: Run) -> dict[str, object]:
    return {
        "label": run.label,
        "sha256sums": run.digest,
        "reference_store": run.is_reference,
        **{key: getattr(run.result, key) for key in _FROM_THE_RESULT},
        "claims": run.description.claims,
        "latency": run.judged.review.latencies.figures(),
    }
