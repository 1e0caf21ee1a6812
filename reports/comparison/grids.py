"""The tables of a comparison. Findings and guarantees have a column for each candidate, the rest one for each run."""

from collections.abc import Callable, Iterator, Sequence

from memaccept.contract.operations import ON_RECORDS
from memaccept.judge.prose import clip, counted
from memaccept.judge.verdicts import Finding
from memaccept.reports.comparison.candidates import Candidate
from memaccept.reports.comparison.cells import ACCEPTED, SEVERITIES, Cell, Grid, Item, Row
from memaccept.reports.comparison.findings import Behaviour
from memaccept.reports.comparison.runs import Run
from memaccept.reports.comparison.setups import Setting
from memaccept.reports.latency import KINDS, Latency
from memaccept.reports.text import duration, moment
from memaccept.reports.view.findings import blame_for

_TITLES = {row.name: row.title for row in ON_RECORDS}


def rated(run: Run, finding: Finding, text: str = "", note: str = "") -> Item:
    """Tagged as in "serious bug", and with a link to the calls that show it."""
    blame = blame_for(finding, run.result)
    severity = SEVERITIES[finding.severity]
    tag = f"{severity} {blame.label}" if blame.is_the_products else f"{severity}, {blame.label}"
    if not finding.counts:
        tag = ACCEPTED if finding.waived else "found, not required"
    return Item(text, run.anchor_of_finding(finding), tag, finding.severity if finding.counts else "aside", note)


def findings_grid(behaviours: Sequence[Behaviour], candidates: Sequence[Candidate], heads: Sequence[str]) -> Grid:
    def row(behaviour: Behaviour) -> Row:
        cells = (_with_workflows(each, lambda run: _finding_cell(behaviour, run)) for each in candidates)
        return Row(behaviour.id, behaviour.worst.title, tuple(cells))

    return Grid("What happens", tuple(heads), tuple(map(row, behaviours)))


def _finding_cell(behaviour: Behaviour, run: Run) -> Cell:
    if findings := behaviour.findings_of(run):
        return tuple(rated(run, each, note=f"It takes {each.needs}. {each.caveat}".strip()) for each in findings)
    absence = behaviour.absence_from(run)
    tone = "met" if absence == "not found" else "unverified"
    if absence in ("not required", "kept by the adapter"):
        tone = "aside"
    return (Item(anchor=run.anchor_of_guarantee(behaviour.worst.guarantees[0]), tag=absence, tone=tone),)


def guarantees_grid(candidates: Sequence[Candidate], heads: Sequence[str]) -> Grid:
    def row(name: str, title: str) -> Row:
        return Row(name, title, tuple(_with_workflows(each, lambda run: _status(run, name)) for each in candidates))

    whole = Row("whole run", "The whole run", tuple(_with_workflows(each, _verdict) for each in candidates))
    rows = (row(name, line.title) for name, line in candidates[0].run.lines.items())
    return Grid("Guarantee", tuple(heads), (*rows, whole))


def _verdict(run: Run) -> Cell:
    return (Item(anchor=run.anchor, tag=run.result.verdict, tone=run.result.verdict),)


def status_of(run: Run, name: str) -> str:
    line = run.lines[name]
    if line.is_waived:
        return ACCEPTED if line.found == "broken" else line.found
    return line.status_in_full


def _status(run: Run, name: str) -> Cell:
    line = run.lines[name]
    anchor = run.anchor_of_finding(line.findings[0]) if line.findings else run.anchor_of_guarantee(name)
    return (Item(anchor=anchor, tag=status_of(run, name), tone=line.tone),)


def _with_workflows(candidate: Candidate, cell_of: Callable[[Run], Cell]) -> Cell:
    """What the product did alone and, where a workflow changed that, what it did with the workflow."""
    alone = cell_of(candidate.run)
    items = list(alone)
    for run in candidate.through_workflows:
        through_it = cell_of(run)
        if [each.tag for each in through_it] != [each.tag for each in alone]:
            items += [Item(f"with {run.workflow}", each.anchor, each.tag, each.tone) for each in through_it]
    return tuple(items)


def latency_grid(runs: Sequence[Run]) -> Grid:
    figures = [{(each.operation, each.racing): each for each in run.judged.review.latencies.figures()} for run in runs]
    rows = []
    for operation, racing in KINDS:
        found = [each.get((operation, racing)) for each in figures]
        if any(found):
            title = f"{_TITLES[operation]}, {'in a race' if racing else 'alone'}"
            rows.append(Row(title, title, tuple(map(_times, found))))
    return Grid("Operation", tuple(run.label for run in runs), tuple(rows))


def _times(latency: Latency | None) -> Cell:
    if latency is None:
        return (Item("–"),)
    rest = f"· {duration(latency.p95)} · {duration(latency.slowest)} · {counted(latency.calls, 'call')}"
    return (Item(duration(latency.median), note=rest),)


def settings_grid(settings: Sequence[Setting], runs: Sequence[Run]) -> Grid:
    """What differs, and which bundle each run is."""

    def rows() -> Iterator[tuple[str, list[str]]]:
        for setting in settings:
            if setting.differs:
                yield setting.name, [clip(setting.values[run], 400) for run in runs]
        yield "run", [f"{clip(run.result.run_id, 40)}, {moment(run.result.started_at)}" for run in runs]
        yield "SHA256SUMS", [run.digest or "never sealed" for run in runs]

    made = (Row(name, name, tuple((Item(value),) for value in values)) for name, values in rows())
    return Grid("Setting", tuple(run.label for run in runs), tuple(made))
