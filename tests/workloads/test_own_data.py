"""The buyer's own facts, a crowd and erasure, end to end."""

import pytest

from memaccept import fixtures
from support.running import accept, cli

FACTS = """text,question,correction
Dana's desk is on the third floor.,Where is Dana's desk?,Dana's desk is on the fifth floor.
Die Rechnung geht nach Köln.,Wohin geht die Rechnung?,
Invoices are paid monthly.,When are invoices paid?,
上海办事处的负责人是林岚。,谁负责上海办事处？,
Visitors park for free.,Do visitors pay to park?,
Nobody asks about this.,,
"""
ERASURE = str(fixtures.shipped()["erasure"])


def own_data(folder, store, *flags, policy=""):
    (folder / "facts.csv").write_text(FACTS)
    if policy:
        (folder / "policy.yaml").write_text(f"kind: policy\nformat: 1\nname: ours\nextends: keep-conflict\n{policy}\n")
        flags += ("--mem-policy=policy.yaml",)
    adapter = f"support.own_data_stores:{store}" if store else "sqlite"
    return accept(folder, f"--adapter={adapter}", *flags)


def alone(folder, store, *flags, **more):
    return own_data(folder, store, str(fixtures.OWN_DATA), *flags, **more)


def entry(run, guarantee):
    return next(each for each in run.result["guarantees"] if each["id"] == guarantee)


def findings(run):
    return [each["id"] for each in run.result["findings"]]


def test_facts_are_stored_as_written_asked_corrected_and_deleted_among_a_crowd(tmp_path):
    policy = "min_recall: 1\nmax_recall_seconds: 30"
    run = alone(tmp_path, "", "--mem-facts=facts.csv", "--mem-crowd=250", policy=policy)
    assert run.verdict == "met"
    questions = entry(run, "questions-find-facts")
    assert (questions["verdict"], questions["required"], questions["found"], questions["asked"]) == ("met", True, 5, 5)
    assert {entry(run, name)["verdict"] for name in ("rivals-are-kept", "calls-stay-quick")} == {"met"}
    assert "Die Rechnung geht nach Köln." in [call["request"]["write"]["text"] for call in run.calls("add")]
    assert [size["records"] for size in run.result["own_data"]["sizes"]] == [16, 116, 266]
    again = {each["change"]: (each["rank"], each["old_value"]) for each in run.result["own_data"]["after_changes"]}
    assert again == {"corrected": (1, ""), "deleted": (None, "")}
    assert "reproduced" in cli(tmp_path, "verify", run.bundle).output
    assert "changed" not in cli(tmp_path, "verify", run.bundle).output


def test_a_miss_of_the_buyers_questions_counts_under_no_other_guarantee(tmp_path):
    run = alone(tmp_path, "", "--mem-facts=example")
    assert (run.verdict, findings(run), run.result["findings"][0]["kind"]) == (
        "not-met",
        ["questions-miss-facts"],
        "gap",
    )
    assert [each["id"] for each in run.result["guarantees"] if each["verdict"] in ("not-met", "unverified")] == [
        "questions-find-facts"
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("store", "flag", "policy", "verdict", "found"),
    [
        ("RecallsOldValues", "--mem-facts=facts.csv", "", "not-met", ["recall-is-outdated-beside-other-records"]),
        ("Rewords", "--mem-facts=facts.csv", "", "met", []),
        ("RewordsAndGivesNoId", "--mem-facts=facts.csv", "", "unverified", []),
        ("SearchesOnlyTheNewest", "--mem-crowd=150", "", "not-met", ["recall-misses-facts-in-a-crowd"]),
        ("OverwritesInAFullScope", "--mem-crowd=150", "", "not-met", ["updates-overwrite-unseen-in-a-crowd"]),
        ("DropsBatches", "--mem-crowd=150", "", "unverified", []),
        ("SlowWhenFull", "--mem-crowd=100", "max_recall_seconds: 0.25", "not-met", ["calls-are-slow"]),
    ],
)
def test_a_store_gets_what_it_deserves_for_facts_or_a_crowd(tmp_path, store, flag, policy, verdict, found):
    run = alone(tmp_path, store, flag, policy=policy)
    assert (run.verdict, findings(run)) == (verdict, found)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("store", "policy", "verdict", "erasure"),
    [
        ("Erases", "require: deleted-is-erased", "met", "met"),
        ("Compresses", "require: deleted-is-erased", "unverified", "unverified"),
        ("KeepsAJournal", "require: deleted-is-erased", "not-met", "not-met"),
        ("KeepsAJournal", "", "met", "not-met"),
    ],
)
def test_erasure_is_judged_always_and_counts_where_it_is_required(tmp_path, store, policy, verdict, erasure):
    """The bundle lies in the data folder."""
    run = own_data(
        tmp_path, store, ERASURE, f"--adapter-option=folder={tmp_path}", "--mem-data-folder=.", policy=policy
    )
    assert (run.verdict, entry(run, "deleted-is-erased")["verdict"]) == (verdict, erasure)
    named = [(each["id"], each["counts"], "`journal.log`" in each["example"]) for each in run.result["findings"]]
    assert named == ([("deleted-text-is-on-disk", bool(policy), True)] if erasure == "not-met" else [])


@pytest.mark.slow
@pytest.mark.parametrize("policy", ["require: [deleted-is-erased]", "max_write_seconds: 1"])
def test_a_run_that_does_not_try_what_the_policy_names_is_unverified(tmp_path, policy):
    run = own_data(tmp_path, "", "--mem-rounds=0", policy=policy)
    assert run.verdict == "unverified"
    assert "The policy requires" in run.result["conclusion"]
