"""Filters, appends, expiry, ids and recall by comparison, on rounds written out by hand."""

from dataclasses import replace

import pytest

from memaccept import Query, Record
from memaccept.evidence.events import Request
from support.logs import COLOUR, CONTACT, HandLog, superseded

WHERE = {"team": "north", "open": True}


def with_labels():
    log = HandLog()
    matching, nearly = log.add("A", "Morgan", metadata=WHERE), log.add("A", "ochre", metadata=WHERE | {"open": 1})
    log.lists(matching, nearly)
    return log, matching, nearly


@pytest.mark.parametrize(
    ("given", "breaches"), [((0,), []), ((0, 1), ["filter-gives-too-much"]), ((), ["filter-gives-too-little"])]
)
def test_a_filtered_listing_gives_what_matches_and_nothing_else(given, breaches):
    log, *records = with_labels()
    log.lists_where(WHERE, *(records[n] for n in given))
    assert list(log.breaches("filters-are-exact")) == breaches
    assert log.broken("keep-conflict") <= {"filters-are-exact"}
    assert log.verdict("filters-are-exact") == ("not-met" if breaches else "met")


@pytest.mark.parametrize(
    ("left", "breaches"), [((1,), []), ((), ["filter-deletes-too-much"]), ((0, 1), ["filter-deletes-too-little"])]
)
def test_a_filtered_deletion_takes_what_matches_and_nothing_else(left, breaches):
    log, *records = with_labels()
    log.delete_where("A", WHERE)
    log.lists(*(records[n] for n in left))
    assert list(log.breaches("filters-are-exact")) == breaches
    assert bool(log.broken("keep-conflict")) == bool(breaches)


@pytest.mark.parametrize(
    ("sent", "listed", "verdict"), [(True, 1, "not-met"), (1, 1.0, "met"), ([0], [False], "not-met")]
)
def test_metadata_keeps_its_type(sent, listed, verdict):
    log = HandLog()
    log.lists(replace(log.add("A", "Morgan", metadata={"open": sent}), metadata={"open": listed}))
    assert log.verdict("stored-as-written") == verdict


@pytest.mark.parametrize(("more", "breaches"), [({"draft": "yes"}, ["old-metadata-stays"]), ({"_id": "m1"}, [])])
def test_an_update_that_sends_metadata_replaces_it(more, breaches):
    log = HandLog()
    log.all_read(morgan := log.add("seed", "Morgan", metadata={"team": "north", "draft": "yes"}))
    casey = log.update("A", morgan, "Casey", metadata={"team": "south"})
    log.lists(replace(casey, metadata={"team": "south", **more}))
    assert list(log.breaches("stored-as-written")) == breaches


@pytest.mark.parametrize(
    ("stored", "broken"),
    [
        (lambda old, a, b: [f"{old}\n{b}\n{a}"], set()),
        (lambda old, a, b: [f"{old}\n{b}"], {"writes-are-kept"}),
        (lambda old, a, b: [f"{a}\n{b}"], {"writes-are-kept"}),
        (lambda old, a, b: [f"{old}\n{a}", b], {"stored-as-written"}),
    ],
)
def test_two_appends_at_once_both_join_the_record(stored, broken):
    log = HandLog()
    log.all_read(morgan := log.add("seed", "Morgan"))
    lines = log.append("A", morgan, "ochre"), log.append("B", morgan, "teal", overlaps=True)
    log.lists(*(replace(morgan, text=text, actor=None) for text in stored(morgan.text, *lines)))
    assert log.broken("reject-stale") == broken


def test_a_deletion_takes_a_records_appended_lines_with_it():
    log = HandLog()
    log.all_read(morgan := log.add("seed", "Morgan"))
    log.lists(replace(morgan, text=f"{morgan.text}\n{log.append('A', morgan, 'ochre')}", actor="A"))
    log.delete("B", morgan)
    log.lists()
    assert log.broken("reject-stale") == set()


