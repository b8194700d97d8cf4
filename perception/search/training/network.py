"""The guide's network: a frozen backbone run once over the whole scene, and a small gated head."""

import math
from contextlib import ExitStack
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from exgate.errors import InputError
from exgate.perception.gates import Gate
from exgate.perception.gates.layers import activations_of, find_sites
from exgate.perception.networks.backbones import Backbone

WIDTH = 48
SAMPLE = 64  # scenes
DILATIONS = (1, 2)
START_ODDS = -4.0  # few cells hold an object
PRETRAINED_CELLS = {"patches": 192, "convolutions": 432}
SMALL_CNN_CELLS = 48  # pictures' worth, each of (side / 8) squared cells


class Trunk(nn.Module):
    """The backbone's last block and an earlier one, on one grid of cells. It changes a transformer's input size."""

    mean: Tensor
    spread: Tensor

    def __init__(self, backbone: Backbone, aspect: float, cells: int | None = None) -> None:
        super().__init__()
        self.network = backbone.network.eval().requires_grad_(False)
        blocks = find_sites(self.network, torch.zeros(1, 3, backbone.side, backbone.side))
        self.sites = [blocks[max(0, 2 * len(blocks) // 3 - 1)], blocks[-1]]
        first = next(module for module in self.network.modules() if isinstance(module, nn.Conv2d))
        if backbone.design["library"] == "exgate":
            stride, usual = 8, SMALL_CNN_CELLS * (backbone.side // 8) ** 2
        elif first.stride[0] >= 8:
            stride, usual = first.stride[0], PRETRAINED_CELLS["patches"]
        else:
            stride, usual = 16, PRETRAINED_CELLS["convolutions"]
        self.columns = max(1, round(math.sqrt((cells or usual) * aspect)))
        self.rows = max(1, round((cells or usual) / self.columns))
        self.size = (stride * self.columns, stride * self.rows)
        self.register_buffer("mean", backbone.pixel_mean)
        self.register_buffer("spread", backbone.pixel_spread)
        try:
            if resize := getattr(getattr(self.network, "model", None), "set_input_size", None):
                resize(img_size=self.size[::-1])
            self(torch.zeros(1, *self.size[::-1], 3, dtype=torch.uint8))
        except (RuntimeError, AssertionError, ValueError):
            raise InputError("this backbone cannot take a whole scene. Use a CNN or a plain transformer.") from None

    def forward(self, scenes: Tensor) -> Tensor:
        """(n, height, width, 3) uint8 -> (n, channels, rows, columns)."""
        maps = []

        def keep(module: nn.Module, inputs: Any, output: Any) -> None:
            maps.append(activations_of(output))

        with ExitStack() as hooks:
            for layer in dict.fromkeys(site.layer for site in self.sites):
                hooks.enter_context(self.network.get_submodule(layer).register_forward_hook(keep))
            self.network((scenes.permute(0, 3, 1, 2).float() - self.mean) / self.spread)
        return torch.cat([self._on_grid(maps[at], self.sites[at].axis, self.sites[at].channels) for at in (0, -1)], 1)

    def _on_grid(self, maps: Tensor, axis: int, channels: int) -> Tensor:
        if maps.ndim == 3:  # tokens, of which the class token and any registers come first
            patches = functional.layer_norm(maps[:, -self.rows * self.columns :], (channels,))
            return patches.transpose(1, 2).reshape(-1, channels, self.rows, self.columns)
        maps = maps if axis == 1 else maps.permute(0, 3, 1, 2)
        resized: Tensor = functional.interpolate(maps, (self.rows, self.columns), mode="bilinear")
        return resized


class Standardiser(nn.Module):
    """Gives each channel of the trunk a mean of 0 and a spread of about 1, judging by a sample of `features`."""

    centre: Tensor
    spread: Tensor

    def __init__(self, features: NDArray[Any]) -> None:
        super().__init__()
        sample = torch.tensor(features[:: max(1, len(features) // SAMPLE)]).float()
        self.register_buffer("centre", sample.mean((0, 2, 3))[:, None, None])
        self.register_buffer("spread", sample.std((0, 2, 3))[:, None, None] + 0.05 * sample.std())

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.centre) / self.spread

    def of(self, features: NDArray[Any]) -> Tensor:
        return self.forward(torch.tensor(features, device=self.centre.device).float())


class Head(nn.Module):
    """For each cell: the log odds of each category and of any object, and the box of what is there.

    A box is the offset of its centre from the cell's, in box sizes, and the logarithm of its size in cells.
    """

    def __init__(self, features: NDArray[Any], categories: int) -> None:
        super().__init__()
        channels = features.shape[1]
        self.standardise = Standardiser(features)
        self.direct = nn.Conv2d(channels, categories + 1, 1)
        self.reduce = nn.Conv2d(channels, WIDTH, 1)
        self.context = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 3, padding=step, dilation=step) for step in DILATIONS)
        self.gates = nn.ModuleList(Gate(categories, WIDTH, "affine") for _ in range(len(DILATIONS) + 1))
        self.odds = nn.Conv2d(WIDTH, categories + 1, 1)
        self.box = nn.Conv2d(WIDTH, 4, 1)
        with torch.no_grad():
            for layer in (self.direct, self.odds, self.box):
                layer.weight.zero_()
            self.get_parameter("odds.bias").fill_(START_ODDS)
            self.get_parameter("box.bias").copy_(torch.tensor([0.0, 0.0, 1.0, 1.0]))

    def forward(self, features: Tensor, cues: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """features: standardised, (n or 1, channels, rows, columns). cues: (n, categories) weights of the gates.

        Returns the odds, (n, categories + 1, rows, columns), and the boxes, (n, 4, rows, columns).
        """
        hidden = self.gates[0](self.reduce(features), cues).relu()
        for layer, gate in zip(self.context, self.gates[1:], strict=True):
            hidden = hidden + gate(layer(hidden), cues).relu()
        return self.direct(features) + self.odds(hidden), self.box(hidden)


class GuideNetwork(nn.Module):
    """As it is saved: one scene under several cues. The trunk runs once."""

    def __init__(self, trunk: Trunk, head: Head) -> None:
        super().__init__()
        self.trunk, self.head = trunk, head

    def forward(self, scene: Tensor, cues: Tensor) -> tuple[Tensor, Tensor]:
        outputs: tuple[Tensor, Tensor] = self.head(self.head.standardise(self.trunk(scene)), cues)
        return outputs
