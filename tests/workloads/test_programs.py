"""Programs that a buyer writes: what their files may say, and what a run makes of them."""

import re

import pytest

from memaccept.contract import InputError
from memaccept.inputs.document import parse
from memaccept.workloads.parts.finding import load_fixture
from support.running import ROOT, under

HEAD = """\
kind: fixture
format: 1
name: ours
scenario: program
facts:
  gate: {subject: gate, statement: 'The gate is {value}.', question: 'Which gate?'}
steps:
  - {session: A, add: gate, value: North}
"""
"""Eight lines, so that a test's first step is on line 9."""


def program(*steps):
    return HEAD + "".join(f"  - {step}\n" for step in steps)


def load(*steps):
    return load_fixture(parse(program(*steps).encode(), "ours.yaml"))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("{session: B, update: gaet, value: South}", "no fact `gaet`"),
        ("{session: B, update: gate}", "expected a `value` with `update`"),
        ("{update: gate, value: South}", "expected a `session` with `update`"),
        ("{session: B, read: gate, delete: gate}", "not delete and read"),
        ("{session: B, read: gate, value: South}", "expected no `value` with `read`"),
        ("{session: B, resolve: gate, value: South, metadata: {a: b}}", "expected no `metadata` with `resolve`"),
        ("{session: B, update: gate, value: South, expect: conflict}", "expect"),
        ("{session: B, update: gate, value: South, scope: other}", "adds `gate` to the scope `other`"),
        ("{session: B, add: gate, value: South, scope: '../*'}", "scope"),
        ("{session: observer, delete: gate}", "a name of the kit's own"),
        ("{session: fresh-1, read: gate}", "a name of the kit's own"),
        ("{session: B, add: gate, value: South, repeat: text}", "an earlier step that writes South"),
        ("{session: B, add: gate, value: North, repeat: write, actor: C}", "no `actor` or `metadata`"),
        ("{session: B, ask: gate}", "expected no `session` with `ask`"),
        ("{ask: gate, scope: other}", "adds `gate` to the scope `other`"),
        ("{in_turn: [{ask: gate}]}", "only single reads and writes in `in_turn`"),
        ("{in_turn: [{session: B, read: gaet}]}", "in_turn.0.read: no fact `gaet`"),
        ("{reopen: Z}", "no session `Z`"),
        ("{wait: 301}", "300"),
        ("{together: [{session: A, read: gate}, {wait: 1}]}", "only single reads and writes"),
        ("{session: B, update: gate, value: South, hold: 1}", "expected a later step `release: B`"),
    ],
)
def test_a_wrong_step_is_refused_with_its_file_and_line(step, message):
    with pytest.raises(InputError, match=rf"ours\.yaml\D+9\b.*{re.escape(message)}"):
        load(step)


@pytest.mark.parametrize(
    ("steps", "limit"),
    [
        (["{session: A, read: gate}"] * 200, "200"),
        ([f"{{session: S{n}, read: gate}}" for n in range(8)], "at most 8 sessions"),
        ([f"{{session: A, read: gate, scope: s{n}}}" for n in range(8)], "at most 8 scopes"),
        (["{session: A, update: gate, value: 'G{n}', count: 1000}"] * 2, "at most 2,000 writes"),
        (["{wait: 0}", "{in_turn: [" + "{session: A, read: gate}, " * 199 + "]}"], "at most 200 steps"),
        (["{together: [" + "{session: A, read: gate}, " * 9 + "]}"], "at most 8 steps in one `together`"),
        (["{wait: 200}"] * 2, "at most 300 seconds"),
    ],
)
def test_a_program_past_a_limit_is_refused(steps, limit):
    with pytest.raises(InputError, match=limit):
        load(*steps)
    assert load(*steps[1:])


@pytest.mark.parametrize("reads", ["[recall]", "[history, listing]", "[listing, listing]", "[listing, recall, recall]"])
def test_a_read_back_has_one_listing_and_a_history_only_after_it(reads):
    with pytest.raises(InputError, match=r"ours\.yaml:9: read_back: expected"):
        load_fixture(parse(f"{HEAD}read_back: {reads}".encode(), "ours.yaml"))


def calls_of(run):
    """Those of the one round after the opening check, without the clean-up."""
    scope = next(event["scope"] for event in run.events if event.get("case") == "ours::program")
    return [call for call in run.calls() if call["request"]["scope"] == scope and call["step"] != "clean-up"]


