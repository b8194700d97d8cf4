"""The topics that the node publishes."""

import json
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Header, String

from exgate.agent.acting.actions import Action
from exgate.agent.ros.work.sight import Answer, Sight
from exgate.agent.tick import Tick
from exgate.perception.cameras.results.record import header_record, seen_record
from exgate.perception.cameras.results.vision_messages import VisionMessages
from exgate.perception.cameras.timed_frame import nanoseconds

RESULTS = QoSProfile(depth=10)
ACTIONS = QoSProfile(depth=100)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Publishers:
    def __init__(self, node: Any, dropped: Callable[[], int], *, is_agent: bool) -> None:
        self._node, self._dropped, self._is_agent = node, dropped, is_agent
        self._cue: str | None = None
        self._classes: Sequence[str] = ()
        topics = {"percepts": (String, RESULTS), "active_cue": (String, LATCHED)}
        if is_agent:
            topics["actions"] = (String, ACTIONS)
        try:
            self._vision: VisionMessages | None = VisionMessages(_message_class)
        except (ImportError, AttributeError):
            self._vision = None
            node.get_logger().info("vision_msgs 4 is not installed, so results are published as JSON only.")
        else:
            topics["detections"] = (_message_class("vision_msgs", "Detection2DArray"), RESULTS)
            topics["classification"] = (_message_class("vision_msgs", "Classification"), RESULTS)
            topics["label_info"] = (_message_class("vision_msgs", "LabelInfo"), LATCHED)
        self._to = {name: node.create_publisher(kind, f"~/{name}", qos) for name, (kind, qos) in topics.items()}

    def announce(self, sight: Sight) -> None:
        """The cue and the classes, if they have changed. An agent's cue goes out with its ticks."""
        if not self._is_agent:
            self._announce_cue(sight.cues)
        if self._vision and sight.model.classes != self._classes:
            self._classes = sight.model.classes
            header = Header(stamp=self._node.get_clock().now().to_msg())
            self._to["label_info"].publish(self._vision.label_info(header, self._classes))

    def result(self, header: Any, width: int, height: int, answer: Answer) -> None:
        record = {"header": header_record(nanoseconds(header.stamp), header.frame_id)}
        pace = {"model_ms": round(answer.model_seconds * 1000, 3), "dropped": self._dropped()}
        self._publish("percepts", record | seen_record(answer.cues, answer.percepts) | pace)
        if self._vision:
            self._to["detections"].publish(self._vision.detections(header, answer.percepts, width, height))
            self._to["classification"].publish(self._vision.classification(header, answer.percepts))

    def tick(self, tick: Tick, now: int) -> None:
        for deed in tick.deeds:
            if isinstance(action := deed.outcome, Action):
                when = {"header": header_record(now, ""), "tick": tick.count, "id": deed.act._id}
                self._publish("actions", when | {"name": action.name, "arguments": dict(action.arguments)})
        self._announce_cue([cue.category for cue in tick.cues if cue.category is not None])

    def close(self) -> None:
        for publisher in self._to.values():
            self._node.destroy_publisher(publisher)

    def _announce_cue(self, cues: Sequence[str]) -> None:
        if (text := ",".join(cues)) != self._cue:
            self._cue = text
            self._to["active_cue"].publish(String(data=text))

    def _publish(self, topic: str, record: dict[str, Any]) -> None:
        self._to[topic].publish(String(data=json.dumps(record)))


def _message_class(package: str, name: str) -> Any:
    return getattr(import_module(f"{package}.msg"), name)
