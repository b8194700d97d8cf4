"""From a camera's way of storing colour to RGB."""

from collections.abc import Sequence

import numpy as np

from exgate.errors import InputError
from exgate.perception.data.pictures import Picture

BAND = 50_000  # pixels converted at a time, so that the sums stay in the processor's cache
_LEVELS = np.int16(0), np.int16(255)


def in_order(samples: Picture, channels: Sequence[int]) -> Picture:
    """A plane at a time, which is several times faster than copying a reversed view."""
    return np.stack([samples[..., channel] for channel in channels], axis=-1)


def from_yuv(y: Picture, u: Picture, v: Picture) -> Picture:
    """y: (height, width). u and v may have half as many rows or columns.

    ITU-R BT.601 with luma from 16 to 235, as cv_bridge reads it. Sums are in 32nds of a level, which fit 16 bits:
    R = 1.164 Y + 1.596 V, G = 1.164 Y - 0.392 U - 0.813 V, B = 1.164 Y + 2.017 U.
    """
    picture, u, v = np.empty((*y.shape, 3), np.uint8), _spread(u, y.shape), _spread(v, y.shape)
    rows = max(1, BAND // y.shape[1])
    for band in (slice(top, top + rows) for top in range(0, len(y), rows)):
        luma = (y[band].astype(np.uint16) * 149 >> 2).view(np.int16) - (16 * 149 // 4 - 16)  # the last 16 rounds
        blue, red = u[band].astype(np.int16) - 128, v[band].astype(np.int16) - 128
        for channel, chroma in enumerate((red * 51, (blue * -25 - red * 52) >> 1, blue * 129 >> 1)):
            picture[band, :, channel] = ((chroma + luma) >> 5).clip(*_LEVELS)
    return picture


def demosaic(mosaic: Picture, cell: str) -> Picture:
    """`cell` names the colours of the top left 2 x 2 pixels, row by row. Each cell gives one colour."""
    height, width = mosaic.shape
    if min(height, width) < 2:
        raise InputError(f"a Bayer frame needs 2 x 2 pixels at least, and this has {width} x {height}.")
    whole = np.pad(mosaic, ((0, height % 2), (0, width % 2)), "reflect")
    corners = [whole[row::2, column::2] for row in (0, 1) for column in (0, 1)]
    green = (corners[cell.index("g")].astype(np.uint16) + corners[cell.rindex("g")]) >> 1
    planes = corners[cell.index("r")], green.astype(np.uint8), corners[cell.index("b")]
    return np.stack([_spread(plane, mosaic.shape) for plane in planes], axis=-1)


def _spread(plane: Picture, shape: tuple[int, ...]) -> Picture:
    """Doubles the columns and the rows where `shape` has more."""
    if plane.shape[1] < shape[1]:
        plane = (plane.astype(np.uint16) * 0x0101).view(np.uint8)  # much faster than `repeat` along a row
    if plane.shape[0] < shape[0]:
        plane = plane.repeat(2, axis=0)
    return plane[: shape[0], : shape[1]]
