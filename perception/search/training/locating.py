"""Finds boxes in scenes that have only picture-level labels.

A linear readout scores every cell, and learns from nothing but whether the best few cells agree with the picture's
labels. Each label then gets the patch of high scores around its peak as a box.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor, nn
from torch.nn import functional

from exgate.perception.runtime.signals import Flags, Floats
from exgate.perception.search.training.head import BATCH
from exgate.perception.search.training.network import Standardiser
from exgate.perception.training.loop import Trainer

POOLED = (0.015, 0.12)  # shares of the cells: one pool finds small objects, and the other fills out large ones
RATE = 0.03
DECAY = 3.0
EDGE = 0.5  # of the way from the map's median to its peak


class _Scorer(nn.Module):
    """A class's weights are its own plus its categories', so a rare class learns from its relatives."""

    members: Tensor

    def __init__(self, channels: int, members: Flags) -> None:
        super().__init__()
        self.register_buffer("members", torch.tensor(members).float())
        self.shared = nn.Parameter(torch.zeros(len(members), channels))
        self.own = nn.Parameter(torch.zeros(members.shape[1], channels))
        self.bias = nn.Parameter(torch.full((sum(members.shape),), -3.0))

    def forward(self, features: Tensor) -> Tensor:
        """(n, channels, rows, columns) -> (n, classes + categories, rows, columns)."""
        weights = torch.cat([self.own + self.members.T @ self.shared, self.shared])
        return functional.conv2d(features, weights[..., None, None] / features.shape[1] ** 0.5, self.bias)


def locate(
    features: NDArray[Any], labels: Sequence[NDArray[np.int64]], members: Flags, steps: int, trainer: Trainer
) -> list[Floats]:
    """For each scene, a box in cells for each of its labels. features: (n, channels, rows, columns)."""
    scorer, standardise = _Scorer(features.shape[1], members), Standardiser(features)
    shown = np.array([np.isin(np.arange(members.shape[1]), listed) for listed in labels])
    truth = torch.tensor(np.column_stack([shown, shown @ members.T])).float()
    pools = [max(1, round(share * features[0, 0].size)) for share in POOLED]

    def loss(rows: NDArray[np.intp], random: np.random.Generator) -> Tensor:
        best = scorer(standardise.of(features[rows])).flatten(2).topk(max(pools)).values
        odds = torch.stack([best[..., :count].mean(2) for count in pools]).mean(0)
        return functional.binary_cross_entropy_with_logits(odds, truth[rows], reduction="sum") / len(rows)

    groups: list[dict[str, Any]] = [
        {"params": [scorer.own, scorer.shared]},
        {"params": [scorer.bias], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, RATE, weight_decay=DECAY)
    trainer.run("locating", scorer, [optimiser], loss, examples=len(features), batch=2 * BATCH, steps=steps)
    boxes = []
    for row, listed in enumerate(labels):
        maps = scorer(standardise.of(features[row : row + 1]))[0].detach().numpy()
        boxes.append(np.array([_around_the_peak(maps[label]) for label in listed], np.float32).reshape(-1, 4))
    return boxes


def _around_the_peak(scores: Floats) -> tuple[int, int, int, int]:
    middle = np.median(scores)
    patches, _ = ndimage.label(scores >= middle + EDGE * (scores.max() - middle))
    down, across = ndimage.find_objects(patches)[patches.flat[scores.argmax()] - 1]
    return across.start, down.start, across.stop, down.stop
