"""Draws shapes given in a figure's own coordinates."""

import math
from collections.abc import Sequence
from typing import TypeAlias

from PIL.ImageDraw import ImageDraw

Colour: TypeAlias = tuple[int, int, int]
Point: TypeAlias = tuple[float, float]


def shade(colour: Colour, factor: float) -> Colour:
    red, green, blue = int(colour[0] * factor), int(colour[1] * factor), int(colour[2] * factor)
    return red if red < 255 else 255, green if green < 255 else 255, blue if blue < 255 else 255


class Pen:
    """A figure spans -1 to 1, with y downwards. `size` is the pixels to one unit, and `angle` is in radians."""

    def __init__(self, draw: ImageDraw, centre: Point, size: float, angle: float = 0, mirror: bool = False) -> None:
        self._draw = draw
        self._centre = centre
        self._size = size
        self._turn = size * math.cos(angle), size * math.sin(angle)
        self._side = -1 if mirror else 1

    def polygon(self, corners: Sequence[Point], colour: Colour) -> None:
        self._draw.polygon(self._pixels(corners), fill=colour)

    def box(self, left: float, top: float, right: float, bottom: float, colour: Colour) -> None:
        self.polygon([(left, top), (right, top), (right, bottom), (left, bottom)], colour)

    def line(self, points: Sequence[Point], width: float, colour: Colour) -> None:
        self._draw.line(self._pixels(points), fill=colour, width=max(1, round(width * self._size)))

    def disc(self, centre: Point, radius: float, colour: Colour) -> None:
        self._draw.circle(self._pixels([centre])[0], radius * self._size, fill=colour)

    def limb(self, joints: Sequence[Point], width: float, colour: Colour) -> None:
        """A line with round joints and ends."""
        self.line(joints, width, colour)
        for joint in joints:
            self.disc(joint, width / 2, colour)

    def _pixels(self, points: Sequence[Point]) -> list[Point]:
        (left, top), (cos, sin), side = self._centre, self._turn, self._side
        return [(left + cos * side * x - sin * y, top + sin * side * x + cos * y) for x, y in points]


def reach(start: Point, *segments: tuple[float, float]) -> list[Point]:
    """The joints of a limb from (length, angle) segments. Angle 0 points down."""
    joints = [start]
    for length, angle in segments:
        x, y = joints[-1]
        joints.append((x + length * math.sin(angle), y + length * math.cos(angle)))
    return joints
