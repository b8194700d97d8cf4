"""Opens a backbone: the small CNN, a model of the Hugging Face hub, or a folder that holds one."""

import inspect
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from safetensors import SafetensorError
from torch import Tensor, nn

from exgate.errors import InputError, Location, require_extra
from exgate.perception.networks.small_cnn import WIDTHS, SmallCNN

NEEDED_FILES = ("config.json", "model.safetensors")
PREPROCESSOR_FILE = "preprocessor_config.json"
PATCHES = 11  # each way, for a transformer: fewer cost accuracy, and more cost time
CNN_SIDE = 160
# Settings with which transformers would fetch a kernel from the hub and run it, or hand a file's name to timm.
REACHING_OUT = re.compile(r'_implementation\w*": (\{|"(?!eager"|sdpa"))|"timm_(wrapper|backbone)"|"backbone": "')
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Backbone:
    """`network` maps normalised (batch, 3, side, side) pictures to (batch, features).

    `design` is plain data from which `build_backbone` makes the same network again, with no download.
    """

    network: nn.Module
    features: int
    side: int
    design: dict[str, Any]
    mean: tuple[float, ...] = (0.47, 0.47, 0.47)
    std: tuple[float, ...] = (0.25, 0.25, 0.25)

    @property
    def pixel_mean(self) -> Tensor:
        """(3, 1, 1), for pixels from 0 to 255."""
        return 255 * torch.tensor(self.mean).view(3, 1, 1)

    @property
    def pixel_spread(self) -> Tensor:
        """(3, 1, 1), for pixels from 0 to 255."""
        return 255 * torch.tensor(self.std).view(3, 1, 1)


