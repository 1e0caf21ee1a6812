"""What a run says in the terminal."""

from collections.abc import Sequence
from io import StringIO
from pathlib import Path
from textwrap import wrap

from rich.console import Console
from rich.table import Table
from rich.text import Text

from memaccept.judge.leftovers import what_was_spared
from memaccept.judge.prose import counted, quote
from memaccept.judge.verdicts import RANK, CaseResult, Check, Result, Verdict
from memaccept.reports.finding_words import details, headline, rating
from memaccept.reports.review import Review
from memaccept.reports.text import came_back, one_line, printable, sent
from memaccept.reports.view.cases import round_count
from memaccept.reports.view.findings import FAILING, by_standing
from memaccept.reports.view.grid import Grid, grids
from memaccept.reports.view.own_data import OwnDataView, Questions
from memaccept.reports.view.run import RunView

_STYLES: dict[str, str] = {"met": "green", "not-met": "bold red", "error": "magenta", "unverified": "yellow"}
_MAX_CALLS = 6
_MAX_CASES = 12
_MAX_QUESTIONS = 3
_WIDE = 1000
_NARROW = 80
"""A table or a list of names is no wider, so that no terminal has to break a name."""


def toned(words: str, tone: str) -> Text:
    """In the colour of a verdict, or plain for any other tone."""
    return Text(words, _STYLES.get(tone, ""))


def styled(verdict: Verdict) -> Text:
    return toned(verdict, verdict)


def explain(review: Review, case: CaseResult) -> str:
    """Why a case is not met. The summary tells of findings, so a case that has some only names them."""
    failed = sorted((check for check in case.checks if check.verdict != "met"), key=lambda c: RANK[c.verdict])
    lines = []
    if case.verdict == "not-met" and (breaches := review.breaches_that_count(case.id)):
        names = ", ".join(dict.fromkeys(each.mark.finding for each in breaches))
        lines = [f"not-met: {names} (so far; the summary has the run's findings)", f"  {one_line(failed[0].reason)}"]
        failed = [check for check in failed if check.verdict == "error"]
    first_with_reason = {check.reason: check for check in reversed(failed)}
    for check in (check for check in failed if first_with_reason[check.reason] is check):
        lines += _with_its_calls(review, case, check)
    return "\n".join(lines)


def _with_its_calls(review: Review, case: CaseResult, check: Check) -> list[str]:
    how_often = f", {check.rounds} of {len(case.rounds)} rounds" if check.rounds and len(case.rounds) > 1 else ""
    lines = [f"{check.verdict} ({check.layer}{how_often}): {one_line(check.reason)}"]
    round_ = review.rounds(case.id).get(check.round or 0)
    calls = [call for call in round_.calls if call.seq in check.calls] if round_ else []
    return lines + [f"  {one_line(f'{c.session}: {sent(c)} -> {came_back(c)}')}" for c in calls[:_MAX_CALLS]]


def show_findings(console: Console, result: Result) -> None:
    all_count = all(finding.counts for finding in result.findings)
    for standing, findings in by_standing(result.findings).items():
        label = "" if all_count else f" {standing.label}"
        console.print(f"{counted(len(findings), 'finding')}{label}{', worst first' if findings[1:] else ''}:")
        for finding in findings:
            name = toned(finding.id, "not-met" if standing is FAILING else "")
            console.print(Text.assemble("  ", name, f" ({rating(finding, result)})"))
            for line in [headline(finding)] if finding.waived else details(finding):
                console.print(Text(f"    {one_line(line)}"))


def summary(
    review: Review,
    result: Result,
    bundle: Path,
    *,
    failure: str = "",
    left_behind: Sequence[str] = (),
    colour: bool = False,
    typed_command: str = "",
    clean_command: str = "",
) -> str:
    """`failure` says why the bundle is not whole, in which case no verdict stands.

    No line is broken, so that a command, a path or a case's id can be pasted.
    """
    out = StringIO()
    console = Console(file=out, width=_WIDE, force_terminal=colour, highlight=False, soft_wrap=True)
    if failure:
        console.print(styled("error"), Text(f"{failure} The evidence so far is in {one_line(str(bundle))}."))
    else:
        run = RunView(review, result, bundle, typed_command)
        if any(case.rounds for case in result.cases):
            _cases(console, review, result)
            _guarantees(console, run)
        if run.own_data:
            _own_data(console, run.own_data)
        if result.findings:
            show_findings(console, result)
            console.print()
        _verdict(console, run)
        _steps(console, run)
    for sentence in what_was_spared(review.transcript):
        console.print(Text(f"warning: {sentence}", "yellow"))
    if left_behind:
        console.print(Text(f"scopes not removed: {one_line(', '.join(dict.fromkeys(left_behind)))}", "yellow"))
        if clean_command:
            console.print(Text(f"  {printable(clean_command)}", "cyan"))
    if not failure:
        console.print(Text(f"report: {one_line(str(bundle / 'report.html'))}"))
    return out.getvalue()


