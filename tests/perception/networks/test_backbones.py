import json

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

from exgate.errors import InputError
from exgate.perception import Perception, Recipe, fit
from exgate.perception.networks.backbones import open_backbone
from tests.perception.shapes import write_folders


def timm_folder(folder):
    sizes = {"depth": 2, "embed_dim": 12}
    model = timm.create_model("vit_tiny_patch16_224", img_size=32, **sizes)
    details = {"fixed_input_size": True, "mean": [0.5] * 3, "std": [0.5] * 3}
    config = {"architecture": "vit_tiny_patch16_224", "model_args": sizes, "pretrained_cfg": details}
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(config))
    save_file(model.state_dict(), folder / "model.safetensors")
    return lambda pictures: model.forward_features(pictures)[:, 0]


def transformers_folder(folder):
    from transformers import Dinov2Config, Dinov2Model

    model = Dinov2Model(Dinov2Config(hidden_size=12, num_hidden_layers=2, num_attention_heads=2, patch_size=16))
    model.eval().save_pretrained(folder)
    return lambda pictures: model(pictures).pooler_output


@pytest.mark.parametrize("write", [timm_folder, transformers_folder])
def test_a_model_on_a_backbone_from_a_folder_no_longer_needs_that_folder(write, tmp_path):
    class_token, pictures = write(tmp_path / "backbone"), torch.randn(2, 3, 32, 32)
    features = open_backbone(str(tmp_path / "backbone"), 32).network(pictures)
    torch.testing.assert_close(features[:, :12], class_token(pictures))

    recipe = Recipe(backbone=str(tmp_path / "backbone"), side=32, gate_pictures=32)
    fit(write_folders(tmp_path / "pictures"), tmp_path / "model", recipe)
    (tmp_path / "backbone").rename(tmp_path / "gone")
    frames = np.random.default_rng(0).integers(256, size=(3, 32, 32, 3), dtype=np.uint8)
    onnx, native = (Perception.load(tmp_path / "model", runtime=runtime) for runtime in ("onnx", "torch"))
    np.testing.assert_allclose(onnx.scores(frames, ["warm"]).gated, native.scores(frames, ["warm"]).gated, atol=1e-3)

    maps = open_backbone(str(tmp_path / "gone"), 32)
    normalised = (torch.tensor(frames[:1]) / 255 - torch.tensor(maps.mean)) / torch.tensor(maps.std)
    tokens = maps.network.maps(normalised.permute(0, 3, 1, 2))[0].detach()
    onnx.keep_tokens()
    onnx.see(frames[0], "warm")
    assert onnx.tokens(frames[0]) is onnx.tokens(frames[0].copy())  # remembered, so the network did not run again
    assert not np.allclose(onnx.tokens(frames[1]), tokens, atol=1e-3)
    for eyes in (onnx, native):
        np.testing.assert_allclose(eyes.tokens(frames[0]), tokens, atol=1e-3)


@pytest.mark.parametrize("architecture", ["test_resnet", "test_convnext"])
def test_a_convolutional_backbone_is_saved_without_tokens(architecture, tmp_path):
    (backbone := tmp_path / "backbone").mkdir()
    (backbone / "config.json").write_text(json.dumps({"architecture": architecture}))
    save_file(timm.create_model(architecture).state_dict(), backbone / "model.safetensors")
    recipe = Recipe(backbone=str(backbone), side=32, gate_pictures=32, per_class=8)
    fit(write_folders(tmp_path / "pictures"), tmp_path / "model", recipe)
    frames = np.random.default_rng(0).integers(256, size=(3, 32, 32, 3), dtype=np.uint8)
    onnx, native = (Perception.load(tmp_path / "model", runtime=runtime) for runtime in ("onnx", "torch"))
    np.testing.assert_allclose(onnx.scores(frames, ["warm"]).gated, native.scores(frames, ["warm"]).gated, atol=0.3)
    assert onnx.tokens(frames[0]) is None


def test_pickled_weights_are_not_read(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "pytorch_model.bin").touch()
    with pytest.raises(InputError, match=r"needs model\.safetensors"):
        open_backbone(str(tmp_path))


def test_damaged_weights_get_one_message(tmp_path):
    timm_folder(tmp_path / "backbone")
    (tmp_path / "backbone" / "model.safetensors").write_text("no")
    with pytest.raises(InputError, match="cannot use this as a timm or transformers vision model"):
        open_backbone(str(tmp_path / "backbone"))


def test_a_mistyped_folder_gets_one_message(tmp_path):
    with pytest.raises(InputError, match="is no folder"):
        open_backbone(str(tmp_path / "missing"))
