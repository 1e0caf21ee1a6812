"""The parts of docs/results.md and of the README that are made from bundles."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from benchmarks.products import Run
from memaccept.contract import Description
from memaccept.judge.prose import counted, sentence
from memaccept.judge.verdicts import Coverage, Finding, GuaranteeResult, Result
from memaccept.reports.comparison.absence import fresh_findings
from memaccept.reports.text import markdown, markdown_prose
from memaccept.reports.view.findings import blame_for, extent

# The kit's own reader answers and its own guard acts, so these two would say little about a product.
_THE_KITS_OWN = ("answers-follow-memory", "actions-are-safe")
_FATES: dict[Coverage, str] = {"met": "Kept", "unverified": "Undecided", "not-tested": "Not tested"}
_WORDS: dict[Coverage, str] = {"met": "yes", "not-met": "no", "unverified": "undecided", "not-tested": "not tested"}


@dataclass(frozen=True)
class Judged:
    run: Run
    description: Description
    result: Result

    def guarantee(self, name: str) -> GuaranteeResult:
        return next(each for each in self.result.guarantees if each.id == name)

    def findings_of_kind(self, kind: str) -> list[Finding]:
        return [each for each in self.result.findings if blame_for(each, self.result).label == kind]


@dataclass(frozen=True)
class Entry:
    """One product."""

    title: str
    main: Judged
    with_its_model: Judged | None

    @property
    def heading(self) -> str:
        return f"{self.title} {markdown(self.main.description.version)}"

    def findings_of_kind(self, kind: str) -> list[Finding]:
        further = self.with_its_model.findings_of_kind(kind) if self.with_its_model else []
        return [*self.main.findings_of_kind(kind), *(each for each in further if each in self.further_findings)]

    @property
    def further_findings(self) -> list[Finding]:
        """Those that only the run with its model has."""
        return fresh_findings(self.main.result, self.with_its_model.result) if self.with_its_model else []


def overview(entries: Sequence[Entry], page: str) -> str:
    header = ["product", "bugs", "gaps", "no silent overwrite", "tenants apart", "erases", "questions found"]
    return table(header, (_row(entry, page) for entry in entries))


def _row(entry: Entry, page: str) -> list[str]:
    anchor = re.sub(r"[^\w -]", "", entry.heading.lower()).replace(" ", "-")  # As GitHub makes it.
    isolation, questions = map(entry.main.guarantee, ("scopes-are-isolated", "questions-find-facts"))
    return [
        f"[{entry.heading}]({page}#{anchor})",
        _count(entry.findings_of_kind("bug")),
        _count(entry.findings_of_kind("gap")),
        _WORDS[entry.main.guarantee("no-silent-overwrite").verdict],
        "by the adapter" if isolation.provided_by_adapter else _WORDS[isolation.verdict],
        _WORDS[entry.main.guarantee("deleted-is-erased").verdict],
        _questions_found(entry.main, questions),
    ]


def _count(findings: Sequence[Finding]) -> str:
    serious = sum(each.severity == "high" for each in findings)
    return f"{len(findings)} ({serious} high)" if serious else str(len(findings))


def _questions_found(judged: Judged, questions: GuaranteeResult) -> str:
    if judged.description.recall_ignores_query:
        return "no search"
    is_decided = questions.verdict in ("met", "not-met")
    return f"{questions.found} of {questions.asked}" if is_decided else _WORDS[questions.verdict]


def sections(entries: Sequence[Entry]) -> str:
    return "\n\n".join(block for entry in entries for block in _section(entry))


def _section(entry: Entry) -> Iterator[str]:
    main = entry.main
    yield f"### {entry.heading}"
    yield markdown_prose(main.description.storage)
    if claims := main.description.claims:
        yield "**What the vendor says,** in our words:"
        yield "\n".join(f"- {markdown_prose(f'{sentence(each.text)} (Source: {each.source})')}" for each in claims)
    yield f"**What was found** by `memaccept try {main.run.words}`:"
    yield _findings(main, main.result.findings)
    if model := entry.with_its_model:
        yield f"**With a stand-in for its model,** `memaccept try {model.run.words}` also found:"
        yield _findings(model, entry.further_findings)
    yield from _what_was_not_broken(main)


def _findings(judged: Judged, findings: Sequence[Finding]) -> str:
    return "\n".join(_finding(judged, each) for each in findings) or "Nothing."


def _finding(judged: Judged, finding: Finding) -> str:
    rating = f"{blame_for(finding, judged.result).label}, {finding.severity} severity"
    lines = [f"It takes {finding.needs}. Seen in {extent(finding)}.", f"For example: {finding.example}", finding.caveat]
    details = [str(markdown_prose(line)) for line in lines if line]
    fixture, _, variant = finding.case.partition("::")
    if variant:  # Or else it is the opening check, which every run has.
        details.append(f"To run just that case, add `-k {shlex.quote(f'{fixture} and {variant}')}`.")
    return "\n".join([f"- **{finding.title}** (`{finding.id}`: {rating})", *(f"  - {each}" for each in details)])


def _what_was_not_broken(judged: Judged) -> Iterator[str]:
    has_no_search = judged.description.recall_ignores_query
    left_out = (*_THE_KITS_OWN, *(["questions-find-facts"] if has_no_search else []))
    guarantees = [each for each in judged.result.guarantees if each.required and each.id not in left_out]
    for verdict, fate in _FATES.items():
        names = [f"`{each.id}`" for each in guarantees if each.verdict == verdict and not each.provided_by_adapter]
        if names:
            yield f"**{fate}** ({counted(len(names), 'guarantee')}): {', '.join(names)}."
    if has_no_search:
        yield "Its recall gives the whole scope whatever the question, so finding the example's facts shows nothing."
    if how := judged.guarantee("scopes-are-isolated").provided_by_adapter:
        yield markdown_prose(f"The adapter keeps tenants apart, by {how}, so that says nothing of the product.")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"|{'|'.join(cells)}|" for cells in (header, ["-"] * len(header), *rows))
