"""People, animals, hazards and vehicles, each with its own colours, build and pose."""

import colorsys
import math
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from exgate.scenarios.worlds.rubble.pen import Colour, Pen, reach, shade

SKINS = [(255, 219, 180), (235, 184, 140), (198, 134, 90), (150, 96, 58), (104, 66, 42)]
HAIRS = [(25, 20, 18), (84, 52, 28), (200, 165, 90), (190, 190, 190), (140, 62, 28)]
FURS = [(30, 28, 28), (120, 76, 40), (205, 160, 95), (232, 228, 220), (128, 128, 132), (205, 115, 45)]
DRUMS = [(225, 195, 30), (200, 50, 35), (40, 90, 190), (60, 160, 60), (230, 120, 25)]
BLACK, GLASS = (22, 22, 24), (165, 205, 225)


def dye(random: Random) -> Colour:
    """Any colour of cloth or paint."""
    red, green, blue = colorsys.hsv_to_rgb(random.random(), random.uniform(0.25, 0.95), random.uniform(0.4, 1))
    return int(red * 255), int(green * 255), int(blue * 255)


def _upper_body(pen: Pen, random: Random, hip: float) -> None:
    skin, shirt, width = random.choice(SKINS), dye(random), random.uniform(0.17, 0.25)
    shoulder = hip - 0.58
    for side in (-1, 1):
        upper = side * random.uniform(0.25, 2.6)
        arm = reach((side * width, shoulder + 0.06), (0.32, upper), (0.3, upper + side * random.uniform(-0.5, 1)))
        pen.limb(arm, 0.14, skin)
        pen.limb(arm[:2], 0.17, shirt)
    pen.box(-width, shoulder, width, hip, shirt)
    lean = random.uniform(-0.07, 0.07)
    pen.disc((lean, shoulder - 0.25), 0.21, random.choice(HAIRS))
    pen.disc((lean, shoulder - 0.17), 0.18, skin)


def _person(pen: Pen, random: Random) -> None:
    trousers = shade(dye(random), 0.7)
    for side in (-1, 1):
        thigh = side * random.uniform(0, 0.5)
        leg = reach((side * 0.11, 0.1), (0.42, thigh), (0.42, thigh - side * random.uniform(0, 0.6)))
        pen.limb(leg, 0.2, trousers)
        pen.disc(leg[-1], 0.11, BLACK)
    _upper_body(pen, random, 0.08)


def _sitting_person(pen: Pen, random: Random) -> None:
    _upper_body(pen, random, 0.4)
    trousers = shade(dye(random), 0.7)
    for light in (0.8, 1.0):
        leg = reach((0, 0.46), (0.44, random.uniform(1.4, 2.3)), (0.42, random.uniform(0.3, 1.4)))
        pen.limb(leg, 0.2, shade(trousers, light))
        pen.disc(leg[-1], 0.11, BLACK)


def _trunk(pen: Pen, random: Random, fur: Colour, girth: float, leg: float) -> None:
    for x, light in ((-0.33, 0.75), (0.22, 0.75), (-0.48, 1), (0.36, 1)):
        pen.limb(reach((x, 0.1), (leg, random.uniform(-0.4, 0.4))), girth / 3, shade(fur, light))
    pen.limb([(-0.38, 0), (0.3, 0)], girth, fur)
    if random.random() < 0.5:
        pen.disc((random.uniform(-0.35, 0.2), 0), girth * 0.4, random.choice(FURS))


def _dog(pen: Pen, random: Random) -> None:
    fur, head = random.choice(FURS), random.uniform(-0.45, -0.15)
    _trunk(pen, random, fur, random.uniform(0.4, 0.52), 0.55)
    pen.limb(reach((-0.55, -0.08), (0.36, random.uniform(-2.7, -1.2))), 0.11, fur)
    pen.limb([(0.35, -0.05), (0.55, head)], 0.34, fur)
    pen.limb([(0.6, head), (0.9, head + 0.08)], 0.2, fur)
    pen.limb([(0.46, head - 0.1), (0.4, head + 0.16)], 0.15, shade(fur, 0.5))
    pen.disc((0.97, head + 0.06), 0.06, BLACK)


def _cat(pen: Pen, random: Random) -> None:
    fur, head = random.choice(FURS), random.uniform(-0.32, -0.1)
    _trunk(pen, random, fur, random.uniform(0.3, 0.4), 0.4)
    curl = random.uniform(-2.9, -2.2)
    pen.limb(reach((-0.52, -0.03), (0.36, curl), (0.36, curl - random.uniform(0.2, 0.9))), 0.11, fur)
    pen.disc((0.55, head), 0.23, fur)
    for side in (-1, 1):
        pen.polygon([(0.55, head - 0.1), (0.55 + side * 0.22, head - 0.42), (0.55 + side * 0.23, head)], fur)
        pen.disc((0.55 + side * 0.1, head - 0.02), 0.045, (200, 230, 90))


