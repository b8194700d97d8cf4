"""One pile of rubble, and what a camera with a torch sees of it."""

import math
from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from exgate.scenarios.worlds.rubble.figures import FIGURES, SKINS, dye
from exgate.scenarios.worlds.rubble.pen import Colour, Pen, Point, shade

SIDE = 32
OVERSAMPLING = 3
VIEW = SIDE * OVERSAMPLING
MARGIN = 14  # canvas pixels around the view, into which the camera can sway
CANVAS = VIEW + 2 * MARGIN
STONES = [(128, 126, 122), (160, 154, 142), (96, 96, 100), (150, 84, 62), (122, 92, 60), (186, 180, 168)]
_ROWS, _COLUMNS = np.mgrid[:SIDE, :SIDE].astype(np.float32) / SIDE


class Scene:
    """A figure, or none, between two layers of debris. `clutter` (0 to 1) sets how much lies in front of it."""

    def __init__(self, label: str | None, clutter: float, seed: int) -> None:
        random = Random(seed)
        self._light = random.uniform(0.6, 1.4)
        self._tint = np.array([random.uniform(0.88, 1.12) for _ in range(3)], np.float32)
        self._back = Image.new("RGB", (CANVAS, CANVAS), shade(random.choice(STONES), 0.6))
        self._front = Image.new("RGBA", (CANVAS, CANVAS))
        for _ in range(round(8 + 24 * clutter)):
            _debris(self._back, random, _near_the_middle(random, 0.5), light=0.8)
        if label is not None:
            figure = FIGURES[label]
            mirror = random.random() < 0.5
            angle = (figure.angle + random.uniform(-1, 1) * figure.tilt) * (-1 if mirror else 1)
            size = VIEW * random.uniform(0.3, 0.46)
            figure.draw(Pen(self._back, _near_the_middle(random, 0.08), size, angle, mirror), random)
        for _ in range(round(clutter * random.uniform(14, 30))):
            _debris(self._front, random, _near_the_middle(random, 0.42), light=1.0)

    def look(self, random: np.random.Generator) -> NDArray[np.uint8]:
        """(32, 32, 3). The debris in front shifts against the figure, so each look hides other parts of it."""
        back_x, back_y = random.integers(MARGIN // 2, MARGIN * 3 // 2 + 1, 2).tolist()
        front_x, front_y = random.integers(0, 2 * MARGIN + 1, 2).tolist()
        view = self._back.crop((back_x, back_y, back_x + VIEW, back_y + VIEW))
        view.paste(self._front, (-front_x, -front_y), self._front)
        beam_x, beam_y = random.uniform(0.25, 0.75, 2).tolist()
        torch = 0.45 + 0.75 * np.exp(-((_COLUMNS - beam_x) ** 2 + (_ROWS - beam_y) ** 2) / 0.2)
        light = self._light * random.uniform(0.8, 1.2) * torch[..., None] * self._tint
        pixels = np.asarray(view.reduce(OVERSAMPLING)) * light + random.normal(0, 7, (SIDE, SIDE, 3))
        return np.asarray(pixels.round().clip(0, 255), np.uint8)


def _near_the_middle(random: Random, spread: float) -> Point:
    return CANVAS * (0.5 + random.uniform(-spread, spread)), CANVAS * (0.5 + random.uniform(-spread, spread))


def _debris(image: Image.Image, random: Random, centre: Point, light: float) -> None:
    """Mostly stone and beams. Rags and pale pipes make sure that colour alone gives no figure away."""
    pen = Pen(image, centre, VIEW * random.uniform(0.1, 0.22), random.uniform(0, math.tau))
    stone = shade(random.choice(STONES), light * random.uniform(0.7, 1.2))
    kind = random.random()
    if kind < 0.55:
        _lump(pen, random, stone, 1.0)
    elif kind < 0.78:
        pen.box(-1.7, -0.18, 1.7, 0.18, stone)
        pen.line([(-1.7, 0.18), (1.7, 0.18)], 0.1, shade(stone, 0.55))
    elif kind < 0.92:
        _lump(pen, random, shade(dye(random), light), 0.7)
    else:
        pipe = shade(random.choice([*SKINS, dye(random)]), light)
        pen.limb([(-0.7, 0), (0, 0), (random.uniform(0, 0.7), random.uniform(-0.6, 0.6))], 0.35, pipe)


def _lump(pen: Pen, random: Random, colour: Colour, size: float) -> None:
    spokes = [(size * random.uniform(0.5, 1), (corner + random.random() * 0.7) * math.tau / 5) for corner in range(5)]
    corners = [(length * math.cos(angle), length * math.sin(angle)) for length, angle in spokes]
    pen.polygon(corners, colour)
    pen.polygon(corners[:3], shade(colour, 0.72))
