"""Reads the frames of a video file."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from exgate.errors import InputError, Location
from exgate.perception.cameras.timed_frame import SECOND, OnError, TimedFrame
from exgate.perception.data.pictures import Picture

USUAL_RATE = Fraction(25)  # for a bare stream, which has no clock


def read_video(path: Path, every: int, on_error: OnError) -> Iterator[TimedFrame]:
    """Stamps count from the start of the video, as a player shows them."""
    where = Location(str(path))
    if not path.exists():
        raise InputError("no such video.", where)
    index = 0
    try:
        # A playlist under a video's name must not reach the network.
        with av.open(f"file:{path}", container_options={"protocol_whitelist": "file"}) as file:
            if not (stream := file.streams.best("video")) or not isinstance(stream, av.VideoStream):
                raise InputError("this file holds no video.", where)
            for packet in file.demux(stream):
                try:
                    frames = stream.decode(packet)
                except av.InvalidDataError:
                    on_error(InputError(f"frame {index} is damaged.", where))
                    index += 1
                    continue
                for frame in frames:
                    if index % every == 0:
                        yield TimedFrame(upright(frame), str(path), index, _stamp(frame, stream, index))
                    index += 1
    except av.FFmpegError as error:
        what = f"the video breaks off at frame {index}" if index else "not a readable video"
        raise InputError(f"{what}: {error.strerror}. Was its recording cut off?", where) from None
    if not index:
        raise InputError("this video has no frames.", where)


def upright(frame: av.VideoFrame) -> Picture:
    """A phone stores its frames as the sensor lay, with the turn to make."""
    picture = frame.to_ndarray(format="rgb24")
    return np.ascontiguousarray(np.rot90(picture, round(frame.rotation / 90)), np.uint8)


def _stamp(frame: av.VideoFrame, stream: av.VideoStream, index: int) -> int:
    if frame.pts is None or stream.time_base is None:
        return round(index * SECOND / (stream.guessed_rate or USUAL_RATE))
    return round((frame.pts - (stream.start_time or 0)) * stream.time_base * SECOND)
