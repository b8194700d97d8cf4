"""The four fixed ways in which a test picture is shown. They act on pictures of the model's own size."""

import numpy as np

from exgate.perception.data.pictures import Picture

CONDITIONS = ("clean", "overlaid", "occluded", "noisy")
NOISE = 20  # standard deviation, in grey levels
COVER = 128  # the grey of what hides a part


def overlaid(picture: Picture, other: Picture) -> Picture:
    """The mean of the two."""
    return ((picture.astype(np.uint16) + other + 1) // 2).astype(np.uint8)


def occluded(picture: Picture, random: np.random.Generator) -> Picture:
    """A square at a random place hides a quarter of the picture."""
    size = len(picture) // 2
    top, left = random.integers(len(picture) - size + 1, size=2)
    hidden = picture.copy()
    hidden[top : top + size, left : left + size] = COVER
    return hidden


def noisy(picture: Picture, random: np.random.Generator) -> Picture:
    noise = NOISE * random.standard_normal(picture.shape, dtype=np.float32)
    return (picture + noise).round().clip(0, 255).astype(np.uint8)
