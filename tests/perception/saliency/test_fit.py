import json

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_model

from exgate.perception.saliency import Saliency, fit_saliency
from exgate.perception.saliency.card import Recipe
from exgate.perception.saliency.evaluation.evaluate import evaluate
from exgate.perception.saliency.fixations import FixationTable, read_fixations
from exgate.perception.training import loop
from tests.perception.saliency.spots import spotted


@pytest.fixture(scope="module")
def backbones(tmp_path_factory):
    """Tiny ones with random weights, which are enough to tell red from blue."""
    folder = tmp_path_factory.mktemp("backbones")
    torch.manual_seed(0)
    for name in ("test_resnet", "test_vit"):
        (folder / name).mkdir()
        save_model(timm.create_model(name), folder / name / "model.safetensors")
        config = {"architecture": name, "fixed_input_size": name == "test_vit"}
        (folder / name / "config.json").write_text(json.dumps(config))
    return folder


def recipe(backbones, **choices):
    return Recipe(**{"backbone": str(backbones / "test_resnet"), "side": 64, "epochs": 1} | choices)


@pytest.mark.parametrize("architecture", ["deepgaze", "salicon", "deepfix", "mrcnn"])
def test_each_architecture_beats_the_centre_prior_on_osie(data, tmp_path, architecture):
    table = read_fixations(data / "osie")
    few = FixationTable(table.split("train")[:48] + table.split("val")[:16], [])
    fit_saliency(few, tmp_path / "model", Recipe(architecture=architecture, layers=9, side=192, epochs=1, flip=False))
    scores = evaluate({"model": Saliency.load(tmp_path / "model")}, few).scores
    assert scores["model"]["nss"].low > scores["centre prior"]["nss"].high


def test_a_transformer_trains_and_its_model_takes_any_shape(study, backbones, tmp_path):
    fit_saliency(study, tmp_path / "model", recipe(backbones, backbone=str(backbones / "test_vit"), layers=1, side=128))
    picture, x, y = spotted(np.random.default_rng(5))
    density = Saliency.load(tmp_path / "model").map(picture.repeat(3, axis=0))
    assert np.unravel_index(density.argmax(), density.shape) == pytest.approx((3 * y, x), abs=24)


def test_a_killed_fit_goes_on_to_the_same_model_and_a_cache_changes_nothing(study, backbones, tmp_path, monkeypatch):
    quick, steps = recipe(backbones, architecture="salicon", layers=6, tuned=1, epochs=0.2, flip=False), []

    def killed_once(stage, done, total):
        if stage == "network":
            steps.append(done)
            if steps == [1, 2, 3]:
                raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        fit_saliency(study, tmp_path / "resumed", quick, progress=killed_once)
    fit_saliency(study, tmp_path / "resumed", quick, progress=killed_once)
    fit_saliency(study, tmp_path / "whole", quick, cache=tmp_path / "cache")
    assert steps == [1, 2, 3, 4, 5, 6]
    resumed, whole = (Saliency.load(tmp_path / name).map(study / "images/20.png") for name in ("resumed", "whole"))
    assert np.allclose(resumed, whole, rtol=1e-4)


def test_the_command_trains_and_eval_leaves_the_training_pictures_out(exgate, study, backbones, tmp_path):
    table = tmp_path / "looks.csv"
    table.write_text((study / "fixations.csv").read_text().replace("split", "ignored"))
    data, model = [table, "--images", study / "images"], tmp_path / "model"
    options = ["--backbone", backbones / "test_resnet", "--layers", 3, "--side", 96, "--epochs", 1, "--loss", "kl"]
    trained = exgate("saliency", "fit", *data, "--out", model, *options)
    assert "trained on 20 pictures" in trained.out
    assert "there is a model here already" in exgate("saliency", "fit", *data, "--out", model).err
    assert "this is a saliency model" in exgate("see", model, study / "images/00.png").err

    report = json.loads(exgate("saliency", "eval", *data, "--model", model, "--json").out)
    assert report["notes"] == ["Left out 20 pictures that a model was trained on."]
    assert report["scores"][str(model)]["nss"]["value"] > 2
