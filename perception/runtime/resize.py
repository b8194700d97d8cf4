"""From a frame to the network's input. Training and both runtimes share it."""

import numpy as np
from PIL import Image

from exgate.perception.data.pictures import Channels, Frame, Picture, read_picture


def prepare(frame: Frame, side: int, channels: Channels = "rgb") -> Picture:
    """(side, side, 3). The whole frame is squeezed in, since a crop could cut the object off."""
    picture = read_picture(frame, channels)
    if picture.shape[:2] == (side, side):
        return picture
    return np.asarray(Image.fromarray(picture).resize((side, side), Image.Resampling.BICUBIC, reducing_gap=3.0))
