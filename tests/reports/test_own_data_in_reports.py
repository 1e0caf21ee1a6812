"""What the reports say of the buyer's own facts, of a crowd and of erasure, and what a reproducer leaves out."""

import csv
import json
import re
import shlex
import shutil
import subprocess
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from memaccept.evidence.events import Call, Candidate, Exchange, FactsGiven
from memaccept.evidence.log import read
from memaccept.judge.verdicts import AtSize, OwnData, OwnQuestion
from memaccept.reports.repro.folder import reproducer
from memaccept.reports.view.run import RunView
from support import running
from support.reports import PASSING, Report, changed, events_of, kept_report, policy_of, with_settings

CARELESS = ("--adapter=support.careless_store:Careless", "--mem-rounds=0")
MARKUP = "<img src=x> | [a](b) `c` [bold]\x1b[2J\u202e\n# שלום"
PLANTED = ("zanzibarqux", "plimsollwick", "quokkaberry", "林岚", "\\u6797", "wombatfile")
ROWS = [
    ("上海办事处的负责人是林岚。", "Who runs Quokkaberry?", ""),
    *((f"Plimsollwick client {n} likes tea.", f"Which quokkaberry suits customer{n}?", "") for n in range(5)),
    ("Zanzibarqux holds the Thistledown observatory lease.", "Who is Zanzibarqux?", "Zanzibarqux left Thistledown."),
]


def asked(question="Who?", rank=None, **fields):
    usual = {"fact": "line 2", "text": "A fact.", "in_its_place": (), "change": "", "old_value": ""}
    return OwnQuestion(question=question, rank=rank, **usual | {"is_undecided": False, "is_refused": False} | fields)


def met_with(questions, after_changes=(), *, is_the_example=False, **described):
    """A run that is met, as if it had had these questions."""

    description = replace(kept_report(PASSING).view.description, **described)
    events = changed(events_of(PASSING), Candidate, description=description)
    report = Report(with_settings(events, facts=FactsGiven("ours.csv", "", 9, len(questions), is_the_example)))
    size = AtSize(records=9, asked=1, found=1, landmarks_asked=0, landmarks_found=0, write=None, recall=None)
    own_data = OwnData(
        sizes=(replace(size, records=2), size), questions=tuple(questions), after_changes=tuple(after_changes)
    )
    report.result = replace(report.result, own_data=own_data)
    report.view = RunView(report.review, report.result)
    return report


def test_a_met_run_says_how_the_questions_fared_on_its_first_screen():
    report = met_with(
        [asked(rank=1), asked(rank=1), asked(rank=3), asked(rank=40), asked("Why?", in_its_place=("Another.",))],
        [
            asked("Still?", change="corrected", rank=2, old_value="The old one."),
            asked(change="corrected", fact="line 3"),
            asked(change="deleted", fact="line 4"),
        ],
    )
    first_screen = report.html.partition('id="next"')[0]
    for words in (
        "4 of your 5 questions found their fact, among 9 records.",
        "The policy asks for 4.",
        "came first for 2, second or third for 1 and lower for 1 (down to rank 40).",
        "With 2 facts corrected, 1 of 2 questions brought back the old text, and 1 found the new one.",
        "With 1 fact deleted, 0 of 1 question brought back the old text.",
        "The bundle and its reports hold the facts and questions of ours.csv",
    ):
        assert report.lacking(words) == []
        assert words in first_screen
    for words in ("Why?", "Another.", "Still?", "The new text came at rank 2. The old one came back:", "The old one."):
        assert report.lacking(words) == []


def test_a_recall_that_only_lists_the_scope_gives_no_ranks():
    report = met_with([asked(rank=19)], recall_ignores_query=True)
    assert "The fact, with the whole scope." in report.html
    assert "rank 19" not in report.html


def test_the_kits_example_is_not_passed_off_as_the_buyers_facts():
    report = met_with([asked(rank=1)], is_the_example=True)
    assert report.lacking("This run had the kit's fictional example in the place of your own facts") == []
    assert "share them only" not in report.html


def test_every_table_of_times_says_that_they_include_an_embedder():
    report = met_with([asked(rank=1)])
    assert [page.count("any embedder or model") for page in (report.html, report.markdown)] == [2, 2]


@pytest.mark.parametrize(("questions", "has_limit"), [(1, True), (2, False)])
def test_the_policys_share_is_not_drawn_across_a_sample_of_the_questions(questions, has_limit):
    assert ("limit: at least 0.8" in met_with([asked(rank=1)] * questions).html) == has_limit


def test_the_buyers_text_stays_text():
    report = met_with([asked(MARKUP, text=MARKUP, in_its_place=(MARKUP,))])
    shown = "<img src=x> | [a](b) `c` [bold]\\x1b[2J\\u202e"
    row = re.search(r"<tr>\s*<td>&lt;img.*?</tr>", MarkdownIt().enable("table").render(report.markdown), re.S)[0]
    assert set(re.findall(r"<(\w+)", row)) == {"tr", "td"}
    assert row.count("<td>") == 4
    assert report.html.count(shown.replace("<", "&lt;").replace(">", "&gt;")) == 3
    assert report.terminal().count(f"{shown} # שלום”\n") == 2


