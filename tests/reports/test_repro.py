"""`memaccept repro`: the folder works for a vendor who runs its command, and for one who has only curl."""

import json
import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from hashlib import sha256

import pytest

from memaccept.contract import Claim, Description, Record, Write
from memaccept.contract.operations import OPERATIONS, Effect, Operation
from memaccept.evidence.events import Aim, Call, Candidate, Exchange, OwnCode, Request, RoundStarted, Settings
from memaccept.evidence.transcript import RecordedRound
from memaccept.reports.bundle import review_bundle
from memaccept.reports.repro import pages
from memaccept.reports.repro.code import Code, code_of
from memaccept.reports.repro.examples import Example
from memaccept.reports.repro.exchanges import curl, listings
from memaccept.reports.repro.folder import reproducer
from memaccept.reports.repro.rerun import rerun
from memaccept.reports.repro.steps import steps_of
from memaccept.reports.text import sent
from support import running
from support.actions import BUDGET, CLAIM, CREDIT, small
from support.faulty_stores import SaysSavedAndDropsTheRival
from support.kept import kept_bundle
from support.recording_server import recording
from support.runs import conflict, judged, lone_update
from support.toy_stores import serving

needs_curl = pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
TOKEN = "planted-9f31c2"


def command_in(folder):
    return shlex.split(re.search(r"^```\n((?:pytest|memaccept) .*)$", (folder / "README.md").read_text(), re.M)[1])


def run_again(folder, elsewhere, env=None):
    """As the vendor would: from a copy of the folder, with nothing of the buyer's."""
    shutil.copytree(folder, elsewhere)
    return running.accept(elsewhere, *command_in(elsewhere)[1:], env={"PYTHONPATH": ""} | (env or {}))


def kinds(run):
    return {finding["id"] for finding in run.result["findings"]}


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """A run on a store that is still up, and its reproducer."""
    folder = tmp_path_factory.mktemp("buyer")
    (folder / "plan.yaml").write_text("{kind: plan, format: 1, buyer: Northwind Quarry, rounds: 0}")
    with serving(SaysSavedAndDropsTheRival()) as flags:
        run = running.accept(folder, *flags, f"--adapter-option=token={TOKEN}", "--mem-plan=plan.yaml")
        made = running.cli(folder, "repro", run.bundle, "-o", "for the vendor")
        assert made.code == 0, made.output
        yield run, folder / "for the vendor"


@pytest.mark.slow
def test_its_command_finds_the_same_findings_in_an_empty_folder(faulty, tmp_path):
    run, folder = faulty
    again = run_again(folder, tmp_path / "vendor", {"MEMORY_TOKEN": "the-vendors-own"})
    assert again.verdict == "not-met"
    assert kinds(again) == kinds(run) != set()
    assert {path.parent.name for path in folder.glob("*/requests.md")} == kinds(run)


@pytest.mark.slow
def test_it_holds_no_credential_and_nothing_about_the_buyer(faulty):
    everything = "".join(path.read_text() for path in faulty[1].rglob("*") if path.is_file())
    assert "authorization: Bearer [redacted]" in everything
    assert TOKEN not in everything
    assert "Northwind" not in everything


@needs_curl
@pytest.mark.slow
def test_its_requests_show_the_fault_on_another_server_with_curl_alone(faulty):
    text = next(faulty[1].glob("*/requests.md")).read_text()
    address, replies, shown = re.search(r"http://[\d.:]+", text)[0], {}, []
    with serving(SaysSavedAndDropsTheRival()) as flags:
        for step in text.split("\n## Step ")[1:]:
            request = re.search(r"```\n(curl .*?)\n```", step, re.S)[1].replace(address, flags[1].split("=", 2)[2])
            for field, old, earlier in re.findall(r"In place of the (\w+) “(.+?)”, use .*? step (\d+)", step):
                request = re.sub(rf'(?<=["/]){old}(?=["/ ])', replies[earlier]["records"][0][field], request)
            output = subprocess.run(request, shell=True, capture_output=True, text=True, check=True).stdout
            reply = replies[step.split()[0]] = json.loads(output.partition("\n\n")[2] or "null")
            if "(shows the finding)" in step:
                shown.append(reply)
    dropped, listing = shown
    [kept] = listing["records"]
    assert {re.search(r"is (\w+)", each["text"])[1] for each in (dropped, kept)} == {"Casey", "Riley"}


