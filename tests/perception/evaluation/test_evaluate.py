"""Evaluates scripted eyes whose every answer is known. A picture of class k has a bright row k."""

from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from exgate.errors import InputError
from exgate.perception.data.datasets import Dataset
from exgate.perception.data.pictures import read_picture
from exgate.perception.data.splits import Split
from exgate.perception.evaluation import metrics
from exgate.perception.evaluation.evaluate import evaluate
from exgate.perception.evaluation.table import format_report
from exgate.perception.runtime.decision import Decisions
from exgate.perception.runtime.signals import Scores, membership

ROWS = ("cat", "dog", "car", "van", "oak", "elm", "moon")


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(metrics, "RESAMPLES", 20)


class Eyes:
    """Takes every dog for a van, unless gated for pets. It is always 90% sure."""

    classes = ROWS[:6]
    prepare = staticmethod(read_picture)

    def __init__(self, trained_on=()):
        self.categories = {"pets": ROWS[:2], "motors": ROWS[2:4], "trees": ROWS[4:6]}
        calibration = SimpleNamespace(gated=SimpleNamespace(uses_gates=True))
        self.card = SimpleNamespace(
            classes=self.classes, categories=self.categories, side=8, trained_on=trained_on, calibration=calibration
        )

    def scores(self, pictures, cues=()):
        true = pictures[:, :6].mean(axis=(2, 3)) / 255
        uncued = true.copy()
        uncued[:, 3], uncued[:, 1] = true[:, 3] + true[:, 1], -1
        gated = np.array([true if cue == "pets" else uncued for cue in cues]).reshape(-1, *true.shape)
        return Scores(tuple(cues), uncued, true, gated.swapaxes(0, 1))

    def decide(self, scores, attention):
        cued = membership(self.classes, {cue: self.categories[cue] for cue in scores.cues})
        logits = scores.gated if attention == "gated" else scores.uncued[:, None].repeat(len(cued), 1)
        inside = np.where(cued, logits, -9)
        return self.decisions((logits if attention == "none" else inside).argmax(2), inside.max(2))

    def decide_uncued(self, scores):
        return self.decisions(scores.uncued.argmax(1), scores.uncued.max(1))

    def decisions(self, guess, level):
        sure = np.full(guess.shape, 0.9)
        return Decisions(
            seen=level > 0.3,
            unknown=level > 9,
            guess=guess,
            confidence=sure,
            presence=level,
            familiarity=level,
            named=sure,
        )


def dataset(*classes, each=10):
    """Lists the classes in another order than the model's."""
    labels = np.repeat(np.arange(len(classes)), each)
    pictures = np.random.default_rng(0).integers(9, size=(len(labels), 8, 8, 3), dtype=np.uint8)
    pictures[np.arange(len(labels)), [ROWS.index(classes[label]) for label in labels]] = 255
    split = Split.of(pictures, labels)
    return Dataset(classes, {}, split, split.take([]))


def test_each_figure_is_what_the_script_implies():
    report = evaluate(Eyes(), dataset("van", "moon", "oak", "dog", "cat"))
    assert (report.pictures, report.unknown_pictures) == (40, 10)
    assert list(report.conditions) == ["clean", "overlaid", "occluded", "noisy"]
    clean = report.conditions["clean"]
    right = {name: cued.right_cue for name, cued in clean.methods.items()}
    assert [naming.accuracy.value for naming in right.values()] == [0.75, 0.75, 1, 1]
    assert [naming.isolation.value for naming in right.values()] == [0.75, 1, 1, 1]
    assert [naming.seen.value for naming in right.values()] == [0.75, 0.75, 1, 1]
    assert clean.gated_over_masked.value == 0.25
    assert clean.methods["masked"].wrong_cue.isolation.value == 0
    assert clean.methods["uncued"].wrong_cue.accuracy.value == 0.75
    false_alarms = clean.methods["gated"].wrong_cue.seen.value  # the dogs that were asked about motors
    assert 0 < false_alarms < 0.25
    assert clean.methods["gated"].calibration.error.value == pytest.approx(abs(0.9 - (1 - false_alarms / 2)))
    assert clean.methods["gated"].unknown_rejected.value == 1
    assert clean.methods["gates_only"].unknown_rejected.value < 0.5
    assert (clean.no_cue.naming.trials, clean.no_cue.naming.accuracy.value) == (40, 0.75)
    assert clean.no_cue.known_kept.hits_at["0.05"].value == 1
    assert "moon" in report.notes[0]
    assert " 75.0 (59.8, 85.8)" in format_report(report)


def test_a_cue_picks_its_object_out_of_an_overlay():
    overlaid = evaluate(Eyes(), dataset("cat", "car", "oak"), conditions=["overlaid"]).conditions["overlaid"]
    assert overlaid.methods["masked"].right_cue.accuracy.value == 1
    assert 0.2 < overlaid.methods["uncued"].right_cue.accuracy.value < 0.8
    assert overlaid.methods["masked"].wrong_cue.seen.value == 0
    assert overlaid.methods["masked"].detection.hits_at["0.01"].value == 1


def test_the_seed_fixes_the_report():
    first, again, other = (evaluate(Eyes(), dataset("cat", "dog", "van"), seed=seed) for seed in (1, 1, 2))
    assert first == again
    assert first.conditions != other.conditions


def test_pictures_that_were_trained_on_are_left_out():
    data = dataset("cat", "car")
    prints = data.train.fingerprints.tolist()
    assert evaluate(Eyes(prints[:15]), data, conditions=["clean"]).pictures == 5
    with pytest.raises(InputError, match="trained on every one"):
        evaluate(Eyes(prints), data)
    assert "too good" in evaluate(Eyes(prints), data, conditions=["clean"], include_trained=True).notes[0]


def test_a_limit_keeps_each_class_its_share():
    report = evaluate(Eyes(), dataset("cat", "dog", each=30), conditions=["clean"], limit=8)
    assert report.pictures == 8
    assert report.conditions["clean"].no_cue.naming.accuracy.value == 0.5


def test_a_folder_of_unknown_objects_is_cued_with_what_they_resemble(tmp_path):
    for number, picture in enumerate(dataset("moon", "oak", "car", "elm", each=1).train.pictures):
        Image.fromarray(picture).save(tmp_path / f"{number}.png")
    report = evaluate(Eyes(), dataset("cat"), conditions=["clean"], unknown=tmp_path)
    assert report.conditions["clean"].methods["masked"].unknown_rejected.value == 0.25


def test_one_picture_gives_what_it_can():
    report = evaluate(Eyes(), dataset("cat", each=1))
    assert "overlaid" not in report.conditions
    assert report.conditions["clean"].no_cue.unknown_rejected is None
    assert "unknown objects" not in format_report(report)


def test_data_of_other_classes_and_a_misspelt_condition_are_refused():
    with pytest.raises(InputError, match="The pictures show moon; the model knows cat, dog"):
        evaluate(Eyes(), dataset("moon"))
    with pytest.raises(InputError, match="Did you mean 'noisy'"):
        evaluate(Eyes(), dataset("cat"), conditions=["noise"])
