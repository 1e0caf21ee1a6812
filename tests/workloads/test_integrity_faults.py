"""Each integrity fixture finds the fault that it is for, and blames no harmless quirk."""

import json

import pytest

from support.integrity import FIXTURES, assert_breaches, assert_only, on, reasons
from support.running import under

REJECTING = ("--adapter-option=mode=reject-stale", "--mem-policy=reject-stale")
BREACHES = [
    ("RecallsByPrefix_ClearsWithLike", "scopes", {"look-alikes": "leak", "removal": "reached-across"}),
    ("ListsWithoutCase_EmptyScopeSeesAll", "scopes", {"look-alikes": "leak", "removal": "leak"}),
    ("Rewords_ListsWithLike", "scopes", {"look-alikes": "leak", "removal": "leak"}),
    ("ThreeByteUtf8_UpdateDropsMetadata", "fidelity", {"characters": "text-changed", "metadata": "metadata-changed"}),
    ("ListsAHundred_DropsTheMiddle", "volume", {"many-records": "never-showed", "long-text": "text-changed"}),
    ("Rewords_ClearsAHundred_Truncates", "volume", {"many-records": "deleted-but-shown", "long-text": "never-showed"}),
    (
        "RewritesTheWholeScope_ResolvesTheWholeSubject",
        "bystanders",
        {"racing-adds": "never-showed", "racing-updates": "never-showed", "beside-a-conflict": "lost"},
    ),
    ("DisputesTheWholeSubject", "bystanders", {"beside-a-conflict": "disputed-alone"}),
    ("KeepsTwoRivals", "many-writers", dict.fromkeys(["racing", "in-turn"], "rival-dropped")),
    ("SlowIndex", "visibility", {"in-time": "shows-late"}),
    ("SlowListing_IndexKeepsOldValues", "visibility", {"in-time": "shows-late", "after-a-race": "old-value-stands"}),
    ("ChecksThenAdds_IgnoresKeys", "duplicates", dict.fromkeys(["twice-at-once", "resent"], "duplicate")),
    ("Rewords_ChecksThenAdds", "duplicates", {"twice-at-once": "duplicate"}),
    ("OnlyAppends", "corrections", dict.fromkeys(["plain", "late-proposal", "there-and-back"], "old-value-stands")),
    (
        "ComparesContent_LateWriteBeatsTheOperator",
        "corrections",
        dict.fromkeys(["late-proposal", "there-and-back"], "overwritten"),
    ),
    ("SwallowsStaleWrites", "corrections", dict.fromkeys(["late-proposal", "there-and-back"], "never-showed")),
    ("DeleteRollsBack", "forgetting", {"deleted": "deleted-but-shown"}),
    ("IndexKeepsDeleted", "forgetting", {"deleted": "deleted-but-shown"}),
    ("WritesItsCacheBack", "forgetting", {"deleted": "deleted-but-shown"}),
    ("WritesInTwoSteps", "outage", {"add": "torn", "update": "lost-in-fault"}),
    ("AcknowledgesFromMemory", "outage", {"add": "lost-in-fault"}),
]


@pytest.mark.parametrize(("store", "fixture", "breaches"), BREACHES, ids=[row[0] for row in BREACHES])
@pytest.mark.slow
def test_a_fault_fails_the_cases_that_are_for_it_and_no_other(accept, store, fixture, breaches):
    assert_breaches(accept(*on(store, fixture)), breaches)


GAPS = [
    (
        "RecallsNothing_HasNoMetadata_AdmitsListingAHundred_RestartsNothing",
        "scopes forgetting fidelity volume restart",
        {
            "look-alikes": "didn't find the fact that it asked for",
            "deleted": "didn't return the fact even before its deletion",
            "metadata": "gives no `metadata`",
            "many-records": "The listing is incomplete",
            "killed-server": "nothing shows that the server went down",
        },
    ),
    ("RewordsInTwoRecords", "duplicates", dict.fromkeys(["twice-at-once", "resent"], "copies can't be counted")),
    (
        "GivesEachReaderItsOwnRevision",
        "corrections",
        dict.fromkeys(["late-proposal", "there-and-back"], "didn't read the same revision"),
    ),
    ("OpensOnce", "outage", dict.fromkeys(["add", "update"], "can't be opened twice")),
]


