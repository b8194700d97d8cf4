"""SALICON (Huang, Shen, Boix and Zhao, 2015): one fine-tuned network at two scales, trained on a saliency metric."""

import torch
from torch import Tensor, nn

from exgate.perception.saliency.networks.network import Maps, SaliencyNetwork, rescaled, standardised
from exgate.perception.saliency.networks.trunk import Trunk


class Salicon(SaliencyNetwork):
    scales = (1.0, 0.5)
    usual_tuned = 2
    usual_loss = ("kl",)

    def __init__(self, trunk: Trunk, tuned: int) -> None:
        super().__init__(trunk, tuned, reads=[len(trunk) - 1])
        both = 2 * trunk.channels[-1]
        readout = nn.Conv2d(both, 1, 1)
        nn.init.zeros_(readout.weight)
        self.readout = nn.Sequential(standardised(both), readout)

    def scores(self, maps: list[Maps]) -> Tensor:
        fine, coarse = (scale[self.reads[0]] for scale in maps)
        scores: Tensor = self.readout(torch.cat([fine, rescaled(coarse, fine)], 1))
        return scores
