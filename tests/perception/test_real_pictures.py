"""What the defaults promise, on photographs that no model here was trained on."""

import shutil

from exgate.perception import Perception, Recipe, fit
from exgate.perception.data.datasets import load_dataset
from exgate.perception.evaluation.evaluate import evaluate


def test_the_shipped_model_sees_its_targets_and_little_else(data):
    eyes, dataset = Perception.load("cifar10"), load_dataset(data / "cifar10.npz", min_pictures=0)
    test = dataset.test.take(slice(0, None, 4))
    seen = eyes.decide(eyes.scores(test.pictures, list(dataset.categories))).seen
    present = dataset.membership.T[test.labels]
    for category in range(2):
        assert seen[~present[:, category], category].mean() <= 0.02
        assert seen[present[:, category], category].mean() >= 0.8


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
