"""Percepts as `vision_msgs`, version 4. The same code fills rclpy's classes and those of rosbags."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from exgate.perception.percept import Percept

DEFINITIONS = {
    "Point2D": "float64 x\nfloat64 y",
    "Pose2D": "vision_msgs/Point2D position\nfloat64 theta",
    "BoundingBox2D": "vision_msgs/Pose2D center\nfloat64 size_x\nfloat64 size_y",
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose",
    "Detection2D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox2D bbox\nstring id",
    "Detection2DArray": "std_msgs/Header header\nDetection2D[] detections",
    "Classification": "std_msgs/Header header\nObjectHypothesis[] results",
    "VisionClass": "uint16 class_id\nstring class_name",
    "LabelInfo": "std_msgs/Header header\nvision_msgs/VisionClass[] class_map\nfloat32 threshold",
}
"""The fields of each message, which a bag has to carry."""

Classes: TypeAlias = Callable[[str, str], Any]
"""The class of a message, from its package and its name."""


class VisionMessages:
    """Only what is `seen` is a detection or a class. `class_id` is the class's name."""

    def __init__(self, classes: Classes) -> None:
        self._classes = {name: classes("vision_msgs", name) for name in DEFINITIONS}
        origin = classes("geometry_msgs", "Point")(x=0.0, y=0.0, z=0.0)
        unturned = classes("geometry_msgs", "Quaternion")(x=0.0, y=0.0, z=0.0, w=1.0)
        pose = classes("geometry_msgs", "Pose")(position=origin, orientation=unturned)
        self._no_pose = classes("geometry_msgs", "PoseWithCovariance")(pose=pose, covariance=np.zeros(36))

    def detections(self, header: Any, percepts: Sequence[Percept], width: int, height: int) -> Any:
        """A percept without a box is about the whole frame."""
        detections = []
        for percept in percepts:
            if percept.status == "seen":
                result = self._make(
                    "ObjectHypothesisWithPose", hypothesis=self._hypothesis(percept), pose=self._no_pose
                )
                box = self._box(*map(float, percept.box or (0, 0, width, height)))
                detections.append(self._make("Detection2D", header=header, results=[result], bbox=box, id=""))
        return self._make("Detection2DArray", header=header, detections=detections)

    def classification(self, header: Any, percepts: Sequence[Percept]) -> Any:
        """Each class that was seen, once, the surest first."""
        surest: dict[str | None, Percept] = {}
        for percept in sorted(percepts, key=lambda percept: -percept.confidence):
            if percept.status == "seen":
                surest.setdefault(percept.label, percept)
        return self._make("Classification", header=header, results=[self._hypothesis(one) for one in surest.values()])

    def label_info(self, header: Any, classes: Sequence[str]) -> Any:
        """The threshold is 0, since a model's thresholds are on its evidence, and not on the score."""
        listed = [self._make("VisionClass", class_id=index, class_name=name) for index, name in enumerate(classes)]
        return self._make("LabelInfo", header=header, class_map=listed, threshold=0.0)

    def _hypothesis(self, percept: Percept) -> Any:
        return self._make("ObjectHypothesis", class_id=percept.label or "", score=float(percept.confidence))

    def _box(self, left: float, top: float, right: float, bottom: float) -> Any:
        centre = self._make(
            "Pose2D", position=self._make("Point2D", x=(left + right) / 2, y=(top + bottom) / 2), theta=0.0
        )
        return self._make("BoundingBox2D", center=centre, size_x=right - left, size_y=bottom - top)

    def _make(self, name: str, **fields: Any) -> Any:
        return self._classes[name](**fields)
