"""Turns a file, a PIL image, an array or a tensor into RGB pixels, and finds the pictures in a folder."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from exgate.errors import InputError, Location


class Tensor(Protocol):
    """A PyTorch tensor, named without importing PyTorch."""

    def detach(self) -> Any: ...


Picture: TypeAlias = NDArray[np.uint8]
Frame: TypeAlias = str | os.PathLike[str] | Image.Image | NDArray[Any] | Tensor
Channels: TypeAlias = Literal["rgb", "bgr"]

MAX_PIXELS = 120_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM", "AVIF", "JPEG2000")
# Pillow cannot decode these. They count as pictures so that they get a message rather than being passed over.
HEIF_SUFFIXES = frozenset({".heic", ".heif"})
SUFFIXES = HEIF_SUFFIXES | {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".gif"),
    *(".tif", ".tiff", ".pbm", ".pgm", ".ppm", ".pnm", ".avif", ".jp2"),
}
SYSTEM_FOLDERS = frozenset({"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN"})
CHANNEL_COUNTS = (1, 3, 4)
QUARTER_TURNS = (5, 6, 7, 8)  # EXIF orientations
OVERSHOOT = 0.25  # how far resampling or noise may push a float picture past its range, as a share of that range

# `MAX_PIXELS` is the limit here. A filter that is set and unset around each picture would not be safe between threads.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_picture(frame: Frame, channels: Channels = "rgb") -> Picture:
    """The frame as (height, width, 3) RGB: upright, with anything transparent laid over white.

    An array that is in this form already is returned as it is, not copied. `channels` is the order of an array
    or a tensor; `bgr` is OpenCV's, and may have alpha too.
    """
    if channels == "bgr":
        if isinstance(frame, str | os.PathLike | Image.Image):
            raise InputError("files and PIL images know their own order of channels. Leave `channels` out.")
        picture = read_picture(frame)
        return np.stack([picture[..., 2], picture[..., 1], picture[..., 0]], -1)  # faster than a reversed copy
    if channels != "rgb":
        raise InputError(f"the order of channels is 'rgb' or 'bgr', not '{channels}'.")
    if isinstance(frame, str | os.PathLike):
        with open_picture(Path(frame)) as image:
            return _from_image(image)
    if isinstance(frame, Image.Image):
        with _decoding(getattr(frame, "filename", "")):
            return _from_image(frame)
    if isinstance(frame, np.ndarray):
        return _from_array(frame, channels_first=False)
    if hasattr(frame, "detach"):
        tensor = frame.detach().cpu()
        return _from_array((tensor.float() if tensor.is_floating_point() else tensor).numpy(), channels_first=True)
    raise InputError(f"a frame is a path, a PIL image, an array or a tensor, not {type(frame).__name__}.")


def read_stack(stack: NDArray[Any], *, channels_first: bool = False) -> Picture:
    """Many pictures of one size as (count, height, width, 3) RGB. All are read on the same scale."""
    if stack.ndim == 3:
        stack = stack[..., None]
    elif stack.ndim == 4 and stack.shape[1] in CHANNEL_COUNTS and (channels_first or stack.shape[3] > 4):
        stack = stack.transpose(0, 2, 3, 1)
    if stack.ndim != 4 or stack.shape[3] not in CHANNEL_COUNTS:
        raise InputError(
            f"an array of shape {stack.shape[1:]} is not a picture. "
            "Give (height, width), or 1, 3 or 4 channels before or after them."
        )
    _check_size(stack.shape[2], stack.shape[1])
    stack = _eight_bits(stack)
    if stack.shape[3] == 1:
        return stack.repeat(3, axis=3)
    if stack.shape[3] == 4:
        colour, alpha = stack[..., :3], stack[..., 3:].astype(np.uint16)
        return np.asarray(255 - ((255 - colour) * alpha + 127) // 255, np.uint8)
    return np.ascontiguousarray(stack)


@contextmanager
def open_picture(path: Path) -> Iterator[Image.Image]:
    """The file with only its header read. Whatever goes wrong in decoding it becomes an error that names it."""
    with _decoding(str(path)), Image.open(path, formats=FORMATS) as image:
        _check_size(*image.size)
        yield image


def upright_size(path: Path) -> tuple[int, int]:
    """The height and width of what `read_picture` gives, without decoding it."""
    with open_picture(path) as image:
        # Pillow gives a TIFF's size upright already.
        turned = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in QUARTER_TURNS
        return (image.width, image.height) if turned else (image.height, image.width)


def is_picture(path: Path) -> bool:
    """Whether the file's name is that of a picture."""
    return path.suffix.lower() in SUFFIXES and not is_hidden(path.name)


