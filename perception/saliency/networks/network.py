"""What the architectures share: a frozen part that can be cached, a trained part, and a density as the output."""

from abc import ABC, abstractmethod
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from exgate.errors import InputError
from exgate.perception.saliency.card import Loss
from exgate.perception.saliency.networks.losses import LOSSES, Targets
from exgate.perception.saliency.networks.trunk import Trunk

CELL = 4  # input pixels each way, for one cell of the output
FINEST = 8  # the stride to which finer feature maps are averaged
FLOOR = 1e-4  # the share of the density that is spread evenly, so that no place is impossible

Maps = dict[int, Tensor]
"""Feature maps of (batch, channels, rows, columns), by layer."""


class SaliencyNetwork(nn.Module, ABC):
    """An architecture says which layers it `reads` at which `scales`, and how it turns them into `scores`."""

    scales: ClassVar[tuple[float, ...]] = (1.0,)
    usual_tuned: ClassVar[int] = 0
    usual_loss: ClassVar[tuple[Loss, ...] | None] = None
    """None for an architecture with an objective of its own."""
    usual_rate: ClassVar[float] = 3e-3

    def __init__(self, trunk: Trunk, tuned: int, reads: list[int]) -> None:
        super().__init__()
        most = sum(stride >= FINEST for stride in trunk.strides[:-1])
        if tuned > most:
            raise InputError(f"at most {most} of these layers can be fine-tuned, not {tuned}.")
        self.trunk, self.reads, self.first_tuned = trunk, reads, len(trunk) - tuned
        self.frozen_layers = sorted({min(layer, self.first_tuned - 1) for layer in reads})
        """The frozen layers whose outputs the trained part needs."""
        for layer in list(trunk.layers)[self.first_tuned :]:
            layer.requires_grad_(True)

    @abstractmethod
    def scores(self, maps: list[Maps]) -> Tensor:
        """(batch, 1, rows, columns) at any resolution, from the maps at each scale."""

    def log_density(self, scores: Tensor) -> Tensor:
        """(batch, rows, columns), up to a constant."""
        return scores

    def loss(self, scores: Tensor, targets: Targets, names: tuple[Loss, ...]) -> Tensor:
        log_density = scores.flatten(1).log_softmax(1)
        return torch.stack([LOSSES[name](log_density, targets).mean() for name in names]).sum()

    def frozen(self, pictures: Tensor, scale: float, layers: list[int]) -> Maps:
        outputs = self.trunk(pictures, scale, layers[-1] + 1)
        pooling = {layer: FINEST // self.trunk.strides[layer] for layer in layers}
        return {at: functional.avg_pool2d(outputs[at], by) if by > 1 else outputs[at] for at, by in pooling.items()}

    def trained(self, frozen: list[Maps], grid: tuple[int, int]) -> Tensor:
        """The scores as (batch, *grid), from the frozen maps at each scale."""
        maps = []
        for outputs in frozen:
            if (first := self.first_tuned) < len(self.trunk):
                outputs = outputs | dict(enumerate(self.trunk.resume(outputs[first - 1], first), first))
            maps.append({layer: self.trunk.features(outputs[layer]) for layer in self.reads})
        return functional.interpolate(self.scores(maps), grid, mode="bicubic")[:, 0]

    def finished(self, scores: Tensor) -> Tensor:
        """The log of a density that sums to 1."""
        density = self.log_density(scores).flatten(1).softmax(1)
        return ((1 - FLOOR) * density + FLOOR * density.mean(1, keepdim=True)).log().view_as(scores)

    def forward(self, pictures: Tensor) -> Tensor:
        """(batch, height, width, 3) from 0 to 255 -> the log density, (batch, height / 4, width / 4)."""
        frozen = [self.frozen(pictures, scale, self.frozen_layers) for scale in self.scales]
        return self.finished(self.trained(frozen, (pictures.shape[1] // CELL, pictures.shape[2] // CELL)))

    def train(self, mode: bool = True) -> "SaliencyNetwork":
        """The backbone keeps its pretrained statistics, which small batches would spoil."""
        super().train(mode)
        self.trunk.eval()
        return self


def rescaled(maps: Tensor, like: Tensor) -> Tensor:
    return functional.interpolate(maps, like.shape[2:], mode="bilinear")


def standardised(channels: int) -> nn.Module:
    """Gives each channel zero mean and unit variance over the training pictures."""
    return nn.BatchNorm2d(channels, momentum=0.02).requires_grad_(False)  # ONNX export needs the unit weights
