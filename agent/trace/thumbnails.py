"""Small copies of frames, as text."""

import base64
import io

from PIL import Image

from exgate.perception.data.pictures import Frame, read_picture

LONGEST_SIDE = 64
QUALITY = 80


def encode_thumbnail(frame: Frame) -> str:
    """WebP in base64."""
    image = Image.fromarray(read_picture(frame))
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    encoded = io.BytesIO()
    image.save(encoded, "WEBP", quality=QUALITY, method=0)
    return base64.b64encode(encoded.getvalue()).decode("ascii")


def decode_thumbnail(text: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(text)), formats=["WEBP"]).convert("RGB")