def _fire(pen: Pen, random: Random) -> None:
    for _ in range(3):
        pen.disc((random.uniform(-0.5, 0.5), random.uniform(-0.9, -0.4)), random.uniform(0.15, 0.3), (70, 68, 68))
    for size, colour in ((1, (215, 60, 20)), (0.72, (250, 140, 25)), (0.42, (255, 225, 90))):
        for _ in range(4):
            x, height = random.uniform(-0.4, 0.4) * size, random.uniform(0.8, 1.5) * size
            tip = (x + random.uniform(-0.2, 0.2), 0.65 - height)
            pen.polygon([(x, 0.7), (x - 0.3 * size, 0.45), tip, (x + 0.3 * size, 0.45)], colour)


def _barrel(pen: Pen, random: Random) -> None:
    paint, width = random.choice(DRUMS), random.uniform(0.38, 0.5)
    pen.limb([(0, 0.68), (random.uniform(-0.8, 0.8), 0.74)], 0.22, (130, 220, 50))
    pen.box(-width, -0.68, width, 0.68, paint)
    pen.box(width * 0.55, -0.68, width, 0.68, shade(paint, 0.75))
    for y in (-0.66, -0.33, 0.36, 0.66):
        pen.line([(-width - 0.03, y), (width + 0.03, y)], 0.08, shade(paint, 0.45))
    pen.polygon([(0, -0.24), (-0.26, 0.22), (0.26, 0.22)], random.choice([BLACK, (245, 245, 235)]))


def _live_cable(pen: Pen, random: Random) -> None:
    wave, phase = random.uniform(3, 6), random.uniform(0, math.tau)
    cable = [(step / 6 - 1, 0.3 * math.sin(wave * step / 6 + phase)) for step in range(9)]
    pen.limb(cable, 0.13, BLACK)
    for _ in range(8):
        angle = random.uniform(0, math.tau)
        spark = reach(cable[-1], (0.25, angle), (random.uniform(0.1, 0.4), angle + random.uniform(-0.8, 0.8)))
        pen.line(spark, 0.06, random.choice([(150, 210, 255), (255, 250, 190)]))
    pen.disc(cable[-1], 0.13, (250, 252, 255))


def _wheels(pen: Pen, places: tuple[float, ...]) -> None:
    for x in places:
        pen.disc((x, 0.38), 0.21, BLACK)
        pen.disc((x, 0.38), 0.08, (170, 170, 175))


def _car(pen: Pen, random: Random) -> None:
    paint, roof, back = dye(random), random.uniform(-0.48, -0.32), random.uniform(-0.85, -0.55)
    pen.polygon([(back, 0), (back + 0.2, roof), (0.25, roof), (0.58, 0)], paint)
    pen.polygon([(back + 0.15, -0.04), (back + 0.27, roof + 0.08), (0.2, roof + 0.08), (0.42, -0.04)], GLASS)
    pen.line([(-0.12, roof), (-0.12, 0)], 0.07, paint)
    pen.polygon([(-0.95, -0.04), (0.6, -0.04), (0.97, 0.1), (0.97, 0.36), (-0.95, 0.36)], paint)
    _wheels(pen, (-0.55, 0.55))


def _truck(pen: Pen, random: Random) -> None:
    paint = dye(random)
    pen.box(-1, random.uniform(-0.62, -0.35), 0.35, 0.32, random.choice([dye(random), (215, 215, 210)]))
    pen.polygon([(0.42, -0.3), (0.8, -0.3), (1, 0.03), (1, 0.36), (0.42, 0.36)], paint)
    pen.polygon([(0.55, -0.22), (0.76, -0.22), (0.9, 0.02), (0.55, 0.02)], GLASS)
    _wheels(pen, (-0.72, -0.28, 0.68))


class Figure(NamedTuple):
    draw: Callable[[Pen, Random], None]
    angle: float = 0.0
    tilt: float = 0.3
    """How far it may turn from `angle` either way, in radians."""


FIGURES = {
    "standing_person": Figure(_person),
    "sitting_person": Figure(_sitting_person),
    "lying_person": Figure(_person, angle=math.pi / 2, tilt=0.45),
    "dog": Figure(_dog),
    "cat": Figure(_cat),
    "fire": Figure(_fire, tilt=0.15),
    "barrel": Figure(_barrel, tilt=1.5),
    "live_cable": Figure(_live_cable, tilt=1.5),
    "car": Figure(_car, tilt=0.5),
    "truck": Figure(_truck, tilt=0.4),
}
