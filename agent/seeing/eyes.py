"""What an agent sees with, and one use of it."""

import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from exgate.perception.percept import Percept


class Eyes(Protocol):
    """`Perception`, a detector of your own, or a script."""

    def see(self, frame: Any, cue: Any = None) -> Sequence[Percept]:
        """`cue` is None or a category. It is a list of categories only when `cues_per_tick` is above 1."""


@dataclass(frozen=True)
class Look:
    """The answers to one frame, with where and when it was taken."""

    percepts: tuple[Percept, ...]
    place: str
    tick: int
    seconds: float
    fingerprint: int | None


def fingerprint(frame: Any) -> int | None:
    """Equal for the same pixels. None for a frame that has no pixels to compare, as in a script."""
    if hasattr(frame, "detach"):
        frame = frame.detach().cpu().float().numpy()
    if hasattr(frame, "tobytes"):
        return zlib.crc32(frame.tobytes())
    if isinstance(frame, bytes | bytearray):
        return zlib.crc32(frame)
    if isinstance(frame, str | os.PathLike):
        path = Path(frame)
        return zlib.crc32(path.read_bytes() if path.is_file() else os.fsencode(path))
    return None
