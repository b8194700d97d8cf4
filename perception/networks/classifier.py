"""A backbone with a readout: from pixels to a score and a likeness for each class."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from exgate.perception.networks.backbones import Backbone


class Reading(NamedTuple):
    """Each (batch, classes). `scores` are logits; `likeness` is a scaled cosine to the class's mean."""

    scores: Tensor
    likeness: Tensor


class Readout(nn.Module):
    centre: Tensor
    whitening: Tensor
    prototypes: Tensor

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(features, elementwise_affine=False)
        self.linear = nn.Linear(features, classes)
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("whitening", torch.eye(features))
        self.register_buffer("prototypes", torch.zeros(classes, features))

    def forward(self, features: Tensor) -> Reading:
        return Reading(self.linear(self.norm(features - self.centre)), self.direction(features) @ self.prototypes.T)

    def direction(self, features: Tensor) -> Tensor:
        """Unit vectors in a space where pictures of one class vary alike in every direction.

        They are not centred: that would make a few classes each other's opposites, and every stranger more alike.
        """
        return functional.normalize(features @ self.whitening)


class Classifier(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, backbone: Backbone, classes: int) -> None:
        super().__init__()
        self.backbone = backbone.network
        self.readout = Readout(backbone.features, classes)
        self.register_buffer("mean", 255 * torch.tensor(backbone.mean).view(3, 1, 1))
        self.register_buffer("spread", 255 * torch.tensor(backbone.std).view(3, 1, 1))

    def features(self, pictures: Tensor) -> Tensor:
        """pictures: (batch, side, side, 3) uint8 RGB -> (batch, features)."""
        features: Tensor = self.backbone((pictures.permute(0, 3, 1, 2).float() - self.mean) / self.spread)
        return features

    def forward(self, pictures: Tensor) -> Reading:
        reading: Reading = self.readout(self.features(pictures))
        return reading
