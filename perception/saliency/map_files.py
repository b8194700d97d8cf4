"""Writes a picture's map and its overlay."""

from pathlib import Path

import numpy as np

from exgate.atomic import replacing
from exgate.perception.data.outputs import OVERLAY_SUFFIX, save_png
from exgate.perception.data.pictures import read_picture
from exgate.perception.saliency.model import Saliency
from exgate.perception.saliency.overlay import overlay

SUFFIXES = (".npy", OVERLAY_SUFFIX)


def write_map(saliency: Saliency, source: Path, map_file: Path, overlay_file: Path) -> tuple[int, int]:
    """Returns x and y of the most salient pixel."""
    picture = read_picture(source)
    density = saliency.map(picture)
    with replacing(map_file) as file:
        np.save(file, density)
    save_png(overlay_file, overlay(picture, density))
    y, x = divmod(int(density.argmax()), density.shape[1])
    return x, y
