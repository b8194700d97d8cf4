"""Trains the guide's head on fixed features: first its weights with no cue, then its gates."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from exgate.perception.runtime.signals import Flags, Floats
from exgate.perception.search.boxes import centres, sizes
from exgate.perception.search.guide import cell_centres
from exgate.perception.search.training.network import Head
from exgate.perception.training.loop import Trainer

BATCH = 8
RATE = 0.004
DECAY = 0.3
GATE_RATE = 0.01
LEAST_REACH = 0.8  # cells: an object smaller than a cell still marks the nearest one


class Targets(NamedTuple):
    """odds: (n, categories + 1, rows, columns), from 0 to 1. boxes: (n, 4, ...). weights: (n, 1, ...), of the boxes."""

    odds: Tensor
    boxes: Tensor
    weights: Tensor


def targets_for(boxes: Sequence[Floats], kinds: Sequence[Flags], rows: int, columns: int) -> Targets:
    """For each scene, boxes: (objects, 4) in cells, and kinds: (objects, categories).

    An object marks its centre fully, and its edges hardly at all, so that the best cell has it in full view.
    """
    cells = cell_centres(rows, columns)[:, None]
    made = []
    for listed, kind in zip(boxes, kinds, strict=True):
        # A far box of no category stands in where a scene has none.
        box = np.concatenate([listed, np.array([[-99, -99, -98, -98]], np.float32)])
        marks = np.pad(np.column_stack([kind, np.ones(len(kind), bool)]), ((0, 1), (0, 0)))
        offsets, extents = centres(box) - cells, sizes(box)
        nearness = np.exp(-2 * ((offsets / np.maximum(extents / 2, LEAST_REACH)) ** 2).sum(2))
        nearness /= nearness.max(0).clip(1e-6)
        owner = nearness.argmax(1)
        shape = np.column_stack(
            [offsets[np.arange(len(owner)), owner] / extents[owner].clip(1), np.log(extents[owner])]
        )
        weight = (nearness**2 / (nearness**2).sum(0).clip(1))[np.arange(len(owner)), owner]
        made.append(((nearness[:, :, None] * marks).max(1), shape, weight[:, None]))
    stacked = (torch.tensor(np.stack(part), dtype=torch.float32) for part in zip(*made, strict=True))
    return Targets(*(part.transpose(1, 2).reshape(len(made), -1, rows, columns) for part in stacked))


def train_head(head: Head, features: NDArray[Any], targets: Targets, steps: int, trainer: Trainer) -> None:
    """features: (n, channels, rows, columns). With few scenes for the number of channels, more are dropped out."""
    device = head.odds.weight.device
    dropped = min(0.5, 0.1 * features.shape[1] / len(features))

    def loss(rows: NDArray[np.intp], random: np.random.Generator) -> Tensor:
        kept = (random.random((len(rows), features.shape[1], 1, 1)) >= dropped) / (1 - dropped)
        odds, boxes = head(head.standardise.of(features[rows]) * torch.tensor(kept, dtype=torch.float32, device=device))
        wanted, shapes, weights = (part[rows].to(device) for part in targets)
        misfit = ((boxes - shapes).abs() * weights).sum() / weights.sum().clamp(min=1)
        return torch.add(_surprise(odds, wanted).sum() / wanted[:, -1].sum().clamp(min=1), misfit)

    wide = [head.direct.weight, head.reduce.weight]
    rest = [one for name, one in head.named_parameters() if not name.startswith(("gates", "direct.w", "reduce.w"))]
    groups = [{"params": wide, "lr": RATE * 5 / features.shape[1] ** 0.5}, {"params": rest}]
    optimiser = torch.optim.AdamW(groups, RATE, weight_decay=DECAY)
    trainer.run("guide", head, [optimiser], loss, examples=len(features), batch=BATCH, steps=steps)


def train_head_gates(head: Head, features: NDArray[Any], targets: Targets, steps: int, trainer: Trainer) -> None:
    """Each scene gets a cue at random, so most are for something that is not there. The weights stay as they are."""
    device, categories = head.odds.weight.device, targets.odds.shape[1] - 1

    def loss(rows: NDArray[np.intp], random: np.random.Generator) -> Tensor:
        cues = torch.tensor(random.integers(categories, size=len(rows)))
        odds, _ = head(head.standardise.of(features[rows]), cues.to(device))
        return _surprise(odds[torch.arange(len(rows)), cues], targets.odds[rows, cues].to(device)).sum() / len(rows)

    head.requires_grad_(False).gates.requires_grad_(True)
    optimiser = torch.optim.AdamW(head.gates.parameters(), GATE_RATE, weight_decay=DECAY)
    trainer.run("guide-gates", head, [optimiser], loss, examples=len(features), batch=BATCH, steps=steps)


def _surprise(odds: Tensor, wanted: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(odds, wanted, reduction="none")
