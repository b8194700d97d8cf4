"""The JSON form of what was seen in a frame. `exgate see`, result bags and the ROS node share it."""

from collections.abc import Sequence
from typing import Any

from exgate.perception.cameras.timed_frame import SECOND, TimedFrame
from exgate.perception.percept import Percept


def header_record(stamp: int, frame_id: str) -> dict[str, Any]:
    """As a `std_msgs/Header`. Nanoseconds since 1970 would not fit the numbers of most JSON readers."""
    seconds, rest = divmod(stamp, SECOND)
    return {"stamp": {"sec": seconds, "nanosec": rest}, "frame_id": frame_id}


def seen_record(cues: Sequence[str], percepts: Sequence[Percept]) -> dict[str, Any]:
    return {"cues": list(cues), "percepts": [dict(vars(percept)) for percept in percepts]}


def frame_record(frame: TimedFrame, cues: Sequence[str], percepts: Sequence[Percept]) -> dict[str, Any]:
    record: dict[str, Any] = {"input": frame.source}
    if frame.topic is not None:
        record["topic"] = frame.topic
    if frame.stamp is not None:
        record |= {"frame": frame.index, "header": header_record(frame.stamp, frame.frame_id)}
    return record | seen_record(cues, percepts)
