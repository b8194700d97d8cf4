"""The size of a network's input, and its output at another size. Training and running share this."""

import math

import numpy as np
from PIL import Image

from exgate.perception.runtime.signals import Floats

Size = tuple[int, int]
"""Height, width."""

STEP = 32  # pixels; the stride of most convolutional backbones
MOST_ELONGATED = 8.0


def shape_like(aspect: float, pixels: float, step: int = STEP) -> Size:
    """A size with about this many pixels and this ratio of width to height, in whole steps."""
    height = math.sqrt(pixels / (aspect := min(max(aspect, 1 / MOST_ELONGATED), MOST_ELONGATED)))
    return max(2, round(height / step)) * step, max(2, round(height * aspect / step)) * step


def as_density(grid: Floats, size: Size) -> Floats:
    """A map of positive values at another size, scaled to sum to 1."""
    values = np.array(Image.fromarray(grid).resize(size[::-1], Image.Resampling.BILINEAR))
    values /= values.sum(dtype=np.float64)
    return values
