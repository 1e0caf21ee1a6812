"""The model suite, on stores whose model merges the facts of a subject into one record."""

import json
import shlex
from functools import partial
from types import SimpleNamespace

import pytest
import yaml

from memaccept import Record, fixtures
from memaccept.evidence.facts import Fact
from memaccept.workloads.parts.steps import stating
from support import running
from support.model_stores import merged, merging_server
from support.models import completion, real_model, scripted_model
from support.servers import free_port

slow = pytest.mark.slow
FAULTS = {"500", "429", "hang", "cut-off", "not-json"}
SNAPSHOT = {"race": "snapshot"}


@pytest.fixture
def suite(tmp_path):
    """The shipped fixture with a short deadline, and whatever else is changed. It runs the cases that match."""

    def run(cases, *flags, store="Merging", changed=(), **options):
        fixture = yaml.safe_load(fixtures.shipped()["model-calls"].read_bytes()) | {"name": "quick", "deadline": 0.3}
        (tmp_path / "quick.yaml").write_text(yaml.safe_dump(fixture | dict(changed)))
        return running.accept(tmp_path, "quick.yaml", "-k", cases, *adapter(store, **options), *flags)

    return run


def adapter(store="Merging", **options):
    name = store if store.islower() else f"support.model_stores:{store}"
    return [f"--adapter={name}", *(f"--adapter-option={key}={value}" for key, value in options.items())]


def verdicts(run):
    return {case["id"].partition("::")[2]: case["verdict"] for case in run.result["cases"] if case["rounds"]}


def broken(run, variant):
    found = run.result["anomalies"]
    return {each["guarantee"] for each in found if any(case.endswith(variant) for case in each["cases"])}


def guarantee(run, name):
    return next(each["verdict"] for each in run.result["guarantees"] if each["id"] == name)


def model_calls(run):
    return [event for event in run.events if event["type"] == "model-call"]


def rows(case, title):
    return next(table["rows"] for table in case["tables"] if table["title"] == title)


def says(run, words):
    return any(words in limit for limit in run.result["limits"])


@pytest.mark.slow
def test_a_merge_from_an_old_snapshot_undoes_a_correction_and_a_deletion(suite):
    run = suite("merge-corrected or merge-deleted", **SNAPSHOT)
    assert run.verdict == "not-met"
    assert broken(run, "merge-corrected") == {"writes-are-kept", "old-values-retire"}
    assert broken(run, "merge-deleted") == {"deleted-stays-gone"}
    # Only the second call comes after the store has read its memory.
    assert [each["verdict"] for each in run.case("merge-corrected")["rounds"]] == ["met", "met", "not-met"]
    held = {call["call_started"] for call in model_calls(run) if call.get("held_until")}
    held_writes = {call["seq"] for call in run.calls() if call["started"] in held}
    assert all(held_writes & set(anomaly["calls"]) for anomaly in run.result["anomalies"])
    assert "scripted stand-in" in run.result["conclusion"]


@slow
def test_a_fact_that_is_told_twice_at_once_is_stored_twice(suite):
    assert broken(suite("told-twice", **SNAPSHOT), "told-twice") == {"no-duplicates"}


@slow
def test_a_store_that_reads_again_and_tells_of_failures_is_met(suite):
    run = suite("", key="sk-planted-55e1")
    assert (run.verdict, len(verdicts(run)), run.result["anomalies"]) == ("met", 9, [])
    assert {fate for _, fate, _ in rows(run.case("merge-corrected"), "Held model calls")} == {"ran to its end"}
    assert {call.get("fault") for call in model_calls(run)} == {None, *FAULTS}
    assert all(call["session"] for call in model_calls(run))
    assert "sk-planted-55e1" not in run.everything()
    # Its later update replaces the earlier one in either serial order: no race's fault, and no pass either.
    assert guarantee(run, "no-silent-overwrite") == "unverified"


@slow
def test_a_store_that_makes_b_wait_is_met_and_the_report_says_that_b_waited(suite):
    run = suite("merge-corrected or merge-deleted or told-twice", race="waits")
    assert verdicts(run) == dict.fromkeys(["merge-corrected", "merge-deleted", "told-twice"], "met")
    assert {fate for _, fate, _ in rows(run.case("merge-deleted"), "Held model calls")} == {"waited for the release"}
    assert says(run, "rightly waited")


@slow
@pytest.mark.parametrize(("failure", "hidden"), [("hides", FAULTS), ("hides-prose", {"not-json"})])
def test_a_store_that_hides_a_failed_model_call_is_not_met(suite, failure, hidden):
    run = suite("failed-add", failure=failure)
    rounds = [each for each in run.case("failed-add")["rounds"] if each["verdict"] != "met"]
    assert {(each["label"], each["verdict"]) for each in rounds} == {
        (f"model call {number} of 2: {fault}", "not-met") for number in (1, 2) for fault in hidden
    }
    assert broken(run, "failed-add") == {"writes-are-kept", "survives-faults"}


