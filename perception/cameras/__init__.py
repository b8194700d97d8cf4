"""Frames from pictures, video, cameras and ROS bags, and the results that go back out. None of it needs ROS."""

from exgate.perception.cameras.inputs import read_frames
from exgate.perception.cameras.messages.decoding import decode_message
from exgate.perception.cameras.timed_frame import TimedFrame

__all__ = ["TimedFrame", "decode_message", "read_frames"]
