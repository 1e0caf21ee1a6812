"""Reports made in this process from the kept bundles' evidence, as it is or with a test's changes."""

import tempfile
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import yaml

from memaccept.evidence.events import Answered, Case, Planned, Problem, RunEnded, RunStarted
from memaccept.evidence.log import read
from memaccept.evidence.older import upgraded
from memaccept.judge.policy import Policy, built_in
from memaccept.reports import render, terminal
from memaccept.reports.review import Review
from memaccept.reports.view.run import RunView
from support.kept import kept_bundle
from support.running import TESTS

PASSING = "bundle"
"""The conflict suite, met under keep-conflict."""


@cache
def events_of(name):
    with tempfile.TemporaryDirectory() as folder:
        bundle = TESTS / "kept/0.1.0/bundle" if name == PASSING else kept_bundle(name, Path(folder))
        return tuple(upgraded(read(bundle / "evidence.jsonl")))


def interrupted(events, planned_rounds):
    """As if the quick rounds had been stopped long before their planned number."""
    plan = next(event for event in events if isinstance(event, Planned))
    cases = changed(plan.cases, Case, lambda case: "quick" in case.id, rounds=planned_rounds)
    return changed(changed(events, Planned, cases=tuple(cases)), RunEnded, interrupted="it was interrupted")


def broken_at_set_up(events):
    return renumbered([*events[:2], Problem(message="no licence"), events[-1]])


def with_unclear_answers(events):
    return changed(events, Answered, answerer="model", text="Hm, let me think.", stance=None, value=None, support=())


def changed(events, kind, where=lambda event: True, **fields):
    return [replace(event, **fields) if isinstance(event, kind) and where(event) else event for event in events]


def with_settings(events, **settings):
    return changed(events, RunStarted, settings=replace(events[0].settings, **settings))


def renumbered(events):
    return [replace(event, seq=seq) for seq, event in enumerate(events, 1)]


def policy_of(text):
    return Policy.model_validate(yaml.safe_load(text))


def waiving(*guarantees):
    return Policy(kind="policy", format=1, name="ours", extends="keep-conflict", waive=guarantees)


class Report:
    def __init__(self, events, policy=None):
        self.review = Review.of(events, policy or built_in("keep-conflict"))
        self.result = self.review.finish()
        self.view = RunView(self.review, self.result)

    @cached_property
    def html(self):
        return render.html(self.review, self.result)

    @cached_property
    def markdown(self):
        return render.markdown(self.review, self.result)

    def terminal(self, bundle=Path("run")):
        return terminal.summary(self.review, self.result, bundle)

    def lacking(self, words):
        """Which of the three forms don't say that."""
        forms = {"html": self.html.replace("&#39;", "'"), "markdown": self.markdown, "terminal": self.terminal()}
        return [form for form, text in forms.items() if words not in text]


@cache
def kept_report(name):
    return Report(events_of(name))
