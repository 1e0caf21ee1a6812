"""What the report shows as proof: an exhibit for each finding, and for whatever else kept a case from being met."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memaccept.contract import Record
from memaccept.evidence.events import Call, overlapped
from memaccept.evidence.transcript import RecordedRound
from memaccept.judge.conditions import contenders
from memaccept.judge.verdicts import RANK, CaseResult, Check, Finding, Result, Verdict
from memaccept.reports.review import Review
from memaccept.reports.view.timeline import Timeline, timeline

_MAX_RECORDS = 6
_TITLES: dict[Verdict, str] = {"not-met": "A test failed", "error": "What broke", "unverified": "What is missing"}


@dataclass(frozen=True)
class Stored:
    """What one listing showed."""

    moment: str
    listing: Call | None
    records: tuple[Record, ...] = ()
    more: int = 0


@dataclass(frozen=True, kw_only=True)
class Exhibit:
    reason: str
    expected: str
    observed: str
    case: str
    where: str
    calls: tuple[Call, ...]
    timeline: Timeline | None
    stored: tuple[Stored, ...]

    @property
    def crosses_scopes(self) -> bool:
        return len({call.request.scope for call in self.calls}) > 1


@dataclass(frozen=True)
class Trouble:
    """What kept cases from being met, and is no finding."""

    title: str
    verdict: Verdict
    cases: int
    exhibit: Exhibit


def exhibit_of(review: Review, finding: Finding) -> Exhibit:
    round_ = review.rounds(finding.case).get(finding.round or 0)
    witnesses = _witnesses(round_, finding.calls)
    return Exhibit(
        reason=finding.example,
        expected=finding.expected,
        observed=finding.observed,
        case=finding.case,
        where=_shown_from(round_),
        calls=witnesses,
        timeline=_timeline(round_, witnesses),
        stored=_stored(round_, witnesses),
    )


def troubles(review: Review, result: Result) -> Iterator[Trouble]:
    """One for each reason that no finding has, the worst first."""
    alike: dict[str, list[tuple[CaseResult, Check]]] = {}
    had_a_finding = result.explained_cases
    for case in result.cases:
        for check in case.checks:
            if check.verdict != "met" and not (check.verdict == "not-met" and case.id in had_a_finding):
                alike.setdefault(check.reason, []).append((case, check))
    for found in sorted(alike.values(), key=lambda found: RANK[found[0][1].verdict]):
        case, check = found[0]
        round_ = review.rounds(case.id).get(check.round or 0)
        witnesses = _witnesses(round_, check.calls)
        exhibit = Exhibit(
            reason=check.reason,
            expected=check.expected,
            observed=check.observed,
            case=case.id,
            where=_shown_from(round_),
            calls=witnesses,
            timeline=_timeline(round_, witnesses) if witnesses[1:] else None,
            stored=(),
        )
        yield Trouble(_TITLES[check.verdict], check.verdict, len({case.id for case, _ in found}), exhibit)


def _shown_from(round_: RecordedRound | None) -> str:
    """The start of a sentence that ends with the case's name."""
    if round_ is None:
        return "The first is"
    label = round_.start.label
    if label == "racing" and not overlapped(round_.calls):
        label = "meant as a race, but its calls came in turn"
    return f"Shown here is round {round_.number:,}{f' ({label})' if label else ''} of"


def _witnesses(round_: RecordedRound | None, numbers: Sequence[int]) -> tuple[Call, ...]:
    """In the order of their starts, which for calls that were released together may not be that of their numbers."""
    calls = [call for call in round_.calls if call.seq in numbers] if round_ else []
    return tuple(sorted(calls, key=lambda call: call.started))


def _timeline(round_: RecordedRound | None, witnesses: Sequence[Call]) -> Timeline | None:
    """Of the witnesses and, where there was only one, the write that they contended with."""
    racing = contenders(round_.calls) if round_ else []
    if len(racing) == 2 and any(call in witnesses for call in racing):
        witnesses = [*witnesses, *(call for call in racing if call not in witnesses)]
    return timeline(witnesses)


def _stored(round_: RecordedRound | None, witnesses: Sequence[Call]) -> tuple[Stored, ...]:
    """The listings before and after the witnesses' writes, and the last between them that differs from both.

    That one stands for "before" where nobody listed any earlier.
    """
    if not (round_ and witnesses):
        return ()
    writes = [call for call in witnesses if call.request.operation.writes] or witnesses[:1]
    scope = witnesses[-1].request.scope
    listings = [c for c in round_.calls if c.request.op == "records" and c.ok and c.request.scope == scope]
    start, end = min(call.started for call in writes), max(call.ended for call in writes)
    before = next((call for call in reversed(listings) if call.ended <= start), None)
    later = [call for call in listings if call.started >= end]
    after = next((call for call in later if call in witnesses), None)
    after = after or next((call for call in later if call.seq > witnesses[-1].seq), later[-1] if later else None)
    moments = {"Before": before}
    if after:
        ends = [_texts(call) for call in (before, after) if call]
        between = [c for c in listings if c.started >= start and c.ended <= after.started and _texts(c) not in ends]
        if between:
            moments["In between" if before else "Before"] = between[-1]
    moments["After"] = after
    unchanged = set.intersection(*(_texts(call) for call in moments.values() if call)) if before or after else set()
    written = {call.text for call in writes}
    return tuple(_listed(moment, call, unchanged, written) for moment, call in moments.items())


def _texts(listing: Call) -> set[tuple[str, str]]:
    return {(record.id, record.text) for record in listing.records if record.live}


def _listed(moment: str, listing: Call | None, unchanged: set[tuple[str, str]], written: set[str]) -> Stored:
    """Of many records, those that the witnesses wrote come first, and then those that changed."""
    if listing is None:
        return Stored(moment, None)
    records = [record for record in listing.records if record.live]
    if len(records) > _MAX_RECORDS:
        records.sort(key=lambda record: (record.text not in written, (record.id, record.text) in unchanged))
    return Stored(moment, listing, tuple(records[:_MAX_RECORDS]), len(records[_MAX_RECORDS:]))
