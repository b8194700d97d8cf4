"""Reads a live camera: a Video4Linux device, or an RTSP or HTTP stream."""

import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

import av
from av.container import InputContainer

from exgate.errors import InputError, Location, RunError
from exgate.perception.cameras.newest import Newest
from exgate.perception.cameras.sources.video import upright
from exgate.perception.cameras.timed_frame import SECOND, TimedFrame

PATIENCE = 10.0  # seconds without an answer or a frame

_Captured: TypeAlias = tuple[int, int, av.VideoFrame]  # index, stamp, frame


def read_camera(name: str, every: int) -> Iterator[TimedFrame]:
    """Always the newest frame. A device stamps its own; a stream's are stamped as they arrive."""
    is_device = "://" not in name
    shown = name if is_device else _without_secrets(name)
    newest: Newest[_Captured] = Newest()
    with _open(name, shown, is_device) as camera, ThreadPoolExecutor(1, "exgate-camera") as pool:
        capturing = pool.submit(_capture, camera, newest, every, is_device)
        try:
            while captured := newest.take():
                index, stamp, frame = captured
                yield TimedFrame(upright(frame), shown, index, stamp)
        finally:
            newest.close()
    try:
        capturing.result()
    except av.FFmpegError as error:
        raise RunError(f"the camera stopped: {_cause(error)}.", Location(shown)) from None


def _open(name: str, shown: str, is_device: bool) -> InputContainer:
    device = name.replace("camera:", "/dev/video", 1)
    if is_device and not Path(device).exists():
        present = ", ".join(sorted(map(str, Path("/dev").glob("video*")))) or "none"
        raise InputError(f"no such camera. This computer has: {present}.", Location(shown))
    try:
        if is_device:
            camera = av.open(device, format="v4l2", container_options={"timestamps": "abs"}, timeout=PATIENCE)
        else:  # a short probe, since the frames that it reads are old by the time that they are given out
            camera = av.open(name, container_options={"analyzeduration": "200000"}, timeout=PATIENCE)
    except av.FFmpegError as error:
        hint = (
            "Is another program using it, or are you not in the group 'video'?" if is_device else "Check its address."
        )
        raise InputError(f"cannot open the camera: {_cause(error)}. {hint}", Location(shown)) from None
    if not camera.streams.video:
        camera.close()
        raise InputError("this camera sends no video.", Location(shown))
    return camera


def _capture(camera: InputContainer, newest: Newest[_Captured], every: int, is_device: bool) -> None:
    stream, index = camera.streams.video[0], 0
    try:
        for packet in camera.demux(stream):
            if newest.closed:
                return
            with suppress(av.InvalidDataError):  # cameras send a torn frame now and then
                for frame in stream.decode(packet):
                    if index % every == 0:
                        own = frame.time if is_device else None
                        newest.put((index, time.time_ns() if own is None else round(own * SECOND), frame))
                    index += 1
    finally:
        newest.close()


def _cause(error: av.FFmpegError) -> str:
    return f"nothing came for {PATIENCE:g} s" if isinstance(error, av.ExitError) else str(error.strerror)


def _without_secrets(address: str) -> str:
    """A camera's address often holds its password, which must not reach results or logs."""
    scheme, _, rest = address.partition("://")
    return f"{scheme}://{re.split('[?&;#]', rest.rpartition('@')[2])[0]}"  # a password may hold a / or a ?
