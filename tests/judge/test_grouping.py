"""From the symptoms of a whole run to its findings."""

from random import Random

import pytest

from memaccept.judge.findings.causes import Cause, Symptom
from memaccept.judge.findings.effects import EFFECTS
from memaccept.judge.findings.grouping import Grouping, possible_ids


def written(effect, *circumstances):
    symptom = Symptom(EFFECTS[effect], frozenset(circumstances))
    return Cause(symptom, symptom)


def generated(effect, *circumstances, earlier=()):
    symptom = Symptom(EFFECTS[effect], frozenset(circumstances), is_generated=True, earlier=frozenset(earlier))
    return Cause(symptom, symptom)


def following(cause, effect):
    return cause._replace(own=cause.first._replace(effect=EFFECTS[effect]))


def ids(*causes):
    grouping = Grouping(causes)
    return sorted({grouping.of(cause).id for cause in causes})


STORED_REFUSAL = written("refusals-take-effect", "old-base")
WRONG_ACTOR = generated("actors-are-changed", "repeated-text", earlier=["old-base"])


def test_a_generated_program_may_show_only_what_follows_from_a_known_fault():
    assert ids(WRONG_ACTOR) == ["actors-are-changed-with-a-repeated-text"]
    assert ids(STORED_REFUSAL, WRONG_ACTOR) == ["refusals-take-effect"]


def test_a_waiver_of_the_known_fault_covers_that_program_before_the_run_has_ended():
    assert "refusals-take-effect" in possible_ids(WRONG_ACTOR)
    assert "refusals-take-effect" not in possible_ids(generated("actors-are-changed", "repeated-text"))


@pytest.mark.parametrize(
    "by_itself",
    [written("actors-are-changed", "repeated-text", "old-base"), generated("actors-are-changed", "repeated-text")],
    ids=["in a written case", "in a program without what the known fault takes"],
)
def test_an_effect_that_also_shows_by_itself_is_a_second_finding(by_itself):
    both = ["actors-are-changed-with-a-repeated-text", "refusals-take-effect"]
    assert ids(STORED_REFUSAL, WRONG_ACTOR, by_itself) == both


def test_a_fault_that_passes_explains_only_what_was_seen_to_follow_from_it():
    cut, lost = written("texts-are-changed", "size"), generated("writes-are-lost", "size")
    assert ids(cut, lost) == ["texts-are-changed-when-long", "writes-are-lost-when-long"]
    assert ids(cut, following(cut, "writes-are-lost"), lost) == ["texts-are-changed-when-long"]


def test_a_fault_that_takes_nothing_special_goes_unseen_only_behind_a_repeated_text():
    known = written("old-values-stand")
    assert ids(known, generated("metadata-is-changed", "repeated-text")) == ["old-values-stand"]
    assert ids(known, generated("metadata-is-changed", "batch")) == [
        "metadata-is-changed-in-a-batch",
        "old-values-stand",
    ]


@pytest.mark.parametrize(
    ("known", "effect"),
    [
        (STORED_REFUSAL, "writes-cross-scopes"),
        (written("updates-overwrite-unseen", "old-base"), "texts-are-changed"),
        (written("repeats-are-stored-twice", "repeated-text"), "writes-are-lost"),
    ],
    ids=["a leak", "damage beside an overwrite", "a loss beside a harmless fault"],
)
def test_some_effects_are_never_put_down_to_a_fault_that_went_unseen(known, effect):
    assert len(ids(known, following(known, effect), generated(effect, "old-base", "repeated-text"))) == 2


def test_a_text_that_nobody_wrote_may_be_one_that_the_store_is_known_to_alter():
    altered = written("texts-are-changed", "special-text")
    assert len(ids(altered, generated("records-are-invented", earlier=["special-text"]))) == 1
    assert len(ids(altered, written("records-are-invented"))) == 2


def test_a_lag_does_not_explain_a_loss_that_outlasted_a_second_look():
    assert ids(written("reads-lag", "crowd"), generated("writes-are-lost", "crowd")) == [
        "reads-lag-in-a-crowd",
        "writes-are-lost-in-a-crowd",
    ]


KINDRED = ["writes-are-lost", "updates-overwrite-unseen", "old-values-stand", "old-values-come-back", "reads-lag"]
KINDRED += ["resolutions-do-not-hold", "updates-undo-deletions", "refusals-take-effect", "facts-vanish-later"]
SOME_CIRCUMSTANCES = ["concurrent", "old-base", "changed-back", "fault", "repeated-text", "other-records", "size"]


def random_causes(random):
    def some():
        return frozenset(random.sample(SOME_CIRCUMSTANCES, random.randrange(4)))

    def symptom():
        effect, lag = EFFECTS[random.choice(KINDRED)], random.choice([None, EFFECTS["reads-lag"]])
        in_a_written_case = Symptom(effect, some() | effect.inherent, lag if effect is not lag else None)
        return random.choice([in_a_written_case, in_a_written_case._replace(is_generated=True, earlier=some())])

    firsts = [symptom() for _ in range(random.randint(1, 8))]
    return [*(Cause(each, each) for each in firsts), *(Cause(symptom(), each) for each in firsts[:2])]


def test_any_symptoms_come_to_findings_that_have_an_example_and_do_not_depend_on_their_order():
    for seed in range(2000):
        causes = random_causes(Random(seed))
        grouping, backwards = Grouping(causes), Grouping(causes[::-1])
        groups = {cause: grouping.of(cause) for cause in causes}
        with_an_example = {group for cause, group in groups.items() if cause.own.effect is group.effect}
        assert with_an_example == set(groups.values()), seed
        assert groups == {cause: backwards.of(cause) for cause in causes}, seed
