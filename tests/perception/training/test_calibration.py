import numpy as np
import pytest

from exgate.perception import Recipe
from exgate.perception.runtime.card import Card, Network
from exgate.perception.runtime.decision import Decider
from exgate.perception.runtime.signals import Scores
from exgate.perception.training.calibration import Trials, calibrate
from exgate.perception.training.likeness import by_likeness

CATEGORIES = {"x": tuple("abc"), "y": tuple("def")}
MEMBERS = np.eye(2, dtype=bool).repeat(3, axis=1)


def simulated(seed, gates=(0, 0), count=4000):
    """A noisy network. `gates` is what its gates add to the true score, on clean and on overlaid pictures."""
    random = np.random.default_rng(seed)
    contents = np.eye(6, dtype=bool)[random.integers(6, size=count)]
    overlaid = np.arange(count) >= count // 2
    uncued = (2.5 * contents + random.normal(size=contents.shape)).astype(np.float32)
    gated = uncued + np.where(overlaid, gates[1], gates[0])[:, None] * contents + random.normal(size=contents.shape) / 2
    likeness = (0.5 * contents + random.normal(0, 0.12, contents.shape)).astype(np.float32)
    scores = Scores(("x", "y"), uncued, likeness, gated[:, None].repeat(2, axis=1).astype(np.float32))
    return Trials(scores, contents, overlaid, np.ones((count, 2), bool))


def card_for(trials):
    network = Network(backbone="", design={}, gate_kind="gain", gate_layers=())
    likeness = trials.scores.likeness
    familiarity = by_likeness(np.where(trials.contents, -1, likeness).max(1), likeness[trials.contents])
    calibration = calibrate(trials, MEMBERS, Recipe(), None, familiarity)
    return Card(classes=tuple("abcdef"), categories=CATEGORIES, side=8, network=network, calibration=calibration)


@pytest.mark.parametrize("attention", ["gated", "masked", "none"])
def test_false_alarms_on_fresh_pictures_follow_the_rate_that_is_set(attention):
    card, fresh = card_for(simulated(0)), simulated(1, count=40_000)
    absent = ~fresh.present(MEMBERS)

    def false_alarms(rate):
        return Decider(card, rate, strangers=0.5).cued(fresh.scores, attention).seen[absent].mean()

    assert false_alarms(0.002) < 0.004
    assert false_alarms(0.002) < false_alarms(0.02) < 0.026


def test_probabilities_come_true_as_often_as_they_say():
    fresh = simulated(1, count=40_000)
    decisions = Decider(card_for(simulated(0))).cued(fresh.scores, "gated")
    right = np.take_along_axis(fresh.contents, decisions.guess, 1)
    for said, happened in [(decisions.presence, fresh.present(MEMBERS)), (decisions.named, right)]:
        quarter = np.digitize(said, (0.25, 0.5, 0.75)).ravel()
        calibration_error = np.abs(np.bincount(quarter, (said - happened).ravel())).sum() / said.size
        assert calibration_error < 0.02


def test_objects_of_no_class_are_seldom_seen():
    random = np.random.default_rng(2)
    uncued, likeness = (random.normal(0, spread, (5000, 6)).astype(np.float32) for spread in (1, 0.12))
    decider = Decider(card_for(simulated(0)))
    assert decider.uncued(Scores((), uncued, likeness, uncued[:, :0, None])).seen.mean() < 0.07
    assert decider.uncued(simulated(1).scores).seen.mean() > 0.7


@pytest.mark.parametrize(
    ("gates", "kept"),
    [((0, 2), True), ((0, 0), False), ((-1, -1), False), ((-6, 6), False)],
    ids=["help in clutter", "only noise", "harm", "help in clutter at the cost of clean pictures"],
)
def test_gates_are_kept_only_when_they_help_and_do_no_harm(gates, kept):
    trials = simulated(0, (gates[0] or gates[1] / 4, gates[1]))
    assert card_for(trials).calibration.gated.uses_gates == kept


def test_each_category_has_an_even_prior_of_its_own():
    def skewed(seed):
        trials = simulated(seed)
        trials.scores.uncued[:, :3] += 1.5  # as a network does that met x far more often
        return trials

    fresh = skewed(1)
    presence = Decider(card_for(skewed(0))).cued(fresh.scores, "masked").presence
    assert presence.mean(0) == pytest.approx(fresh.present(MEMBERS).mean(0), abs=0.01)
