"""DeepGaze I (Kümmerer, Theis and Bethge, 2015): a sparse linear readout of every frozen layer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from exgate.perception.saliency.card import Loss
from exgate.perception.saliency.networks.losses import Targets
from exgate.perception.saliency.networks.network import Maps, SaliencyNetwork, rescaled, standardised
from exgate.perception.saliency.networks.trunk import Trunk

SPARSITY = 1e-3
BLUR_REACH = 4  # cells each way
BIAS_GRID = 8


class DeepGaze(SaliencyNetwork):
    """softmax(blur(sum of weight * standardised feature) + centre bias), by maximum likelihood with an L1 penalty.

    Weighting commutes with rescaling and blurring, so it comes first and leaves them one channel to work on.
    """

    usual_loss = ("likelihood",)

    def __init__(self, trunk: Trunk, tuned: int) -> None:
        super().__init__(trunk, tuned, reads=list(range(len(trunk))))
        self.norms = nn.ModuleList(map(standardised, trunk.channels))
        self.weights = nn.ParameterList(torch.zeros(1, channels, 1, 1) for channels in trunk.channels)
        self.log_deviation = nn.Parameter(torch.zeros(()))
        places = torch.linspace(-1, 1, BIAS_GRID)
        self.centre_bias = nn.Parameter(-(places[:, None] ** 2 + places**2)[None, None])

    def scores(self, maps: list[Maps]) -> Tensor:
        layers = zip(maps[0].values(), self.norms, self.weights, strict=True)
        parts = [functional.conv2d(norm(features), weight) for features, norm, weight in layers]
        total = torch.stack([rescaled(part, parts[0]) for part in parts]).sum(0)
        return self._blurred(total) + rescaled(self.centre_bias, total)

    def loss(self, scores: Tensor, targets: Targets, names: tuple[Loss, ...]) -> Tensor:
        penalty = torch.cat([weight.flatten() for weight in self.weights]).abs().sum()
        return super().loss(scores, targets, names) + SPARSITY * penalty

    def _blurred(self, maps: Tensor) -> Tensor:
        offsets = torch.arange(-BLUR_REACH, BLUR_REACH + 1, device=maps.device)
        bell = (-0.5 * (offsets / self.log_deviation.exp()) ** 2).softmax(0)
        kernel = (bell[:, None] * bell).view(1, 1, 2 * BLUR_REACH + 1, 2 * BLUR_REACH + 1)
        return functional.conv2d(functional.pad(maps, [BLUR_REACH] * 4, "replicate"), kernel)
