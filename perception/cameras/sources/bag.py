"""Reads one camera's frames from a ROS 1 or ROS 2 bag."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from exgate.errors import InputError, Location
from exgate.perception.cameras.messages.decoding import COMPRESSED_IMAGE, IMAGE, decode_message, described, is_depth
from exgate.perception.cameras.timed_frame import OnError, TimedFrame, nanoseconds


@cache
def standard_types(*, ros1: bool) -> Typestore:
    """Image messages are the same in every release, so a bag's own definitions, which old ones lack, are not needed."""
    return get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)


def read_bag(path: Path, topic: str | None, every: int, on_error: OnError) -> Iterator[TimedFrame]:
    """A frame's stamp is its header's, or when it was recorded if the camera left that at zero."""
    path = path.parent if path.name == "metadata.yaml" else path
    with closing(_Bag(path)) as bag:
        topic = bag.choose(topic)
        for index, (kind, recorded, raw) in enumerate(bag.messages(topic)):
            if index % every:
                continue
            try:
                message = bag.deserialize(raw, kind)
                picture = decode_message(message, topic)
            except InputError as error:
                on_error(InputError(f"{topic}, frame {index}: {error.message}", bag.where))
                continue
            stamp = nanoseconds(message.header.stamp) or recorded
            yield TimedFrame(picture, str(path), index, stamp, topic, message.header.frame_id, recorded)


class _Bag:
    def __init__(self, path: Path) -> None:
        self.where = Location(str(path))
        if not path.exists():
            raise InputError("no such bag.", self.where)
        self._ros1 = path.is_file() and path.suffix.lower() == ".bag"
        self._topics: defaultdict[str, list[Connection]] = defaultdict(list)
        with self._reading():
            self._reader = rosbag1.Reader(path) if self._ros1 else rosbag2.Reader(path)
            self._reader.open()
        for connection in self._reader.connections:
            if connection.msgtype in (IMAGE, COMPRESSED_IMAGE):
                self._topics[connection.topic].append(connection)

    def close(self) -> None:
        self._reader.close()

    def messages(self, topic: str) -> Iterator[tuple[str, int, bytes]]:
        with self._reading():
            for connection, recorded, raw in self._reader.messages(self._topics[topic]):
                yield connection.msgtype, recorded, raw

    def deserialize(self, raw: bytes, kind: str) -> Any:
        types = standard_types(ros1=self._ros1)
        try:
            return types.deserialize_ros1(raw, kind) if self._ros1 else types.deserialize_cdr(raw, kind)
        except (SerdeError, ValueError, IndexError) as error:
            raise InputError(f"the message is damaged ({error}).") from None

    def choose(self, wanted: str | None) -> str:
        """The topic asked for, or the only camera. Depth, and the compressed copy of a raw topic, do not count."""
        named = [topic for topic in self._topics if wanted and topic.lstrip("/") == wanted.lstrip("/")]
        firsts = self._first_messages(named) or self._first_messages(sorted(self._topics))
        if not firsts:
            raise InputError("this bag holds no sensor_msgs Image or CompressedImage.", self.where)
        depths = [topic for topic, first in firsts.items() if is_depth(first, topic)]
        listing = "".join(
            f"\n  {topic}  {described(first)}{'  (depth)' * (topic in depths)}" for topic, first in firsts.items()
        )
        if wanted and not firsts.keys() & named:
            raise InputError(f"no frames on '{wanted}'. The bag has:{listing}", self.where)
        cameras = [topic for topic in firsts if topic not in depths and topic.removesuffix("/compressed") == topic]
        cameras += [
            topic for topic in firsts if topic not in depths and topic.removesuffix("/compressed") not in cameras
        ]
        if len(cameras) > 1:
            raise InputError(f"this bag has {len(cameras)} cameras. Choose a topic (--topic):{listing}", self.where)
        if not cameras:
            try:
                decode_message(firsts[depths[0]], depths[0])
            except InputError as error:
                raise InputError(f"{', '.join(depths)}: {error.message}", self.where) from None
        return cameras[0]

    def _first_messages(self, topics: list[str]) -> dict[str, Any]:
        firsts = {}
        for topic in topics:
            for kind, _, raw in self.messages(topic):
                try:
                    firsts[topic] = self.deserialize(raw, kind)
                except InputError:
                    continue
                break
        return firsts

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # besides its own errors, rosbags lets through those of SQLite and the decompressors
            repair = "`rosbag reindex`" if self._ros1 else "`ros2 bag reindex` or `mcap recover`"
            message = f"cannot read this bag: {str(error).rstrip('.')}. If its recording was cut off, try {repair}."
            raise InputError(message, self.where) from None
