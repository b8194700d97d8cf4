"""Turns ROS time and odometry into what a tick is told."""

import math
from typing import Any, NamedTuple

from exgate.agent.intake import FactData
from exgate.errors import InputError
from exgate.perception.cameras.timed_frame import SECOND
from exgate.symbolic import Engine

MOST_STILL_TICKS = 100  # simulated time comes in steps, so a few ticks at one instant are usual


class Lapse(NamedTuple):
    seconds: float
    is_broken: bool
    """The clock went back or stands still, so nothing would expire by it."""


class Stopwatch:
    """The time between ticks. Simulated time reads 0 until /clock is heard, and goes back when a bag loops."""

    def __init__(self) -> None:
        self._last = 0
        self._still = 0

    def lap(self, now: int) -> Lapse:
        last, self._last = self._last, now
        self._still = self._still + 1 if now == last else 0
        seconds = max(0, now - last) / SECOND if last else 0.0
        return Lapse(seconds, now < last or not last or self._still > MOST_STILL_TICKS)


def pose_fact(pose: Any, engine: Engine, arriving: list[FactData], radius: float) -> FactData:
    """From a `geometry_msgs/Pose`. The heading is the yaw in radians, and the place is the nearest within `radius`."""
    x, y, turn = pose.position.x, pose.position.y, pose.orientation
    heading = math.atan2(2 * (turn.w * turn.z + turn.x * turn.y), turn.w**2 + turn.x**2 - turn.y**2 - turn.z**2)
    if not all(map(math.isfinite, (x, y, heading))):
        raise InputError("the pose holds a NaN or an infinity, so it is passed over.")
    places = {place.id: (place.x, place.y) for place in engine.facts("place")}
    places |= {fact["place"]["id"]: (fact["place"]["x"], fact["place"]["y"]) for fact in arriving if "place" in fact}
    distance, place = min(((math.dist((x, y), at), name) for name, at in places.items()), default=(math.inf, ""))
    return {"pose": {"x": x, "y": y, "heading": heading, "place": place if distance <= radius else ""}}
