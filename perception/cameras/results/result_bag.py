"""Writes results as a bag, with the topics of the ROS node."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection, Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from exgate.errors import InputError, Location
from exgate.perception.cameras.results.record import frame_record
from exgate.perception.cameras.results.vision_messages import DEFINITIONS, VisionMessages
from exgate.perception.cameras.timed_frame import SECOND, TimedFrame
from exgate.perception.percept import Percept

NODE = "/exgate"
_UNSET = QosTime(0, 0)
LATCHED = Qos(
    QosHistory.KEEP_LAST,
    1,
    QosReliability.RELIABLE,
    QosDurability.TRANSIENT_LOCAL,
    _UNSET,
    _UNSET,
    QosLiveliness.AUTOMATIC,
    _UNSET,
    avoid_ros_namespace_conventions=False,
)


def vision_types() -> Typestore:
    """The standard ROS 2 messages, and `vision_msgs`."""
    types = get_typestore(Stores.ROS2_JAZZY)
    for name, fields in DEFINITIONS.items():
        types.register(get_types_from_msg(fields, f"vision_msgs/msg/{name}"))
    return types


class ResultBag:
    """A ROS 2 folder in MCAP. A name that ends in .bag is a ROS 1 bag, which gets the JSON topic alone.

    A result is filed under the time at which its frame was recorded, so that the two bags play side by side.
    """

    def __init__(self, path: Path, classes: Sequence[str]) -> None:
        if path.suffix in (".mcap", ".db3"):
            raise InputError(f"a ROS 2 bag is a folder. Leave {path.suffix} off its name.", Location(path.name))
        self._path, self._classes, self._ros1 = path, classes, path.suffix == ".bag"
        self._types = get_typestore(Stores.ROS1_NOETIC) if self._ros1 else vision_types()
        self._vision = None if self._ros1 else VisionMessages(self._class)
        self._writer: rosbag1.Writer | rosbag2.Writer | None = None
        self._connections: dict[str, Connection] = {}

    def add(self, frame: TimedFrame, cues: Sequence[str], percepts: Sequence[Percept]) -> None:
        """Pictures, which have no time, are a second apart."""
        stamp = frame.index * SECOND if frame.stamp is None else frame.stamp
        when = max(0, stamp if frame.recorded is None else frame.recorded)
        text = json.dumps(frame_record(frame, cues, percepts))
        self._write("percepts", when, self._class("std_msgs", "String")(data=text))
        if self._vision:
            time = self._class("builtin_interfaces", "Time")(*divmod(stamp, SECOND))
            header = self._class("std_msgs", "Header")(stamp=time, frame_id=frame.frame_id)
            height, width = frame.picture.shape[:2]
            if "label_info" not in self._connections:
                self._write("label_info", when, self._vision.label_info(header, self._classes), [LATCHED])
            self._write("detections", when, self._vision.detections(header, percepts, width, height))
            self._write("classification", when, self._vision.classification(header, percepts))

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def _class(self, package: str, name: str) -> Any:
        return self._types.types[f"{package}/msg/{name}"]

    def _write(self, topic: str, when: int, message: Any, qos: Sequence[Qos] = ()) -> None:
        if self._writer is None:
            mcap = rosbag2.StoragePlugin.MCAP
            self._writer = (
                rosbag1.Writer(self._path) if self._ros1 else rosbag2.Writer(self._path, version=8, storage_plugin=mcap)
            )
            self._writer.open()
        kind = message.__msgtype__
        if topic not in self._connections:
            options: dict[str, Any] = {"offered_qos_profiles": qos} if qos else {}
            name = f"{NODE}/{topic}"
            self._connections[topic] = self._writer.add_connection(name, kind, typestore=self._types, **options)
        serialize = self._types.serialize_ros1 if self._ros1 else self._types.serialize_cdr
        self._writer.write(self._connections[topic], when, serialize(message, kind))
