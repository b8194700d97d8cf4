"""A frame, with where and when it was taken."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from exgate.errors import InputError
from exgate.perception.data.pictures import Picture

SECOND = 1_000_000_000  # nanoseconds

OnError: TypeAlias = Callable[[InputError], None]
"""Is told of a frame that cannot be read. Reading goes on unless it raises."""


@dataclass(frozen=True, eq=False)
class TimedFrame:
    """
    Attributes:
        picture: (height, width, 3) uint8, always in RGB order.
        source: The file, bag or camera that it came from.
        index: Its number in that source, from 0. Frames that were dropped or passed over leave gaps.
        stamp: When it was taken, in nanoseconds: a message's header, the time into a video, or a camera's Unix time.
            A picture file has none.
        topic, frame_id: Those of a bag's message.
        recorded: When a bag received it, in nanoseconds.
    """

    picture: Picture = field(repr=False)
    source: str
    index: int = 0
    stamp: int | None = None
    topic: str | None = None
    frame_id: str = ""
    recorded: int | None = None

    @property
    def seconds(self) -> float | None:
        return None if self.stamp is None else self.stamp / SECOND


def nanoseconds(stamp: Any) -> int:
    """Of a `builtin_interfaces/Time`."""
    return int(stamp.sec * SECOND + stamp.nanosec)
