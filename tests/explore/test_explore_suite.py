"""The explore suite on real stores."""

import pytest
import yaml

from memaccept import fixtures
from memaccept.judge.guarantee import POLICIES
from support import awkward_stores
from support.running import under
from support.toy_stores import Rejects, serving

EXPLORE = str(fixtures.shipped()["explore"])


def programs_run(run):
    return [event["data"]["program"] for event in run.events if "program" in event.get("data", {})]


@pytest.mark.slow
def test_a_finding_is_shrunk_into_a_fixture_that_shows_it_again(accept, tmp_path):
    overwriting = ("--adapter=sqlite", "--adapter-option=mode=last-write-wins")
    run = accept(*overwriting, EXPLORE, "--mem-programs=8")
    assert run.verdict == "not-met"
    assert "8 of 8 programs" in run.output
    assert [path.name for path in tmp_path.iterdir()] == [run.bundle.name]
    assert {path.stem for path in run.bundle.glob("found/*")} == {each["id"] for each in run.result["findings"]}
    found = run.bundle / "found" / "updates-overwrite-unseen.yaml"
    assert len(yaml.safe_load(found.read_bytes())["steps"]) <= 4
    again = accept(*overwriting, found)
    assert [finding["id"] for finding in again.result["findings"]] == [found.stem]


@pytest.mark.slow
def test_the_programs_depend_on_the_seed_alone_which_is_fixed_unless_given(accept):
    runs = [accept("--adapter=sqlite", EXPLORE, "--mem-programs=5", *seed) for seed in ([], [], ["--mem-seed=2"])]
    first, again, other = map(programs_run, runs)
    assert len(first) == 5
    assert first == again != other


def test_a_run_without_generated_programs_has_the_same_default_seed(accept):
    run = accept("--adapter=sqlite", "-k", "forced-a")
    assert run.events[0]["settings"]["seed"] == 1


class AcceptsOneStaleWrite(Rejects):
    spent = False

    def stale(self, fact, body):
        spent, self.spent = self.spent, True
        return super().stale(fact, body) if spent else self.put(fact, body)


@pytest.mark.slow
def test_a_finding_that_never_repeats_still_stands(accept):
    with serving(AcceptsOneStaleWrite()) as flags:
        run = accept(*flags, EXPLORE, "--mem-programs=10", "--mem-policy=reject-stale")
    assert run.verdict == "not-met"
    [finding] = run.result["findings"]
    assert [path.stem for path in run.bundle.glob("found/*")] == [finding["id"]]
    assert len(programs_run(run)) > 10


@pytest.mark.slow
@pytest.mark.parametrize("policy", POLICIES)
def test_each_mode_of_the_reference_store_meets_its_own_policy_and_no_other(accept, cli, policy):
    run = accept("--adapter=sqlite", "--mem-suite=all", "--mem-programs=10", "--mem-writers=3", *under(policy))
    assert run.verdict == "met", run.output
    assert run.result["anomalies"] == []
    assert run.result["policies"] == {other: "met" if other == policy else "not-met" for other in POLICIES}
    assert cli("verify", run.bundle).code == 0


@pytest.mark.slow
@pytest.mark.parametrize("store", ["HasNoRevisions", "RewritesText", "LosesEveryReply", "OneRecordAPage"])
def test_a_correct_store_is_not_blamed(accept, store):
    candidate = getattr(awkward_stores, store)()
    with serving(candidate) as flags:
        run = accept(*flags, "--mem-suite=explore", "--mem-programs=12", f"--mem-policy={candidate.policy}")
    assert (run.result["anomalies"], run.checks("error")) == ([], [])
    assert candidate.filled_scopes == []
