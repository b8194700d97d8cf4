"""Cuts scenes into pictures like the glimpses of a search, for `fit` to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from exgate.perception.data.datasets import Dataset
from exgate.perception.data.pictures import Picture
from exgate.perception.data.splits import LazyPictures, Split, fingerprint
from exgate.perception.runtime.signals import Floats
from exgate.perception.search.boxes import around, centres, overlap, points_at, sizes, widened
from exgate.perception.search.scenes import Scene

CONTEXT = 0.2
JITTER = 0.1  # of a box's size: the guide's boxes are rough
EMPTY = 2  # windows of no object, from each scene
BACKGROUND = "background"


@dataclass(frozen=True)
class _Window:
    scene: Scene
    number: int
    box: tuple[int, ...]

    def read(self) -> Picture:
        left, top, right, bottom = self.box
        return _read(self.scene)[top:bottom, left:right]

    def fingerprint(self) -> int:
        return fingerprint(f"{self.number} {self.box}".encode())


@lru_cache(maxsize=1)
def _read(scene: Scene) -> Picture:
    return scene.read()


def windows_of(scenes: Sequence[Scene], named: Dataset, seed: int, *, complete: bool) -> Dataset:
    """`named` gives the classes and categories. Where the boxes are `complete`, what lies outside is background."""
    random, windows, names = np.random.default_rng([seed, 11]), [], []
    for number, scene in enumerate(scenes):
        width, height = scene.size
        extents, noise = sizes(scene.boxes), random.normal(0, JITTER, (2, len(scene.boxes), 2))
        boxes = around(centres(scene.boxes) + extents * noise[0], extents * np.exp(noise[1]))
        empty = _empty(scene.boxes, width, height, random)[: EMPTY * complete]
        cuts = widened(np.concatenate([boxes, empty]), CONTEXT, width, height)
        windows += [_Window(scene, number, tuple(box)) for box in (cuts + 0.5).astype(int).tolist()]
        names += [named.classes[label] for label in scene.labels] + [BACKGROUND] * len(empty)
    classes, labels = np.unique(names, return_inverse=True)
    prints = np.array([[one.fingerprint(), one.number] for one in windows], np.uint64)
    split = Split(LazyPictures(windows), labels.astype(np.int64), prints[:, 0], prints[:, 1])
    kept = {name: tuple(one for one in ones if one in classes) for name, ones in named.categories.items()}
    categories = {name: ones for name, ones in kept.items() if ones}
    return Dataset(tuple(classes.tolist()), categories, split, split.take(slice(0)), named.notes)


def _empty(boxes: Floats, width: int, height: int, random: np.random.Generator) -> Floats:
    size = np.array([width, height])
    tried = around(random.random((40, 2)) * size, np.exp(random.uniform(-2.5, -0.7, (40, 1))) * size)[:, None]
    clear = ~(points_at(tried, boxes) | points_at(boxes, tried) | (overlap(tried, boxes) > 0.1)).any(1)
    found: Floats = tried[clear, 0]
    return found
