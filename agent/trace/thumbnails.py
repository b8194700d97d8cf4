"""Small copies of frames, as text."""

from __future__ import annotations

import base64
import io
from typing import TYPE_CHECKING

from PIL import Image, WebPImagePlugin  # noqa: F401 (or saving would load every format that Pillow has)

if TYPE_CHECKING:
    from exgate.perception.data.pictures import Picture

LONGEST_SIDE = 192
QUALITY = 80
SMALL_SIDE, SMALL_QUALITY = 64, 95  # a small frame is shown much enlarged, and its flaws with it


def encode_thumbnail(picture: Picture) -> str:
    """WebP in base64."""
    image = Image.fromarray(picture)
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    encoded = io.BytesIO()
    image.save(encoded, "WEBP", quality=SMALL_QUALITY if max(image.size) <= SMALL_SIDE else QUALITY, method=0)
    return base64.b64encode(encoded.getvalue()).decode("ascii")


def decode_thumbnail(text: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(text)), formats=["WEBP"]).convert("RGB")
