"""The whole suite on the reference, and its outages and restarts on real servers."""

import shlex
import sys
import threading
from contextlib import contextmanager

import pytest
import yaml

from memaccept.judge.policy import load_policy
from support import integrity_servers, servers
from support.integrity import FIXTURES, assert_breaches, assert_only, events_of, faults
from support.running import TESTS, judge

OUTAGE, RESTART = FIXTURES / "outage.yaml", FIXTURES / "restart.yaml"
SUITE = "--mem-suite=integrity"
SCRIPT = TESTS / "support" / "integrity_servers.py"


@pytest.fixture(scope="module")
def url():
    pytest.importorskip("uvicorn")
    with servers.reference_server("--mode=reject-stale") as address:
        yield address


@pytest.fixture
def over_tls(tmp_path):
    """Options for the reference server behind a certificate that is good for `localhost` alone."""
    uvicorn, trustme = pytest.importorskip("uvicorn"), pytest.importorskip("trustme")
    from memaccept.adapters.sqlite.server import application

    authority, port = trustme.CA(), servers.free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    app = application(tmp_path / "store.db", "keep-conflict")
    config = uvicorn.Config(app, port=port, ssl_certfile=tmp_path / "server.pem", log_level="critical")
    with config.bind_socket() as listener:
        listener.listen()
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield [f"--adapter-option=url=https://localhost:{port}", f"--adapter-option=ca_bundle={tmp_path / 'ca.pem'}"]
        server.should_exit = server.force_exit = True
        thread.join()


def plan(folder, **keys):
    (folder / "plan.yaml").write_text(yaml.safe_dump({"kind": "plan", "format": 1, **keys}))
    return "--mem-plan=plan.yaml"


@contextmanager
def restartable(folder, data):
    """The flag for a plan that restarts a reference server, which keeps or forgets its data."""
    pytest.importorskip("uvicorn")
    port = servers.free_port()
    first = integrity_servers.restart(folder, port)
    command = shlex.join([sys.executable, str(SCRIPT), str(folder), str(port), data])
    try:
        yield plan(folder, adapter="http", adapter_options={"url": f"http://127.0.0.1:{port}"}, restart=command)
    finally:
        integrity_servers.kill(folder)
        first.wait()


@pytest.mark.slow
def test_the_reference_meets_the_suite_and_restart_is_listed_as_not_tested(accept):
    run = accept("--adapter=sqlite", SUITE)
    assert run.verdict == "met", run.output
    ran = {case["fixture"] for case in run.result["cases"]}
    assert ran == {path.stem for path in FIXTURES.glob("*.yaml")} - {"restart", "parallel-calls", "behind"}
    assert list(run.result["not_tested"]) == ["parallel-calls::program"]
    assert any(limit.startswith("The restart fixture was not tested") for limit in run.result["limits"])
    assert faults(run, "outage::update")["Writer killed"][1] == 2
    assert len(run.case("many-writers::racing")["rounds"][0]["submitted"]) == 8
    assert [row[1] for row in run.case("in-time")["tables"][0]["rows"]] == ["6 of 6"] * 4

    had_the_kills_missed = judge(events_of(run, missed=True), load_policy("keep-conflict"))
    assert [case.fixture for case in had_the_kills_missed.cases if case.verdict != "met"] == ["outage", "outage"]
    assert had_the_kills_missed.verdict == "unverified"

    had_none_overlapped = judge(events_of(run, instantaneous=True), load_policy("keep-conflict"))
    open_ = [case.deciding for case in had_none_overlapped.cases if case.verdict != "met"]
    assert [(check.verdict, "never overlapped" in check.reason) for check in open_] == [("unverified", True)] * 5


@pytest.mark.slow
def test_the_served_reference_meets_the_suite_through_every_network_fault(accept, url):
    run = accept("--adapter=http", f"--adapter-option=url={url}", SUITE, "--mem-policy=reject-stale", "--mem-writers=3")
    assert run.verdict == "met", run.output
    for variant in ("outage::add", "outage::update"):
        assert {fault: row[2] for fault, row in faults(run, variant).items()} == {
            "Request dropped": "unknown, absent (1)",
            "Reply dropped": "unknown, stored (1)",
            "Call stalled": "unknown, stored (1)",
            "Every try dropped": "unknown, absent (1)",
        }


@pytest.mark.slow
def test_an_ordering_rule_may_let_a_stale_write_win_and_no_other_policy_may(accept):
    fixtures = [FIXTURES / "corrections.yaml", FIXTURES / "many-writers.yaml", "--mem-writers=3"]
    run = accept("--adapter=sqlite", "--adapter-option=mode=last-write-wins", "--mem-policy=ordering-rule", *fixtures)
    assert run.verdict == "met", run.output
    for policy in ("keep-conflict", "reject-stale"):
        cases = judge(events_of(run), load_policy(policy)).cases
        assert [case.id for case in cases if case.verdict != "not-met"] == ["corrections::plain"]