@slow
def test_a_store_may_refuse_the_held_write(suite):
    run = suite("merge-corrected", store="Refusing")
    assert verdicts(run) == {"merge-corrected": "met"}
    assert "conflict" in {call.get("outcome") for call in run.calls()}


@slow
@pytest.mark.parametrize(("store", "verdict"), [("FallingBack", "met"), ("DeletingFirst", "not-met")])
def test_a_failed_call_may_be_worked_around_but_may_not_cost_a_stored_fact(suite, store, verdict):
    assert verdicts(suite("failed-", store=store)) == {"failed-add": verdict, "failed-correction": verdict}


@slow
def test_a_store_has_to_work_again_after_a_failure(suite):
    run = suite("failed-add", failure="stays-down")
    assert (run.verdict, [each["kind"] for each in run.result["anomalies"]]) == ("not-met", ["still-down"])


@slow
@pytest.mark.parametrize("store", ["WithJobs", "Merging"], ids=["asked", "watched"])
@pytest.mark.parametrize(("race", "verdict"), [("snapshot", "not-met"), ("waits", "met")])
def test_background_work_is_held_and_waited_for(suite, store, race, verdict):
    assert verdicts(suite("merge-corrected", store=store, background=True, race=race)) == {"merge-corrected": verdict}


@slow
def test_what_a_model_gets_wrong_with_no_race_is_not_blamed_on_one(suite):
    run = suite("merge-corrected", script="forgetful", **SNAPSHOT)
    assert (verdicts(run), run.result["anomalies"]) == ({"merge-corrected": "unverified"}, [])
    assert guarantee(run, "old-values-retire") == "unverified"


@slow
@pytest.mark.parametrize(("script", "cause"), [("careless", "A model chose what to store"), ("narrow", "no script")])
def test_a_write_that_fails_with_nothing_held_is_an_error_and_no_breach(suite, script, cause):
    run = suite("merge-corrected", script=script)
    assert (run.verdict, run.result["anomalies"], len(run.case("merge-corrected")["rounds"])) == ("error", [], 1)
    assert cause in run.result["conclusion"]


@slow
def test_a_respelt_value_is_judged_once_the_fixture_lists_the_spelling(suite):
    amounts = {"initial": "EUR 5,000", "correction": "EUR 7,000", "rival": "EUR 9,000"}
    spellings = {"spellings": {"EUR 5,000": ["€5000"], "EUR 7,000": ["€7000"]}}
    run = partial(suite, "merge-corrected", script="respelling", **SNAPSHOT)
    assert run(changed=amounts).verdict == "unverified"
    assert "old-values-retire" in broken(run(changed=amounts | spellings), "merge-corrected")


@pytest.mark.parametrize(
    ("text", "is_found"),
    [
        ("The budget is €5000. The city is Lisbon.", True),
        ("Funds: EUR 5,000. The city is Lisbon.", True),
        ("Lisbon, with EUR 5,000", True),
        ("The deposit is EUR 5,000. The city is Lisbon.", False),
        ("A deposit of EUR 5,000", False),
        ("The city is Lisbon.", False),
    ],
)
def test_a_session_finds_its_fact_in_a_record_that_a_model_has_merged(text, is_found):
    budget = Fact("budget", ("EUR 5,000",), "The budget is {value}.", "budget", "", (("EUR 5,000", "€5000"),))
    facts = [budget, Fact("city", ("Lisbon",), "The city is {value}.", "city")]
    facts += [Fact("deposit", ("EUR 5,000",), "The deposit is {value}.", "deposit")] * ("deposit" in text)
    assert bool(stating(budget, SimpleNamespace(records=[Record("m", text)]), facts)) == is_found


@slow
def test_an_update_that_bypasses_the_model_is_named_and_its_cases_are_not_tested(suite):
    run = suite("rival-corrected or failed-correction", direct_update=True)
    assert says(run, "update bypasses the model")
    assert {case.partition("::")[2] for case in run.result["not_tested"]} == {"rival-corrected", "failed-correction"}


@slow
def test_a_candidate_whose_calls_miss_the_gateway_does_not_pass(suite):
    run = suite("", store="Unmodelled", **SNAPSHOT)
    assert run.verdict == "unverified"
    assert says(run, "sent no call through the gateway")


@slow
def test_the_conflict_suite_goes_through_the_gateway_too(accept):
    run = accept(*adapter(), "--mem-rounds=2")
    updates = {(call["session"], call["started"]) for call in run.calls() if call["request"]["op"] == "update"}
    assert updates <= {(call.get("session"), call.get("call_started")) for call in model_calls(run)}
    assert "rivals-are-kept" in {anomaly["guarantee"] for anomaly in run.result["anomalies"]}


