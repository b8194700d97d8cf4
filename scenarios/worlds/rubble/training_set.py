"""Labelled pictures of rubble, to train a model on."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from exgate.atomic import replacing
from exgate.scenarios.worlds.rubble.classes import BACKGROUND, CATEGORIES
from exgate.scenarios.worlds.rubble.scene import Scene

SHARES = {"person": 0.33, "animal": 0.18, "hazard": 0.15, "vehicle": 0.1, BACKGROUND: 0.24}
CLUTTER = (0.25, 0.75)
BARE_SHARE = 0.1  # nearly free of debris, as the floor between the piles is
_MEMBERS = CATEGORIES | {BACKGROUND: (BACKGROUND,)}
_CATEGORY_OF = {name: category for category, names in _MEMBERS.items() for name in names}


def write_training_set(path: Path, count: int, seed: int = 0) -> None:
    """An .npz file for `exgate fit`, with a tenth as many test pictures. Each picture shows another pile."""
    random = np.random.default_rng(seed)
    x_train, y_train = _draw(count, random)
    x_test, y_test = _draw(count // 10, random)
    classes, categories = list(_CATEGORY_OF), list(_CATEGORY_OF.values())
    with replacing(path) as file:
        np.savez(
            file, x_train=x_train, y_train=y_train, x_test=x_test, y_test=y_test, classes=classes, categories=categories
        )


def _draw(count: int, random: np.random.Generator) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    figures = [None if name == BACKGROUND else name for name in _CATEGORY_OF]
    chances = [SHARES[category] / len(_MEMBERS[category]) for category in _CATEGORY_OF.values()]
    labels = random.choice(len(figures), count, p=chances)
    clutters = np.where(random.random(count) < BARE_SHARE, 0, random.uniform(*CLUTTER, count))
    pictures = [
        Scene(figures[label], clutter, int(random.integers(2**62))).look(random)
        for label, clutter in zip(labels, clutters.tolist(), strict=True)
    ]
    return np.stack(pictures), labels