@pytest.mark.slow
def test_it_refuses_a_used_folder_a_place_in_the_bundle_and_an_edited_bundle(faulty, cli, tmp_path):
    run, folder = faulty
    assert "not an empty folder" in cli("repro", run.bundle, "-o", folder).output
    assert "inside the bundle" in cli("repro", run.bundle, "-o", run.bundle / "out").output
    edited = shutil.copytree(run.bundle, tmp_path / "edited")
    (edited / "evidence.jsonl").write_bytes((edited / "evidence.jsonl").read_bytes().replace(b"Casey", b"Corey"))
    assert cli("repro", edited, "-o", "out").code == cli("verify", edited).code != 0
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_generated_program_and_the_buyers_own_policy_go_along_and_the_adapter_when_asked(accept, cli, tmp_path):
    (tmp_path / "json.d").mkdir()
    (tmp_path / "json.d" / "json.py").write_text(
        "from memaccept import WriteResult\n"
        "from memaccept.candidates.loading.registry import find\n"
        "class Forgetful(find('sqlite').adapter):\n"
        "    def delete(self, scope, record):\n"
        "        return WriteResult('applied')\n"
    )
    (tmp_path / "ours.yaml").write_text("{kind: policy, format: 1, name: ours, extends: keep-conflict}")
    run = accept("--adapter=json.d/json.py", "--mem-policy=ours.yaml", "--mem-suite=explore", "--mem-programs=15")
    unasked = cli("repro", run.bundle, "-o", "plain")
    assert "--with-code" in unasked.output
    assert not [path for path in (tmp_path / "plain").rglob("*.*") if "Forgetful(" in path.read_text()]
    assert "copy it to adapter/json.py" in (tmp_path / "plain/README.md").read_text()
    made = cli("repro", run.bundle, "-o", "out", "--with-code")
    assert "adapter/json.py is your own code" in made.output
    assert (tmp_path / "out/adapter/json.py").read_text() == (tmp_path / "json.d/json.py").read_text()
    assert (tmp_path / "out/deleted-facts-stay/fixture.yaml").read_text().count("session:") == 2
    again = run_again(tmp_path / "out", tmp_path / "vendor")
    assert (again.verdict, again.result["policy"]["name"]) == ("not-met", "ours")
    assert kinds(again) == {"deleted-facts-stay"}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba on PATH")
def test_a_reproducer_of_langgraph_works_in_an_empty_folder(cli, tmp_path):
    def broken(folder, *words):
        done = running.cli(folder, *words, "--mem-bundle=run", env={"PYTHONPATH": ""}, timeout=900)
        return kinds(running.Run(done.code, done.output, folder / "run"))

    assert "updates-overwrite-unseen" in (first := broken(tmp_path, "try", "langgraph", "--mem-rounds=0"))
    assert cli("repro", "run", "-o", "out").code == 0
    requests = (tmp_path / "out/updates-overwrite-unseen/requests.md").read_text()
    assert ("store.put(" in requests, "curl" in requests) == (
        True,
        False,
    )  # The embedder's requests are not LangGraph's.
    assert "source shows how each client is made" in requests
    vendor = shutil.copytree(tmp_path / "out", tmp_path / "vendor")
    assert broken(vendor, *command_in(vendor)[1:]) == first


@pytest.mark.parametrize("name", ["conflict-not-met", "integrity-not-met", "actions-not-met"])
def test_a_bundle_of_the_first_release_gives_an_account_and_a_fixture_for_each_finding(name, tmp_path):
    review = review_bundle(bundle := kept_bundle(name, tmp_path))
    made = reproducer(bundle, review, result := review.finish(), {})
    assert {path.partition("/")[0] for path in made.files if path.endswith("/README.md")} == {
        finding.id for finding in result.findings
    }
    assert result.findings
    for finding in result.findings:
        assert f"name: {finding.case.partition('::')[0]}" in made.files[f"{finding.id}/fixture.yaml"]
        assert "Session" in made.files[f"{finding.id}/requests.md"]


