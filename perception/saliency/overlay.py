"""Draws a saliency map over its picture."""

import numpy as np
from PIL import Image

from exgate.perception.data.pictures import Picture
from exgate.perception.runtime.signals import Floats

HEAT = np.array([(30, 20, 120, 0), (120, 30, 160, 110), (230, 50, 50, 150), (255, 170, 0, 165), (255, 255, 170, 175)])
"""Red, green, blue and opacity, from no saliency to the picture's highest."""
DIMMED = 0.7  # so that a red or yellow object is not taken for heat
LONGEST_SIDE = 2048  # pixels


def overlay(picture: Picture, density: Floats) -> Image.Image:
    """Colours follow the square root of the density, so that lesser peaks show too. A huge picture is reduced."""
    scene, heat = Image.fromarray(picture), Image.fromarray((255 * np.sqrt(density / density.max())).astype(np.uint8))
    for image in (scene, heat):
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    ramp = [np.interp(np.arange(256), np.linspace(0, 255, len(HEAT)), channel) for channel in HEAT.T]
    heat.putpalette(np.stack(ramp, 1).astype(np.uint8).tobytes(), "RGBA")
    colours = heat.convert("RGBA")
    scene = scene.point(lambda value: round(DIMMED * value))
    scene.paste(colours, mask=colours)
    return scene
