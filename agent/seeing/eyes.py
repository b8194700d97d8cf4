"""What an agent sees with, and one use of it."""

import os
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from exgate.errors import InputError
from exgate.perception.percept import Percept
from exgate.symbolic import Fact

Box = tuple[float, ...]
"""Left, top, right and bottom."""


class Eyes(Protocol):
    """`Perception`, a detector of your own, or a script."""

    def see(self, frame: Any, cue: Any = None) -> Sequence[Percept]:
        """`cue` is None or a category. It is a list of categories only when `cues_per_tick` is above 1."""


@dataclass(frozen=True)
class View:
    """The part of a larger scene that a frame shows, with `zoom` pixels to the scene's unit."""

    box: Box = ()
    zoom: float = 1.0

    def __post_init__(self) -> None:
        if len(self.box) not in (0, 4) or self.zoom <= 0:
            raise InputError("a pose's view is [left, top, right, bottom], and its zoom is above 0.")

    def in_scene(self, box: Sequence[float]) -> Box:
        return tuple(edge / self.zoom + origin for edge, origin in zip(box, self._origins, strict=True))

    def in_frame(self, box: Sequence[float]) -> Box:
        return tuple((edge - origin) * self.zoom for edge, origin in zip(box, self._origins, strict=True))

    @property
    def _origins(self) -> Box:
        return (self.box[:2] or (0.0, 0.0)) * 2


class Call(NamedTuple):
    """One question to the eyes, exactly as it was passed, and their answer."""

    cue: str | list[str] | None
    options: Mapping[str, Any]
    percepts: tuple[Percept, ...]
    search: Any = None
    """The priority maps and glimpses of eyes that search."""


class Look(NamedTuple):
    """The answers to one frame, with where and when it was taken."""

    percepts: tuple[Percept, ...]
    place: str
    tick: int
    seconds: float
    fingerprint: int | None
    cues: tuple[Fact, ...] = ()
    view: View = View()
    calls: tuple[Call, ...] = ()


def fingerprint(frame: Any) -> int | None:
    """Equal for the same pixels. None for a frame that has no pixels to compare, as in a script."""
    if hasattr(frame, "fingerprint"):  # a replayed frame
        recorded: int | None = frame.fingerprint
        return recorded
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
