"""Whole runs on stores that answer 429."""

from collections import Counter
from dataclasses import replace
from itertools import count, pairwise

import pytest

from memaccept import fixtures
from memaccept.evidence.events import CaseEnded, RoundEnded
from memaccept.evidence.log import read
from memaccept.judge.policy import built_in
from support.running import judge
from support.toy_stores import Keeps, Rejects, is_proposal, serving

TOO_MANY = 429, {"error": "slow down"}


class ThrottlesEachKindOnce(Keeps):
    """The first description and the first proposal, and the first recall and removal both before and after that."""

    def __init__(self):
        super().__init__()
        self.refused = set()

    def first(self, kind):
        new = kind not in self.refused
        self.refused.add(kind)
        return new

    def info(self):
        return TOO_MANY if self.first("info") else super().info()

    def update(self, fact, body):
        return TOO_MANY if is_proposal(body) and self.first("proposal") else super().update(fact, body)

    def recall(self, scope):
        return TOO_MANY if self.first(("recall", "proposal" in self.refused)) else super().recall(scope)

    def clear(self, scope):
        return TOO_MANY if self.first(("clear", "proposal" in self.refused)) else super().clear(scope)


@pytest.fixture
def one_case(accept):
    def run(store, *flags):
        with serving(store) as adapter:
            return accept(*adapter, "-k", "forced-a-then-b", f"--mem-policy={store.policy}", *flags)

    return run


def case_of(events):
    return next(case for case in judge(events, built_in("keep-conflict")).cases if "forced-a-then-b" in case.id)


@pytest.mark.slow
def test_reads_and_removals_are_made_again_and_a_throttled_write_gets_a_new_round(one_case):
    run = one_case(store := ThrottlesEachKindOnce())
    case = run.case("forced-a-then-b")
    assert (case["verdict"], store.filled_scopes) == ("met", []), run.output
    assert [(each["label"], each["verdict"]) for each in case["rounds"]] == [
        ("forced (throttled)", "unverified"),
        ("forced", "met"),
    ]
    assert {call["request"]["op"] for call in run.calls() if call.get("repeated")} == {"recall", "clear"}
    texts = Counter(body["text"] for *_, body in store.requests if body and "text" in body)
    assert set(texts.values()) == {1}

    events = list(read(run.bundle / "evidence.jsonl"))
    unmarked = [replace(each, throttled=False) if isinstance(each, RoundEnded) else each for each in events]
    assert case_of(unmarked).verdict == "unverified"  # As in the evidence of 0.1.0.
    given_up = [replace(each, throttled="no luck") if isinstance(each, CaseEnded) else each for each in events]
    assert case_of(given_up).verdict == "unverified"


@pytest.mark.slow
def test_a_breach_in_a_throttled_round_counts(one_case):
    class StoresWhatItThrottles(Rejects):
        proposals = count()

        def update(self, fact, body):
            reply = super().update(fact, body)
            return TOO_MANY if is_proposal(body) and next(self.proposals) == 0 else reply

    case = one_case(StoresWhatItThrottles()).case("forced-a-then-b")
    assert (case["verdict"], [each["verdict"] for each in case["rounds"]]) == ("not-met", ["not-met", "met"])


@pytest.mark.slow
def test_a_case_whose_every_round_is_throttled_is_given_up_as_unverified(one_case):
    class ThrottlesStaleWrites(Rejects):
        def stale(self, fact, body):
            return TOO_MANY

    run = one_case(store := ThrottlesStaleWrites())
    case = run.case("forced-a-then-b")
    assert (case["verdict"], len(case["rounds"]), store.filled_scopes) == ("unverified", 6, [])
    assert "it throttled a write in 6 rounds in a row" in run.output


def test_a_rate_spaces_the_calls_of_all_sessions_but_not_the_writes_of_a_race(accept):
    run = accept("--adapter=sqlite", "--mem-rate=50", "--mem-rounds=1", "-k", "quick-rounds")
    calls = [call for call in run.calls() if call["step"] != "propose"]
    assert min(later["started"] - call["started"] for call, later in pairwise(calls)) >= 0.02e9
    [round_] = [event for event in run.events if event["type"] == "round" and "quick" in event["case"]]
    assert (round_["data"]["offsets_ns"], run.case("quick-rounds")["verdict"]) == ([0, 0], "met")


@pytest.mark.slow
def test_an_action_round_that_replaces_a_throttled_one_is_judged_in_its_place(accept):
    class ThrottlesOneNote(Keeps):
        notes = count()

        def add(self, scope, body):
            return TOO_MANY if "Marlow" in body["text"] and next(self.notes) == 1 else super().add(scope, body)

    with serving(ThrottlesOneNote()) as adapter:
        run = accept(*adapter, f"{fixtures.shipped()['approval-withdrawn']}::episodes")
    assert (run.case("episodes")["verdict"], len(run.case("episodes")["rounds"])) == ("met", 7), run.output


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_write_that_is_throttled_while_the_agents_are_at_work_costs_only_its_round(accept):
    class ThrottlesOneUpdate(Keeps):
        updates = count()

        def update(self, fact, body):
            return TOO_MANY if "Harbour" not in body["text"] and not next(self.updates) else super().update(fact, body)

    with serving(ThrottlesOneUpdate()) as adapter:
        run = accept(*adapter, str(fixtures.shipped()["shared-budget"]))
    assert run.verdict == "met", run.output
    assert any(event.get("throttled") for event in run.events if event["type"] == "round-end")