def test_steps_in_turn_are_read_back_once_and_only_as_the_program_says(accept, tmp_path):
    steps = program(
        "{in_turn: [{session: A, update: gate, value: South}, {session: A, add: gate, value: East}]}",
        "{ask: gate}",
        "{session: observer, history: gate}",
    )
    (tmp_path / "ours.yaml").write_text(steps + "read_back: [recall, listing]\nask_at_end: false\n")
    run = accept("ours.yaml", "--adapter=sqlite")
    calls = [(call["session"], call["request"]["op"]) for call in calls_of(run)]
    read_back = [("observer", "recall"), ("observer", "records")]
    assert calls[calls.index(("A", "add")) :][:11] == [
        *(("A", "add"), *read_back),
        *(("A", "records"), ("A", "update"), ("A", "add"), *read_back),
        *(("fresh-1", "recall"), ("observer", "records"), ("observer", "history")),
    ]
    assert [event["step"] for event in run.events if event["type"] == "answer"] == ["ask"]


def test_a_text_or_a_whole_write_is_repeated_exactly(accept, tmp_path):
    again = "{session: B, add: gate, value: North, repeat: write}"
    same_text = "{session: B, add: gate, value: North, repeat: text, actor: Dana}"
    (tmp_path / "ours.yaml").write_text(program(again, same_text))
    run = accept("ours.yaml", "--adapter=sqlite")
    first, resent, retold = (call["request"]["write"] for call in calls_of(run) if call["request"]["op"] == "add")
    assert resent == first
    assert (first["actor"], retold["actor"], retold["text"]) == ("A", "Dana", first["text"])
    assert retold["key"] != first["key"]


@pytest.mark.parametrize(
    ("store", "verdict", "broken"),
    [("Rewords", "met", set()), ("RewordsOnlyTheFirstSentence", "not-met", {"writes-are-kept"})],
)
@pytest.mark.slow
def test_a_store_that_rewrites_text_is_held_to_each_fact_that_a_write_also_states(
    accept, tmp_path, store, verdict, broken
):
    city = "  city: {subject: office, statement: 'The office is in {value}.', question: 'Where is the office?'}\n"
    text = HEAD.replace("steps:", city + "steps:").replace("value: North", "value: North, also: {city: Oslo}")
    (tmp_path / "ours.yaml").write_text(text)
    run = accept("ours.yaml", f"--adapter=support.integrity_stores:{store}")
    assert (run.verdict, run.case("ours::program")["verdict"]) == (verdict, verdict), run.output
    assert {anomaly["guarantee"] for anomaly in run.result["anomalies"]} == broken


def test_the_observers_reads_are_left_out_where_the_candidate_lacks_them(accept, tmp_path):
    (tmp_path / "ours.yaml").write_text(program("{session: observer, history: gate}"))
    run = accept("ours.yaml", "--adapter=support.integrity_stores:HasNoHistory")
    assert run.verdict == "met", run.output


def test_a_value_that_looks_like_a_number_or_a_switch_stays_as_typed():
    typed = ["007", "1.50", "no", "2026-01-05"]
    loaded = load(*(f"{{session: A, update: gate, value: {value}}}" for value in typed))
    assert list(loaded.program.facts["gate"].values) == ["North", *typed]


def test_the_manuals_program_passes_on_the_reference_store_and_finds_an_upsert(accept, tmp_path):
    manual = (ROOT / "docs" / "programs.md").read_text("utf-8")
    text = re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1]
    (tmp_path / "racing.yaml").write_text(text + "rounds: 2\n")
    (tmp_path / "in-turn.yaml").write_text(text.replace("  - together:\n", "").replace("      - {", "  - {"))
    assert accept("racing.yaml", "--adapter=sqlite").verdict == "met"
    run = accept("in-turn.yaml", "--adapter=support.reported_faults:UpdateIsAnUpsert")
    assert run.verdict == "not-met"
    assert [anomaly["kind"] for anomaly in run.result["anomalies"]] == ["deletion-undone"]


@pytest.mark.slow
def test_a_program_that_the_candidate_cannot_run_is_unverified_if_it_was_asked_for(accept, tmp_path):
    (tmp_path / "ours.yaml").write_text(program("{session: A, delete: gate}"))
    run = accept("ours.yaml", "--adapter=support.integrity_stores:Minimal", *under("reject-stale"))
    assert run.verdict == "unverified"
    assert "`delete`" in run.result["conclusion"]