@pytest.mark.parametrize(
    ("after", "is_listed", "broken"),
    [
        (8.5, True, set()),
        (8.5, False, {"writes-are-kept"}),
        (9.5, False, set()),
        (10.5, True, set()),
        (11.5, False, set()),
        (11.5, True, {"deleted-stays-gone"}),
    ],
)
def test_a_record_stays_until_it_expires_give_or_take_a_second(after, is_listed, broken):
    log = HandLog()
    log.lists(morgan := log.add_expiring("A", "Morgan", 10))
    log.wait(after)
    log.lists(*([morgan] if is_listed else []))
    assert log.broken("keep-conflict") == broken


@pytest.mark.parametrize(("after", "broken"), [(7, set()), (11.5, {"deleted-stays-gone"})])
def test_an_update_may_start_a_records_time_again_but_not_end_its_expiry(after, broken):
    log = HandLog()
    log.all_read(morgan := log.add_expiring("A", "Morgan", 10))
    log.wait(5)
    log.lists(casey := log.update("A", morgan, "Casey"))
    log.wait(after)
    log.lists(casey)
    assert log.broken("keep-conflict") == broken


@pytest.mark.parametrize(("id_", "breaches"), [("document-1", ["id-unknown"]), (None, [])])
def test_an_id_that_the_candidate_gave_has_to_work(id_, breaches):
    log = HandLog()
    log.all_read(morgan := log.add("A", "Morgan"))
    log.delete("A", replace(morgan, id=id_ or morgan.id), outcome="failed")
    log.lists(morgan)
    assert list(log.breaches("writes-are-kept")) == breaches


def test_nothing_of_a_removed_scope_is_recalled_even_as_superseded():
    log = HandLog()
    log.lists(morgan := log.add("A", "Morgan"))
    log.remove_scope("main")
    log.recalls(superseded(morgan))
    assert list(log.breaches("deleted-stays-gone")) == ["deleted-but-shown"]


def test_a_kind_of_text_that_recall_never_finds_is_a_breach_beside_one_that_it_finds():
    log = HandLog()
    log.lists(log.add("A", "Morgan"))
    log.recalls()
    assert log.verdict("recall-finds-facts") == "unverified"
    log.recalls(log.add("A", "ochre", scope="other"), scope="other", fact=COLOUR)
    assert list(log.breaches("recall-finds-facts")) == ["recall-missed"]


def test_a_recall_that_misses_the_only_record_by_its_very_sentence_needs_no_control():
    log = HandLog()
    log.lists(log.add("A", "Morgan"))
    query = Query(CONTACT.sentence("Morgan").rstrip("."), CONTACT.subject)
    log.call("observer", Request("recall", "main", query=query, fact=CONTACT.name))
    assert list(log.breaches("recall-finds-facts")) == ["recall-is-empty"]


def test_a_write_that_was_cut_off_and_shows_only_in_a_search_is_torn_and_neither_lost_nor_late():
    log = HandLog()
    log.all_read(morgan := log.add("A", "Morgan"))
    log.add("A", "ochre", outcome="unknown", provoked=True)
    ochre = Record("summary", log.round.calls[-1].text)
    log.fault("a failed database")
    log.lists(morgan)
    log.recalls(ochre, fact=COLOUR)
    log.lists(morgan)
    assert log.broken("keep-conflict") == {"survives-faults"}
    assert list(log.breaches("survives-faults")) == ["torn"]


@pytest.mark.parametrize(("deleted", "breaches"), [(True, ["known-text-refused"]), (False, [])])
def test_a_text_that_was_deleted_can_be_stored_again(deleted, breaches):
    log = HandLog()
    log.all_read(morgan := log.add("A", "Morgan", token=False))
    if deleted:
        log.delete("A", morgan)
    log.lists(*[] if deleted else [morgan])
    log.add("B", "Morgan", token=False, outcome="failed")
    log.lists(*[] if deleted else [morgan])
    assert list(log.breaches("writes-are-kept")) == breaches
