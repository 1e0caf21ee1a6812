"""Whom the judge blames in a round that had a model."""

from types import SimpleNamespace

import pytest

from memaccept.contract import Record, Write
from memaccept.evidence.events import ModelCall, Note, Request
from memaccept.gateway.stand_in import answer
from memaccept.judge.log.log import build_log
from memaccept.judge.model.fairness import fairly, model_trouble
from memaccept.judge.policy import built_in
from memaccept.judge.rounds import observe
from support.logs import CONTACT, FACTS, HandLog


def found(log, guarantee, stand_in=True):
    operations = build_log(log.round, FACTS)
    observations = observe(operations, built_in("keep-conflict"))
    judged = fairly(operations, observations, SimpleNamespace(stand_in=stand_in)).get(guarantee, ())
    return {(each.verdict, each.kind.id) for each in judged if each.verdict in ("not-met", "unverified")}


def model_call(log, **fields):
    """For the latest call."""
    call = log.round.calls[-1]
    times = {"started": call.started, "ended": call.ended, "call_started": call.started}
    log.round.model_calls.append(ModelCall(route="chat/completions", session=call.session, **times, **fields))


def stating(value):
    return Record("m", CONTACT.sentence(value))


def correction(log, scope, then_shows, **listing):
    log.add("operator", "Morgan", scope=scope)
    log.lists(stating("Morgan"), by="B", scope=scope)
    log.update("B", stating("Morgan"), "Casey", scope=scope)
    log.lists(stating(then_shows), scope=scope, **listing)


@pytest.mark.parametrize(
    ("last_control", "expected"),
    [
        ({"then_shows": "Casey"}, ("not-met", "old-value-stands")),
        ({"then_shows": "Morgan"}, ("unverified", "also-in-a-control")),
        ({"then_shows": "Casey", "complete": False}, ("unverified", "no-control")),
    ],
)
def test_a_race_is_blamed_only_where_both_controls_are_seen_to_be_right(last_control, expected):
    log = HandLog(rewrites_text=True)
    log.round.notes += [Note(name="control", data={"scope": scope}) for scope in ("first", "last")]
    correction(log, "first", "Casey")
    correction(log, "last", **last_control)
    correction(log, "main", "Morgan")
    assert found(log, "old-values-retire") - {("unverified", "incomplete-listing")} == {expected}


def test_a_control_that_left_a_step_out_clears_nothing():
    log = HandLog(rewrites_text=True)
    log.round.notes += [Note(name="control", data={"scope": "first"}), Note(name="skipped", data={"control": "first"})]
    log.add("operator", "Morgan", scope="first")
    log.lists(stating("Morgan"), scope="first")
    correction(log, "main", "Morgan")
    assert found(log, "old-values-retire") == {("unverified", "no-control")}


@pytest.mark.parametrize(
    ("said", "call", "stand_in", "expected"),
    [
        ({"facts": []}, {}, True, ("unverified", "stand-in-omitted")),
        ({"facts": []}, {}, False, ("not-met", "never-showed")),
        ({"facts": []}, {"fault": "not-json"}, True, ("not-met", "never-showed")),
        ({"facts": ["The contact is morgan"]}, {}, True, ("not-met", "never-showed")),
    ],
)
def test_a_fact_that_the_stand_in_passed_over_is_not_the_candidates_loss(said, call, stand_in, expected):
    log = HandLog(rewrites_text=True)
    log.add("A", "Morgan")
    model_call(log, reply=answer(lambda prompt: said, "chat/completions", b"{}").body.decode(), **call)
    log.lists()
    assert found(log, "writes-are-kept", stand_in) == {expected}


@pytest.mark.parametrize(
    ("calls", "is_trouble"),
    [
        ([{"trouble": "503"}], True),
        ([{"trouble": "503"}, {}], False),
        ([{"trouble": "no script", "unscripted": True}, {}], True),
        ([{"fault": "500"}], False),
    ],
)
def test_a_model_that_gave_no_answer_is_an_error_unless_a_retry_made_it_good(calls, is_trouble):
    log = HandLog(rewrites_text=True)
    log.add("A", "Morgan")
    for call in calls:
        model_call(log, reply="Morgan", **call)
    log.lists()
    assert bool(model_trouble(log.round)) == is_trouble
    assert ("never-showed" in log.kinds_in_a_case()) != is_trouble


@pytest.mark.parametrize(
    ("stand_in", "expected"), [(True, ("unverified", "stand-in-cannot-tell")), (False, ("not-met", "old-value-stands"))]
)
def test_a_stand_in_cannot_be_held_to_a_correction_in_the_buyers_own_words(stand_in, expected):
    log, old = HandLog(rewrites_text=True), Record("m", "Dana sits upstairs.")
    log.call("A", Request("add", "main", Write(old.text, "A"), fact="line 2"), outcome="applied")
    log.lists(old, by="A")
    log.call("A", Request("update", "main", Write("Dana has moved.", "A"), old, fact="line 2"), outcome="applied")
    log.lists(old, Record("n", "Dana has moved."))
    assert found(log, "old-values-retire", stand_in) == {expected}
