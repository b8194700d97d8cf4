"""What the ways of setting the bar against strangers share: scoring pictures, and picking their signals."""

import numpy as np
import torch

from exgate.perception.data.pictures import Picture
from exgate.perception.networks.classifier import Classifier
from exgate.perception.runtime.signals import NEVER, Flags, Floats, Scores, class_signals
from exgate.perception.training.frozen import batch_size


@torch.no_grad()
def uncued_scores(classifier: Classifier, pictures: Picture) -> Scores:
    batches = torch.tensor(pictures, device=classifier.mean.device).split(batch_size(pictures.shape[1]))  # type: ignore[no-untyped-call]
    uncued, likeness = (torch.cat(parts).cpu().numpy() for parts in zip(*map(classifier, batches), strict=True))
    return Scores((), uncued, likeness, uncued[:, None][:, :0])


def top_signals(scores: Scores, objects: Flags) -> dict[str, Floats]:
    """Each (pictures,): the signals of the likeliest class among `objects`, which leaves the background out."""
    guess = np.where(objects, scores.uncued, NEVER).argmax(1)
    return {name: values[np.arange(len(guess)), guess] for name, values in class_signals(scores).items()}
