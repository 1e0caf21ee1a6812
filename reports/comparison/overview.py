"""All that the formats of a comparison are given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from memaccept.judge.prose import clip, counted, listed
from memaccept.reports.comparison import grids, own_facts
from memaccept.reports.comparison.candidates import Candidate, candidates_of
from memaccept.reports.comparison.cells import ACCEPTED, Grid, Item, Part
from memaccept.reports.comparison.evidence import Evidence, evidence_of
from memaccept.reports.comparison.findings import Behaviour, behaviours
from memaccept.reports.comparison.headline import Headline, headline
from memaccept.reports.comparison.order import RULE, Order, order_of
from memaccept.reports.comparison.regression import Gate
from memaccept.reports.comparison.releases import Upgrade, upgrades_among
from memaccept.reports.comparison.runs import Run
from memaccept.reports.comparison.setups import Setting, settings_of, unlike
from memaccept.reports.comparison.shortlist import Shortlist
from memaccept.reports.view.growth import Growth, Series, growth


@dataclass(frozen=True)
class Comparison:
    """Every verdict is this kit's own, from the evidence. Each part is worked out when it is first shown."""

    runs: tuple[Run, ...]
    """In the order given."""
    missing: Sequence[str] = ()
    """A sentence for each candidate that left no bundle."""
    gate: Gate | None = None
    first_is_old: bool = False
    """Whatever the versions say, as for a gate."""
    rule = RULE

    @property
    def title(self) -> str:
        if len(self.runs) == 2 and self.upgrades:
            return "Two releases compared"
        return f"{counted(len(self._candidates), 'candidate')} compared"

    @cached_property
    def _behaviours(self) -> tuple[Behaviour, ...]:
        return behaviours(self.runs)

    @cached_property
    def order(self) -> Order:
        return order_of(candidates_of(self.runs, self._behaviours))

    @property
    def _candidates(self) -> list[Candidate]:
        return [standing.candidate for standing in self.order.standings]

    @property
    def runs_in_order(self) -> list[Run]:
        return [run for candidate in self._candidates for run in candidate.runs]

    @cached_property
    def upgrades(self) -> tuple[Upgrade, ...]:
        return tuple(upgrades_among(self.runs, first_is_old=self.first_is_old))

    @property
    def is_of_one_product(self) -> bool:
        """Then what changed between its releases is the first thing to know."""
        return len({run.result.candidate["name"] for run in self.runs}) == 1

    @cached_property
    def shortlist(self) -> Shortlist:
        return Shortlist(self.order, {candidate: self._name(candidate.run) for candidate in self._candidates})

    def _name(self, run: Run) -> str:
        """With "old" or "new", where it is only the one or the other."""
        ages = {"old" for each in self.upgrades if each.old is run} | {
            "new" for each in self.upgrades if each.new is run
        }
        if len(ages) != 1 or run.label in ages:
            return run.label
        return f"{run.label} ({ages.pop()})"

    @property
    def headline(self) -> Headline:
        return headline(self.shortlist)

    @cached_property
    def settings(self) -> tuple[Setting, ...]:
        return settings_of(self.runs)

    @property
    def unlike(self) -> list[str]:
        return list(unlike(self.runs))

    @property
    def warnings(self) -> list[str]:
        return [*self.missing, *(f"{run.label}: {doubt}" for run in self.runs for doubt in run.doubts)]

    @property
    def set_aside(self) -> list[Part]:
        """The findings that have no part in the order, each said once with the runs that have it."""
        accepted, not_required, not_theirs = [], [], []
        for behaviour in self._behaviours:
            seen = behaviour.seen
            accepted.append([(run, each) for run, each in seen if each.waived])
            not_required.append([(run, each) for run, each in seen if not (each.counts or each.waived)])
            not_theirs.append([(run, each) for run, each in seen if each.counts and each.at_fault != "candidate"])
        titled = {
            ACCEPTED.capitalize(): accepted,
            "Found, but your policy doesn't require it": not_required,
            "The fault of your own guard or answerer": not_theirs,
        }
        parts = []
        for title, groups in titled.items():
            items = []
            for group in filter(None, groups):
                run, worst = group[0]
                labels = listed(dict.fromkeys(each.label for each, _ in group))
                items.append(Item(worst.title, run.anchor_of_finding(worst), note=f"In {labels}."))
            if items:
                parts.append(Part(title, tuple(items)))
        return parts

    @cached_property
    def findings(self) -> Grid:
        """Where the candidates differ comes first."""
        grid = grids.findings_grid(self._behaviours, self._candidates, list(self.shortlist.names.values()))
        rows = sorted(grid.rows, key=lambda row: len({tuple(item.tag for item in cell) for cell in row.cells}) == 1)
        return Grid(grid.corner, grid.heads, tuple(rows))

    @property
    def guarantees(self) -> Grid:
        return grids.guarantees_grid(self._candidates, list(self.shortlist.names.values()))

    @property
    def has_own_data(self) -> bool:
        return any(run.result.own_data for run in self.runs)

    @property
    def own_results(self) -> Grid:
        return own_facts.summary_grid(self.runs_in_order)

    @property
    def own_questions(self) -> tuple[Grid, int]:
        return own_facts.questions_grid(self.runs_in_order)

    @cached_property
    def growth(self) -> Growth | None:
        """The policy's limits are drawn only where every run has the same."""
        series = [Series(run.label, run.result.own_data.sizes) for run in self.runs_in_order if run.result.own_data]
        is_one_policy = len({run.result.policy["digest"] for run in self.runs}) == 1
        return growth(series, self.runs[0].judged.review.judge.policy if is_one_policy else None)

    @property
    def latencies(self) -> Grid:
        return grids.latency_grid(self.runs_in_order)

    @property
    def set_up(self) -> Grid:
        return grids.settings_grid(self.settings, self.runs_in_order)

    @property
    def same_set_up(self) -> str:
        same = (f"{each.name}: {clip(each.values[self.runs[0]], 400)}" for each in self.settings if not each.differs)
        return "; ".join(same) or "nothing"

    @cached_property
    def common_limits(self) -> list[str]:
        limits = self.runs[0].result.limits
        return [limit for limit in limits if all(limit in run.result.limits for run in self.runs)]

    @property
    def evidence(self) -> list[Evidence]:
        return [evidence_of(run, self.common_limits) for run in self.runs_in_order]
