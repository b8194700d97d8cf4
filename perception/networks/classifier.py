"""A backbone with a readout: from pixels to a score and a likeness for each class."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from exgate.perception.networks.backbones import Backbone
from exgate.perception.networks.class_token import ClassTokenFeatures, has_class_token


class Reading(NamedTuple):
    """Each (batch, classes). `scores` are logits; `likeness` is a scaled cosine to the class's mean."""

    scores: Tensor
    likeness: Tensor


class Readout(nn.Module):
    centre: Tensor
    whitening: Tensor
    origin: Tensor
    prototypes: Tensor

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(features, elementwise_affine=False)
        self.linear = nn.Linear(features, classes)
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("whitening", torch.eye(features))
        self.register_buffer("origin", torch.zeros(features))
        self.register_buffer("prototypes", torch.zeros(classes, features))

    def forward(self, features: Tensor) -> Reading:
        return Reading(self.linear(self.norm(features - self.centre)), self.direction(features) @ self.prototypes.T)

    def direction(self, features: Tensor) -> Tensor:
        """Unit vectors from `origin`, in a space where pictures of one class vary alike in every direction."""
        return functional.normalize((functional.normalize(features) - self.origin) @ self.whitening)


class Classifier(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, backbone: Backbone, classes: int) -> None:
        super().__init__()
        model: Any = getattr(backbone.network, "model", None)
        by_class_token = has_class_token(model)
        self.backbone = ClassTokenFeatures(model) if by_class_token else backbone.network
        self.readout = Readout(model.num_features if by_class_token else backbone.features, classes)
        self.register_buffer("mean", backbone.pixel_mean)
        self.register_buffer("spread", backbone.pixel_spread)

    def normalised(self, pictures: Tensor) -> Tensor:
        """pictures: (batch, side, side, 3) uint8 RGB -> (batch, 3, side, side), as the backbone takes them."""
        return (pictures.permute(0, 3, 1, 2).float() - self.mean) / self.spread

    def features(self, pictures: Tensor) -> Tensor:
        """(batch, features)."""
        features: Tensor = self.backbone(self.normalised(pictures))
        return features

    def forward(self, pictures: Tensor) -> Reading:
        reading: Reading = self.readout(self.features(pictures))
        return reading
