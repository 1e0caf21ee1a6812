"""What every stand-in decides, from the text that it is told and the memories that its prompt shows."""

import pytest

from memaccept.candidates.statements import Decision, between, decide, statements

MORGAN = "Project Lantern's review contact is Morgan."
CASEY = "Project Lantern's review contact is Casey."
LISBON = "Project Lantern's launch city is Lisbon."
AMBER = "The Harbour depot's gate colour is amber."


def test_a_statement_has_a_subject_an_attribute_and_a_value_and_no_token():
    [told] = statements(f"{MORGAN} [ref bgkgkwxd]")
    assert (told.text, told.subject, told.attribute) == (MORGAN, "Project Lantern", "review contact")
    assert told.value == "Morgan"


@pytest.mark.parametrize(
    ("told", "stored", "decisions"),
    [
        (MORGAN, {}, [("add", "", MORGAN)]),
        (MORGAN, {"1": MORGAN}, [("keep", "1", MORGAN)]),
        (CASEY, {"1": MORGAN}, [("update", "1", CASEY)]),
        (LISBON, {"1": MORGAN}, [("update", "1", f"{MORGAN} {LISBON}")]),
        (CASEY, {"1": f"{MORGAN} {LISBON}"}, [("update", "1", f"{LISBON} {CASEY}")]),
        (AMBER, {"1": MORGAN}, [("add", "", AMBER), ("keep", "1", MORGAN)]),
        (CASEY, {"1": MORGAN, "2": MORGAN}, [("update", "1", CASEY), ("delete", "2", MORGAN)]),
    ],
)
def test_one_memory_is_kept_for_a_subject_with_its_newest_values(told, stored, decisions):
    assert decide(told, stored, merge=True) == [Decision(*each) for each in decisions]


def test_without_merging_another_attribute_gets_a_memory_of_its_own():
    assert decide(LISBON, {"1": MORGAN}, merge=False) == [Decision("add", "", LISBON), Decision("keep", "1", MORGAN)]


def test_a_prompts_examples_are_passed_over_and_an_unknown_prompt_is_not_guessed_at():
    assert between("<a>example</a> <a> real </a>", "<a>", "</a>") == "real"
    with pytest.raises(ValueError, match="no part between"):
        between("a prompt of another release", "<a>", "</a>")


def test_filler_is_no_fact_and_a_sentence_without_spaces_is_kept_whole():
    told = "Item1: Nothing was added. Item2: Nothing was added. 白鹭仓库的负责人是张伟。"
    assert [(each.action, each.text) for each in decide(told, {}, merge=True)] == [("add", "白鹭仓库的负责人是张伟。")]
