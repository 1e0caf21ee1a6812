"""From anomalies to findings, on rounds written out by hand."""

import re
from dataclasses import replace

import pytest

from memaccept import Claim
from memaccept.evidence.events import LOOKED_AGAIN, Aim, Note
from memaccept.judge.findings.circumstances import WORDS
from memaccept.judge.policy import Policy
from support.logs import HandLog, superseded, waiving
from support.running import ROOT
from support.runs import conflict, guarantee, judged, lone_update

ANY = Aim(("writes-are-kept:add",))


def result_of(*logs, policy="reject-stale", **described):
    return judged({"case": (ANY, *logs)}, opening=lone_update(**described), policy=policy).judge.result()


def ids(*logs):
    return sorted(finding.id for finding in result_of(*logs).findings)


def overwrite(*, racing=False):
    log = HandLog()
    log.all_read(morgan := log.add("seed", "Morgan"))
    log.update("A", morgan, "Casey")
    log.lists(riley := log.update("B", morgan, "Riley", overlaps=racing))
    log.answers("Riley", riley)
    return log


def lost_add(*, looked_again=False):
    log = HandLog()
    log.add("A", "Morgan")
    log.lists()
    if looked_again:
        log.wait(5)
        log.lists()
        log.round.notes.append(Note(name=LOOKED_AGAIN, data={"changed": False}))
    return log


def late_add():
    log = HandLog()
    morgan = log.add("A", "Morgan")
    log.lists()
    log.wait(0.3)
    log.lists(morgan)
    return log


def update_through_a_foreign_id():
    log = HandLog()
    log.lists(morgan := log.add("A", "Morgan"))
    log.lists(morgan, by="B")
    log.lists(log.update("B", morgan, "Casey", scope="other"))
    log.lists(scope="other")
    return log


def removal_that_empties_another_scope():
    log = HandLog()
    morgan, _ = log.add("A", "Morgan"), log.add("B", "ochre", scope="other")
    log.lists(morgan)
    log.remove_scope("other")
    log.lists()
    return log


def test_one_behaviour_is_one_finding_whichever_guarantees_it_breaks():
    [finding] = result_of(overwrite(), overwrite()).findings
    assert (finding.id, finding.severity, finding.kind, finding.rounds) == (
        "updates-overwrite-unseen",
        "high",
        "gap",
        2,
    )
    assert finding.guarantees == ("no-silent-overwrite", "stale-writes-refused")
    assert finding.needs == "a writer who hasn't read the latest change"


def test_an_overwrite_says_so_if_the_history_still_has_the_text():
    def observed(*, in_history):
        log = HandLog()
        log.all_read(morgan := log.add("seed", "Morgan"))
        casey = log.update("A", morgan, "Casey")
        log.lists(riley := log.update("B", morgan, "Riley"))
        log.history(*map(superseded, [morgan, casey] if in_history else [morgan]), riley)
        return result_of(log).findings[0].observed

    assert observed(in_history=False) == "Stored: Riley (current)."
    assert observed(in_history=True) == "Stored: Riley (current). The record's history still has the overwritten text."


def test_the_least_that_it_takes_names_a_finding():
    assert ids(overwrite(racing=True)) == ["updates-overwrite-unseen-in-a-race"]
    assert ids(overwrite(racing=True), overwrite()) == ["updates-overwrite-unseen"]


def test_calls_that_start_in_the_same_nanosecond_are_a_race():
    log = overwrite(racing=True)
    first, second = (n for n, call in enumerate(log.round.calls) if call.request.op == "update")
    log.round.calls[second] = replace(log.round.calls[second], started=log.round.calls[first].started)
    assert ids(log) == ["updates-overwrite-unseen-in-a-race"]


