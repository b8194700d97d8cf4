"""Composes a large cluttered scene from pictures of single objects."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
from PIL import Image

from exgate.errors import InputError
from exgate.perception.data.pictures import Picture
from exgate.perception.data.splits import Split
from exgate.perception.runtime.signals import Floats
from exgate.perception.search.boxes import around, overlap
from exgate.perception.search.scenes import Scene

SCRAP = 0.3  # of a picture's side: too little to show its object
LAYERS = 2.5  # how many times the scraps would cover the scene
SOURCES = 48  # pictures that one scene's scraps are cut from
FEATHER = 0.12  # of the side
MOST_OVERLAP = 0.04
TRIES = 400


def compose(
    split: Split, rows: Sequence[int], size: tuple[int, int], sides: tuple[float, float], random: np.random.Generator
) -> Scene:
    """The pictures of `rows`, each between `sides` pixels wide, among scraps of others. It is drawn when read."""
    boxes = np.zeros((0, 4), np.float32)
    for _ in rows:
        extent = (
            np.exp(random.uniform(np.log(sides[0]), np.log(sides[1]), (TRIES, 1))).round().repeat(2, 1).clip(max=size)
        )
        corner = (random.random((TRIES, 2)) * (size - extent)).round()
        tried = around(corner + extent / 2, extent).astype(np.float32)
        free = tried[(overlap(tried[:, None], boxes) <= MOST_OVERLAP).all(1)]
        if not len(free):
            raise InputError(f"{len(rows)} objects do not fit in a scene of {size[0]} x {size[1]} pixels.")
        boxes = np.concatenate([boxes, free[:1]])
    draw = partial(_draw, split, rows, boxes, size, sides, int(random.integers(2**62)))
    return Scene(draw, split.labels[list(rows)], boxes, size)


def mixed(labels: np.ndarray, count: int, random: np.random.Generator) -> list[int]:
    """Rows for one scene. Each scene has its own common, rare and missing classes, so rarity gives no cue away."""
    classes, members, totals = np.unique(labels, return_inverse=True, return_counts=True)
    weights = (random.dirichlet(np.full(len(classes), 0.5)) / totals)[members]
    rows: list[int] = random.choice(len(labels), count, p=weights / weights.sum()).tolist()
    return rows


def _draw(
    split: Split, rows: Sequence[int], boxes: Floats, size: tuple[int, int], sides: tuple[float, float], seed: int
) -> Picture:
    random = np.random.default_rng(seed)
    sources = [Image.fromarray(split.pictures[row]) for row in random.integers(len(split), size=SOURCES)]
    scene = _scrap(sources[0], random).resize(size, Image.Resampling.BILINEAR)
    for _ in range(round(LAYERS * size[0] * size[1] / np.mean(sides) ** 2)):
        side = round(random.uniform(*sides))
        left, top = (random.random(2) * size - side / 2).astype(int).tolist()
        _paste(scene, _scrap(sources[random.integers(SOURCES)], random), left, top, side)
    for row, (left, top, right, _) in zip(rows, boxes.astype(int).tolist(), strict=True):
        _paste(scene, Image.fromarray(split.pictures[row]), left, top, right - left)
    return np.asarray(scene)


def _scrap(image: Image.Image, random: np.random.Generator) -> Image.Image:
    """Four turned pieces of one picture, which have its colours and its grain, but no object."""
    piece = max(1, round(SCRAP * min(image.size)))
    scrap = Image.new("RGB", (2 * piece, 2 * piece))
    for index, (across, down, turn) in enumerate(random.random((4, 3)).tolist()):
        left, top = int(across * (image.width - piece + 1)), int(down * (image.height - piece + 1))
        part = image.crop((left, top, left + piece, top + piece)).transpose(Image.Transpose(int(turn * 7)))
        scrap.paste(part, (index % 2 * piece, index // 2 * piece))
    return scrap


def _paste(scene: Image.Image, image: Image.Image, left: int, top: int, side: int) -> None:
    scene.paste(image.resize((side, side), Image.Resampling.BICUBIC), (left, top), _soft_edge(side))


@lru_cache(maxsize=512)
def _soft_edge(side: int) -> Image.Image:
    steps = np.arange(side) + 0.5
    ramp = (np.minimum(steps, side - steps) / (FEATHER * side)).clip(max=1)
    return Image.fromarray((255 * np.outer(ramp, ramp)).astype(np.uint8))
