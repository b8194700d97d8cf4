"""Writes small videos and bags."""

from fractions import Fraction

import av
import numpy as np
from rosbags import rosbag1, rosbag2

from exgate.perception.cameras.sources.bag import standard_types

SECOND = 10**9


def flat(colour, width=32, height=24):
    return np.full((height, width, 3), colour, np.uint8)


def write_video(path, pictures, milliseconds):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("mpeg4", rate=30, options={"qmin": "1", "qmax": "1"})
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.time_base = Fraction(1, 1000)
        for picture, time in zip(pictures, milliseconds, strict=True):
            frame = av.VideoFrame.from_ndarray(picture)
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def write_bag(path, frames, storage="MCAP"):
    """frames: (topic, stamp, picture, encoding). Each is recorded a second after the last, from second 1000."""
    ros1 = path.suffix == ".bag"
    types = standard_types(ros1=ros1)
    header, time, image = (
        types.types[name] for name in ("std_msgs/msg/Header", "builtin_interfaces/msg/Time", "sensor_msgs/msg/Image")
    )
    writer = (
        rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    )
    connections = {}
    with writer:
        for number, (topic, stamp, picture, encoding) in enumerate(frames):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, image.__msgtype__, typestore=types)
            head = header(*[0] * ros1, time(*divmod(stamp, SECOND)), "lens")
            data = picture.view(np.uint8).ravel()
            message = image(head, *picture.shape[:2], encoding, 0, picture[0].nbytes, data)
            serialize = types.serialize_ros1 if ros1 else types.serialize_cdr
            writer.write(connections[topic], (1000 + number) * SECOND, serialize(message, image.__msgtype__))
    return path
