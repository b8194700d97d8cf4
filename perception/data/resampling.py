"""The one way in which a picture, or a box in it, becomes a network's input."""

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from exgate.perception.data.pictures import Picture


def resampled(picture: Picture | Image.Image, size: tuple[int, int], box: ArrayLike | None = None) -> Picture:
    """size: width and height. box: left, top, right and bottom, which may lie between pixels."""
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    edges = None if box is None else tuple(np.asarray(box).tolist())
    return np.asarray(image.resize(size, Image.Resampling.BICUBIC, edges, reducing_gap=3.0))
