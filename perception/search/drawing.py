"""A picture of a search: the scene with its glimpses, beside the priority map."""

from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from exgate.perception.data.outputs import save_png
from exgate.perception.data.pictures import Frame, read_picture
from exgate.perception.runtime.decision import sigmoid
from exgate.perception.search.results import Search

LONGEST_SIDE = 640
FOUND, NOTICED, PASSED = "#3ddc5c", "#ffb020", "#ffffff"
DIMMEST = 0.12


def save_drawing(frame: Frame, search: Search, folder: Path, name: str) -> Path:
    """As NAME.search.png, or with a number if that is taken: no file is replaced."""
    paths = (folder / f"{name}{f'-{number}' if number > 1 else ''}.search.png" for number in count(1))
    path = next(path for path in paths if not path.exists())
    save_png(path, draw_search(frame, search))
    return path


def draw_search(frame: Frame, search: Search) -> Image.Image:
    """Glimpses are numbered in order. On the right, the scene is as bright as its priority."""
    original = Image.fromarray(read_picture(frame))
    scale = LONGEST_SIDE / max(original.size)
    scene = original.resize((max(1, round(original.width * scale)), max(1, round(original.height * scale))))
    priority = sigmoid(np.max(list(search.priority.values()), axis=0))
    light = Image.fromarray(priority / max(0.25, priority.max())).resize(scene.size, Image.Resampling.BILINEAR)
    lit = np.asarray(scene) * (DIMMEST + (1 - DIMMEST) * np.asarray(light)[..., None] ** 0.5)

    pen, font = ImageDraw.Draw(scene), ImageFont.load_default(14)
    for number, glimpse in sorted(enumerate(search.glimpses, 1), key=lambda pair: pair[1].confirmed):
        colour = PASSED if not glimpse.confirmed else FOUND if glimpse.cue or None in search.priority else NOTICED
        box = [edge * scale for edge in glimpse.box]
        pen.rectangle(box, outline=colour, width=3 if glimpse.confirmed else 1)
        text = f"{number} {glimpse.guess}" if glimpse.confirmed else str(number)
        corner = (max(0, min(box[0], scene.width - pen.textlength(text, font) - 2)), max(0, box[1] - 17))
        pen.text(corner, text, colour, font, stroke_width=2, stroke_fill="black")
    return Image.fromarray(np.concatenate([np.asarray(scene), lit.astype(np.uint8)], axis=1))
