"""Finds where gates go in a network, and how wide each must be, by watching one forward pass."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from exgate.errors import InputError, suggest

CONTAINERS = (nn.Sequential, nn.ModuleList)
ACTIVATIONS = (nn.ReLU, nn.ReLU6, nn.LeakyReLU, nn.ELU, nn.GELU, nn.SiLU, nn.Mish, nn.Hardswish, nn.Tanh)
CONVOLUTIONS = (nn.Conv1d, nn.Conv2d, nn.Conv3d)
CHANNELS_FIRST = (*CONVOLUTIONS, nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d, nn.GroupNorm)


@dataclass(frozen=True)
class Site:
    """The output of the module called `layer`, whose `axis` holds `channels` channels."""

    layer: str
    channels: int
    axis: int


def find_sites(model: nn.Module, example: Tensor, layers: Sequence[str] | None = None) -> list[Site]:
    """In the order in which they run. `layers` are module names, in which `*` stands for one part of a name."""
    modules = dict(model.named_modules())
    shapes = _output_shapes(model, example)
    names = _usual_layers(modules, shapes) if layers is None else _matching(layers, shapes)
    if not names:
        raise InputError(f"no layer to gate. Name some with `layers`.{suggest('', shapes)}")
    sites = []
    for name in names:
        axis = _channel_axis(modules[name], len(shapes[name][0]), model)
        if len({shape[axis] for shape in shapes[name]}) > 1:
            raise InputError(f"layer '{name}' runs several times with different widths. Gate the layers before it.")
        sites.append(Site(name, shapes[name][0][axis], axis))
    return sites


def activations_of(output: Any) -> Any:
    """Transformer blocks often return a tuple that starts with their activations."""
    return output[0] if type(output) is tuple and output else output


def _output_shapes(model: nn.Module, example: Tensor) -> dict[str, list[torch.Size]]:
    shapes: dict[str, list[torch.Size]] = {}

    def record(name: str, module: nn.Module, inputs: Any, output: Any) -> None:
        if isinstance(activations := activations_of(output), Tensor) and activations.ndim > 1:
            shapes.setdefault(name, []).append(activations.shape)

    with ExitStack() as undo, torch.no_grad():
        for name, module in model.named_modules():
            undo.callback(setattr, module, "training", module.training)
            module.training = False  # or the pass would move the statistics of batch normalisation
            if name:
                undo.enter_context(module.register_forward_hook(partial(record, name)))
        model(example)
    return shapes


def _matching(patterns: Sequence[str], shapes: dict[str, list[torch.Size]]) -> list[str]:
    def matches(name: str, pattern: str) -> bool:
        return name.count(".") == pattern.count(".") and fnmatchcase(name, pattern)

    for pattern in patterns:
        if not any(matches(name, pattern) for name in shapes):
            raise InputError(f"the network runs no layer '{pattern}'.{suggest(pattern, shapes)}")
    return [name for name in shapes if any(matches(name, pattern) for pattern in patterns)]


def _usual_layers(modules: dict[str, nn.Module], shapes: dict[str, list[torch.Size]]) -> list[str]:
    """The repeated blocks, or else the activation functions, or else the hidden layers."""
    once = [name for name in shapes if len(shapes[name]) == 1]
    weighted = [name for name in once if isinstance(modules[name], (nn.Linear, *CONVOLUTIONS))]
    hidden = once[: once.index(weighted[-1])] if weighted and len(shapes[weighted[-1]][0]) == 2 else once
    blocks = [
        name
        for name in hidden
        if type(modules[name.rpartition(".")[0]]) in CONTAINERS
        and type(modules[name]) not in CONTAINERS
        and any(modules[name].children())
    ]
    outermost = [name for name in blocks if not any(name.startswith(f"{other}.") for other in blocks)]
    activations = [name for name in hidden if isinstance(modules[name], ACTIVATIONS)]
    return outermost or activations or [name for name in weighted if name in hidden]


def _channel_axis(module: nn.Module, dimensions: int, model: nn.Module) -> int:
    if any(isinstance(part, CHANNELS_FIRST) or _normalises_maps(part) for part in module.modules()):
        return 1
    if any(isinstance(part, nn.Linear | nn.LayerNorm) for part in module.modules()):
        return -1
    # A layer without weights: three dimensions are tokens, unless the network convolves sequences.
    return -1 if dimensions == 3 and not any(isinstance(part, nn.Conv1d) for part in model.modules()) else 1


def _normalises_maps(module: nn.Module) -> bool:
    """The `LayerNorm` of a ConvNeXt, as timm, torchvision and transformers write it, has its channels first."""
    return type(module).__name__ == "LayerNorm2d" or getattr(module, "data_format", None) == "channels_first"