def test_a_thousand_rows_of_the_worst_text_leave_the_page_under_5_mb():
    text = "\u202e" * 200
    miss = asked(text, text=text, in_its_place=(text,) * 3)
    kinds = [miss, replace(miss, is_undecided=True), replace(miss, rank=1)]
    corrected = [replace(each, change="corrected") for each in (miss, kinds[2], replace(miss, old_value=text))]
    report = met_with(kinds * 334, corrected * 334)
    assert len(report.html.encode()) < 5_000_000
    assert report.lacking("Questions that missed their fact: 334") == []


def test_a_guarantee_that_takes_a_flag_is_not_left_to_a_suite_alone():
    policy = policy_of("{kind: policy, format: 1, name: ours, extends: keep-conflict, require: deleted-is-erased}")
    step = "Add `--mem-data-folder`, with a value of your own, to try `deleted-is-erased`."
    assert step in [each.lead for each in Report(events_of(PASSING), policy).view.steps]
    assert step not in [each.lead for each in kept_report(PASSING).view.steps]


def planted_in(files):
    return {(name, word) for name, text in files.items() for word in PLANTED if word in f"{name} {text}".lower()}


def written(folder):
    return {str(path.relative_to(folder)): path.read_text("utf-8") for path in folder.rglob("*") if path.is_file()}


def command_in(folder):
    return shlex.split(re.search(r"^```\npytest (.*)$", (folder / "README.md").read_text(), re.M)[1])


@pytest.fixture(scope="module")
def private_run(tmp_path_factory):
    """Conflicts are lost in the full scope, where recall gives the buyer's texts, and in a fixture of their own."""
    folder = tmp_path_factory.mktemp("buyer")
    with (folder / "wombatfile.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "question", "correction"), *ROWS])
    flags = ("--adapter-option=mode=last-write-wins", "--mem-facts=wombatfile.csv", "--mem-crowd=100")
    return running.accept(folder, *CARELESS, *flags)


@pytest.mark.slow
def test_no_file_of_a_reproducer_has_the_buyers_facts(private_run, cli, tmp_path):
    assert {word for _, word in planted_in(written(private_run.bundle))} >= set(PLANTED) - {"\\u6797"}
    assert cli("repro", private_run.bundle, "--with-code", "-o", "vendor").code == 0
    files = written(tmp_path / "vendor")
    assert planted_in(files) == set()
    assert "Of the 7 questions, 1 found their fact." in files["questions-miss-facts/README.md"]
    assert "| 117 | 1 of 7 | 3 of 10 |" in files["recall-misses-facts-in-a-crowd/README.md"]
    assert [name for name in files if name.endswith("requests.md")] == ["updates-overwrite-unseen/requests.md"]
    assert {"--mem-facts=example", "--mem-crowd=100"} <= set(command_in(tmp_path / "vendor"))


@pytest.mark.slow
@pytest.mark.parametrize("leaked", [json.dumps(ROWS[0][0]), "… holds the Thistledown observatory lease, Zanzibarqux"])
def test_nor_where_a_reply_in_another_case_quotes_one(private_run, leaked):
    events = list(read(private_run.bundle / "evidence.jsonl"))
    wire = (Exchange("GET", "http://127.0.0.1/", status=200, reply=leaked),)
    report = Report(changed(events, Call, lambda call: call.step == "propose", wire=wire))
    files = reproducer(private_run.bundle, report.review, report.result, {}).files
    assert planted_in(files) == set()
    assert "its calls and replies are left out" in files["updates-overwrite-unseen/README.md"]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_vendor_finds_the_same_with_the_example_facts(private_run, cli, tmp_path):
    cli("repro", private_run.bundle, "-o", "vendor")
    again = running.accept(tmp_path / "vendor", *command_in(tmp_path / "vendor"))
    findings = {each["id"] for each in again.result["findings"]}
    assert findings >= {"questions-miss-facts", "recall-misses-facts-in-a-crowd", "updates-overwrite-unseen"}


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.skipif(not shutil.which("grep"), reason="needs grep")
def test_a_text_on_disk_shows_in_a_met_run_and_the_vendor_finds_it_in_their_own_folder(accept, cli, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "plan.yaml").write_text("{kind: plan, format: 1, fixtures: [erasure], data_folder: data}")
    run = accept(*CARELESS, "--adapter-option=logs=data", "--mem-plan=plan.yaml")
    report = Report(read(run.bundle / "evidence.jsonl"))
    assert report.view.headline == "Met: it passed, with 1 finding not required"
    assert report.lacking("The test also found that a deleted text is still on disk") == []
    assert report.lacking("Send the vendor a reproducer.") == report.lacking("require: ") == []
    assert report.lacking("Outside the policy, deleted-is-erased is broken.") == []
    assert report.lacking("the buyer requires this") == ["html", "markdown", "terminal"]
    cli("repro", run.bundle, "-o", "vendor")
    folder = tmp_path / "vendor"
    search = re.search("^grep .*", (folder / "deleted-text-is-on-disk/README.md").read_text(), re.M)[0]
    assert subprocess.check_output(shlex.split(search), cwd=tmp_path / "data", text=True) == "./audit.log\n"
    (folder / "data").mkdir()
    again = running.accept(folder, *(word.replace("[folder]", "data") for word in command_in(folder)))
    assert [each["id"] for each in again.result["findings"]] == ["deleted-text-is-on-disk"]
