import json

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

from exgate.perception import Perception, Recipe, fit
from exgate.perception.networks import int8
from exgate.perception.networks.backbones import IMAGENET_MEAN, IMAGENET_STD
from exgate.perception.networks.class_token import ClassTokenFeatures, has_class_token
from exgate.perception.networks.loading import load_gated
from tests.perception.shapes import COLOURS, draw, write_folders

SIZES = {"depth": 5, "embed_dim": 64, "num_heads": 2}


def transformer(**options):
    torch.manual_seed(0)
    return timm.create_model("vit_tiny_patch16_224", img_size=32, **SIZES | options).eval()


@pytest.mark.parametrize("options", [{}, {"reg_tokens": 2, "init_values": 0.5}, {"pre_norm": True}])
def test_the_class_token_alone_is_what_timm_computes(options):
    model, pictures = transformer(**options), torch.randn(3, 3, 32, 32)
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    assert has_class_token(model)
    expected = model.forward_features(pictures)[:, 0]
    torch.testing.assert_close(ClassTokenFeatures(model)(pictures), expected, atol=1e-4, rtol=0)


def test_a_patch_merges_into_its_like():
    tokens = torch.tensor([[[9.0, 9], [1, 0], [0, 4], [0, 2], [3, 0], [-1, -1]]])
    merged = ClassTokenFeatures(transformer()).merged(tokens)
    torch.testing.assert_close(merged, torch.tensor([[[9.0, 9], [2, 0], [0, 3], [-1, -1]]]))


@pytest.mark.parametrize("options", [{"qk_norm": True}, {"global_pool": "avg"}, {"qkv_bias": False}, {"depth": 1}])
def test_other_transformers_are_run_whole(options):
    assert not has_class_token(transformer(**options))


def fitted(folder):
    (folder / "backbone").mkdir()
    config = {"architecture": "vit_tiny_patch16_224", "model_args": SIZES, "fixed_input_size": True}
    (folder / "backbone" / "config.json").write_text(json.dumps(config))
    save_file(transformer().state_dict(), folder / "backbone" / "model.safetensors")
    recipe = Recipe(backbone=str(folder / "backbone"), side=32, gate_pictures=64, per_class=8)
    return fit(write_folders(folder / "pictures"), folder / "model", recipe)


def test_an_int8_model_is_near_its_float_self_and_no_answer_changes_another(tmp_path):
    card = fitted(tmp_path)
    assert card.network.int8
    assert card.network.merge_tokens
    assert card.training["pictures"] == 8 * len(COLOURS)
    quick, exact = (Perception.load(tmp_path / "model", runtime=runtime) for runtime in ("onnx", "torch"))
    frames = np.stack([quick.prepare(draw(name, np.random.default_rng(1))) for name in COLOURS])
    together = quick.scores(frames, ["cool", "warm"])
    assert 1e-3 < np.abs(together.gated - exact.scores(frames, ["cool", "warm"]).gated).max() < 0.5
    normalised = (torch.tensor(frames[:1]) / 255 - torch.tensor(IMAGENET_MEAN)) / torch.tensor(IMAGENET_STD)
    unmerged = transformer().forward_features(normalised.permute(0, 3, 1, 2))[0].detach()
    np.testing.assert_allclose(quick.tokens(frames[0]), unmerged, atol=0.2)

    alone = quick.scores(frames[2:3], ["warm"])
    np.testing.assert_allclose(alone.gated[0, 0], together.gated[2, 1], atol=1e-4)
    np.testing.assert_allclose(alone.uncued[0], together.uncued[2], atol=1e-4)
    np.testing.assert_allclose(quick.scores(frames).uncued, together.uncued, atol=1e-4)
    whole = load_gated(tmp_path / "model", card)(torch.tensor(frames)).scores.detach()
    np.testing.assert_allclose(exact.scores(frames, ["warm"]).uncued, whole, atol=1e-4)


def test_int8_that_costs_accuracy_is_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(int8, "LARGEST_LEVEL", 0.4)  # every weight rounds to zero
    card = fitted(tmp_path)
    assert not card.network.int8
    check = card.training["precision"]
    assert check["float"]["uncued"] > check["int8"]["uncued"] + 0.2
    assert card.training["validation"]["clean"]["uncued"] > 0.7
