"""Scenes with what is in them, gathered from any data set that `fit` reads."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from exgate.perception.data.pictures import Picture
from exgate.perception.data.resampling import resampled
from exgate.perception.data.splits import Crop, LazyPictures, Split
from exgate.perception.runtime.signals import Floats


@dataclass(frozen=True, eq=False)
class Scene:
    """labels: (objects,) class indices. boxes: (objects, 4) in pixels, or (0, 4) where only the labels are known."""

    read: Callable[[], Picture]
    labels: NDArray[np.int64]
    boxes: Floats
    size: tuple[int, int]
    """Its width and height."""

    def squeezed(self, size: tuple[int, int]) -> Picture:
        return resampled(self.read(), size)

    def mirrored(self) -> "Scene":
        boxes = self.boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [self.size[0], 0, self.size[0], 0]
        return Scene(lambda: self.read()[:, ::-1], self.labels, boxes.astype(np.float32), self.size)

    def relabelled(self, labels: NDArray[np.int64]) -> "Scene":
        """`labels` gives each old label's new one. Objects that get -1 become part of the clutter."""
        kept = labels[self.labels] >= 0
        return Scene(self.read, labels[self.labels][kept], self.boxes[kept[: len(self.boxes)]], self.size)


def has_boxes(split: Split) -> bool:
    return isinstance(split.pictures, LazyPictures) and any(isinstance(one, Crop) for one in split.pictures.sources)


def gather_scenes(split: Split, *, boxes: bool = True) -> list[Scene]:
    """One for each picture, however many boxes or labels the split lists for it."""
    rows = defaultdict(list)
    for row, scene in enumerate(split.scenes.tolist()):
        rows[scene].append(row)
    return [_scene(split.take(listed), boxes) for listed in rows.values()]


def _scene(listed: Split, boxes: bool) -> Scene:
    pictures = listed.pictures
    crops = list(pictures.sources) if has_boxes(listed) and isinstance(pictures, LazyPictures) else []
    read = crops[0].scene.read if crops else lambda: pictures[0]
    height, width = read().shape[:2]
    if crops and boxes:
        return Scene(read, listed.labels, np.array([crop.box for crop in crops], np.float32), (width, height))
    return Scene(read, np.unique(listed.labels), np.zeros((0, 4), np.float32), (width, height))