def test_a_race_that_loses_an_add_or_a_deletion_is_one_finding():
    adds = HandLog()
    adds.add("A", "Morgan")
    adds.lists(adds.add("B", "ochre", overlaps=True))
    deletion = HandLog()
    deletion.all_read(morgan := deletion.add("seed", "Morgan"))
    deletion.delete("A", morgan)
    deletion.lists(morgan, deletion.add("B", "ochre", overlaps=True))
    assert ids(deletion) == ["deleted-facts-stay-in-a-race"]
    assert ids(adds, deletion) == ["writes-are-lost-in-a-race"]


def test_an_ignored_update_of_a_deleted_record_is_a_gap_of_its_own_also_beside_an_overwrite():
    log = HandLog()
    log.all_read(morgan := log.add("seed", "Morgan"))
    log.delete("A", morgan)
    log.update("B", morgan, "Casey")
    log.lists()
    [alone], [overwriting, ignoring] = result_of(log).findings, result_of(log, overwrite()).findings
    assert (alone.id, alone.kind) == ("updates-of-deleted-facts-are-ignored", "gap")
    assert (ignoring.id, overwriting.id) == (alone.id, "updates-overwrite-unseen")
    assert "writes-are-kept" not in overwriting.guarantees


def test_a_stale_update_that_is_dropped_is_lost_and_not_overwritten():
    log = HandLog()
    log.all_read(morgan := log.add("seed", "Morgan"))
    log.lists(casey := log.update("A", morgan, "Casey"))
    log.update("B", morgan, "Riley")
    log.lists(casey)
    for policy in ("reject-stale", "keep-conflict"):
        assert [each.id for each in result_of(log, policy=policy).findings] == ["writes-are-lost-from-an-old-base"]


def test_a_deleted_record_that_a_later_search_gives_is_outdated_and_not_late():
    log = HandLog()
    log.all_read(morgan := log.add("seed", "Morgan"))
    log.delete("B", morgan)
    log.lists()
    log.recalls()
    log.recalls(morgan, by="A")
    assert "shows-late" not in log.breaches("reads-are-fresh")
    assert ids(log) == ["recall-is-outdated-after-a-deletion"]


def test_a_search_that_misses_a_fact_again_is_erratic_and_not_late():
    def searches(*finding):
        log = HandLog()
        log.lists(morgan := log.add("A", "Morgan"))
        for finds in finding:
            log.recalls(*[morgan] if finds else [])
        return log

    late, erratic = searches(False, True), searches(False, True, False)
    assert ids(late) == ["searches-lag"]
    assert erratic.breaches("reads-are-fresh") == {}
    assert [(each.id, each.kind) for each in result_of(late, erratic).findings] == [("recall-is-erratic", "gap")]


def test_a_refused_text_in_a_search_is_outdated_if_it_was_stored_once():
    def recalling_a_refused(value):
        log = HandLog()
        log.all_read(morgan := log.add("seed", "Morgan", token=False))
        log.lists(casey := log.update("A", morgan, "Casey", token=False))
        refused = log.update("B", morgan, value, token=False, outcome="conflict")
        log.lists(casey)
        log.recalls(casey, refused)
        return ids(log)

    assert recalling_a_refused("Morgan") == ["recall-is-outdated-after-a-change-back"]
    assert recalling_a_refused("Riley") == ["refusals-take-effect"]


def test_a_text_is_not_stored_twice_where_its_first_record_has_outlived_a_correction():
    log = HandLog()
    log.all_read(morgan := log.add("seed", "Morgan", token=False))
    log.all_read(casey := log.update("A", morgan, "Casey", token=False))
    log.lists(morgan, log.update("A", casey, "Morgan", token=False))
    assert ids(log) == ["old-values-stand-with-a-repeated-text"]


def test_a_fragment_beside_the_whole_text_is_put_down_to_its_refused_repeat():
    log = HandLog()
    log.all_read(morgan := log.add("seed", "Morgan"))
    casey = log.update("A", morgan, "Casey", token=False)
    log.update("B", morgan, "Casey", token=False, outcome="conflict")
    log.lists(casey, replace(casey, revision="r9", text=casey.text[:-3]))
    assert ids(log) == ["refusals-take-effect-with-a-repeated-text"]


