"""Decodes a `sensor_msgs` Image or CompressedImage, from rclpy, rospy or rosbags."""

import io
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from exgate.errors import InputError, suggest
from exgate.perception.cameras.messages.colour import demosaic, from_yuv, in_order
from exgate.perception.data.pictures import MAX_PIXELS, Picture

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"

SYNONYMS = {"8uc1": "mono8", "8uc3": "bgr8", "8uc4": "bgra8", "yuv422": "uyvy", "yuv422_yuy2": "yuyv"}
LAYOUTS = ("rgb", "bgr", "rgba", "bgra", "mono", *(f"bayer_{cell}" for cell in ("rggb", "bggr", "gbrg", "grbg")))
INTERLEAVED = {f"{layout}{bits}": (layout, bits // 8) for layout in LAYOUTS for bits in (8, 16)}
PACKED = ("uyvy", "yuyv")
PLANAR = {"nv12": (2, "uv"), "nv21": (2, "vu"), "nv24": (1, "uv")}  # pixels to a chroma sample each way; their order
ENCODINGS = (*INTERLEAVED, *PACKED, *PLANAR)
COMPRESSIONS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")

DEPTH_ENCODINGS = ("16uc1", "16sc1", "32fc1", "64fc1")
DEPTH_TOPIC = re.compile(r"(^|[/_])depth(_registered|_image\w*|_raw|_to_\w+)?(/|$)", re.IGNORECASE)


def decode_message(message: Any, topic: str = "") -> Picture:
    """(height, width, 3) RGB. It may share the message's memory. `topic` helps to tell depth from `mono16`."""
    if is_depth(message, topic):
        raise InputError(
            f"this is a depth image ({described(message)}). It holds distances, which a model of pictures cannot "
            "classify. Use a colour or mono camera's topic."
        )
    return _decompress(message) if hasattr(message, "format") else _unpack(message)


def described(message: Any) -> str:
    """The message's own name for how it is encoded."""
    return str(message.format if hasattr(message, "format") else message.encoding).strip()


def is_depth(message: Any, topic: str = "") -> bool:
    text = described(message).lower()
    encoding = text.partition(";")[0].strip()
    if encoding in DEPTH_ENCODINGS or "compresseddepth" in text:
        return True
    return encoding in ("mono16", "png") and bool(DEPTH_TOPIC.search(topic))


def _unpack(message: Any) -> Picture:
    encoding = message.encoding.strip().lower()
    encoding = SYNONYMS.get(encoding, encoding)
    if encoding not in ENCODINGS:
        raise InputError(f"cannot decode the encoding '{message.encoding}'.{suggest(encoding, ENCODINGS)}")
    width, height, step = message.width, message.height, message.step
    _check_size(width, height)
    data = np.frombuffer(message.data, np.uint8)

    if encoding in PACKED:
        pairs = _rows(data, height, (width + 1) // 2 * 4, step)
        luma = encoding.index("y")
        return from_yuv(pairs[:, luma::2][:, :width], pairs[:, 1 - luma :: 4], pairs[:, 3 - luma :: 4])
    if encoding in PLANAR:
        spacing, order = PLANAR[encoding]
        if spacing == 1 and len(data) == height * step:  # `step` counts all three bytes of a pixel
            step //= 3
        step = step or width
        lumas = _rows(data, height, width, step)
        rows, columns = -(-height // spacing), -(-width // spacing)
        chroma = _rows(data[height * step :], rows, 2 * columns, max(2 * step // spacing, 2 * columns))
        return from_yuv(lumas, chroma[:, order.index("u") :: 2], chroma[:, order.index("v") :: 2])

    layout, size = INTERLEAVED[encoding]
    channels = len(layout) if layout.startswith(("rgb", "bgr")) else 1
    samples = _rows(data, height, width * channels * size, step)
    high_byte = 0 if message.is_bigendian else size - 1
    return _coloured(samples[:, high_byte::size].reshape(height, width, channels), layout)


def _rows(data: Picture, count: int, length: int, step: int) -> Picture:
    """(count, length) bytes, without the padding that makes each row `step` long."""
    step = step or length
    if step < length:
        raise InputError(f"the frame's rows need {length} bytes, but its step is {step}. Check its encoding and width.")
    if len(data) < (needed := step * (count - 1) + length):
        raise InputError(f"the frame is cut short by {needed - len(data)} bytes. Check its encoding and size.")
    return np.lib.stride_tricks.as_strided(data, (count, length), (step, 1), writeable=False)


def _coloured(samples: Picture, layout: str) -> Picture:
    """samples: (height, width, channels). Alpha is dropped, since cameras leave anything in it."""
    if layout.startswith("bayer_"):
        return demosaic(samples[..., 0], layout.removeprefix("bayer_"))
    if layout == "rgb":
        return np.ascontiguousarray(samples)
    return in_order(samples, (0, 0, 0) if layout == "mono" else [layout.index(colour) for colour in "rgb"])


def _decompress(message: Any) -> Picture:
    """The format reads `ORIGINAL ENCODING; jpeg compressed STORED ORDER`, or only names the compression.

    EXIF orientation is ignored, as ROS does, so that boxes are in the pixels that the camera's calibration describes.
    """
    original, _, stored = described(message).lower().partition(";")
    try:
        with Image.open(io.BytesIO(message.data), formats=COMPRESSIONS) as image:
            _check_size(*image.size)
            samples: NDArray[Any] = np.asarray(
                image if image.mode.startswith(("I;16", "RGB")) else image.convert("RGB")
            )
    except UnidentifiedImageError:
        raise InputError(
            f"the '{described(message)}' frame holds none of {', '.join(COMPRESSIONS)}. Use the camera's raw topic."
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError, Image.DecompressionBombError) as error:
        raise InputError(f"the '{described(message)}' frame is damaged: {error}.") from None
    layout = "bgr" if "compressed rgb" in stored else "rgb"  # OpenCV wrote it, taking the channels for BGR
    if samples.ndim == 2:
        samples, layout = (samples >> 8).astype(np.uint8)[..., None], "mono"
    if original.startswith("bayer_") and original.strip() in INTERLEAVED:
        layout = INTERLEAVED[original.strip()][0]
    return _coloured(samples[..., :3], layout)


def _check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(f"the frame has {width} x {height} pixels, and must have 1 to {MAX_PIXELS:,}.")
