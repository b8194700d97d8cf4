"""Makes hard training pictures from clean ones: shifted, overlaid, partly hidden and noisy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SHIFT = 3 / 32  # of the side
STRONGEST_NOISE = 12  # standard deviation, in grey levels
OCCLUDED_SHARE = 0.1


@dataclass(frozen=True)
class Examples:
    """pictures: (n, side, side, 3). contents: (n, classes), 1 for each class that a picture shows."""

    pictures: NDArray[np.uint8]
    contents: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.pictures)

    def __getitem__(self, rows: NDArray[np.intp] | NDArray[np.bool_] | slice) -> "Examples":
        return Examples(self.pictures[rows], self.contents[rows])

    def spread(self, count: int) -> "Examples":
        """At most `count` pictures, evenly spaced."""
        return self[np.linspace(0, len(self) - 1, min(count, len(self)), dtype=np.intp)]

    def at_most(self, count: int) -> "Examples":
        """The first `count` pictures of each class. Each must show one."""
        return self[(self.contents.cumsum(0) * self.contents).sum(1) <= count]


def cluttered(
    clean: Examples, rows: NDArray[np.intp], random: np.random.Generator, *, overlaid: float, flip: bool
) -> Examples:
    """A new view of each of `rows`. The share `overlaid` of them is blended with another picture of `clean`."""
    pictures = _moved(clean.pictures[rows], random, flip)
    contents = clean.contents[rows]
    blended = np.flatnonzero(random.random(len(rows)) < overlaid)
    partners = clean[random.integers(len(clean), size=len(blended))]
    weight = random.uniform(0.42, 0.58, (len(blended), 1, 1, 1)).astype(np.float32)
    pictures[blended] = weight * pictures[blended] + (1 - weight) * _moved(partners.pictures, random, flip)
    contents[blended] = np.maximum(contents[blended], partners.contents)

    side = pictures.shape[1]
    for row in np.flatnonzero(random.random(len(rows)) < OCCLUDED_SHARE):
        size = random.integers(side // 4, side // 2 + 1)
        top, left = random.integers(side - size + 1, size=2)
        pictures[row, top : top + size, left : left + size] = random.integers(256, size=3)

    strength = random.uniform(-STRONGEST_NOISE / 3, STRONGEST_NOISE, (len(rows), 1, 1, 1)).clip(0).astype(np.float32)
    pictures += strength * random.standard_normal(pictures.shape, dtype=np.float32)
    return Examples(pictures.round().clip(0, 255).astype(np.uint8), contents)


def _moved(pictures: NDArray[np.uint8], random: np.random.Generator, flip: bool) -> NDArray[np.float32]:
    count, side = pictures.shape[:2]
    margin = round(side * SHIFT)
    padded = np.pad(pictures, ((0, 0), (margin, margin), (margin, margin), (0, 0)), mode="reflect")
    moved = np.empty(pictures.shape, np.float32)
    mirrored = np.logical_and(flip, random.random(count) < 0.5)
    for row, (top, left) in enumerate(random.integers(2 * margin + 1, size=(count, 2))):
        view = padded[row, top : top + side, left : left + side]
        moved[row] = np.fliplr(view) if mirrored[row] else view
    return moved
