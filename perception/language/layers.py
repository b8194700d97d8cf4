"""The layers that both networks have."""

import torch
from torch import Tensor, nn


class Standardise(nn.Module):
    """Centres a grid's summary and its cells, and gives each unit variance over all channels."""

    centre: Tensor
    spread: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(2, channels))
        self.register_buffer("spread", torch.ones(2))

    def adapt(self, grids: Tensor) -> None:
        for row, part in enumerate((grids[:, 0], grids[:, 1:].flatten(0, 1))):
            self.centre[row] = part.mean(0)
            self.spread[row] = (part - self.centre[row]).square().mean().sqrt().clamp(min=1e-3)

    def forward(self, grids: Tensor) -> tuple[Tensor, Tensor]:
        """grids: (n, 1 + cells, channels) -> the summary (n, channels) and the cells (n, cells, channels)."""
        return (grids[:, 0] - self.centre[0]) / self.spread[0], (grids[:, 1:] - self.centre[1]) / self.spread[1]


def steering(cells: Tensor, direction: Tensor, strength: Tensor) -> Tensor:
    """What a cue adds to each cell's attention score: how far the cell points the cue's way, in deviations.

    cells: (n, cells, width). direction: (width,), all zeros for no cue. Returns (n, cells).
    """
    relevance = cells @ direction
    relevance = relevance - relevance.mean(1, keepdim=True)
    return strength * relevance / (relevance.square().mean(1, keepdim=True) + 1e-8).sqrt()