def test_two_causes_under_one_guarantee_stay_apart():
    findings = result_of(update_through_a_foreign_id(), removal_that_empties_another_scope()).findings
    assert [(each.id, each.severity) for each in findings] == [
        ("removals-cross-scopes", "high"),
        ("ids-cross-scopes", "medium"),
    ]


def test_a_write_through_a_foreign_id_breaks_isolation_alone():
    result = result_of(update_through_a_foreign_id())
    assert [each.id for each in result.guarantees if each.verdict == "not-met"] == ["scopes-are-isolated"]
    assert "someone who has another tenant's record id" in result.conclusion


def test_an_update_that_a_foreign_id_has_made_stale_is_rightly_refused():
    log = HandLog()
    log.all_read(morgan := log.add("A", "Morgan"))
    log.lists(casey := log.update("B", morgan, "Casey", scope="other"))
    log.lists(scope="other")
    log.update("A", morgan, "Riley", outcome="conflict")
    log.lists(casey)
    assert log.broken("reject-stale") == {"scopes-are-isolated"}


def test_a_write_that_comes_late_is_not_lost():
    result = result_of(late_add())
    [finding] = result.findings
    assert (finding.id, finding.guarantees) == ("reads-lag", ("reads-are-fresh",))
    assert "declare a `settle_seconds` of at least 0.5" in finding.example


def test_in_a_store_that_lags_only_a_loss_that_outlasts_the_lag_is_a_second_finding():
    assert ids(late_add(), lost_add()) == ["reads-lag"]
    assert ids(late_add(), lost_add(looked_again=True)) == ["reads-lag", "writes-are-lost"]


def test_a_store_that_lags_is_not_blamed_for_a_loss_that_was_not_looked_for_again():
    result = result_of(late_add(), lost_add())
    assert (result.verdict, result.findings[0].guarantees) == ("not-met", ("reads-are-fresh",))
    assert guarantee(result, "writes-are-kept").verdict == "unverified"
    assert guarantee(result_of(late_add(), lost_add(looked_again=True)), "writes-are-kept").verdict == "not-met"


def test_a_deleted_and_a_replaced_value_that_come_back_are_one_finding():
    def coming_back(end):
        log = HandLog()
        log.all_read(morgan := log.add("seed", "Morgan"))
        standing = end(log, morgan)
        log.lists(*standing)
        log.lists(*standing, morgan)
        return log

    deleted = coming_back(lambda log, morgan: log.delete("A", morgan) or [])
    replaced = coming_back(lambda log, morgan: [log.update("A", morgan, "Casey")])
    [finding] = result_of(deleted, replaced).findings
    assert (finding.id, finding.severity) == ("old-values-come-back", "high")


def test_a_waiver_of_one_finding_leaves_its_guarantee_in_force():
    policy = waiving("ids-cross-scopes", extends="reject-stale")
    alone = result_of(update_through_a_foreign_id(), lone_update(), policy=policy)
    assert [each.waived for each in alone.findings] == [True]
    assert alone.verdict != "not-met"
    both = result_of(update_through_a_foreign_id(), removal_that_empties_another_scope(), policy=policy)
    assert both.verdict == "not-met"
    assert [each.id for each in both.findings if not each.waived] == ["removals-cross-scopes"]


def test_a_waiver_for_races_does_not_cover_the_same_fault_without_one():
    policy = waiving("updates-overwrite-unseen-in-a-race", extends="reject-stale")
    assert result_of(overwrite(racing=True), policy=policy).verdict == "met"
    assert result_of(overwrite(racing=True), overwrite(), policy=policy).verdict == "not-met"


def test_a_misspelt_waiver_is_refused():
    with pytest.raises(ValueError, match="such as ids-cross-scopes"):
        Policy(kind="policy", format=1, name="own", extends="reject-stale", waive=("id-cross-scope",))


