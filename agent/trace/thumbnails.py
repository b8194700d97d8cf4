"""Small copies of frames, as text."""

from __future__ import annotations

import base64
import io
from typing import TYPE_CHECKING

from PIL import Image

if TYPE_CHECKING:
    from exgate.perception.data.pictures import Frame

LONGEST_SIDE = 64
QUALITY = 80


def encode_thumbnail(frame: Frame) -> str:
    """WebP in base64."""
    from exgate.perception.data.pictures import read_picture  # it needs NumPy, and showing a thumbnail does not

    image = Image.fromarray(read_picture(frame))
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    encoded = io.BytesIO()
    image.save(encoded, "WEBP", quality=QUALITY, method=0)
    return base64.b64encode(encoded.getvalue()).decode("ascii")


def decode_thumbnail(text: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(text)), formats=["WEBP"]).convert("RGB")
