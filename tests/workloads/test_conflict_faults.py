"""The whole kit against stores that are known to be faulty, and stores that are known to be right."""

import pytest

from memaccept import fixtures
from support import awkward_stores
from support.faulty_stores import EXPECTED, AcceptsStaleOnceInTwenty, LeavesRivalsUnmarked
from support.toy_stores import Keeps, LastWins, serving

ODD = "--adapter=support.odd_adapters:"


def name(store):
    return store.__name__


@pytest.mark.slow
@pytest.mark.parametrize("store", EXPECTED, ids=name)
def test_a_faulty_store_gets_the_verdict_and_layer_written_down_for_it(accept, store):
    verdict, layer = EXPECTED[store]
    with serving(store()) as flags:
        rounds = 20 if store is AcceptsStaleOnceInTwenty else 2
        run = accept(*flags, f"--mem-policy={store.policy}", f"--mem-rounds={rounds}")
    assert run.verdict == verdict, run.output
    assert run.result["policies"][store.policy] == verdict
    assert layer in run.layers(verdict), run.output
    if layer in ("answer", "resolution"):
        assert not run.layers(verdict) & {"writes", "state"}


@pytest.mark.slow
@pytest.mark.parametrize("store", awkward_stores.ALL, ids=name)
def test_a_correct_store_is_met_however_awkward(accept, store):
    candidate = store()
    with serving(candidate) as flags:
        run = accept(*flags, f"--mem-policy={store.policy}", "--mem-rounds=2")
    assert run.verdict == "met", run.output
    assert candidate.filled_scopes == []


@pytest.mark.slow
def test_a_lock_that_lives_only_in_the_client_does_not_pass_for_the_stores(accept):
    run = accept(f"{ODD}LocksOnlyInTheClient", "--adapter-option=mode=last-write-wins", "--mem-policy=reject-stale")
    assert run.verdict == "not-met"
    assert "writes" in run.layers("not-met")


def test_a_cache_in_the_client_does_not_pass_for_a_stored_update(accept):
    run = accept(f"{ODD}CachesInTheClient")
    assert run.verdict == "not-met"
    assert "stopped at its first check" in run.result["conclusion"]
    assert [anomaly["kind"] for anomaly in run.result["anomalies"]][:1] == ["never-showed"]
    assert "The adapter or the store may be at fault" in run.result["conclusion"]
    assert not run.calls("propose")


def test_an_absence_in_a_round_with_a_kit_error_is_not_held_against_the_candidate(accept):
    run = accept(f"{ODD}LosesARivalAndBreaksRecall", "-k", "forced-a")
    assert run.verdict == "error"
    assert not run.checks("not-met")


def test_without_a_listing_nothing_is_verified_and_the_limit_is_named(accept):
    run = accept(f"{ODD}Minimal", "-k", "quick", "--mem-rounds=2")
    assert run.case("quick-rounds")["verdict"] == "unverified"
    assert any("no complete listing" in limit for limit in run.result["limits"])


def policy(tmp_path, *lines):
    (tmp_path / "ours.yaml").write_text("\n".join(["kind: policy", "format: 1", "name: ours", *lines]))
    return "--mem-policy=ours.yaml", "--mem-rounds=2"


@pytest.mark.slow
def test_a_policy_file_can_waive_the_disputed_mark(accept, tmp_path):
    with serving(LeavesRivalsUnmarked()) as flags:
        run = accept(*flags, *policy(tmp_path, "extends: keep-conflict", "require_disputed_mark: no"))
    assert run.verdict == "met", run.output


class FirstWins(LastWins):
    stated = (("rule", "first-write-wins"),)

    def stale(self, fact, body):
        return self.put(fact, body, "superseded", others=None)


class RanksBFirst(Keeps):
    stated = (("rule", "actor-ranking"),)

    def stale(self, fact, body):
        return self.put(fact, body) if body["actor"] == "B" else self.put(fact, body, "superseded", others=None)


@pytest.mark.parametrize(
    ("store", "rule", "verdict"),
    [
        (FirstWins, ["rule: first-write-wins"], "met"),
        (RanksBFirst, ["rule: actor-ranking", "ranking: [B, A]"], "met"),
        (RanksBFirst, ["rule: actor-ranking", "ranking: [A, B]"], "not-met"),
        (RanksBFirst, ["rule: actor-ranking", "ranking: [B, C]"], "unverified"),
    ],
)
@pytest.mark.slow
def test_the_policys_own_rule_picks_the_winner(accept, tmp_path, store, rule, verdict):
    with serving(store()) as flags:
        run = accept(*flags, *policy(tmp_path, "extends: ordering-rule", *rule))
    assert run.verdict == verdict, run.output


def test_a_recall_that_the_adapter_mistranslates_is_not_the_candidates_breach(accept):
    run = accept(f"{ODD}RecallsTheWrongField", "-k", "forced-a")
    assert (run.verdict, run.checks("not-met")) == ("error", [])
    assert "The adapter is at fault" in run.result["conclusion"]


class RewordsValues(Keeps):
    stated = (("rewrites_text", True),)

    def shown(self, rows):
        return [row | {"text": "It is January 5."} if "2026-01-05" in row["text"] else row for row in rows]


class LandsAfterTheResolution(Keeps):
    def stale(self, fact, body):
        self.late = body
        return 504, {}

    def resolve(self, fact, body):
        reply = super().resolve(fact, body)
        super().stale(fact, self.late)
        return reply


@pytest.mark.parametrize("store", [RewordsValues, LandsAfterTheResolution], ids=name)
@pytest.mark.slow
def test_what_cannot_be_told_is_not_held_against_a_correct_store(accept, tmp_path, store):
    (tmp_path / "dated.yaml").write_text(fixtures.shipped()["lantern"].read_text().replace("Casey", "2026-01-05"))
    with serving(store()) as flags:
        run = accept("dated.yaml", *flags, "-k", "forced-a")
    assert run.case("forced-a-then-b")["verdict"] == "unverified"
