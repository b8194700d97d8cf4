"""From a camera's way of storing colour to RGB."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from exgate.errors import InputError
from exgate.perception.data.pictures import Picture

# ITU-R BT.601, with luma from 16 to 235, which is how cv_bridge reads YUV. A row holds the weights of Y, U and V.
_BT601 = ((1.164, 0.0, 1.596), (1.164, -0.392, -0.813), (1.164, 2.017, 0.0))
_MATRIX = tuple(value for y, u, v in _BT601 for value in (y, u, v, -16 * y - 128 * (u + v)))


def in_order(samples: Picture, channels: Sequence[int]) -> Picture:
    """A plane at a time, which is several times faster than copying a reversed view."""
    return np.stack([samples[..., channel] for channel in channels], axis=-1)


def from_yuv(y: Picture, u: Picture, v: Picture) -> Picture:
    """y: (height, width). u and v may have half as many rows or columns."""
    height, width = y.shape
    planes = [
        Image.fromarray(np.ascontiguousarray(plane)).resize((width, height), Image.Resampling.NEAREST)
        for plane in (y, u, v)
    ]
    return np.asarray(Image.merge("RGB", planes).convert("RGB", _MATRIX))


def demosaic(mosaic: Picture, cell: str) -> Picture:
    """`cell` names the colours of the top left 2 x 2 pixels, row by row. Each cell gives one colour."""
    height, width = mosaic.shape
    if min(height, width) < 2:
        raise InputError(f"a Bayer frame needs 2 x 2 pixels at least, and this has {width} x {height}.")
    corners = [mosaic[row : height & ~1 : 2, column : width & ~1 : 2] for row in (0, 1) for column in (0, 1)]
    green = (corners[cell.index("g")].astype(np.uint16) + corners[cell.rindex("g")]) >> 1
    cells = np.stack([corners[cell.index("r")], green.astype(np.uint8), corners[cell.index("b")]], axis=-1)
    return np.asarray(Image.fromarray(cells).resize((width, height), Image.Resampling.BILINEAR))
