import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from exgate.perception.evaluation import conditions
from exgate.perception.evaluation.trials import plan_trials


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(1, 4), st.integers(2, 6), st.integers(0, 999))
def test_a_cue_is_right_or_wrong_about_the_whole_picture(categories, classes, seed):
    random = np.random.default_rng(seed)
    members = random.random((categories, classes)) < 0.4
    labels = random.integers(-1, classes, 20)
    plain, mixed = (plan_trials(labels, np.zeros(20, int), members, overlay=on, seed=seed) for on in (False, True))
    for picture, label in enumerate(labels):
        own = plain.picture == picture
        assert plain.right[own].sum() == (label >= 0 and members[:, label].any())
        assert plain.wrong[own].sum() == (label >= 0 and not members[:, label].all())
    assert np.array_equal(mixed.right, members[mixed.cue, labels[mixed.picture]])
    assert not members[mixed.cue, labels[mixed.partner]].any()
    assert (labels[mixed.partner] >= 0).all()
    assert (labels[mixed.partner] != mixed.label).all()
    assert set(zip(mixed.picture, mixed.cue, strict=True)) <= set(zip(plain.picture, plain.cue, strict=True))


def test_two_categories_give_overlaid_trials_under_both_cues():
    members = np.array([[1, 1, 0, 0], [0, 0, 1, 1]], bool)
    trials = plan_trials(np.arange(4), np.zeros(4, int), members, overlay=True, seed=0)
    assert (trials.right.sum(), trials.wrong.sum()) == (4, 4)
    assert trials.partner[trials.wrong].tolist() == [1, 0, 3, 2]


def test_the_conditions_are_as_strong_as_documented():
    picture, random = np.full((64, 64, 3), 100, np.uint8), np.random.default_rng(0)
    assert (conditions.overlaid(picture, picture + 150) == 175).all()
    assert (conditions.occluded(picture, random) != picture).mean() == 0.25
    assert 19.5 < conditions.noisy(picture, random).std() < 20.5
    assert (picture == 100).all()