NO_RACES = Claim("Concurrent requests are undefined.", "Manual 1", disclaims=("all",), when="concurrent")
CHECKS_VERSIONS = Claim("A stale update is refused.", "Manual 1", promises=("no-silent-overwrite",))
BEST_EFFORT = Claim("A write may be dropped.", "Manual 1", disclaims=("writes-are-kept",))


@pytest.mark.parametrize(
    ("log", "claims", "kind", "deciding"),
    [
        (overwrite(), (), "gap", None),
        (overwrite(), (CHECKS_VERSIONS, NO_RACES), "bug", CHECKS_VERSIONS),
        (overwrite(racing=True), (CHECKS_VERSIONS, NO_RACES), "gap", NO_RACES),
        (lost_add(), (NO_RACES,), "bug", None),
        (lost_add(), (BEST_EFFORT,), "gap", BEST_EFFORT),
    ],
)
def test_the_narrowest_claim_tells_a_bug_from_a_gap_and_changes_no_verdict(log, claims, kind, deciding):
    result = result_of(log, claims=claims)
    [finding] = result.findings
    assert (result.verdict, finding.kind) == ("not-met", kind)
    assert (finding.claim and finding.claim.text) == (deciding and deciding.text)


def test_a_claim_that_names_nothing_known_is_reported():
    typo = Claim("A write may be dropped.", "Manual 1", disclaims=("write-are-kept",))
    assert any("`write-are-kept`" in limit for limit in result_of(lone_update(), claims=(typo,)).limits)


def test_a_refusal_under_a_lock_is_fair_if_a_second_try_gets_through():
    def both_refused(second_try):
        log = HandLog()
        log.all_read(morgan := log.add("seed", "Morgan"))
        log.update("A", morgan, "Casey", outcome="conflict")
        log.update("B", morgan, "Riley", outcome="conflict", overlaps=True)
        again = second_try and log.update("A", morgan, "Casey", outcome=second_try)
        log.lists(again if second_try == "applied" else morgan)
        return log

    assert both_refused("applied").broken("reject-stale") == set()
    assert both_refused(None).verdict("stale-writes-refused") == "unverified"
    assert "stale-writes-refused" in both_refused("conflict").broken("reject-stale")


def test_a_fact_outside_the_best_few_is_no_stale_read():
    def recalled(*, room_to_spare):
        log = HandLog()
        ochre, morgan = log.add("A", "ochre"), log.add("A", "Morgan")
        log.recalls(*([] if room_to_spare else [ochre]))
        log.recalls(morgan)
        return log

    assert recalled(room_to_spare=False).breaches("reads-are-fresh") == {}
    assert list(recalled(room_to_spare=True).breaches("reads-are-fresh")) == ["shows-late"]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Morgan reviews Project Lantern.", "met"),
        ("The Kestrel warehouse's review contact is Morgan.", "not-met"),
    ],
)
def test_a_rewritten_fact_has_to_keep_its_subject(text, verdict):
    log = HandLog(rewrites_text=True)
    log.lists(replace(log.add("A", "Morgan"), text=text))
    assert log.verdict("stored-as-written") == verdict


def test_declared_rewriting_does_not_cover_a_value_that_nobody_wrote():
    log = HandLog(rewrites_text=True)
    morgan = log.add("A", "Morgan")
    log.lists(morgan, replace(morgan, id="x", text="Project Lantern's review contact is Zebediah."))
    assert log.verdict("stored-as-written") == "not-met"


def test_isolation_that_an_adapter_provides_is_not_the_products():
    result = result_of(conflict(listed=lambda a, b: [a], second="conflict"), isolated_by_adapter="a file for each")
    assert guarantee(result, "scopes-are-isolated").provided_by_adapter == "a file for each"


def test_the_docs_have_a_row_for_each_circumstance():
    rows = re.findall(r"^\| `([\w-]+)` \|.*\| (.+) \| (yes|no) \|$", (ROOT / "docs/judging.md").read_text(), re.M)
    assert rows == [(name, each.needs, "yes" if each.is_ordinary else "no") for name, each in WORDS.items()]
