"""Which candidate a comparison puts first, why, and what it says that each would cost."""

import json
import re
from dataclasses import replace
from io import StringIO
from itertools import permutations
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from memaccept.evidence.events import Candidate, FactsGiven, Planned
from memaccept.judge.verdicts import Sharpness
from memaccept.reports.comparison.documents import document
from memaccept.reports.comparison.overview import Comparison
from memaccept.reports.comparison.runs import Run
from memaccept.reports.comparison.terminal import show
from memaccept.reports.signoff.audit import Judged, audit
from support import running
from support.reports import (
    PASSING,
    Report,
    broken_at_set_up,
    changed,
    events_of,
    interrupted,
    kept_report,
    renumbered,
    waiving,
    with_settings,
    with_unclear_answers,
)

OVERWRITES = "conflict-not-met"
OVERWRITTEN = "A correction is overwritten without warning"
ON_DISK = "deleted-text-is-on-disk"


def comparing(**reports):
    runs = (
        Run(number, label, Judged(each.review, each.result)) for number, (label, each) in enumerate(reports.items(), 1)
    )
    return Comparison(tuple(runs))


def places(comparison):
    return [(card.name, card.place) for card in comparison.shortlist.cards]


def said(comparison, name, title):
    [card] = (card for card in comparison.shortlist.cards if card.name == name)
    [part] = (part for part in card.parts if part.title == title)
    return " ".join(f"{item.lead} {item.note}".strip() for item in part.items)


def cells(comparison, effect):
    [row] = (row for row in comparison.findings.rows if row.id == effect)
    return {head: [item.lead for item in cell] for head, cell in zip(comparison.findings.heads, row.cells, strict=True)}


def forms(comparison):
    out = StringIO()
    show(Console(file=out, width=80, soft_wrap=True), comparison)
    markdown = MarkdownIt("commonmark").enable("table").render(document(comparison, Path("out.md")))
    return {"html": document(comparison, Path("out.html")), "markdown": markdown, "terminal": out.getvalue()}


def described(events, **fields):
    description = next(event for event in events if isinstance(event, Candidate)).description
    return changed(events, Candidate, description=replace(description, **fields))


def having(*findings, **fields):
    """Runs of one test that differ only in their findings, each given as its id and what else is special about it."""
    report = kept_report(OVERWRITES)
    made = tuple(replace(report.result.findings[0], id=name, **special) for name, special in findings)
    return Judged(report.review, replace(report.result, findings=made, **fields))


SERIOUS_GAP = ("updates-overwrite-unseen", {})
SERIOUS_BUG = ("writes-are-lost", {"kind": "bug"})
MEDIUM = ("old-values-stand", {"severity": "medium"})
MINOR = ("repeats-are-stored-twice", {"severity": "low"})


@pytest.mark.parametrize(
    ("better", "worse", "why"),
    [
        ([MEDIUM, MINOR], [SERIOUS_GAP], "fewer serious problems (0 against 1)"),
        ([SERIOUS_GAP, MEDIUM], [SERIOUS_BUG], "fewer serious problems that are or may be bugs (0 against 1)"),
        ([SERIOUS_GAP, MINOR], [SERIOUS_GAP, MEDIUM], "fewer medium problems (0 against 1)"),
        ([MEDIUM], [MEDIUM, MINOR], "fewer minor problems (0 against 1)"),
    ],
)
def test_the_order_follows_its_rule_and_the_headline_names_the_step_that_decided(better, worse, why):
    comparison = comparing(worse=having(*worse), better=having(*better))
    assert places(comparison) == [("better", 1), ("worse", 2)]
    assert comparison.headline.lead == "better is closest to what you need."
    assert why in comparison.headline.sentences[0]
    assert "did not pass the test" in comparison.headline.sentences[1]


def test_candidates_that_the_rule_does_not_tell_apart_share_a_place():
    comparison = comparing(a=having(MINOR), b=having(SERIOUS_GAP), c=having(MINOR))
    assert places(comparison) == [("a", 1), ("c", 1), ("b", 3)]
    assert comparison.headline.lead == "a and c are level, and closest to what you need."


def test_what_all_have_is_said_once_and_where_they_differ_comes_first():
    comparison = comparing(a=having(SERIOUS_GAP), b=having(SERIOUS_GAP, MINOR))
    assert [item.lead for item in comparison.shortlist.shared[0].items] == [f"serious: {OVERWRITTEN}"]
    assert "serious" not in said(comparison, "a", "Gaps") + said(comparison, "b", "Gaps")
    assert [row.id for row in comparison.findings.rows] == ["repeats-are-stored-twice", "updates-overwrite-unseen"]


