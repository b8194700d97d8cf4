"""The subscription to the camera, which follows what the camera offers."""

import time
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from exgate.agent.ros.parameters import Parameters
from exgate.agent.ros.wiring.transport import advice_on_losses
from exgate.agent.ros.work.health import Health
from exgate.agent.ros.work.pipeline import Arrival
from exgate.perception.cameras.messages.decoding import COMPRESSED_IMAGE, IMAGE
from exgate.perception.cameras.newest import Newest

TOPIC = "image"
TYPES = {IMAGE: Image, COMPRESSED_IMAGE: CompressedImage}
MOST_PUBLISHERS = 16  # whose counts are kept
HANDOVER = 0.0003  # seconds for the worker to start, before the executor holds the interpreter for its next wait
JUDGED_OVER = 30  # frames sent, before their losses are judged


class Camera:
    """A reliable subscriber hears nothing of a best-effort camera, and a best-effort one loses large frames.

    So the subscription takes its reliability, and its type, from the publishers, and is made again when they change.
    """

    def __init__(self, node: Any, health: Health, parameters: Parameters) -> None:
        self.frames: Newest[Arrival] = Newest()
        self.topic: str = node.resolve_topic_name(TOPIC)
        self.received = self.missed = 0
        self.last_arrival = time.perf_counter()
        self._node, self._health = node, health
        self._subscription: Any = None
        self._terms = (IMAGE, True)
        self._numbers: dict[bytes, int] = {}
        self._judged = (0, 0)
        self.check(parameters)

    @property
    def dropped(self) -> int:
        """Those that a newer frame replaced here, and those that were sent but replaced or lost on the way."""
        return self.frames.dropped + self.missed

    def values(self) -> dict[str, object]:
        terms = {"camera": self.topic, "reliability": "reliable" if self._terms[1] else "best_effort"}
        return terms | {
            "frames received": self.received,
            "frames dropped": self.dropped,
            "of those, on the way": self.missed,
        }

    def check(self, parameters: Parameters) -> None:
        """Call it a few times a second."""
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        cameras = [publisher for publisher in publishers if publisher.topic_type in TYPES]
        offered = all(camera.qos_profile.reliability == ReliabilityPolicy.RELIABLE for camera in cameras)
        reliable = offered if parameters.reliability == "auto" else parameters.reliability == "reliable"
        if cameras and (terms := (min(camera.topic_type for camera in cameras), reliable)) != self._terms_in_force():
            self._subscribe(terms)
        elif not self._subscription:  # some drivers only start to publish once they have a subscriber
            self._subscribe((COMPRESSED_IMAGE if self.topic.endswith("/compressed") else IMAGE, reliable))

        if time.perf_counter() - self.last_arrival > parameters.frame_timeout:
            why = self._why_silent(publishers, cameras, offered)
            self._health.report("camera", f"no frames on {self.topic}. {why}", "warn", lasting=True)
        else:
            self._health.clear("camera")
        received, missed = self.received - self._judged[0], self.missed - self._judged[1]
        if received + missed >= JUDGED_OVER:
            self._judged = (self.received, self.missed)
            if not self._terms[1] and missed > received / 2:
                self._health.report(
                    "transport", f"over a third of the frames do not arrive. {advice_on_losses()}", "warn"
                )

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)
        self.frames.close()
        self._health.clear("camera")

    def _terms_in_force(self) -> tuple[str, bool] | None:
        return self._terms if self._subscription else None

    def _subscribe(self, terms: tuple[str, bool]) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        kind, reliable = self._terms = terms
        qos = QoSProfile(depth=1, reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT)
        self._subscription = None
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)  # they warn of mismatches that `check` mends
        self._subscription = self._node.create_subscription(
            TYPES[kind], TOPIC, self._receive, qos, event_callbacks=quiet
        )

    def _receive(self, message: Any, info: dict[str, Any]) -> None:
        self.last_arrival = time.perf_counter()
        self.received += 1
        if number := info.get("publication_sequence_number"):
            publisher = bytes((info.get("publisher_gid") or {}).get("data", b""))
            self.missed += max(0, number - self._numbers.pop(publisher, number) - 1)
            self._numbers[publisher] = number
            if len(self._numbers) > MOST_PUBLISHERS:
                del self._numbers[next(iter(self._numbers))]
        self.frames.put(Arrival(message, self.topic, self.last_arrival))
        time.sleep(HANDOVER)

    def _why_silent(self, publishers: list[Any], cameras: list[Any], offered: bool) -> str:
        if cameras and self._terms[1]:
            return "Its publisher sends none." if offered else "Its publisher is best-effort: set reliability to auto."
        if cameras:
            return f"Its publisher sends none, or none arrives. {advice_on_losses()}"
        if publishers:
            return f"It carries {publishers[0].topic_type}, and not images."
        others = [
            name
            for name, kinds in sorted(self._node.get_topic_names_and_types())
            if TYPES.keys() & kinds and self._node.count_publishers(name)
        ]
        choice = f" Choose a camera with --topic, or remap `image`: {', '.join(others)}." if others else ""
        return f"Nothing publishes it.{choice}"
