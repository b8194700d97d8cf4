"""What the defaults promise, on photographs that no model here was trained on."""

import shutil

import numpy as np

from benchmarks.perception.cifar10 import kept_for_the_test
from exgate.perception import Perception, Recipe, fit
from exgate.perception.data.datasets import Dataset, load_dataset
from exgate.perception.data.splits import Split
from exgate.perception.evaluation.evaluate import evaluate
from tests.perception.shapes import QUICK, draw, write_folders


def test_the_shipped_model_sees_its_targets_and_little_else(data):
    eyes, dataset = Perception.load("cifar10"), load_dataset(data / "cifar10.npz", min_pictures=0)
    test = dataset.test.take(slice(0, None, 4))
    seen = eyes.decide(eyes.scores(test.pictures, list(dataset.categories))).seen
    present = dataset.membership.T[test.labels]
    for category in range(2):
        assert seen[~present[:, category], category].mean() <= 0.02
        assert seen[present[:, category], category].mean() >= 0.8


def test_the_shipped_model_refuses_classes_that_neither_of_its_networks_met(data):
    eyes, dataset = Perception.load("cifar10"), load_dataset(data / "cifar100.npz", min_pictures=0)
    strangers = dataset.test.take(kept_for_the_test(dataset)[dataset.test.labels]).pictures
    scores = eyes.scores(strangers, list(eyes.categories))
    assert eyes.decide(scores).seen.any(1).mean() <= 0.1
    assert eyes.decide_uncued(scores).seen.mean() <= 0.1


def test_an_examiner_learns_from_other_things_and_stays_with_its_model(data, tmp_path):
    hundred = load_dataset(data / "cifar100.npz", min_pictures=0).test
    others = Dataset(
        tuple("abcdefgh"), {}, hundred.take(hundred.labels < 8), Split.of(hundred.pictures[:0], hundred.labels[:0])
    )
    pictures, recipe = write_folders(tmp_path / "pictures", 40), Recipe(**QUICK | {"epochs": 8}, gates=False)
    fit(pictures, tmp_path / "model", recipe, others=others)
    assert (tmp_path / "model" / "examiner.onnx").stat().st_size < 4_000_000

    eyes, random = Perception.load(tmp_path / "model", runtime="torch"), np.random.default_rng(5)
    discs = eyes.see_many([draw("red", random) for _ in range(20)], "warm")
    photographs = eyes.see_many(hundred.take(hundred.labels >= 8).pictures[::100], eyes.categories)
    assert np.mean([percepts[0].status == "seen" for percepts in discs]) >= 0.8
    assert np.mean([any(one.status == "seen" for one in percepts) for percepts in photographs]) <= 0.1

    fit(pictures, tmp_path / "model", Recipe(**QUICK, gates=False), overwrite=True)
    assert not (tmp_path / "model" / "examiner.onnx").exists()


def test_the_default_backbone_learns_a_few_objects_and_refuses_the_others(data, tmp_path):
    source = load_dataset(data / "caltech101_subset")
    images = data / "caltech101_subset" / "images"
    for category, classes in list(source.categories.items())[:3]:
        for name in classes[:2]:
            (tmp_path / "few" / category / name).mkdir(parents=True)
            for picture in sorted((images / category / name).iterdir())[:30]:
                shutil.copy(picture, tmp_path / "few" / category / name)
    fit(tmp_path / "few", tmp_path / "model", Recipe(gates=False))

    clean = evaluate(Perception.load(tmp_path / "model"), source, conditions=["clean"], limit=300).conditions["clean"]
    gated = clean.methods["gated"]
    assert clean.no_cue.naming.accuracy.value >= 0.93
    assert gated.right_cue.seen.value >= 0.8
    assert gated.wrong_cue.seen.value <= 0.05
    assert gated.unknown_rejected.value >= 0.9


def test_gates_on_a_frozen_hub_network_help_with_overlaid_photographs(data, tmp_path):
    dataset = load_dataset(data / "caltech101_subset")
    fit(dataset, tmp_path / "model", Recipe(backbone="resnet18.a1_in1k", side=64))
    report = evaluate(Perception.load(tmp_path / "model"), dataset, conditions=["overlaid"], limit=900)
    assert report.conditions["overlaid"].gated_over_masked.low > 0
