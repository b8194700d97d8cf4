import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from exgate.perception import Perception, read_card
from exgate.perception.data.datasets import load_dataset


@pytest.fixture
def blots(tmp_path):
    """Smooth random pictures, labelled with the shipped model's classes and one more."""
    classes = [*read_card("cifar10").classes, "teapot"]
    pictures = np.random.default_rng(0).integers(256, size=(22, 4, 4, 3), dtype=np.uint8)
    np.savez(tmp_path / "blots.npz", x=pictures, y=classes * 2)
    return tmp_path / "blots.npz"


def test_json_and_plots(exgate, blots, tmp_path):
    arguments = ("eval", "cifar10", blots, "--condition", "clean", "--threads", 1, "--out", tmp_path / "out", "--json")
    outcome = exgate(*arguments)
    report = json.loads(outcome.out, parse_constant=pytest.fail)
    assert (outcome.status, report["pictures"], report["unknown_pictures"]) == (0, 20, 2)
    assert list(report["conditions"]["clean"]["methods"]) == ["uncued", "masked", "gated", "gates_only"]
    assert "teapot" in outcome.err
    assert json.loads((tmp_path / "out/results.json").read_text()) == report
    assert [np.asarray(Image.open(path)).std() > 10 for path in (tmp_path / "out").glob("*.png")] == [True] * 3
    assert "--force" in exgate(*arguments).err


def test_the_table_needs_neither_pytorch_nor_matplotlib(blots):
    code = "import sys; sys.modules.update(torch=None, matplotlib=None); from exgate.cli import main; main()"
    arguments = ["eval", "cifar10", blots, "--condition", "overlaid", "--threads", "1"]
    shown = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True).stdout
    assert shown.splitlines()[2].split() == ["OVERLAID", "uncued", "masked", "gated", "gates", "only"]
    assert "hits at 2% false alarms" in shown


@pytest.mark.parametrize(("method", "attention"), [("gated", "gated"), ("masked", "masked"), ("uncued", "none")])
def test_the_figures_are_those_of_seeing_each_picture(exgate, data, tmp_path, method, attention):
    cifar = load_dataset(data / "cifar10.npz")
    test = cifar.test.take(slice(None, None, 50))
    np.savez(tmp_path / "some.npz", x=test.pictures, y=test.labels, classes=cifar.classes)
    outcome = exgate("eval", "cifar10", tmp_path / "some.npz", "--condition", "clean", "--threads", 1, "--json")
    figures = json.loads(outcome.out)["conditions"]["clean"]["methods"][method]

    eyes = Perception.load("cifar10", attention=attention, threads=1)
    names = [cifar.classes[label] for label in test.labels]
    cues = [sorted(cifar.categories, key=lambda cue: name not in cifar.categories[cue]) for name in names]
    right, wrong = zip(*(eyes.see(*look)[:2] for look in zip(test.pictures, cues, strict=True)), strict=True)
    assert figures["right_cue"]["accuracy"]["value"] == np.mean(np.array([one.guess for one in right]) == names)
    assert figures["right_cue"]["seen"]["value"] == np.mean([one.status == "seen" for one in right])
    assert figures["wrong_cue"]["seen"]["value"] == np.mean([one.status == "seen" for one in wrong])
    area = roc_auc_score([1] * 200 + [0] * 200, [one.presence for one in right + wrong])
    assert figures["detection"]["auroc"]["value"] == pytest.approx(area, abs=1e-3)
