"""DeepFix (Kruthiventi, Ayush and Babu, 2015): a dilated top stage, inception modules and location-biased layers."""

import torch
from torch import Tensor, nn

from exgate.perception.saliency.networks.network import Maps, SaliencyNetwork, standardised
from exgate.perception.saliency.networks.trunk import Trunk

WIDTH = 64  # channels; the paper's 512 are for ten thousand training pictures
SPREADS = (0.2, 0.4, 0.7, 1.2)  # of the location blobs, in half widths and half heights


def _convolution(inputs: int, outputs: int, kernel: int = 1, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=dilation * (kernel // 2), dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class Inception(nn.Module):
    """Looks at one cell, at 3 x 3, at 5 x 5 through holes, and at a pooled neighbourhood."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            [
                _convolution(inputs, WIDTH // 4),
                nn.Sequential(_convolution(inputs, WIDTH // 2), _convolution(WIDTH // 2, WIDTH // 2, 3)),
                nn.Sequential(_convolution(inputs, WIDTH // 8), _convolution(WIDTH // 8, WIDTH // 8, 3, dilation=2)),
                nn.Sequential(nn.MaxPool2d(3, 1, 1), _convolution(inputs, WIDTH // 8)),
            ]
        )

    def forward(self, maps: Tensor) -> Tensor:
        return torch.cat([branch(maps) for branch in self.branches], 1)


class LocationBiased(nn.Module):
    """A 5 x 5 convolution with dilation 6 that also reads 16 fixed, centred Gaussians, and so knows where it is."""

    def __init__(self) -> None:
        super().__init__()
        self.convolution = _convolution(WIDTH + len(SPREADS) ** 2, WIDTH, 5, dilation=6)

    def forward(self, maps: Tensor) -> Tensor:
        ones = torch.ones_like(maps[:, :1])
        down, across = ((2 * ones.cumsum(axis) - 1) / ones.sum(axis, keepdim=True) - 1 for axis in (2, 3))
        blobs = [(-0.5 * ((down / tall) ** 2 + (across / wide) ** 2)).exp() for tall in SPREADS for wide in SPREADS]
        biased: Tensor = self.convolution(torch.cat([maps, *blobs], 1))
        return biased


class DeepFix(SaliencyNetwork):
    usual_tuned = 2
    usual_loss = ("euclidean",)

    def __init__(self, trunk: Trunk, tuned: int) -> None:
        trunk.dilate_top_stage()
        super().__init__(trunk, tuned, reads=[len(trunk) - 1])
        self.head = nn.Sequential(
            standardised(trunk.channels[-1]),
            Inception(trunk.channels[-1]),
            Inception(WIDTH),
            LocationBiased(),
            LocationBiased(),
            nn.Conv2d(WIDTH, 1, 1),
        )

    def scores(self, maps: list[Maps]) -> Tensor:
        scores: Tensor = self.head(maps[0][self.reads[0]])
        return scores
