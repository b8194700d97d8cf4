"""From a frame to the network's input. Training and both runtimes share it."""

from exgate.perception.data.pictures import Channels, Frame, Picture, read_picture
from exgate.perception.data.resampling import resampled


def prepare(frame: Frame, side: int, channels: Channels = "rgb") -> Picture:
    """(side, side, 3). The whole frame is squeezed in, since a crop could cut the object off."""
    picture = read_picture(frame, channels)
    return picture if picture.shape[:2] == (side, side) else resampled(picture, (side, side))