@pytest.mark.parametrize(
    ("events", "why"),
    [
        (broken_at_set_up, "its test broke"),
        (lambda events: interrupted(events, 2000), "its test did not run in full"),
        (with_unclear_answers, "its test could not decide"),
    ],
)
def test_a_run_that_decided_nothing_has_no_place_though_it_has_no_finding(events, why):
    comparison = comparing(silent=Report(events(events_of(PASSING))), a=having(SERIOUS_BUG), b=having(SERIOUS_GAP))
    assert places(comparison) == [("b", 1), ("a", 2), ("silent", None)]
    assert f"silent has no place, because {why}." in comparison.headline.sentences


@pytest.mark.parametrize(
    ("more", "difference"),
    [
        ({"rounds": 500}, "rounds"),
        ({"crowd": 1000}, "crowd: none for less; 1,000 records for more"),
        ({"facts": FactsGiven("facts.csv", "a" * 64, 3, 3)}, "file of facts"),
    ],
)
def test_a_candidate_that_sat_less_of_the_test_is_not_ahead(more, difference):
    events = events_of(OVERWRITES)
    comparison = comparing(less=having(MINOR), more=Report(with_settings(events, **more)))
    assert places(comparison) == [("more", None), ("less", None)]
    assert comparison.headline.lead == "No candidate can be called closest, because they were not tested alike."
    assert all(f"differ in {difference}" in text for text in forms(comparison).values())


def test_files_of_facts_are_compared_by_content():
    def given(name, digest):
        return Report(with_settings(events_of(OVERWRITES), facts=FactsGiven(name, digest * 64, 3, 3)))

    assert comparing(a=given("a.csv", "a"), b=given("b.csv", "a")).unlike == []
    assert "differ in file of facts" in comparing(a=given("a.csv", "a"), b=given("a.csv", "b")).unlike[0]


def test_other_suites_or_a_laxer_policy_win_nothing():
    suites = comparing(conflict=kept_report(PASSING), integrity=kept_report("integrity-not-met"))
    assert places(suites) == [("integrity", None), ("conflict", None)]
    assert cells(suites, "reads-cross-scopes")["conflict"] == ["not tested"]
    assert cells(suites, "texts-are-changed")["conflict"] == ["not found, but tried differently"]
    lax = Report(events_of(OVERWRITES), waiving("updates-overwrite-unseen", "rivals-are-marked"))
    assert places(comparing(lax=lax, strict=kept_report(OVERWRITES))) == [("strict", None), ("lax", None)]


def test_what_another_has_counts_against_a_candidate_that_was_not_tried_for_it():
    events = events_of("integrity-met")
    plan = next(event for event in events if isinstance(event, Planned))
    dropped = [case.id for case in plan.cases if case.fixture == "scopes"]
    theirs = [place for place, event in enumerate(events) if getattr(event, "case", None) in dropped]
    events = [*events[: theirs[0]], *events[theirs[-1] + 1 :]]
    spared = Report(renumbered(changed(events, Planned, cases=tuple(c for c in plan.cases if c.id not in dropped))))
    whole = kept_report("integrity-met")
    leak = next(
        each for each in kept_report("integrity-not-met").result.findings if "scopes-are-isolated" in each.guarantees
    )
    leaking = Judged(whole.review, replace(whole.result, findings=(replace(leak, cases=tuple(dropped)),)))
    comparison = comparing(spared=spared, leaking=leaking, whole=whole)
    assert places(comparison) == [("whole", 1), ("leaking", 2), ("spared", 3)]
    assert f"not ruled out: {leak.title}" in said(comparison, "spared", "Not tested")
    assert [each.partition(". ")[0].rstrip(".") for each in comparison.unlike] == [
        "Only leaking and whole sat the test “scopes”"
    ]


def test_an_undecided_requirement_counts_as_serious():
    guarantees = kept_report(OVERWRITES).result.guarantees
    unclear = tuple(
        replace(each, verdict="unverified") if each.id == "reads-are-fresh" else each for each in guarantees
    )
    comparison = comparing(unclear=having(MINOR, guarantees=unclear), clear=having(MEDIUM, MINOR))
    assert places(comparison) == [("clear", 1), ("unclear", 2)]
    assert "That counts what was not ruled out" in comparison.headline.sentences[0]


def test_blunt_races_rule_out_no_fault_that_takes_a_race():
    racing = having(("writes-are-lost-in-a-race", {}))
    blunt = having(MINOR, control=Sharpness(40, 0, 1.0, 1.0, blunt=True))
    comparison = comparing(blunt=blunt, sharp=having(MINOR), racing=racing)
    assert [name for name, _ in places(comparison)] == ["sharp", "racing", "blunt"]


def test_a_failed_test_of_the_buyers_own_counts_though_it_is_no_finding():
    comparison = comparing(failing=having(), passing=having(MINOR))
    assert places(comparison) == [("passing", 1), ("failing", 2)]


