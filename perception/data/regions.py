"""The part of a picture that a user or a rule names."""

import math
from collections.abc import Sequence

from exgate.errors import InputError
from exgate.perception.data.pictures import Frame, Picture, read_picture

Region = Sequence[float]
"""Left, top, right and bottom, in pixels."""


def check_region(region: Region) -> None:
    if len(region) != 4 or not all(map(math.isfinite, region)) or region[0] >= region[2] or region[1] >= region[3]:
        raise InputError(f"a region is left, top, right and bottom, in that order and in pixels, not {list(region)}.")


def crop(frame: Frame, region: Region | None) -> Picture:
    """What lies outside the picture is left out."""
    picture = read_picture(frame)
    if region is None:
        return picture
    check_region(region)
    left, top = (max(0, math.floor(edge)) for edge in region[:2])
    right, bottom = (max(0, math.ceil(edge)) for edge in region[2:])
    if not (part := picture[top:bottom, left:right]).size:
        height, width = picture.shape[:2]
        raise InputError(f"the region {list(region)} lies outside the picture, which is {width} by {height} pixels.")
    return part
