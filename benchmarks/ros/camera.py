"""A camera in a process of its own: it publishes drawn frames, each stamped as it is sent, until SIGTERM."""

import argparse
import array
import io
import signal
import time
from itertools import count

import numpy as np
import rclpy
from PIL import Image as Picture
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CompressedImage, Image

DIFFERENT_FRAMES = 24


def messages(options: argparse.Namespace) -> list[Image | CompressedImage]:
    """Smooth noise, or the given picture with a little noise, so that no two frames in a row are the same."""
    random, size = np.random.default_rng(0), tuple(options.size)
    made = []
    for _ in range(DIFFERENT_FRAMES):
        base = np.asarray(Picture.open(options.picture)) if options.picture else random.integers(256, size=(12, 16, 3))
        noisy = (base + random.integers(-3, 4, base.shape)).clip(0, 255).astype(np.uint8)
        picture = Picture.fromarray(noisy).resize(size, Picture.Resampling.BILINEAR)
        if options.encoding == "jpeg":
            picture.save(file := io.BytesIO(), "JPEG")
            made.append(CompressedImage(format="jpeg", data=array.array("B", file.getvalue())))
        else:
            data = array.array("B", picture.tobytes("raw", options.encoding[:3].upper()))
            made.append(Image(width=size[0], height=size[1], step=3 * size[0], encoding=options.encoding, data=data))
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topic", default="/image")
    parser.add_argument("--rate", type=float, default=30)
    parser.add_argument("--size", type=int, nargs=2, default=(640, 480))
    parser.add_argument("--encoding", choices=("rgb8", "bgr8", "jpeg"), default="rgb8")
    parser.add_argument("--picture")
    parser.add_argument("--best-effort", action="store_true")
    options = parser.parse_args()

    stopped = []
    signal.signal(signal.SIGTERM, lambda *_: stopped.append(True))
    frames = messages(options)
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("camera")
    reliability = ReliabilityPolicy.BEST_EFFORT if options.best_effort else ReliabilityPolicy.RELIABLE
    publisher = node.create_publisher(type(frames[0]), options.topic, QoSProfile(depth=5, reliability=reliability))
    due = time.monotonic()
    for number in count():
        if stopped:
            break
        frame = frames[number % len(frames)]
        frame.header.frame_id = f"camera-{options.size[0]}-{options.encoding}"
        frame.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(frame)
        due = max(due + 1 / options.rate, time.monotonic())
        time.sleep(max(0, due - time.monotonic()))
    node.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
