"""The runs of a comparison, each with a name that tells it from the others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from memaccept.contract import Description
from memaccept.evidence.events import Settings
from memaccept.judge.conclusion import name_of, tested
from memaccept.judge.prose import clip
from memaccept.judge.verdicts import Finding, Result
from memaccept.reports.signoff.audit import Audit, Judged
from memaccept.reports.view.sheet import SheetLine, sheet

_REFERENCE_STORE = "memaccept reference store"


@dataclass(frozen=True, eq=False)
class Run:
    number: int
    """From 1, in the order that the runs were given."""
    label: str
    judged: Judged
    digest: str = ""
    """Of the bundle's SHA256SUMS, and empty for a run that was never sealed."""
    doubts: tuple[str, ...] = ()
    """What the audit of its bundle holds against it."""

    @property
    def result(self) -> Result:
        return self.judged.result

    @property
    def settings(self) -> Settings:
        return self.judged.review.transcript.settings

    @property
    def description(self) -> Description:
        return self.judged.review.transcript.candidate.description

    @property
    def is_reference(self) -> bool:
        return self.result.candidate["name"] == _REFERENCE_STORE

    @property
    def workflow(self) -> str:
        """Empty where the product was used directly."""
        return "" if self.settings.workflow == "direct" else name_of(self.settings, "workflow")

    @property
    def full_name(self) -> str:
        """The product, its version and any code above it, which a label of the buyer's own may not say."""
        return tested(self.judged.review.transcript)

    @cached_property
    def lines(self) -> dict[str, SheetLine]:
        """By the guarantee's id."""
        return {line.guarantee.id: line for line in sheet(self.result)}

    @property
    def why_it_decides_nothing(self) -> str:
        """Empty for a run that went to its end, and passed or failed."""
        cases = filter(None, (self.result.sanity, *self.result.cases))
        if self.result.verdict == "error" or any(case.verdict == "error" for case in cases):
            return "its test broke"
        if not self.result.complete:
            return "its test did not run in full"
        if self.result.verdict == "unverified":
            return "its test could not decide"
        return ""

    @property
    def anchor(self) -> str:
        return f"run-{self.number}"

    def about(self, fixture: str) -> str:
        """What one of its fixtures tests, in that fixture's own words."""
        return clip(str(self.judged.review.transcript.fixtures.get(fixture, {}).get("description") or ""), 200)

    def anchor_of_finding(self, finding: Finding) -> str:
        return f"{self.anchor}-finding-{finding.id}"

    def anchor_of_guarantee(self, name: str) -> str:
        return f"{self.anchor}-guarantee-{name}"


def runs_of(audits: Sequence[Audit]) -> tuple[Run, ...]:
    judged = [(checked, checked.judged) for checked in audits if checked.judged]
    labels = _labels([run for _, run in judged], [str(checked.seal.folder) for checked, _ in judged])
    return tuple(
        Run(number, label, run, checked.seal.digest, _doubts(checked, run.result))
        for number, (label, (checked, run)) in enumerate(zip(labels, judged, strict=True), 1)
    )


def _labels(runs: Sequence[Judged], folders: Sequence[str]) -> list[str]:
    """The name in the shortlist or the product's and, where two are the same, whatever tells them apart."""
    labels = [_name(run) for run in runs]
    versions = [clip(run.result.candidate["version"], 40) for run in runs]
    paths = [clip(folder, 40) for folder in folders]
    for extras in (versions, paths, [str(n + 1) for n in range(len(runs))]):
        pairs = list(zip(labels, extras, strict=True))
        kinds = Counter(label for label, _ in set(pairs))
        labels = [f"{label} ({extra})" if kinds[label] > 1 else label for label, extra in pairs]
    return labels


def _name(run: Judged) -> str:
    transcript = run.review.transcript
    if transcript.settings.label:
        return clip(transcript.settings.label, 160)
    return clip(tested(transcript) if transcript.described else transcript.settings.adapter, 160)


def _doubts(checked: Audit, result: Result) -> tuple[str, ...]:
    doubts = []
    if checked.unfinished:
        doubts.append("the run is incomplete, and its bundle was never sealed.")
    elif not checked.reproduced.yes:
        doubts.append(f"the sealed verdicts are not reproduced. {' '.join(checked.reproduced.details)}")
    elif not result.complete:
        doubts.append("the run is incomplete.")
    doubts += checked.rejections
    if result.control and result.control.blunt:
        doubts.append(result.limits[0])
    return tuple(doubts)
