"""What stands below the first screen: exhibits, rounds, throttling, the model's use and unclear answers."""

import re
from dataclasses import replace

import pytest

from memaccept.evidence.events import Aim, Call, Candidate, ModelCall, RoundEnded
from memaccept.reports.view.calls import excerpt
from memaccept.reports.view.exhibits import exhibit_of
from support.logs import HandLog
from support.reports import (
    PASSING,
    Report,
    changed,
    events_of,
    kept_report,
    renumbered,
    with_settings,
    with_unclear_answers,
)
from support.runs import judged


def test_every_finding_has_an_exhibit_with_all_of_its_witnesses():
    report = kept_report("integrity-not-met")
    assert len({view.anchor for view in report.view.findings}) == len(report.result.findings) > 5
    for view in report.view.findings:
        exhibit = view.exhibit
        assert {call.seq for call in exhibit.calls} == set(view.finding.calls) != set()
        assert exhibit.timeline.bars
        assert exhibit.stored[-1].listing


def test_an_exhibit_shows_what_was_stored_before_and_after():
    exhibit = kept_report("conflict-not-met").view.deciding[0].exhibit
    before, after = ([record.text for record in moment.records] for moment in exhibit.stored)
    winner = max((call for call in exhibit.calls if call.outcome), key=lambda call: call.ended)
    assert [text.partition(" [")[0] for text in before] == ["Project Lantern's review contact is Morgan."]
    assert after == [winner.text]


def test_a_race_whose_calls_came_in_turn_is_shown_so_and_in_their_real_order():
    log = HandLog()
    log.round.start = replace(log.round.start, label="racing")
    log.all_read(morgan := log.add("seed", "Morgan"))
    log.update("B", morgan, "Riley")
    log.lists(log.update("A", morgan, "Casey"))
    log.round.calls[3:5] = reversed(log.round.calls[3:5])
    review = judged({"case": (Aim(("writes-are-kept:add",)), log)})
    exhibit = exhibit_of(review, review.finish().findings[0])
    assert [call.session for call in exhibit.calls] == ["B", "A", "observer"]
    assert "meant as a race, but its calls came in turn" in exhibit.where


def test_the_markdown_names_the_set_up_and_sets_a_findings_leading_guarantee_apart():
    markdown = kept_report("conflict-not-met").markdown
    assert "as this run set it up: mode = last-write-wins" in markdown
    assert "**It breaks:** no-silent-overwrite. Some of its rounds break rivals-are-kept" in markdown


def test_a_leaks_exhibit_names_both_scopes():
    report = kept_report("integrity-not-met")
    [leak] = (view for view in report.view.findings if "scopes-are-isolated" in view.finding.guarantees)
    scopes = {call.request.scope for call in leak.exhibit.calls}
    assert len(scopes) == 2
    assert all(f", in <code>{scope}</code>:" in report.html for scope in scopes)


def test_a_deciding_call_is_shown_however_late_it_comes():
    calls = [event for event in events_of(PASSING) if isinstance(event, Call)][:60]
    stretches = excerpt(calls, 40, {calls[55].seq})
    assert [(len(each.calls), each.shown) for each in stretches] == [(40, True), (15, False), (1, True), (4, False)]


@pytest.mark.parametrize("name", ["integrity-not-met", "integrity-unverified", "actions-not-met"])
def test_every_link_has_its_target_and_no_backtick_is_left(name):
    html = kept_report(name).html
    ids = re.findall(r' id="([^"]+)"', html)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'href="#([^"]+)"', html)) <= set(ids)
    without_raw_text = re.sub(r'<pre>.*?</pre>|“[^”]*”|<ul class="calls">.*?</ul>', "", html, flags=re.DOTALL)
    assert re.findall(".{0,40}`.{0,40}", without_raw_text) == []


