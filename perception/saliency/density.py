"""Turns fixations into maps."""

import numpy as np
from numpy.typing import NDArray

from exgate.perception.saliency.sizes import Size

Map = NDArray[np.float64]
Pixels = tuple[NDArray[np.intp], NDArray[np.intp]]
"""Rows and columns."""


def pixels_of(shares: NDArray[np.float64], size: Size) -> Pixels:
    """The cells of a grid on which points fall. shares: (points, 2), y and x from 0 up to but not including 1."""
    rows, columns = (shares * size).astype(np.intp).T
    return rows, columns


def counted(pixels: Pixels, size: Size) -> Map:
    """How many fixations each cell has."""
    counts = np.bincount(np.ravel_multi_index(pixels, size), minlength=size[0] * size[1])
    return counts.reshape(size).astype(np.float64)


def blurred(pixels: Pixels, size: Size, blur: float) -> Map:
    """A Gaussian on each fixation, scaled to sum to 1. `blur` is its deviation as a share of the longer side."""
    down, across = (
        np.exp(-0.5 * ((np.arange(length) - places[:, None]) / (blur * max(size))) ** 2)
        for places, length in zip(pixels, size, strict=True)
    )
    total: Map = down.T @ across
    return total / float(total.sum())