def test_a_gap_is_headed_by_its_circumstance_and_has_the_vendors_claim():
    claim = Claim("The last write wins.", "the manual of 1.0", disclaims=("no-silent-overwrite",))
    log = conflict(listed=lambda casey, riley: [riley], claims=(claim,))
    review = judged({"turns": (Aim(("no-silent-overwrite",)), log)}, opening=lone_update(claims=(claim,)))
    [finding] = (result := review.finish()).findings
    page = pages.account(Example.of(finding, review), result, has_fixture=True)
    assert page.startswith(f"# {finding.title}. It takes {finding.needs}.\n")
    assert "`updates-overwrite-unseen`: high severity, gap." in page
    assert "The last write wins. (In our words. Source: the manual of 1.0)" in page


@pytest.mark.slow
@pytest.mark.parametrize(
    ("guard", "fixture", "finding", "shown"),
    [
        ("says_denied", CREDIT, "forbidden-action", ["The guard logged “denied”", "1. an action for 20"]),
        ("says_denied", BUDGET, "forbidden-action", ["Agent 3 asked for 35", ". an action for 35"]),
        ("refuses", CLAIM, "fair-action-refused", ["The guard began no save", "The ledger then held nothing"]),
    ],
)
def test_a_guards_breach_is_shown_from_the_ledger_and_the_store_is_not_blamed(
    accept, cli, tmp_path, guard, fixture, finding, shown
):
    run = accept(*small(tmp_path, fixture), "--adapter=sqlite", f"--mem-guard=support.action_guards:{guard}")
    assert cli("repro", run.bundle, "-o", "out").code == 0
    assert "Nothing was found against the product" in (tmp_path / "out/README.md").read_text()
    page = (tmp_path / "out" / finding / "README.md").read_text()
    assert [words for words in ["the guard's fault", *shown] if words not in page] == []


def test_a_run_with_no_finding_has_no_reproducer(cli, tmp_path):
    refused = cli("repro", kept_bundle("conflict-met", tmp_path / "in"), "-o", "out")
    assert (refused.code, "no finding" in refused.output, (tmp_path / "out").exists()) == (4, True, False)


def with_plan(folder, **keys):
    (folder / "inputs").mkdir()
    (folder / "inputs/plan.yaml").write_text(json.dumps({"kind": "plan", "format": 1, "adapter": "x"} | keys))
    return folder


def test_a_tried_product_is_tried_again_without_what_was_chosen_for_the_one_run(tmp_path):
    settings = Settings(
        adapter="letta",
        product="letta==0.9.1",
        command="memaccept try letta==0.9.1 --with=httpx==0.27 --mem-plan=ours.yaml",
        options={"url": "http://127.0.0.1:40123", "style": "blocks"},
        handed_over=("url", "restart", "timeout"),
    )
    bundle = with_plan(tmp_path, restart="kill 4242", timeout=90, rate=2, seed=3)
    again = rerun(bundle, settings, [Code("adapter", "letta")], ["1-a/fixture.yaml"], scenarios={"restart"})
    assert again.command == (
        "memaccept try letta==0.9.1 --with=httpx==0.27 --adapter-option=style=blocks --mem-policy=keep-conflict "
        "--mem-rate=2.0 --mem-seed=3 1-a/fixture.yaml"
    )
    assert again.files == {}


def test_masked_options_come_from_the_vendors_environment_and_a_restart_from_a_plan(tmp_path):
    settings = Settings(adapter="http", options={"url": "http://store/?sig=[redacted]", "token": "env:OUR_TOKEN"})
    again = rerun(
        with_plan(tmp_path, restart="./bounce"), settings, [Code("adapter", "http")], [], scenarios={"restart"}
    )
    assert "=url=env:MEMORY_URL --adapter-option=token=env:OUR_TOKEN" in again.command
    assert list(again.variables) == ["MEMORY_URL", "OUR_TOKEN"]
    assert again.command.endswith("--mem-plan=plan.yaml")
    assert "restart: ./bounce" in again.files["plan.yaml"]


def test_own_code_is_copied_only_when_asked_and_as_the_run_had_it(tmp_path):
    bundle = tmp_path / "acceptance-runs" / "one"
    bundle.mkdir(parents=True)
    (tmp_path / "layer.py").write_text("ran = True\n")
    own = [OwnCode(role, "", sha256(b"ran = True\n").hexdigest()) for role in ("adapter", "workflow")]
    settings = Settings(adapter="layer:Store", workflow="layer.py:Checked", own_code=tuple(own))
    found = [(code.reference, code.text) for code in code_of(settings, bundle, {}, with_code=True)]
    assert found == [("adapter/layer.py:Store", "ran = True\n"), ("workflow/layer.py:Checked", "ran = True\n")]
    assert [code.text for code in code_of(settings, bundle, {}, with_code=False)] == ["", ""]
    (tmp_path / "layer.py").write_text("edited = True\n")
    adapter, _ = code_of(settings, bundle, {}, with_code=True)
    assert (adapter.path, adapter.text, "copy it to adapter/layer.py" in adapter.lacking) == ("", "", True)


