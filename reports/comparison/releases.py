"""What is new, and what is mended, between two releases of one product."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

from memaccept.judge.prose import clip, counted, listed
from memaccept.judge.verdicts import Finding
from memaccept.reports.comparison.absence import absent_findings, fresh_findings, looked_for
from memaccept.reports.comparison.cells import Item, Part
from memaccept.reports.comparison.grids import rated
from memaccept.reports.comparison.regression import Gate, compared
from memaccept.reports.comparison.runs import Run
from memaccept.reports.comparison.setups import sat_alike, settings_of
from memaccept.reports.view.findings import extent

_NUMBERED = re.compile(r"\d{1,12}(\.\d{1,12})*")


@dataclass(frozen=True)
class Upgrade:
    old: Run
    new: Run

    @property
    def title(self) -> str:
        old, new = (clip(run.result.candidate["version"], 80) for run in (self.old, self.new))
        title = f"{clip(self.new.result.candidate['name'], 80)}, from {old} (old) to {new} (new)"
        if self.new.workflow and self.new.workflow == self.old.workflow:
            return f"{title}, through the {self.new.workflow} workflow"
        return title

    @cached_property
    def also_differs(self) -> list[str]:
        """Other parts of the set-up, which could explain a change as well as the version does."""
        expected = {"version"}
        if self.old.settings.product and self.new.settings.product:
            expected.add("configuration")  # `memaccept try` makes it from the options, with new ports and folders.
        return [each.name for each in settings_of([self.old, self.new]) if each.differs and each.name not in expected]

    @cached_property
    def _changes(self) -> Gate:
        return compared(self.old.judged, self.new.judged)

    @property
    def _fresh(self) -> list[Finding]:
        return fresh_findings(self.old.result, self.new.result)

    @property
    def new_findings(self) -> list[Finding]:
        """Those that the old release was shown not to have."""
        return [each for each in self._fresh if looked_for(each, self.new.judged, self.old.judged)]

    @property
    def mended_findings(self) -> tuple[Finding, ...]:
        return self._changes.gone_findings

    @property
    def summary(self) -> str:
        new = counted(len(self.new_findings), "new finding") if self.new_findings else "no new finding"
        sentences = [f"The new release has {new}, and mends {len(self.mended_findings) or 'none'}."]
        if maybe := len(self._fresh) - len(self.new_findings):
            sentences.append(f"It has {maybe} more that the old one was not tested for.")
        if undecided := [run.label for run in (self.old, self.new) if run.why_it_decides_nothing]:
            sentences.append(f"More may have changed, since there is no finished test of {listed(undecided, 'or')}.")
        if self.also_differs:
            differences = listed(self.also_differs)
            sentences.append(f"The runs also differ in {differences}, so a change may not be the release's doing.")
        return " ".join(sentences)

    @property
    def parts(self) -> list[Part]:
        """The new and the mended come first, and are there even if they are empty."""
        old, new, fresh = self.old, self.new, self._fresh
        absent = absent_findings(old.result, new.result)
        lost = [new.lines[each.id] for each in self._changes.lost_otherwise]
        others = [
            _part(
                "Perhaps new: the old one was not tested for it", new, [e for e in fresh if e not in self.new_findings]
            ),
            _part("Not looked for again", old, [each for each in absent if each not in self.mended_findings]),
            Part(
                "No longer shown to be kept",
                tuple(Item(each.title, new.anchor_of_guarantee(each.guarantee.id), each.found) for each in lost),
            ),
            _part("Still there", new, [each for each in new.result.findings if each not in fresh]),
        ]
        mended = _part("Mended", old, self.mended_findings).items
        leading = [
            _part("New", new, self.new_findings),
            Part("Mended", tuple(replace(each, tone="met") for each in mended)),
        ]
        return leading + [part for part in others if part.items]


def _part(title: str, run: Run, findings: Sequence[Finding]) -> Part:
    items = (rated(run, each, each.title, f"It takes {each.needs}. Seen in {extent(each)}.") for each in findings)
    return Part(title, tuple(items))


def upgrades_among(runs: Sequence[Run], *, first_is_old: bool = False) -> Iterator[Upgrade]:
    """Only the most alike runs of two versions are paired, so that a version gets no credit for a workflow."""
    described = [run for run in runs if run.judged.review.transcript.described]
    pairings: dict[tuple[str, frozenset[str]], list[Upgrade]] = {}
    for first, second in combinations(described, 2):
        one, other = first.result.candidate, second.result.candidate
        if one["name"] != other["name"] or one["version"] == other["version"]:
            continue
        is_reversed = not first_is_old and _is_later(one["version"], other["version"])
        upgrade = Upgrade(second, first) if is_reversed else Upgrade(first, second)
        pairings.setdefault((one["name"], frozenset((one["version"], other["version"]))), []).append(upgrade)
    for upgrades in pairings.values():
        fewest = min(map(_unlikeness, upgrades))
        yield from (upgrade for upgrade in upgrades if _unlikeness(upgrade) == fewest)


def _is_later(one: str, other: str) -> bool:
    """Only plain numbers, such as 2.0.7, tell their own order."""
    if not (_NUMBERED.fullmatch(one) and _NUMBERED.fullmatch(other)):
        return False
    return [*map(int, one.split("."))] > [*map(int, other.split("."))]


def _unlikeness(upgrade: Upgrade) -> tuple[bool, ...]:
    differs = upgrade.also_differs
    return ("workflow" in differs, "options" in differs, not sat_alike(upgrade.old, upgrade.new))
