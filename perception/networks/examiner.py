"""A second, small network that has met other things, and so can tell a model's classes from them."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from exgate.perception.networks.backbones import open_backbone

BACKBONE = "timm/mobilenetv3_large_100.ra_in1k"
SIDE = 128
FROZEN_STAGES = 2  # these would take half the time to train


class Examiner(nn.Module):
    """A pretrained MobileNetV3, with an output for each class and for each kind of other thing."""

    mean: Tensor
    spread: Tensor

    def __init__(self, classes: int, others: int) -> None:
        super().__init__()
        backbone = open_backbone(BACKBONE, SIDE)
        mobile: Any = backbone.network.model
        self.classes = classes
        self.frozen = nn.Sequential(mobile.conv_stem, mobile.bn1, mobile.blocks[:FROZEN_STAGES]).requires_grad_(False)
        self.tuned = mobile.blocks[FROZEN_STAGES:]
        self.head = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Conv2d(mobile.num_features, classes + others, 1), nn.Flatten()
        )
        self.register_buffer("mean", backbone.pixel_mean)
        self.register_buffer("spread", backbone.pixel_spread)

    def scores(self, pictures: Tensor) -> Tensor:
        """pictures: (batch, side, side, 3) uint8 -> (batch, classes + others) logits."""
        normalised = (pictures.permute(0, 3, 1, 2).float() - self.mean) / self.spread
        scores: Tensor = self.head(self.tuned(self.frozen(functional.interpolate(normalised, SIDE, mode="bilinear"))))
        return scores

    def forward(self, pictures: Tensor) -> Tensor:
        """(batch, classes): the log odds of each class against all other things."""
        scores = self.scores(pictures)
        return scores[:, : self.classes] - scores[:, self.classes :].logsumexp(1, keepdim=True)
