"""Mr-CNN (Liu, Han, Zhang, Wen and Liu, 2015): is a place fixated, given its surroundings at three resolutions?"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from exgate.perception.saliency.card import Loss
from exgate.perception.saliency.networks.losses import Targets
from exgate.perception.saliency.networks.network import Maps, SaliencyNetwork, rescaled, standardised
from exgate.perception.saliency.networks.trunk import Trunk

WIDTH = 64
FIXATED = 0.9  # of the picture's highest fixation density
IGNORED = 0.1


class MrCNN(SaliencyNetwork):
    """Each stream has a dense layer over the 3 x 3 features around a place, and another joins the three.

    Written as convolutions, they classify every place in one pass.
    """

    scales = (1.0, 0.5, 0.25)

    def __init__(self, trunk: Trunk, tuned: int) -> None:
        super().__init__(trunk, tuned, reads=[len(trunk) - 1])
        channels = trunk.channels[-1]
        self.streams = nn.ModuleList(
            nn.Sequential(
                standardised(channels),
                nn.Conv2d(channels, WIDTH, 1),
                nn.Conv2d(WIDTH, WIDTH, 3, padding=1),
                nn.ReLU(),
            )
            for _ in self.scales
        )
        self.classifier = nn.Sequential(nn.Conv2d(3 * WIDTH, WIDTH, 1), nn.ReLU(), nn.Conv2d(WIDTH, 1, 1))

    def scores(self, maps: list[Maps]) -> Tensor:
        """The log odds of being fixated."""
        streams = [stream(scale[self.reads[0]]) for stream, scale in zip(self.streams, maps, strict=True)]
        scores: Tensor = self.classifier(torch.cat([rescaled(stream, streams[0]) for stream in streams], 1))
        return scores

    def log_density(self, scores: Tensor) -> Tensor:
        return -functional.softplus(-scores)

    def loss(self, scores: Tensor, targets: Targets, names: tuple[Loss, ...]) -> Tensor:
        """Cross-entropy over the most fixated places and, weighing twice as much, the ignored ones."""
        odds, level = scores.flatten(1), targets.density / targets.density.amax(1, keepdim=True)
        misses = _mean_where(functional.softplus(-odds), level > FIXATED)
        return misses + 2 * _mean_where(functional.softplus(odds), level < IGNORED)


def _mean_where(values: Tensor, chosen: Tensor) -> Tensor:
    return ((values * chosen).sum(1) / chosen.sum(1).clamp(min=1)).mean()