@pytest.mark.slow
def test_a_plain_table_has_duplicates_and_survives_a_cut_at_each_statement(accept, postgres_dsn):
    options = [f"--adapter-option=dsn={postgres_dsn}", "--adapter-option=isolation=repeatable-read"]
    run = accept("--adapter=postgres", *options, "--mem-policy=reject-stale", OUTAGE, FIXTURES / "duplicates.yaml")
    assert_breaches(run, dict.fromkeys(["twice-at-once", "resent"], "duplicate"))
    assert run.case("outage::add")["verdict"] == run.case("outage::update")["verdict"] == "met"
    assert faults(run, "outage::update")["Reply dropped"][2] == "unknown, stored (1); unknown, absent (2)"
    assert servers.POSTGRES_PASSWORD not in run.everything()


@pytest.mark.slow
def test_an_early_acknowledgement_and_an_update_in_two_requests_are_found(accept, url):
    run = accept(f"--adapter={SCRIPT}:TakesAnOutageBadly", f"--adapter-option=url={url}", OUTAGE)
    assert_breaches(run, dict.fromkeys(["add", "update"], "lost-in-fault"))


@pytest.mark.slow
def test_an_outage_that_outlasts_the_retry_finds_a_client_that_then_reports_success(accept, url):
    run = accept(f"--adapter={SCRIPT}:HidesItsSecondFailure", f"--adapter-option=url={url}", f"{OUTAGE}::add")
    assert_breaches(run, {"add": "lost-in-fault"})
    assert [round_["label"] for round_ in run.case("add")["rounds"] if round_["verdict"] == "not-met"] == [
        "every try dropped"
    ]


def test_a_record_that_lacks_its_metadata_is_not_whole(accept, url):
    run = accept(f"--adapter={SCRIPT}:AddsMetadataAfterwards", f"--adapter-option=url={url}", f"{OUTAGE}::add")
    assert_breaches(run, {"add": "torn"})


@pytest.mark.slow
def test_a_proxy_that_saw_no_write_proves_nothing(accept, url):
    run = accept(f"--adapter={SCRIPT}:IgnoresItsAddress", f"--adapter-option=url={url}", OUTAGE)
    assert_only(run, "unverified", dict.fromkeys(["add", "update"], "didn't pass through the proxy"))


@pytest.mark.slow
def test_tls_is_tunnelled_so_that_the_hosts_name_still_verifies(accept, over_tls):
    run = accept("--adapter=http", *over_tls, f"{OUTAGE}::add")
    assert run.case("add")["verdict"] == "met", run.output
    assert faults(run, "add")["Reply dropped"][2] == "unknown, stored (1)"


@pytest.mark.slow
def test_tls_that_cannot_be_tunnelled_is_said_to_be_untested(accept, over_tls):
    run = accept(f"--adapter={SCRIPT}:TakesNoProxy", *over_tls, OUTAGE)
    assert_only(run, "unverified", dict.fromkeys(["add", "update"], "Drops and stalls were not tested"))


@pytest.mark.slow
def test_a_durable_server_survives_the_plans_restart_and_the_run_goes_on(accept, tmp_path):
    with restartable(tmp_path, "keep") as flag:
        run = accept(flag, RESTART, FIXTURES / "fidelity.yaml")
    assert run.verdict == "met", run.output
    assert run.calls("during")[-1]["outcome"] == "unknown"


@pytest.mark.slow
def test_a_server_that_comes_back_empty_fails_the_restart(accept, tmp_path):
    with restartable(tmp_path, "forget") as flag:
        run = accept(flag, RESTART)
    assert_breaches(run, {"killed-server": "lost-in-fault"})
    [finding] = run.result["findings"]
    assert (finding["id"], set(finding["cases"])) == (
        "writes-are-lost-in-a-fault",
        {"sanity", "restart::killed-server"},
    )


@pytest.mark.slow
def test_an_adapter_restarts_the_server_that_it_started(accept):
    pytest.importorskip("uvicorn")
    address = f"--adapter-option=url=http://127.0.0.1:{servers.free_port()}"
    run = accept(f"--adapter={SCRIPT}:StartsItsOwn", address, RESTART)
    assert run.verdict == "met", run.output


@pytest.mark.slow
def test_a_restart_command_that_fails_is_an_error_with_its_output(accept, tmp_path):
    run = accept(plan(tmp_path, adapter="sqlite", fixtures=["restart"], restart="echo no such unit; exit 5"))
    assert_only(run, "error", {"killed-server": "exit code 5: no such unit"})


def test_a_plan_that_requires_restart_is_not_met_without_one(accept, tmp_path):
    run = accept(plan(tmp_path, adapter="sqlite", suites=["integrity"], fixtures=["restart"]), "-k", "killed-server")
    assert run.verdict == "unverified"
    assert "the server can't be restarted" in run.case("killed-server")["checks"][0]["reason"]
