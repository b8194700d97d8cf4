"""Fits the readout to fixed features."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from exgate.perception.networks.classifier import Readout
from exgate.perception.training.loop import Trainer
from exgate.perception.training.losses import uncued_loss

BATCH = 256
FEWEST_STEPS = 300
START_SHARPNESS = 12.0  # logits for a cosine of 1


@torch.no_grad()
def set_prototypes(readout: Readout, features: Tensor, contents: Tensor) -> None:
    """features: (n, features) of clean pictures. contents: (n, classes)."""
    features, means = _class_means(readout, features, contents)
    residuals = features - contents @ means
    variances, axes = torch.linalg.eigh(residuals.T @ residuals / len(residuals))
    # Few pictures understate the smallest variances, so the mean variance is added to each.
    readout.whitening.copy_(axes / (variances + variances.mean() + 1e-6).sqrt())
    readout.mean.copy_(means.mean(0))
    readout.prototypes.copy_(readout.direction(means))


def _class_means(readout: Readout, features: Tensor, contents: Tensor) -> tuple[Tensor, Tensor]:
    """The features as the readout normalises them, and each class's mean of them."""
    features = readout.norm(features - readout.centre)
    return features, contents.T @ features / contents.sum(0)[:, None]


def train_readout(readout: Readout, features: Tensor, contents: Tensor, members: Tensor, trainer: Trainer) -> None:
    """Starts from the nearest class mean, which few pictures estimate well, and moves away as far as they allow."""
    width = features.shape[1]
    with torch.no_grad():
        directions = functional.normalize(_class_means(readout, features, contents)[1])
        readout.linear.weight.copy_(directions * START_SHARPNESS / width**0.5)
        readout.linear.bias.fill_(-START_SHARPNESS / 3)

    def loss(rows: NDArray[np.intp], random: np.random.Generator) -> Tensor:
        return uncued_loss(readout(features[rows]).scores, contents[rows], members)

    optimiser = torch.optim.AdamW(readout.parameters(), lr=0.3 / width, weight_decay=0.01)
    steps = max(FEWEST_STEPS, 20 * len(features) // BATCH)
    trainer.run("readout", readout, [optimiser], loss, examples=len(features), batch=BATCH, steps=steps)
