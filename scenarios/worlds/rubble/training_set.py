"""Labelled pictures of rubble, to train a model on."""

from pathlib import Path

import numpy as np
import safer

from exgate.scenarios.worlds.rubble.classes import BACKGROUND, CATEGORIES
from exgate.scenarios.worlds.rubble.scene import Scene

SHARES = {"person": 0.33, "animal": 0.18, "hazard": 0.15, "vehicle": 0.1, BACKGROUND: 0.24}
CLUTTER = (0.25, 0.75)
BARE_SHARE = 0.1  # nearly free of debris, as the floor between the piles is


def write_training_set(path: Path, count: int, seed: int = 0) -> None:
    """An .npz file for `exgate fit`. Each picture shows another pile, so none is shared with validation."""
    random = np.random.default_rng(seed)
    members = CATEGORIES | {BACKGROUND: (BACKGROUND,)}
    category_of = {name: category for category, names in members.items() for name in names}
    classes = list(category_of)
    chances = [SHARES[category] / len(members[category]) for category in category_of.values()]
    labels = random.choice(len(classes), count, p=chances)
    clutters = np.where(random.random(count) < BARE_SHARE, 0, random.uniform(*CLUTTER, count))
    pictures = [
        Scene(None if classes[label] == BACKGROUND else classes[label], clutter, int(random.integers(2**62))).look(
            random
        )
        for label, clutter in zip(labels, clutters.tolist(), strict=True)
    ]
    with safer.open(path, "wb", temp_file=True) as file:
        np.savez(file, x_train=np.stack(pictures), y_train=labels, classes=classes, categories=[*category_of.values()])
