"""One pile of rubble, and what a camera with a torch sees of it."""

import math
from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ImageDraw import ImageDraw

from exgate.scenarios.worlds.rubble.figures import FIGURES, SKINS, dye
from exgate.scenarios.worlds.rubble.pen import Colour, Pen, Point, shade

SIDE = 32
OVERSAMPLING = 3
VIEW = SIDE * OVERSAMPLING
MARGIN = 14  # canvas pixels around the view, into which the camera can sway
CANVAS = VIEW + 2 * MARGIN
STONES = [(128, 126, 122), (160, 154, 142), (96, 96, 100), (150, 84, 62), (122, 92, 60), (186, 180, 168)]
_STEPS = np.arange(SIDE, dtype=np.float32) / SIDE


class Scene:
    """A figure, or none, between two layers of debris. `clutter` (0 to 1) sets how much lies in front of it."""

    def __init__(self, label: str | None, clutter: float, seed: int) -> None:
        random = Random(seed)
        light = random.uniform(0.6, 1.4)
        self._tint = np.array([light * random.uniform(0.88, 1.12) for _ in range(3)] * SIDE, np.float32)
        self._back = Image.new("RGB", (CANVAS, CANVAS), shade(random.choice(STONES), 0.6))
        draw = ImageDraw(self._back)
        for _ in range(round(8 + 24 * clutter)):
            _debris(draw, random, _near_the_middle(random, 0.5), light=0.8)
        if label is not None:
            figure = FIGURES[label]
            mirror = random.random() < 0.5
            angle = (figure.angle + random.uniform(-1, 1) * figure.tilt) * (-1 if mirror else 1)
            size = VIEW * random.uniform(0.3, 0.46)
            figure.draw(Pen(draw, _near_the_middle(random, 0.08), size, angle, mirror), random)
        self._front = None
        if pieces := round(clutter * random.uniform(14, 30)):
            self._front = Image.new("RGBA", (CANVAS, CANVAS))
            draw = ImageDraw(self._front)
            for _ in range(pieces):
                _debris(draw, random, _near_the_middle(random, 0.42), light=1.0)

    def look(self, random: np.random.Generator) -> NDArray[np.uint8]:
        """(32, 32, 3). The debris in front shifts against the figure, so each look hides other parts of it."""
        back_x, back_y = random.integers(MARGIN // 2, MARGIN * 3 // 2 + 1, 2).tolist()
        front_x, front_y = random.integers(0, 2 * MARGIN + 1, 2).tolist()
        box = (back_x, back_y, back_x + VIEW, back_y + VIEW)
        if self._front is None:
            small = self._back.reduce(OVERSAMPLING, box)
        else:
            view = self._back.crop(box)
            view.paste(self._front, (-front_x, -front_y), self._front)
            small = view.reduce(OVERSAMPLING)
        beam_x, beam_y, power = random.random(3).tolist()
        # The colours lie along the rows, (SIDE, 3 * SIDE), since NumPy is slow over a short last axis.
        power = 0.8 + 0.4 * power
        light = _beam(beam_y)[:, None] * (0.75 * power * _beam(beam_x)).repeat(3)
        light += 0.45 * power
        light *= self._tint
        light *= np.frombuffer(small.tobytes(), np.uint8).reshape(light.shape)
        pixels = random.normal(0.5, 7, light.shape)  # the half makes the cast round
        pixels += light
        return np.asarray(np.minimum(np.maximum(pixels, 0), 255), np.uint8).reshape(SIDE, SIDE, 3)


def _beam(aim: float) -> NDArray[np.float32]:
    """The torch's fall-off along one axis. `aim` (0 to 1) moves its centre over the middle half."""
    fall_off: NDArray[np.float32] = np.exp(np.square(_STEPS - (0.25 + aim / 2)) * -5)
    return fall_off


def _near_the_middle(random: Random, spread: float) -> Point:
    least, span = CANVAS * (0.5 - spread), CANVAS * 2 * spread
    return least + span * random.random(), least + span * random.random()


def _debris(draw: ImageDraw, random: Random, centre: Point, light: float) -> None:
    """Mostly stone and beams. Rags and pale pipes make sure that colour alone gives no figure away."""
    size, angle = VIEW * (0.1 + 0.12 * random.random()), math.tau * random.random()
    stone = shade(random.choice(STONES), light * (0.7 + 0.5 * random.random()))
    kind = random.random()
    if kind < 0.55:
        _lump(draw, random, centre, size, angle, stone)
    elif kind < 0.78:
        pen = Pen(draw, centre, size, angle)
        pen.box(-1.7, -0.18, 1.7, 0.18, stone)
        pen.line([(-1.7, 0.18), (1.7, 0.18)], 0.1, shade(stone, 0.55))
    elif kind < 0.92:
        _lump(draw, random, centre, 0.7 * size, angle, shade(dye(random), light))
    else:
        pipe = shade(random.choice([*SKINS, dye(random)]), light)
        joints = [(-0.7, 0), (0, 0), (random.uniform(0, 0.7), random.uniform(-0.6, 0.6))]
        Pen(draw, centre, size, angle).limb(joints, 0.35, pipe)


def _lump(draw: ImageDraw, random: Random, centre: Point, size: float, angle: float, colour: Colour) -> None:
    """Drawn without a `Pen`, since lumps are most of a run's drawing."""
    (x, y), corners = centre, []
    for corner in range(5):
        length, turn = size * (1 + random.random()) / 2, angle + (corner + random.random() * 0.7) * (math.tau / 5)
        corners.append((x + length * math.cos(turn), y + length * math.sin(turn)))
    draw.polygon(corners, colour)
    draw.polygon(corners[:3], shade(colour, 0.72))
