from dataclasses import replace

import numpy as np
import pytest

from exgate.perception.saliency import Saliency
from exgate.perception.saliency.evaluation.evaluate import Elsewhere, evaluate
from exgate.perception.saliency.fixations import FixationTable, read_fixations


class Colour:
    def __init__(self, channel):
        self.channel = channel

    def map(self, frame, size=None):
        return (frame[..., self.channel] == 255) + 0.001


def test_the_right_model_and_the_viewers_beat_the_prior_and_the_wrong_model_does_not(study):
    report = evaluate({"red": Colour(0), "blue": Colour(2)}, read_fixations(study))
    assert (report.split, report.pictures, report.fixations) == ("test", 6, 54)
    nss = {name: scores["nss"] for name, scores in report.scores.items()}
    assert nss["red"].value == pytest.approx(np.sqrt(96 * 128 / 15**2 - 1))
    assert nss["other viewers"].low > 5
    assert max(nss["blue"].value, nss["centre prior"].value) < 1
    assert report.scores["centre prior"]["information_gain"].value == 0


def test_a_pictures_own_fixations_reach_neither_its_prior_nor_its_negatives(study):
    first, second = read_fixations(study).viewings[:2]
    here, there = replace(first, points=np.full((9, 2), 10.0)), replace(second, points=np.full((9, 2), 80.0))
    truth = Elsewhere([here, there]).truth(here, 0.03)
    assert truth.prior[10, 10] == pytest.approx(truth.prior.min())
    assert set(np.concatenate(truth.elsewhere)) == {80}


def test_viewers_who_disagree_get_no_credit_from_their_own_fixations(study):
    apart = {"points": np.array([[10.0, 10], [80, 110]]), "subjects": np.array([0, 1])}
    first, second = read_fixations(study).viewings[:2]
    table = FixationTable([replace(first, **apart, split="test"), second], [])
    agreement = evaluate({}, table).scores["other viewers"]
    assert agreement["nss"].value < 1
    assert agreement["cc"].value < 0.1


def test_the_shipped_model_on_osie(data):
    viewings = read_fixations(data / "osie").viewings
    pooled = FixationTable([replace(one, subjects=0 * one.subjects) for one in viewings], [])  # agreement is slow
    scores = evaluate({"osie": Saliency.load()}, pooled).scores
    assert scores["osie"]["nss"].value > 3.1
    assert scores["osie"]["cc"].value > 0.72
    assert 0.8 < scores["centre prior"]["nss"].value < 1