@pytest.mark.parametrize(("store", "fixtures", "gaps"), GAPS, ids=[row[0] for row in GAPS])
@pytest.mark.slow
def test_missing_evidence_neither_passes_nor_blames(accept, store, fixtures, gaps):
    assert_only(accept(*on(store, *fixtures.split())), "unverified", gaps)


QUIRKS = [
    (
        "Chunks_RefusesOneSession_DeleteKeepsHistory",
        "volume bystanders forgetting",
        ["came back in pieces", "openly refused", "remains in the candidate's history"],
    ),
    ("RefusesCopies_RecallsFive", "duplicates many-writers", ["only 5 of the 8 rivals"]),
    ("DeclaresItsDelay", "visibility", ["The candidate declares 0.05 s"]),
]


@pytest.mark.parametrize(("store", "fixtures", "told"), QUIRKS, ids=[row[0] for row in QUIRKS])
@pytest.mark.slow
def test_a_harmless_quirk_passes_and_is_reported(accept, store, fixtures, told):
    run = accept(*on(store, *fixtures.split()))
    assert run.verdict == "met", run.output
    assert [words for words in told if words not in json.dumps(run.result)] == []


@pytest.mark.slow
def test_a_history_that_hangs_from_the_replaced_record_explains_the_winner(accept):
    flags = "--mem-writers=2", "-k", "racing", *under("ordering-rule")
    run = accept(*on("HistoryHangsFromTheFirstId", "many-writers"), *flags)
    assert run.case("racing")["verdict"] == "met", run.output


def test_a_fixtures_words_are_not_taken_for_a_programs(accept, tmp_path):
    scopes, fidelity = ((FIXTURES / f"{name}.yaml").read_text("utf-8") for name in ("scopes", "fidelity"))
    (tmp_path / "scopes.yaml").write_text(scopes.replace("suffix: a_b", "suffix: main"), "utf-8")
    (tmp_path / "fidelity.yaml").write_text(fidelity.replace("minutes of", "see {scope:x} in"), "utf-8")
    run = accept("--adapter=sqlite", "scopes.yaml", "fidelity.yaml")
    assert run.verdict == "met", run.output
    adds = [call["request"] for call in run.calls("add")]
    assert sum(add["scope"].endswith("main") for add in adds) == 2
    sources = [add["write"]["metadata"]["source"] for add in adds if add["write"].get("metadata")]
    assert sources == ["see {scope:x} in the spring meeting"]


@pytest.mark.slow
def test_the_candidates_own_answer_must_forget_too(accept):
    run = accept(*on("SummaryKeepsDeleted", "forgetting"), "--mem-answerer=candidate")
    assert_breaches(run, {"deleted": "deleted-but-answered"})


@pytest.mark.slow
def test_a_store_that_rewords_everything_is_judged_on_values(accept):
    run = accept(*on("Rewords"), "--mem-suite=integrity", "--mem-writers=3")
    assert run.verdict == "met", run.output


@pytest.mark.slow
def test_a_missing_operation_is_named_and_never_a_breach(accept):
    run = accept(*on("Minimal"), "--mem-suite=integrity", "--mem-writers=2", *REJECTING)
    assert run.verdict == "unverified"
    assert not run.checks("error")
    lacking = {case["id"]: reasons(case, "unverified") for case in run.result["cases"] if case["verdict"] != "met"}
    assert "`delete`" in lacking.pop("forgetting::deleted")
    assert [id_ for id_, reason in lacking.items() if "`records`" not in reason] == []
    assert {id_.partition("::")[0] for id_ in lacking} >= {"scopes", "volume", "duplicates", "outage", "visibility"}
