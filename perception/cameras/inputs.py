"""Tells what kind of input a name stands for, and streams its frames."""

import os
import re
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path

from exgate.errors import InputError, Location, require_extra
from exgate.perception.cameras.timed_frame import OnError, TimedFrame
from exgate.perception.data.pictures import is_hidden, list_pictures, read_picture

BAG_SUFFIXES = (".bag", ".mcap", ".db3")
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"),
    *(".wmv", ".flv", ".ogv", ".3gp", ".mjpg", ".mjpeg", ".h264", ".h265", ".hevc", ".y4m"),
)
CAMERA = re.compile(r"camera:\d+$|/dev/(video\d+$|v4l/)|(rtsps?|https?)://")


def read_frames(
    source: str | os.PathLike[str], *, topic: str | None = None, every: int = 1, on_error: OnError | None = None
) -> Generator[TimedFrame, None, None]:
    """The frames of a picture, a folder, a video file, a camera or a bag, one at a time.

    Args:
        source: A path; `camera:0` or `/dev/video0`; or an `rtsp://` or `http://` address.
        topic: For a bag with several cameras.
        every: Take one frame in this many.
        on_error: Is given the error of each frame that cannot be read, and reading goes on. By default it is raised.
    """
    name, on_error = os.fspath(source), on_error or _stop
    if every < 1:
        raise InputError(f"`every` is a whole number from 1, not {every}.")
    path = Path(name)
    if is_camera(name):
        require_extra("robot", "av")
        from exgate.perception.cameras.sources.camera import read_camera

        yield from read_camera(name, every)
    elif is_bag(path):
        require_extra("robot", "rosbags")
        from exgate.perception.cameras.sources.bag import read_bag

        yield from read_bag(path, topic, every, on_error)
    elif path.is_dir():
        pictures, recordings = _in_order(list_pictures(path)), _in_order(filter(_is_recording, path.iterdir()))
        if not pictures and not recordings:
            raise InputError("no pictures in this folder, and no video or bag.", Location(name))
        yield from _read_pictures(pictures, every, on_error)
        for recording in recordings:
            try:
                yield from read_frames(recording, topic=topic, every=every, on_error=on_error)
            except InputError as error:
                on_error(error)
    elif path.suffix.lower() in VIDEO_SUFFIXES:
        require_extra("robot", "av")
        from exgate.perception.cameras.sources.video import read_video

        yield from read_video(path, every, on_error)
    else:
        yield from _read_pictures([path], every, on_error)


def is_camera(name: str) -> bool:
    return bool(CAMERA.match(name)) or Path(name).is_char_device()


def is_bag(path: Path) -> bool:
    """A ROS 2 bag is a folder with a metadata.yaml, though each of its files can be read alone."""
    if path.is_dir():
        return (path / "metadata.yaml").is_file() and any(
            suffix in BAG_SUFFIXES for file in path.iterdir() for suffix in file.suffixes
        )
    return path.suffix.lower() in BAG_SUFFIXES or path.name == "metadata.yaml"


def _is_recording(path: Path) -> bool:
    return not is_hidden(path.name) and (path.suffix.lower() in VIDEO_SUFFIXES + BAG_SUFFIXES or is_bag(path))


def _in_order(paths: Iterable[Path]) -> list[Path]:
    """By the numbers in their names, so that frame 10 follows frame 9. Digits after a point are a time's decimals."""

    def padded(name: str) -> str:
        return re.sub(r"(?<!\d)(?<!\d\.)\d+", lambda digits: digits[0].zfill(20), name)

    return sorted(paths, key=lambda path: ([*map(padded, path.parent.parts)], padded(path.stem), path.name))


def _read_pictures(paths: list[Path], every: int, on_error: OnError) -> Iterator[TimedFrame]:
    for index in range(0, len(paths), every):
        try:
            picture = read_picture(paths[index])
        except InputError as error:
            on_error(error)
        else:
            yield TimedFrame(picture, str(paths[index]), index)


def _stop(error: InputError) -> None:
    raise error