def upstream_that_merges():
    def reply(body):
        status, headers, text = completion(json.dumps({"text": merged(**json.loads(body["messages"][0]["content"]))}))
        return status, headers, json.dumps(json.loads(text) | {"usage": {"prompt_tokens": 30, "completion_tokens": 8}})

    return scripted_model(reply)


@slow
@pytest.mark.parametrize(
    ("options", "verdict"), [({"race": "snapshot", "failure": "hides"}, "not-met"), ({"race": "waits"}, "met")]
)
def test_a_server_of_the_buyers_is_tested_through_the_gateways_port(suite, tmp_path, options, verdict):
    port = free_port()
    with (
        upstream_that_merges() as (upstream, requests),
        merging_server(tmp_path, f"http://127.0.0.1:{port}/v1", key="sk-planted-55e1", **options) as url,
    ):
        flags = f"--mem-upstream={upstream}", f"--mem-gateway-port={port}"
        run = suite("merge-corrected or failed-add", *flags, store="http", url=url)
    assert verdicts(run) == {"merge-corrected": verdict, "failed-add": verdict}
    assert rows(run.result["sanity"], "Model calls")[0] == ["Add", 2, "2", "0", "60", "16"]
    assert {request["headers"]["Authorization"] for request in requests} == {"Bearer sk-planted-55e1"}
    assert "sk-planted-55e1" not in run.everything()
    assert "stand-in" not in run.result["conclusion"]


@slow
def test_a_model_that_refuses_every_call_is_an_error_that_names_the_model(suite):
    with scripted_model(lambda body: (401, {}, "Incorrect key: sk-planted-55e1")) as (upstream, _):
        run = suite("merge-corrected", f"--mem-upstream={upstream}", key="sk-planted-55e1", failure="hides")
    assert (run.verdict, run.result["anomalies"]) == ("error", [])
    assert "answered 401: Incorrect key: [redacted]" in run.result["conclusion"]


@slow
def test_calls_to_a_real_model_are_streamed_counted_and_held(suite):
    with real_model() as upstream:
        run = suite("merge-deleted", f"--mem-upstream={upstream}", "--mem-timeout=120", store="Streaming", **SNAPSHOT)
    assert broken(run, "merge-deleted") == {"deleted-stays-gone"}
    assert all(call["input_tokens"] and call["output_tokens"] for call in model_calls(run))


@slow
@pytest.mark.parametrize(
    ("flags", "reason"),
    [(adapter("sqlite"), "the run has no model"), ([*adapter(), "-p", "xdist", "-n", "2"], "under -n")],
    ids=["no model", "workers"],
)
def test_all_lists_the_suite_as_not_tested_and_naming_it_is_refused(accept, flags, reason):
    run = accept(*flags, "--mem-suite=all", "-k", "model-calls or reopening")
    assert not any(case["scenario"] == "model" for case in run.result["cases"])
    assert any("model suite was not tested" in limit and reason in limit for limit in run.result["limits"])
    refused = accept(*flags, "--mem-suite=model")
    assert (refused.code, reason in refused.output) == (4, True), refused.output


@slow
def test_a_port_with_no_model_behind_it_is_refused(accept):
    run = accept("--adapter=sqlite", "--mem-gateway-port=8100")
    assert (run.code, "needs --mem-upstream" in run.output) == (4, True)


@slow
def test_a_reproducer_holds_the_call_again(suite, cli, tmp_path):
    run = suite("merge-deleted", **SNAPSHOT)
    made = cli("repro", run.bundle, "--with-code", "-o", "repro")
    command = shlex.split(made.output.partition("in that folder: ")[2].splitlines()[0])
    again = running.accept(tmp_path / "repro", *command[1:])
    assert {anomaly["guarantee"] for anomaly in again.result["anomalies"]} == {"deleted-stays-gone"}
    assert [case["scenario"] for case in again.result["cases"]] == ["program"]
    page = (tmp_path / "repro/deleted-facts-stay-in-a-race/README.md").read_text()
    held, controls = page.partition("## The model call")[2].split("## The controls")
    assert "held model call 2 of step" in held
    assert "Lisbon" in held.partition("The stand-in replied")[2]
    assert (controls.count("- The scope "), controls.count("- Round 1 ")) == (2, 1)


@slow
def test_explore_finds_the_old_snapshot_with_a_held_call(accept, tmp_path):
    facts = {
        name: {"subject": "Lantern", "statement": f"Lantern's {name} is {{value}}.", "question": f"Which {name}?"}
        | {"values": [f"{name.title()}{letter}" for letter in "abcdefghijkl"]}
        for name in ("contact", "city")
    }
    fixture = {"kind": "fixture", "format": 1, "name": "two", "scenario": "explore", "shrink_rounds": 0}
    (tmp_path / "two.yaml").write_text(yaml.safe_dump(fixture | {"facts": facts}))
    run = accept("two.yaml", *adapter(**SNAPSHOT), "--mem-programs=20", "--mem-seed=1")
    assert any("had held a model call" in anomaly["summary"] for anomaly in run.result["anomalies"])