def test_a_finding_that_is_not_required_has_no_part_in_the_order():
    on_disk = (ON_DISK, {"guarantees": ("deleted-is-erased",), "counts": False})
    comparison = comparing(a=having(MINOR, on_disk), b=having(MINOR))
    assert places(comparison) == [("a", 1), ("b", 1)]
    assert [part.title for part in comparison.set_aside] == ["Found, but your policy doesn't require it"]
    assert cells(comparison, ON_DISK) == {"a": ["found, not required"], "b": ["not tested"]}


def test_a_guards_fault_is_not_held_against_the_product():
    comparison = comparing(store=Report(events_of("actions-not-met"), waiving("stored-as-written")))
    assert comparison.findings.rows[0].cells[0][0].tag == "serious, the guard's fault"
    assert comparison.order.standings[0].candidate.found(comparison.runs[0]) == []
    assert comparison.headline.sentences[0].count("did not pass the test, but only the guard was at fault.") == 1


def test_a_data_folder_for_only_one_candidate_is_said():
    searched = Report(with_settings(events_of(OVERWRITES), tries_erasure=True))
    [sentence] = comparing(local=searched, hosted=kept_report(OVERWRITES)).unlike
    assert sentence.startswith("The runs differ in test of erasure")


def test_a_waived_finding_is_known_and_accepted_in_one_place():
    waived = Report(events_of(OVERWRITES), waiving("updates-overwrite-unseen", "rivals-are-marked"))
    comparison = comparing(a=waived, b=waived)
    [part] = comparison.set_aside
    assert (part.title, [(each.text, each.note) for each in part.items]) == (
        "Known and accepted",
        [(OVERWRITTEN, "In a and b.")],
    )
    assert said(comparison, "a", "Gaps") == "None that your policy counts"
    assert "a passed the test, with 1 finding known and accepted." in comparison.headline.sentences


def test_isolation_by_the_adapter_is_something_to_build():
    helped = Report(described(events_of("integrity-met"), isolated_by_adapter="a file for each scope"))
    comparison = comparing(helped=helped, own=kept_report("integrity-met"), leaks=kept_report("integrity-not-met"))
    assert places(comparison) == [("own", 1), ("helped", 2), ("leaks", 3)]
    assert "by a file for each scope" in said(comparison, "helped", "What you would have to build")
    assert cells(comparison, "reads-cross-scopes")["helped"] == ["kept by the adapter"]
    assert cells(comparison, "reads-cross-scopes")["own"] == ["not found"]


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """A store that overwrites, on the example's facts: alone, and through a workflow that mends that."""
    flags = ["--adapter=sqlite", "--adapter-option=mode=last-write-wins", "--mem-rounds=0", "--mem-facts=example"]
    folder = tmp_path_factory.mktemp("choosing")
    alone = running.accept(folder, *flags, "--mem-crowd=200")
    layered = running.accept(folder, *flags, "--mem-crowd=200", "--mem-workflow=proposal-log")
    return audit(alone.bundle).judged, audit(layered.bundle).judged


def renamed(run, name, version="1"):
    return Judged(run.review, replace(run.result, candidate={"name": name, "version": version}))


def test_a_product_and_its_workflow_are_one_candidate_with_something_to_build(real):
    alone, layered = real
    for runs in permutations({"store": alone, "layered": layered, "other": renamed(alone, "Other")}.items()):
        comparison = comparing(**dict(runs))
        assert places(comparison) == [("store", 1), ("other", 2)]
    assert comparison.headline.lead == "store with the proposal-log workflow is closest to what you need."
    assert "No workflow was tried above that one." in comparison.headline.sentences[0]
    to_build = said(comparison, "store", "What you would have to build")
    assert f"It mends “{OVERWRITTEN}”. You must build client code" in to_build
    assert to_build.endswith("A fix of your own for the rest No fix was shown to work.")
    assert said(comparison, "other", "What you would have to build").startswith(
        "A fix of your own for its problems No fix was shown to work"
    )
    assert cells(comparison, "updates-overwrite-unseen")["store"] == ["serious gap", "not found: with proposal-log"]
    first = json.loads(document(comparison, Path("out.json")))["candidates"][0]
    assert (first["runs"], [each["id"] for each in first["problems"]]) == (
        ["store", "layered"],
        ["questions-miss-facts"],
    )


def test_a_workflow_mends_nothing_in_a_case_that_it_did_not_decide(real):
    alone, layered = real
    shown = alone.result.findings[0].cases[0]
    cases = tuple(replace(case, verdict="unverified") if case.id == shown else case for case in layered.result.cases)
    unsure = Judged(layered.review, replace(layered.result, cases=cases))
    comparison = comparing(store=alone, layered=unsure, other=renamed(alone, "Other"))
    assert places(comparison) == [("store", 1), ("other", 1)]
    assert "It was not shown to mend anything." in said(comparison, "store", "What you would have to build")


