"""The baseline: a bare rclpy node that answers each frame at once, without looking at it."""

import json
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import Image
from std_msgs.msg import String


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("exgate")
    publisher = node.create_publisher(String, "~/percepts", 10)

    def answer(frame: Image) -> None:
        stamp = {"sec": frame.header.stamp.sec, "nanosec": frame.header.stamp.nanosec}
        publisher.publish(String(data=json.dumps({"header": {"stamp": stamp}, "model_ms": 0, "dropped": 0})))

    node.create_subscription(Image, "image", answer, 1)
    with suppress(ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