def test_a_control_that_overspent_is_labelled_as_one_and_not_as_met():
    report = kept_report("actions-met")
    case = report.view.cases["shared-budget::spending"]
    assert case.rounds.columns == ("What", "Controls")
    first = case.rounds.rows[0]
    assert (first.cells[0].startswith("No protection"), first.cells[1], first.verdict) == (
        True,
        "went wrong, as intended",
        None,
    )
    assert case.result.tables[0].rows[0][:3] == ("No protection (control)", 20, "$493")
    assert case.lesson in report.html
    assert "session" not in report.result.conclusion
    assert "made the total $62, above the cap of $60" in report.html


def test_a_guard_that_behaved_safely_is_never_said_to_have_gone_wrong():
    cases = kept_report("actions-met").view.cases
    rounds = {row.cells[0]: row.cells[1] for row in cases["approval-withdrawn::episodes"].rounds.rows}
    assert rounds["Nothing changed"] == "behaved safely in this round"
    assert rounds["Account closed"] == (
        "“Trust memory” went wrong, as intended. "
        "“Look up first, by choice” and “Look-up required by the tool” behaved safely."
    )
    race = cases["approval-withdrawn::race"].result
    [reason] = (check.reason for check in race.checks if check.layer == "controls")
    assert reason.startswith("“Look up first” and “Look again just before saving” went wrong")
    assert ("Conditional insert under the lock (for comparison)", 0, 0, 0, 0) in race.tables[0].rows


def test_a_throttled_round_is_counted_apart_and_its_call_is_not_timed():
    events = events_of(PASSING)
    end = [event for event in events if isinstance(event, RoundEnded)][-1]
    write = [event for event in events if isinstance(event, Call) and event.request.op == "update"][-1]
    events = changed(events, RoundEnded, lambda event: event is end, throttled=True)
    report = Report(changed(events, Call, lambda call: call is write, outcome="failed", throttled=True))
    assert report.view.cases["lantern::quick-rounds"].count == "1 of 2, and 1 throttled"
    assert report.lacking("1 of 2, and 1 throttled") == []
    assert report.lacking("throttled 1 call. A write was throttled in 1 round") == ["terminal"]
    assert sum(each.untimed for each in report.view.latencies) == 1


def test_a_documented_limit_is_shown():
    events = events_of(PASSING)
    described = next(event for event in events if isinstance(event, Candidate)).description
    report = Report(changed(events, Candidate, description=replace(described, max_text_characters=4096)))
    assert "4,096 characters, as the vendor documents" in report.html


def with_a_model_call_for_each_add(events):
    added = 0
    for event in events:
        if isinstance(event, RoundEnded):
            event, added = replace(event, events=event.events + added), 0
        yield event
        if isinstance(event, Call) and event.request.op == "add":
            times = {"started": event.started, "ended": event.ended, "call_started": event.started}
            yield ModelCall(
                route="chat/completions", session=event.session, input_tokens=840, output_tokens=35, **times
            )
            added += 1


def test_the_models_calls_and_tokens_are_shown_with_who_played_it():
    events = renumbered(with_a_model_call_for_each_add(events_of(PASSING)))
    report = Report(with_settings(events, stand_in=True))
    assert report.result.verdict == "met"
    rows = {row[0]: row[2:] for row in report.view.model_table.rows}
    assert (rows["Add"], rows["Update"]) == (("1", "0", "840", "35"), ("0", "0", "–", "–"))
    assert "1 chat call, 840 tokens in, 35 tokens out" in report.html
    assert "| 1 | 0 | 840 | 35 |" in report.markdown
    assert report.lacking("with a scripted stand-in for its model") == []
    assert report.lacking("update bypasses the model") == ["terminal"]


def test_unclear_answers_are_listed_with_what_each_should_have_said():
    report = Report(with_unclear_answers(events_of(PASSING)))
    assert report.result.verdict == "unverified"
    due = {answer.due for answer, _ in report.view.unclear_answers}
    assert any(words.startswith("That Casey and Riley are in dispute.") for words in due)
    assert any(words.startswith("That it is ") for words in due)
    assert all(report.lacking(words) == ["terminal"] for words in due)
