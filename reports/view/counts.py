"""A run's cases, rounds, findings and guarantees, counted once for the terminal, the page and the Markdown."""

from collections import Counter
from collections.abc import Iterator, Mapping

from memaccept.evidence.events import SANITY
from memaccept.judge.guarantees import GUARANTEES
from memaccept.judge.prose import counted, listed
from memaccept.judge.verdicts import RANK, Result
from memaccept.reports.review import Review
from memaccept.reports.view.findings import by_standing
from memaccept.reports.view.sheet import by_status, sheet


def counts(review: Review, result: Result) -> list[str]:
    """Each sentence says what it counts."""
    return [_cases(result), _rounds(review, result), _findings(result), _guarantees(result), *_unrequired(result)]


def _parts(numbers: Mapping[str, int]) -> str:
    parts = [f"{number:,} {words}" for words, number in numbers.items() if number]
    return f": {listed(parts)}." if parts else "."


def _cases(result: Result) -> str:
    verdicts = Counter(case.verdict for case in result.cases)
    parts = _parts({verdict.replace("-", " "): verdicts[verdict] for verdict in RANK})
    opening = ", with the opening check" if any(case.id == SANITY for case in result.cases) else ""
    others = f" {len(result.not_tested):,} more didn't apply to this candidate." if result.not_tested else ""
    return f"{counted(len(result.cases), 'case')}{opening}{parts}{others}"


def _rounds(review: Review, result: Result) -> str:
    """They add up to the numbers in the table of cases."""
    throttled = sum(review.throttled_rounds[case.id] for case in result.cases)
    ran = sum(len(case.rounds) for case in result.cases) - throttled
    return f"{counted(ran, 'round')} in those cases{f', and {throttled:,} throttled' if throttled else ''}."


def _findings(result: Result) -> str:
    numbers = {standing.label: len(findings) for standing, findings in by_standing(result.findings).items()}
    return counted(len(result.findings), "finding") + _parts(numbers)


def _guarantees(result: Result) -> str:
    numbers: dict[str, int] = {status: len(lines) for status, lines in by_status(sheet(result)).items()}
    return f"{counted(sum(numbers.values()), 'guarantee')} in the policy{_parts(numbers)}"


def _unrequired(result: Result) -> Iterator[str]:
    """The case that tries such a guarantee is met whatever it finds, so the buyer who gave its flag is told here."""
    for line in sheet(result):
        if GUARANTEES[line.guarantee.id].takes and not line.in_policy and line.found != "not tested":
            yield f"Outside the policy, {line.guarantee.id} is {line.found}."
