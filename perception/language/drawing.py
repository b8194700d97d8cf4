"""Draws where a model looked: a panel for each word or hop, bright where the attention is."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from exgate.perception.data.outputs import save_png
from exgate.perception.data.pictures import Frame, Picture
from exgate.perception.data.regions import Region, crop
from exgate.perception.runtime.signals import Floats

PANEL = 224  # pixels
LABEL = 26
GAP = 6
COLUMNS = 6
DARKEST = 0.15


def draw_attention(picture: Picture, labels: Sequence[str], attention: Floats) -> Image.Image:
    """The plain picture comes first. attention: (labels, rows, columns)."""
    height, width = (max(1, round(PANEL * side / max(picture.shape[:2]))) for side in picture.shape[:2])
    plain = Image.fromarray(picture).resize((width, height), reducing_gap=3.0)
    panels = [plain, *(_lit(plain, weights) for weights in attention)]
    across, down = plain.width + GAP, plain.height + LABEL + GAP
    rows = math.ceil(len(panels) / COLUMNS)
    sheet = Image.new("RGB", (min(len(panels), COLUMNS) * across + GAP, rows * down + GAP), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(17)
    for number, (panel, label) in enumerate(zip(panels, ["", *labels], strict=True)):
        left, top = GAP + number % COLUMNS * across, GAP + number // COLUMNS * down
        sheet.paste(panel, (left, top))
        pen.text((left + plain.width / 2, top + plain.height + 3), label, "black", font, anchor="ma")
    return sheet


def save_drawing(path: Path, frame: Frame, region: Region | None, labels: Sequence[str], attention: Floats) -> None:
    save_png(path, draw_attention(crop(frame, region), labels, attention))


def _lit(plain: Image.Image, weights: Floats) -> Image.Image:
    light = Image.fromarray((255 * (DARKEST + (1 - DARKEST) * weights / weights.max())).astype(np.uint8))
    return Image.composite(plain, Image.new("RGB", plain.size), light.resize(plain.size, Image.Resampling.BICUBIC))