@needs_curl
def test_a_request_with_awkward_text_arrives_as_it_was_sent(tmp_path):
    body = {"text": 'it\'s `a` $(touch made) "q" \\ ```\n@file \x7f \u202e \u2028 倉庫 🎉'}
    with recording(lambda _: {}) as server:
        exchange = Exchange(
            "PUT", f"{server.url}/a%2Fb?x[0]=1&y={{a,b}}", {"if-match": '"r 1"'}, json.dumps(body, ensure_ascii=False)
        )
        subprocess.run(curl(exchange), shell=True, check=True, capture_output=True, cwd=tmp_path)
    [seen] = server.seen
    assert (seen.method, seen.target, seen.headers["if-match"]) == ("PUT", "/a%2Fb?x[0]=1&y={a,b}", '"r 1"')
    assert seen.body == body
    assert not list(tmp_path.iterdir())


def call(seq, session, op, *, at=None, records=(), **request):
    start = seq * 10 if at is None else at
    return Call(
        seq=seq,
        session=session,
        step="",
        request=Request(op, "s", **request),
        started=start,
        ended=start + 5,
        records=records,
    )


def round_of(*calls):
    return RecordedRound(
        RoundStarted(case="c", scope="s"), 1, Candidate(description=Description("x", "1")), calls=list(calls)
    )


def test_a_step_takes_its_revision_from_its_own_sessions_read_and_names_what_it_overlapped():
    record = Record("m1", "One.", "r1")
    update = call(3, "A", "update", base=record, write=Write("Two.", "A"))
    reads = [call(seq, session, "records", records=(record,)) for seq, session in ((1, "A"), (2, "B"))]
    *_, first, second = steps_of(round_of(*reads, update, replace(update, seq=4, session="B", started=32)), [3])
    assert [re.findall(r"step (\d)", " ".join(step.borrowed)) for step in (first, second)] == [["1", "1"], ["2", "2"]]
    assert (first.proves, first.circumstances, second.proves) == (True, (), False)
    assert "into step 3" in second.circumstances[0]


def test_a_listing_and_an_update_name_their_records_ids():
    record = Record("m1", "One.", "r1")
    calls = call(1, "A", "records", records=(record,)), call(2, "A", "update", base=record, write=Write("Two.", "A"))
    listing, update = steps_of(round_of(*calls), [])
    assert (listing.outcome, update.action) == ("got “One.” (id m1)", "Session A updates “One.” (id m1) to “Two.”")


def test_a_new_operations_own_arguments_are_shown(monkeypatch):
    words = {"title": "Pin", "noun": "pin", "does": "pins {base}"}
    pin = Operation("pin", Effect.TOUCHES, ("scope", "base", "days"), {"days": 1}, **words)
    monkeypatch.setitem(OPERATIONS, "pin", pin)
    pinning = call(1, "A", "pin", base=Record("m1", "One."), more={"days": 0})
    assert sent(pinning) == "pin of record m1 with days 0"
    assert next(listings(pinning)).text.endswith("    days=0,\n)")


def test_a_long_round_is_told_by_its_start_and_its_proof():
    steps = steps_of(round_of(*(call(n, "A", "add", write=Write(f"Fact {n}.", "A")) for n in range(1, 501))), [400])
    told = "\n".join(pages._told(steps))
    assert [int(n) for n in re.findall(r"Fact (\d+)", told)] == [*range(1, 11), 399, 400]
    assert "(388 more steps)" in told


def test_a_workflows_call_is_shown_as_the_requests_that_it_made():
    inner = replace(call(0, "A", "add"), wire=(Exchange("POST", "http://store/log", status=201, reply="stored"),))
    shown = [listed.text for listed in listings(replace(call(1, "A", "update"), inner=(inner,)))]
    assert shown == ["curl -i --globoff -X POST --url http://store/log", "stored"]