def open_backbone(name: str, side: int | None = None) -> Backbone:
    """With its pretrained weights, if it has any. Only safetensors weights are read, and no downloaded code runs."""
    folder = _fetch(name)
    try:
        config = json.loads((folder / "config.json").read_bytes())
        if "architecture" in config:
            return _open_timm(folder, config, side)
        _refuse_code(config)
        return _open_transformers(folder, side)
    except (ValueError, TypeError, KeyError, AttributeError, RuntimeError, AssertionError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot use this as a timm or transformers vision model: {cause}", Location(name)) from None


def build_backbone(design: dict[str, Any], side: int) -> Backbone:
    """With random weights."""
    if design["library"] == "timm":
        return _measured(_timm_model(design, side), side, design)
    if design["library"] == "transformers":
        _refuse_code(design["config"])
        require_extra("train", "transformers")
        from transformers import AutoConfig, AutoModel

        model = AutoModel.from_config(AutoConfig.for_model(**design["config"]), trust_remote_code=False)  # type: ignore[no-untyped-call]
        return _measured(_TransformersFeatures(model), side, design)
    widths = design.get("widths", WIDTHS)
    if side < 2 ** len(widths):
        raise InputError(f"the small CNN needs pictures of at least {2 ** len(widths)} pixels, not {side}.")
    return Backbone(SmallCNN(widths), widths[-1], side, design)


def _refuse_code(config: dict[str, Any]) -> None:
    if setting := REACHING_OUT.search(json.dumps(config)):
        raise ValueError(f"its configuration asks for code or files from elsewhere, at {setting[0].strip(' :')}")


def _fetch(name: str) -> Path:
    """The folder that holds the model's configuration and weights."""
    if (folder := Path(name).expanduser()).is_dir():
        if missing := [file for file in NEEDED_FILES if not (folder / file).is_file()]:
            raise InputError(f"a backbone's folder needs {' and '.join(missing)}.", Location(name))
        return folder
    repository = name if "/" in name else f"timm/{name}"
    try:
        paths = [hf_hub_download(repository, file) for file in NEEDED_FILES]
    except (OSError, ValueError, EntryNotFoundError) as error:
        raise InputError(
            f"backbone '{name}' is no folder, and the Hugging Face hub did not give its {' and '.join(NEEDED_FILES)} "
            f"({type(error).__name__}). Check the connection, and use a name such as 'timm/resnet18.a1_in1k' or "
            "'small-cnn'."
        ) from None
    with suppress(OSError, EntryNotFoundError):  # timm keeps the same facts in config.json
        if b'"architecture"' not in Path(paths[0]).read_bytes():
            hf_hub_download(repository, PREPROCESSOR_FILE)
    return Path(paths[0]).parent


def _open_timm(folder: Path, config: dict[str, Any], side: int | None) -> Backbone:
    details = config.get("pretrained_cfg", config)
    arguments = {key: value for key, value in config.get("model_args", {}).items() if key != "img_size"}
    fixed_side = bool(details.get("fixed_input_size"))
    design = {"library": "timm", "architecture": config["architecture"], "fixed_side": fixed_side, "sizes": arguments}
    # Of the networks built for one side, only plain transformers work well at another.
    patch = re.search(r"^(?:vit_|deit|eva).*patch(\d+)", config["architecture"])
    side = side or (PATCHES * int(patch[1]) if patch else details["input_size"][-1] if fixed_side else CNN_SIDE)
    weights = {"file": str(folder / "model.safetensors"), "custom_load": False}
    network = _timm_model(design, side, pretrained=True, pretrained_cfg_overlay=weights)
    return _measured(network, side, design, details.get("mean"), details.get("std"))


def _timm_model(design: dict[str, Any], side: int, **loading: Any) -> nn.Module:
    import timm

    if design["architecture"] not in timm.list_models():
        raise InputError(f"timm has no architecture '{design['architecture']}'. Upgrade timm.")
    # Text among the arguments could name a file to unpickle.
    sizes = {key: value for key, value in design["sizes"].items() if isinstance(value, int | float | list)}
    options: dict[str, Any] = sizes | {"num_classes": 0, "pretrained": False} | loading
    options |= {"img_size": side} if design["fixed_side"] else {}
    return _TimmFeatures(timm.create_model(design["architecture"], **options))


def _open_transformers(folder: Path, side: int | None) -> Backbone:
    require_extra("train", "transformers")
    from transformers import AutoModel
    from transformers.utils import logging

    logging.set_verbosity_error()  # type: ignore[no-untyped-call]  # it reports the unused classification head
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    model = AutoModel.from_pretrained(folder, use_safetensors=True, trust_remote_code=False, dtype=torch.float32)
    model = getattr(model, "vision_model", model)
    config = {key: value for key, value in json.loads(model.config.to_json_string()).items() if "label" not in key}
    preprocessor = folder / PREPROCESSOR_FILE
    details = json.loads(preprocessor.read_bytes()) if preprocessor.exists() else {}
    network = _TransformersFeatures(model)
    side = side or (PATCHES * config["patch_size"] if network.resizable else config.get("image_size", CNN_SIDE))
    design = {"library": "transformers", "config": config}
    return _measured(network, side, design, details.get("image_mean"), details.get("image_std"))


def _measured(
    network: nn.Module,
    side: int,
    design: dict[str, Any],
    mean: list[float] | None = None,
    std: list[float] | None = None,
) -> Backbone:
    with torch.no_grad():
        features = network.eval()(torch.zeros(1, 3, side, side)).shape[1]
    return Backbone(network, features, side, design, tuple(mean or IMAGENET_MEAN), tuple(std or IMAGENET_STD))


class TokenPooling(nn.Module):
    """The class token beside the mean of the others."""

    def forward(self, tokens: Tensor) -> Tensor:
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], 1)


class _TimmFeatures(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.pool = TokenPooling()

    def maps(self, pictures: Tensor) -> Tensor:
        """The last layer, before pooling."""
        maps: Tensor = self.model.forward_features(pictures)
        return maps

    def forward(self, pictures: Tensor) -> Tensor:
        maps = self.maps(pictures)
        has_class_token = maps.ndim == 3 and getattr(self.model, "num_prefix_tokens", 0) > 0
        features: Tensor = self.pool(maps) if has_class_token else self.model.forward_head(maps, pre_logits=True)
        return features


class _TransformersFeatures(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.pool = TokenPooling()
        takes_option = "interpolate_pos_encoding" in inspect.signature(model.forward).parameters
        self.options = {"interpolate_pos_encoding": True} if takes_option else {}
        self.resizable = model.config.model_type.startswith(("dinov", "vit", "deit"))

    def maps(self, pictures: Tensor) -> Tensor:
        """The last layer, before pooling."""
        maps: Tensor = self.model(pixel_values=pictures, **self.options).last_hidden_state
        return maps

    def forward(self, pictures: Tensor) -> Tensor:
        maps = self.maps(pictures)
        features: Tensor = self.pool(maps) if maps.ndim == 3 else maps.mean((2, 3))
        return features
