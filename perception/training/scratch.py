"""Trains a whole network from random weights, on pictures cluttered afresh at every step."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from exgate.perception.networks.classifier import Classifier
from exgate.perception.training.clutter import Examples, cluttered
from exgate.perception.training.loop import Trainer
from exgate.perception.training.losses import uncued_loss
from exgate.perception.training.muon import Muon
from exgate.perception.training.recipe import Recipe


def train_from_scratch(
    classifier: Classifier, clean: Examples, members: Tensor, trainer: Trainer, recipe: Recipe, stage: str = "network"
) -> None:
    """members: (categories, classes), on the classifier's device. Frozen weights stay as they are."""
    passes = (recipe.epochs or 1) * len(clean)
    batch = min(len(clean), 256 if passes > 400_000 else 128 if passes > 15_000 else 32)
    steps = max(1, round(passes / batch))
    classifier.to(memory_format=torch.channels_last).train()
    # The first convolution has more filters than inputs, so they cannot be orthogonal.
    filters = [weight for weight in classifier.parameters() if weight.ndim == 4][1:]
    filters = [weight for weight in filters if weight.requires_grad]
    others = [weight for weight in classifier.parameters() if weight.requires_grad and weight not in set(filters)]
    optimisers = [
        Muon(filters, lr=min(0.15, 0.9 * steps**-0.4)),
        torch.optim.Adam(others, lr=min(0.01, 0.2 * steps**-0.5)),
    ]

    def loss(rows: NDArray[np.intp], random: np.random.Generator) -> Tensor:
        shown = cluttered(clean, rows, random, overlaid=recipe.clutter or 0, flip=recipe.flip)
        pictures, contents = (torch.from_numpy(part).to(members.device) for part in (shown.pictures, shown.contents))
        return uncued_loss(classifier(pictures).scores, contents, members)

    trainer.run(stage, classifier, optimisers, loss, examples=len(clean), batch=batch, steps=steps)
    classifier.eval()
