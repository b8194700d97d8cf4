"""Tells whether a picture is of a kind that a model was trained on. Outside that, it invents with confidence."""

import numpy as np

from exgate.perception.runtime.signals import Floats

PROTOTYPES = "prototypes"
"""Their name among a model's weights."""
MOST_PROTOTYPES = 256
MOST_PICTURES = 10_000
ROUNDS = 5
REFUSED = 0.02  # of new pictures of the training kind
UNFAMILIAR = "the picture is unlike those that the model was trained on"


def likeness(summaries: Floats, prototypes: Floats) -> Floats:
    """(pictures,): the cosine between each picture's summary and its nearest prototype."""
    return np.asarray((_unit(summaries) @ prototypes.T).max(1))


def learn_prototypes(summaries: Floats, held_out: Floats) -> tuple[Floats, float]:
    """By spherical k-means, with the least likeness that counts as familiar. Few held-out pictures make it lenient."""
    points = _unit(summaries[:: 1 + len(summaries) // MOST_PICTURES])
    prototypes = points[np.linspace(0, len(points) - 1, min(MOST_PROTOTYPES, len(points))).astype(int)]
    for _ in range(ROUNDS):
        sums = np.zeros_like(prototypes)
        np.add.at(sums, (points @ prototypes.T).argmax(1), points)
        prototypes = _unit(sums)
    least = np.quantile(likeness(held_out, prototypes), REFUSED) - 1 / len(held_out)
    return prototypes, round(float(least), 3)


def _unit(vectors: Floats) -> Floats:
    vectors = vectors.astype(np.float32)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))