def is_hidden(name: str) -> bool:
    """Whether a file or folder belongs to the operating system or a tool rather than to the user."""
    return name.startswith(".") or name in SYSTEM_FOLDERS


def list_pictures(folder: str | os.PathLike[str]) -> list[Path]:
    """The pictures in a folder and below it, sorted. Hidden and stray files are passed over."""
    return [picture for _, pictures in walk_pictures(Path(folder)) for picture in pictures]


def gather_pictures(inputs: list[Path]) -> list[Path]:
    """The files as they are given, with each folder replaced by its pictures."""
    pictures = []
    for path in inputs:
        if not (found := list_pictures(path) if path.is_dir() else [path]):
            raise InputError("no pictures in this folder.", Location(str(path)))
        pictures += found
    return pictures


def walk_pictures(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder from this one down, with its own pictures. Links are followed, unless they lead back up."""
    if (real := folder.resolve()) in above:
        return
    with os.scandir(folder) as scan:
        entries = sorted((entry.name, entry.is_dir()) for entry in scan if not is_hidden(entry.name))
    yield folder, [path for name, is_folder in entries if not is_folder and is_picture(path := folder / name)]
    for name, is_folder in entries:
        if is_folder:
            yield from walk_pictures(folder / name, above | {real})


@contextmanager
def _decoding(file: str) -> Iterator[None]:
    where = Location(file) if file else None
    try:
        yield
    except InputError as error:
        raise InputError(error.message, error.where or where) from None
    except FileNotFoundError:
        raise InputError("no such picture.", where) from None
    except Image.DecompressionBombError:
        raise InputError(f"the picture has more than {MAX_PIXELS:,} pixels. Scale it down.", where) from None
    except UnidentifiedImageError:
        if Path(file).suffix.lower() in HEIF_SUFFIXES:
            raise InputError("HEIC pictures cannot be read. Export it as JPEG.", where) from None
        raise InputError(f"not a readable picture. The formats are {', '.join(FORMATS)}.", where) from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:  # each decoder has its own habit
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read the picture: {cause}. Replace or remove it.", where) from None


def _check_size(width: int, height: int) -> None:
    if not width or not height:
        raise InputError(f"the picture is empty ({width} x {height} pixels).")
    if width * height > MAX_PIXELS:
        raise InputError(f"the picture has {width} x {height} pixels, more than {MAX_PIXELS:,}. Scale it down.")


def _from_image(image: Image.Image) -> Picture:
    image.load()  # a TIFF turns itself upright here, and drops its orientation tag
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode == "I" and image.format == "PPM":  # Pillow widens a 16-bit PGM file to 32 bits
        return _from_array(np.array(image).astype(np.uint16), channels_first=False)
    if not image.mode.startswith(("I", "F")):  # Pillow's own conversion would clip these at 255
        mode = "RGBA" if image.has_transparency_data else "RGB"
        image = image if image.mode == mode else image.convert(mode)
    return _from_array(np.array(image), channels_first=False)


def _from_array(array: NDArray[Any], *, channels_first: bool) -> Picture:
    stack = array if array.ndim == 4 and len(array) == 1 else array[None]
    picture: Picture = read_stack(stack, channels_first=channels_first)[0]
    return picture


def _eight_bits(values: NDArray[Any]) -> Picture:
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind not in "biuf":
        raise InputError(f"an array of {values.dtype} is not a picture. Give numbers.")
    scaled = values.astype(np.float32)
    scaled *= 255 / _white(values)
    return scaled.round(out=scaled).clip(0, 255, out=scaled).astype(np.uint8)


def _white(values: NDArray[Any]) -> int:
    """The value that stands for full brightness."""
    kind = values.dtype.kind
    if kind == "b":
        return 1
    if kind == "u" and values.itemsize == 2:
        return 65535
    low, high = float(values.min(initial=0)), float(values.max(initial=0))
    if kind != "f":
        if low >= 0 and high <= 65535:
            return 255 if high <= 255 else 65535
    elif low >= -OVERSHOOT and high <= 1 + OVERSHOOT:
        return 1
    # A normalised picture spans about -3 to 3. Read on the scale of 255 it would come out black.
    elif low >= -OVERSHOOT * high and 8 < high <= 255 * (1 + OVERSHOOT):
        return 255
    raise InputError(
        f"the picture's values run from {low:g} to {high:g}. "
        "Give pixels from 0 to 1 or from 0 to 255, before any normalisation."
    )
