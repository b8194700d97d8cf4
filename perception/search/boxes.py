"""Boxes as arrays of left, top, right and bottom."""

import numpy as np

from exgate.perception.runtime.signals import Flags, Floats


def centres(boxes: Floats) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def sizes(boxes: Floats) -> Floats:
    return boxes[..., 2:] - boxes[..., :2]


def around(middles: Floats, extents: Floats) -> Floats:
    return np.concatenate([middles - extents / 2, middles + extents / 2], -1)


def overlap(first: Floats, second: Floats) -> Floats:
    """Intersection over union. The shapes broadcast."""
    corners = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])
    shared = corners.clip(0).prod(-1)
    ratio: Floats = shared / (sizes(first).prod(-1) + sizes(second).prod(-1) - shared + 1e-9)
    return ratio


def points_at(windows: Floats, boxes: Floats) -> Flags:
    """Whether a window's centre lies in a box. The shapes broadcast."""
    middles = centres(windows)
    return np.asarray(((middles >= boxes[..., :2]) & (middles <= boxes[..., 2:])).all(-1))


def within(boxes: Floats, width: int, height: int) -> Floats:
    """Cut to the frame, and at least a pixel each way."""
    limit = np.array([width, height], np.float32)
    low = boxes[..., :2].clip(0, limit - 1)
    return np.concatenate([low, boxes[..., 2:].clip(low + 1, limit)], -1)


def widened(boxes: Floats, context: float, width: int, height: int) -> Floats:
    """With a margin on each side of `context` times the box's mean side."""
    extents = sizes(boxes)
    return within(around(centres(boxes), extents + 2 * context * extents.mean(-1, keepdims=True)), width, height)