def test_a_workflow_above_another_release_mends_nothing_in_this_one(real):
    alone, layered = real
    comparison = comparing(store=renamed(alone, "Acme", "1"), layered=renamed(layered, "Acme", "2"))
    assert [candidate.runs[1:] for candidate in comparison.shortlist.names] == [(), ()]


def test_each_candidate_has_its_results_on_the_buyers_facts_and_a_line_in_the_plot(real):
    alone, _ = real
    questions = tuple(replace(each, rank=1) for each in alone.result.own_data.questions)
    finds_all = Judged(
        alone.review, replace(alone.result, own_data=replace(alone.result.own_data, questions=questions))
    )
    comparison = comparing(keywords=alone, meaning=finds_all)
    assert places(comparison) == [("meaning", 1), ("keywords", 2)]
    counts = (f"{alone.result.own_data.found} of {len(questions)}", f"{len(questions)} of {len(questions)}")
    assert all(count in text for count in counts for text in forms(comparison).values())
    assert [line.pen.label for line in comparison.growth.pairs[0][0].lines] == ["meaning", "keywords"]
    assert [cell[0].tag for cell in comparison.own_questions[0].rows[0].cells] == ["found", "missed"]


@pytest.mark.parametrize("form", ["html", "markdown"])
def test_every_cell_leads_to_evidence_in_the_same_document(real, form):
    alone, layered = real
    others = {"leaks": kept_report("integrity-not-met"), "broken": Report(broken_at_set_up(events_of(PASSING)))}
    comparison = comparing(store=alone, layered=layered, **others)
    text = forms(comparison)[form]
    links = set(re.findall(r'<a href="([^"]*)"', text))
    assert links <= {f"#{anchor}" for anchor in re.findall(r' id="([^"]*)"', text)}
    for grid in (comparison.findings, comparison.guarantees):
        assert {f"#{item.anchor}" for row in grid.rows for cell in row.cells for item in cell} <= links
    proof = text.partition('id="run-1-finding-updates-overwrite-unseen"')[2].partition("</ol>")[0]
    assert proof.count("→ applied") == 2
    assert "Tried with: " in text.partition('id="run-1-guarantee-writes-are-kept"')[2].partition("</tr>")[0]


def test_releases_are_labelled_by_their_numbers_and_lead_with_what_is_new_and_mended():
    old, new = renamed(having(SERIOUS_GAP, MINOR), "Acme", "1.9"), renamed(having(MEDIUM, MINOR), "Acme", "1.10")
    comparison = comparing(second=new, first=old)
    [upgrade] = comparison.upgrades
    assert {part.title: [item.anchor for item in part.items] for part in upgrade.parts} == {
        "New": ["run-1-finding-old-values-stand"],
        "Mended": ["run-2-finding-updates-overwrite-unseen"],
        "Still there": ["run-1-finding-repeats-are-stored-twice"],
    }
    assert places(comparison) == [("second (new)", 1), ("first (old)", 2)]
    for text in forms(comparison).values():
        assert text.index("What changed in Acme, from 1.9 (old) to 1.10 (new)") < text.index("closest to what you need")
    assert replace(comparison, first_is_old=True).upgrades[0].old.label == "second"


def test_a_release_neither_mends_nor_brings_what_the_other_was_not_tested_for():
    old, new = renamed(kept_report("integrity-not-met"), "Acme", "1"), renamed(kept_report(OVERWRITES), "Acme", "2")
    assert comparing(old=old, new=new).upgrades[0].mended_findings == ()
    reverse = comparing(old=renamed(new, "Acme", "0"), new=old).upgrades[0]
    assert reverse.new_findings == []
    assert "that the old one was not tested for" in reverse.summary


def test_a_candidates_text_stays_text_in_every_form():
    markup = "<img src=x>[a](http://x) | [bold]\x1b[2J\n# met"
    events = described(
        events_of(OVERWRITES), name=markup, version=markup, isolated_by_adapter=markup, must_build=markup
    )
    layered = Report(with_settings(events, workflow=markup))
    newer = Report(described(events, version="2"))
    shown = forms(comparing(**{markup: Report(events), f"{markup} 2": layered, f"{markup} 3": newer}))
    for form in ("html", "markdown"):
        assert not any(tag in shown[form] for tag in ("<img", 'href="http', "<h1>met", "\x1b"))
        assert "&lt;img src=x&gt;[a](http://x) | [bold]" in shown[form]
    assert "[bold]" in shown["terminal"]
    assert not any(each in shown["terminal"] for each in ("\x1b", "\n# met"))