def _cases(console: Console, review: Review, result: Result) -> None:
    """Of many cases, only those that are neither met nor explained by a finding."""
    with_a_finding = result.explained_cases
    met = [case for case in result.cases if case.verdict == "met"]
    explained = [case for case in result.cases if case.verdict == "not-met" and case.id in with_a_finding]
    few = len(result.cases) <= _MAX_CASES
    left_out = set() if few else {case.id for case in (*met, *explained)}
    shown = [case for case in result.cases if case.id not in left_out]
    for grid in grids(shown):
        _grid(console, review, grid)
        console.print()


def _grid(console: Console, review: Review, grid: Grid) -> None:
    """Where a table would be too wide, each case's name gets a line of its own."""
    table = Table("case", *grid.layers, "rounds", box=None, pad_edge=False)
    for case, checks in grid.rows:
        cells = [styled(check.verdict) if check else Text("-") for check in checks]
        table.add_row(Text(one_line(case.id)), *cells, round_count(review, case))
    if console.measure(table).maximum <= _NARROW:
        console.print(table)
        return
    for case, checks in grid.rows:
        console.print(Text(one_line(case.id)))
        layers = [f"{check.layer} {check.verdict}" for check in checks if check]
        _names(console, toned(f"  {case.verdict}", case.verdict), [*layers, f"rounds {round_count(review, case)}"])


def _names(console: Console, label: Text, names: Sequence[str]) -> None:
    """A line ends only between two names."""
    unbroken = ", ".join(name.replace(" ", "\xa0") for name in names)
    line = f"{label.plain}: {unbroken}"
    lines = wrap(line, _NARROW, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
    console.print(Text.assemble(label, "\n".join(lines).removeprefix(label.plain).replace("\xa0", " ")))


def _guarantees(console: Console, run: RunView) -> None:
    for status, lines in run.by_status.items():
        names = [line.guarantee.id + (f" ({line.remark})" if line.remark else "") for line in lines]
        _names(console, toned(f"guarantees {status}", lines[0].tone), names)
    _names(console, Text("policies"), [f"{one_line(each.name)} {each.verdict}" for each in run.policies])
    if control := run.result.control:
        console.print(
            f"control: a known fault was exposed in {control.exposed} of {control.rounds} races; "
            f"median start gap {control.median_gap_us:g} us"
        )
    console.print()
    for line in run.counts:
        console.print(line)
    console.print()


def _own_data(console: Console, own: OwnDataView) -> None:
    console.print(Text(own.lead, "bold"))
    for sentence in own.sentences:
        console.print(Text(f"  {sentence}"))
    for questions in (each for each in own.lists if each.is_bad_news):
        _questions(console, questions)
    if own.privacy:
        console.print(Text(one_line(own.privacy)))
    console.print()


def _questions(console: Console, questions: Questions) -> None:
    """Each text ends its line, so that one in a right-to-left script has nothing to reorder."""
    console.print(questions.title + (", such as" if questions.rows[_MAX_QUESTIONS:] else ""))
    for row in questions.rows[:_MAX_QUESTIONS]:
        console.print(Text(f"  {row.asked.fact}: {one_line(quote(row.asked.question))}"))
        outcome = [row.outcome or "The first hit:", *map(quote, row.quoted[:1])]
        console.print(Text(f"    {one_line(' '.join(outcome))}"))


def _verdict(console: Console, run: RunView) -> None:
    result = run.result
    console.print(Text(one_line(run.account), "bold"))
    console.print(Text.assemble(styled(result.verdict), ": ", one_line(result.conclusion)))
    if run.warning:
        console.print(Text(f"warning: {run.warning}", "yellow"))
    if run.grader and run.grader.warning:
        console.print(Text(f"warning: {one_line(run.grader.warning)}", "yellow"))
    console.print()


def _steps(console: Console, run: RunView) -> None:
    for step in run.steps_to_signing:
        console.print(Text(f"next: {one_line(step.lead if step.command else f'{step.lead} {step.detail}')}"))
        if step.command:
            console.print(Text(f"  {printable(step.command)}", "cyan"))
