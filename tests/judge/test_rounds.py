"""Judging one round: its marks, and what it left untried."""

from dataclasses import replace

import pytest

from memaccept.contract import InputError, Record
from memaccept.evidence.events import Aim, Case, Request, RoundEnded, Settings
from memaccept.judge.goals import Goal
from memaccept.judge.log.log import build_log
from memaccept.judge.policy import built_in
from memaccept.judge.rounds import judge_round
from support.logs import COLOUR, CONTACT, FACTS, HandLog
from support.runs import conflict, lone_update


def marks(log, *tries, ended=True, **aim):
    """Those that aren't kept, as guarantee, kind and layer."""
    log.round.end = RoundEnded(events=0) if ended else None
    goal = Goal.of(Case(id="case", scenario="any", aim=Aim(tries, **aim)))
    found = judge_round(build_log(log.round, FACTS), goal, built_in("keep-conflict"), Settings(adapter=""), {}).found
    return {(mark.guarantee, mark.kind.id, mark.layer) for mark in found if mark.verdict not in ("met", "remark")}


def test_a_round_that_tried_all_that_it_was_to_has_no_mark_against_it():
    assert marks(lone_update(), "writes-are-kept:update", "old-values-retire") == set()


def test_what_it_did_not_try_is_marked_in_that_trials_layer():
    assert marks(lone_update(), "resolution-holds:listing") == {("resolution-holds", "not-tried", "resolution")}


def test_what_one_round_of_the_case_is_enough_for_is_left_to_the_case():
    assert marks(lone_update(), "resolution-holds", once=("resolution-holds",)) == set()


def test_an_operation_that_the_candidate_lacks_is_told_from_a_trial_that_did_not_come_about():
    found = marks(lone_update(), "deleted-stays-gone", needs=("answer",))
    assert found == {("deleted-stays-gone", "not-offered", "state")}


@pytest.mark.parametrize("tries", [(), ("writes-are-kept",), ("answers-follow-memory",)])
def test_a_breachs_layer_does_not_depend_on_the_case(tries):
    log = conflict(listed=lambda casey, riley: [riley])
    assert ("rivals-are-kept", "rival-dropped", "state") in marks(log, *tries)


def test_an_absence_in_a_round_where_the_adapter_broke_is_not_held_against_the_candidate():
    log = HandLog()
    log.add("A", "Morgan")
    log.lists()
    log.recalls(status="error")
    assert marks(log) == {("", "call-failed", "writes"), ("", "call-failed", "run")}


def test_a_round_that_never_ended_is_marked_as_interrupted():
    assert marks(lone_update(), ended=False) == {("", "interrupted", "run")}


def test_an_operation_that_the_table_lacks_is_an_error():
    log = lone_update()
    log.round.calls[0] = replace(log.round.calls[0], request=Request("levitate", "main"))
    with pytest.raises(InputError, match="`levitate`"):
        build_log(log.round, FACTS)


def test_nothing_in_a_log_can_be_changed():
    log = build_log(lone_update().round, FACTS)
    write, read = log.writes[0], log.reads[0]
    for frozen, field in ((log, "settle"), (write, "fact"), (log.fate(write), "stood"), (read, "scope")):
        with pytest.raises(AttributeError):
            setattr(frozen, field, None)


class TestATextWithTwoFacts:
    def written(self):
        log = HandLog(rewrites_text=True)
        log.add("A", "Morgan", also="ochre")
        return log, Record("contact", CONTACT.sentence("Morgan")), Record("colour", COLOUR.sentence("ochre"))

    @pytest.mark.parametrize("kept", [0, 1])
    def test_losing_either_is_a_breach(self, kept):
        log, *records = self.written()
        log.lists(records[kept])
        assert log.breaches("writes-are-kept") == {"never-showed": [1, 2]}

    def test_they_may_be_stored_apart_and_updated_apart(self):
        log, contact, colour = self.written()
        log.lists(contact, colour, by="B")
        log.lists(log.update("B", contact, "Casey"), colour)
        assert (log.broken("keep-conflict"), log.verdict("writes-are-kept")) == (set(), "met")

    def test_stored_apart_an_update_of_one_does_not_account_for_the_other(self):
        log, contact, colour = self.written()
        log.lists(contact, colour, by="B")
        log.lists(log.update("B", contact, "Casey"))
        assert list(log.breaches("writes-are-kept")) == ["lost"]

    @pytest.mark.parametrize("rewrites", [False, True])
    def test_stored_as_one_record_both_go_when_that_is_replaced(self, rewrites):
        log = HandLog(rewrites_text=rewrites)
        log.lists(both := log.add("A", "Morgan", also="ochre"), by="B")
        log.lists(log.update("B", both, "Casey"))
        assert log.broken("keep-conflict") == set()
