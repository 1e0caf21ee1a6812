"""A case as the report shows it: its checks, its rounds, and their calls."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any

from memaccept.judge.conditions import contenders
from memaccept.judge.prose import listed, quote
from memaccept.judge.verdicts import CaseResult, Result, RoundResult, Verdict
from memaccept.reports.review import Review
from memaccept.reports.view import answers
from memaccept.reports.view.calls import Stretch, excerpt
from memaccept.reports.view.timeline import Timeline, timeline
from memaccept.reports.view.wording import LESSONS

_MAX_RAW_CALLS = 40
_MAX_PLAIN_ROWS = 60
_MAX_ROWS = 300
_COLUMNS = ("What", "Timing", "Started", "Finished", "Replies", "Controls")


@dataclass(frozen=True)
class RoundRow:
    cells: tuple[str, ...]
    verdict: Verdict | None
    """None for a round in which only controls ran, and all that it needed was there."""


@dataclass(frozen=True)
class RoundTable:
    columns: tuple[str, ...]
    rows: tuple[RoundRow, ...]
    """One for each round."""
    legend: dict[RoundRow, tuple[str, int]]
    """For many rounds of few kinds: a short code for each kind, and how many there were of it."""


@dataclass(frozen=True)
class RawRound:
    number: int
    label: str
    scope: str
    calls: tuple[Stretch, ...]


@dataclass(frozen=True)
class CaseView:
    result: CaseResult
    anchor: str
    name: str
    count: str
    guarded: bool
    lesson: str
    timeline: Timeline | None
    timeline_round: int
    answers: tuple[answers.Shown, ...]
    rounds: RoundTable
    raw: tuple[RawRound, ...]


def case_anchor(number: int) -> str:
    return f"case-{number}"


def case_name(case: CaseResult, cases: Sequence[CaseResult]) -> str:
    """With its fixture's name, where the title alone may not tell it from the others."""
    fixtures = Counter(each.fixture for each in cases if each.fixture)
    alone = fixtures[case.fixture] == 1 and sum(each.title == case.title for each in cases) == 1
    return f"{case.fixture}: {case.title}" if case.fixture and len(fixtures) > 1 and not alone else case.title


def round_count(review: Review, case: CaseResult) -> str:
    """How many rounds ran: "20", "104 of 2,000", or "20, and 3 throttled"."""
    throttled, planned = review.throttled_rounds[case.id], review.transcript.cases[case.id].rounds
    ran = len(case.rounds) - throttled
    count = f"{ran:,} of {planned:,}" if ran < planned else f"{ran:,}"
    return f"{count}, and {throttled:,} throttled" if throttled else count


def case_views(review: Review, result: Result) -> dict[str, CaseView]:
    return {case.id: _case_view(review, result, case, number) for number, case in enumerate(result.cases, 1)}


def _case_view(review: Review, result: Result, case: CaseResult, number: int) -> CaseView:
    planned, kept, ran = review.transcript.cases[case.id], review.rounds(case.id), len(case.rounds)
    drawn = (kept.get(case.deciding.round or 0) if case.verdict != "met" else None) or kept.get(ran)
    racing = contenders(drawn.calls) if drawn else []
    deciding = {seq for check in case.checks for seq in check.calls}
    deciding.update(seq for finding in result.findings for seq in finding.calls)
    taught = any(check.layer == "controls" and check.verdict == "met" for check in case.checks)
    return CaseView(
        result=case,
        anchor=case_anchor(number),
        name=case_name(case, result.cases),
        count=round_count(review, case),
        guarded=planned.guarded,
        lesson=LESSONS.get(case.scenario, "") if taught else "",
        timeline=timeline(racing) if racing[1:] else None,
        timeline_round=drawn.number if drawn else 0,
        answers=tuple(answers.shown(review, case)),
        rounds=_round_table(case),
        raw=tuple(
            RawRound(each.number, each.start.label, each.start.scope, excerpt(each.calls, _MAX_RAW_CALLS, deciding))
            for _, each in sorted(kept.items())
        ),
    )


def _round_table(case: CaseResult) -> RoundTable:
    """Every round is in it. Where too many differ, they are told apart by less, so that the page stays small."""
    controls = case.figures.get("controls", {})
    made = {round_: _row(round_) for round_ in set(case.rounds)}
    rows = [_with_controls(made[round_], controls.get(str(n))) for n, round_ in enumerate(case.rounds, 1)]
    kinds = set(rows)
    shown = [place for place in range(len(_COLUMNS)) if any(row.cells[place] for row in kinds)]
    for dropped in (("Started", "Finished", "Replies"), ("What",)):
        if len({tuple(row.cells[place] for place in shown) for row in kinds}) > _MAX_ROWS:
            shown = [place for place in shown if _COLUMNS[place] not in dropped]
    narrowed = {row: replace(row, cells=tuple(row.cells[place] for place in shown)) for row in kinds}
    rows = [narrowed[row] for row in rows]
    times = Counter(rows)
    codes = chain("cdefghjkmnpqrstuvwxyz", (f"z{n}" for n in count(1)))  # Not a or b, the sessions' names.
    coded = len(rows) > _MAX_ROWS or len(rows) > max(_MAX_PLAIN_ROWS, 2 * len(times))
    legend = {row: (next(codes), n) for row, n in times.most_common()} if coded else {}
    return RoundTable(tuple(_COLUMNS[place] for place in shown), tuple(rows), legend)


def _row(round_: RoundResult) -> RoundRow:
    timing = ("concurrent" if round_.concurrent else "sequential") if round_.submitted else ""
    replies = (f"{session}\xa0{outcome}" for session, outcome in zip(round_.submitted, round_.outcomes, strict=True))
    orders = (", ".join(each) for each in (round_.submitted, round_.completed, replies))
    return RoundRow((round_.label, timing, *orders, ""), round_.verdict)


def _with_controls(row: RoundRow, controls: dict[str, Any] | None) -> RoundRow:
    """A control is there to go wrong, so a round of nothing but controls must not read as a pass."""
    if controls is None:
        return row
    wrong, safe = (listed(map(quote, controls[fate])) for fate in ("wrong", "safe"))
    if not controls["wrong"]:
        words = "behaved safely in this round"
    elif not controls["safe"]:
        words = "went wrong, as intended"
    else:
        words = f"{wrong} went wrong, as intended. {safe} behaved safely."
    return RoundRow((*row.cells[:-1], words), None if controls["alone"] and row.verdict == "met" else row.verdict)
