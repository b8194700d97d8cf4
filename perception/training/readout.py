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
UNSEEN_CLASSES = 2


@torch.no_grad()
def set_prototypes(readout: Readout, features: Tensor, contents: Tensor, *, centred: bool = False) -> None:
    """features: (n, features) of clean pictures. contents: (n, classes).

    centred: leave out what all the classes share, such as the camera's blur, which strangers would share too.
    """
    features = functional.normalize(features)
    means = contents.T @ features / contents.sum(0)[:, None]
    residuals = features - contents @ means
    # Single precision can fail where few pictures leave many channels at zero.
    variances, axes = torch.linalg.eigh((residuals.T @ residuals / len(residuals)).cpu().double())
    # Few pictures understate the smallest variances, so the mean variance is added to each.
    readout.whitening.copy_(axes / (variances.clamp(min=0) + variances.mean() + 1e-9).sqrt())
    # About their very mean, a few classes would be each other's opposites, and every stranger like one of them.
    readout.origin.copy_(centred * means.sum(0) / (len(means) + UNSEEN_CLASSES))
    prototypes = functional.normalize((means - readout.origin) @ readout.whitening)
    # A varied class matches even its own mean loosely, so its cosines count for more.
    tightness = (readout.direction(features) @ prototypes.T * contents).sum(0) / contents.sum(0)
    readout.prototypes = prototypes / tightness.clamp(min=0.1).sqrt()[:, None]


def train_readout(readout: Readout, features: Tensor, contents: Tensor, members: Tensor, trainer: Trainer) -> None:
    """Starts from the nearest class mean, which few pictures estimate well, and moves away as far as they allow."""
    readout.centre.copy_(features.mean(0))
    width = features.shape[1]
    with torch.no_grad():
        directions = functional.normalize(contents.T @ readout.norm(features - readout.centre))
        readout.linear.weight.copy_(directions * START_SHARPNESS / width**0.5)
        readout.linear.bias.fill_(-START_SHARPNESS / 3)

    def loss(rows: NDArray[np.intp], random: np.random.Generator) -> Tensor:
        return uncued_loss(readout(features[rows]).scores, contents[rows], members)

    optimiser = torch.optim.AdamW(readout.parameters(), lr=0.3 / width, weight_decay=0.01)
    steps = max(FEWEST_STEPS, 20 * len(features) // BATCH)
    trainer.run("readout", readout, [optimiser], loss, examples=len(features), batch=BATCH, steps=steps)
