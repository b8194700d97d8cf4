"""Pictures of one size, kept as arrays: an .npz file, or sheets of tiles."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exgate.errors import InputError, Location
from exgate.perception.data.listing import Listing, is_held_out
from exgate.perception.data.pictures import list_pictures, read_picture, read_stack
from exgate.perception.data.splits import Split
from exgate.perception.data.tables import split_categories, tidy

MAX_BYTES = 16 * 2**30
TILE = 32
KEYS = {
    "train": (("x_train", "y_train"), ("train_images", "train_labels"), ("x", "y"), ("images", "labels")),
    "val": (("x_val", "y_val"), ("x_valid", "y_valid"), ("val_images", "val_labels")),
    "test": (("x_test", "y_test"), ("test_images", "test_labels")),
}


def read_npz(path: Path) -> Listing:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"the arrays take more than {MAX_BYTES // 2**30} GiB. Use folders of pictures.")
        with np.load(path, allow_pickle=False) as file:
            arrays = {key.lower(): np.asarray(file[key]) for key in file}
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, MemoryError) as error:
        if "allow_pickle" in str(error):
            raise InputError(
                "it holds Python objects, which could run code when read. "
                "Save pictures of one size, and names as `np.array(names, dtype=str)`."
            ) from None
        raise InputError(f"not a readable .npz file: {error}. Save it again with `numpy.savez`.") from None
    return read_arrays(arrays)


def read_arrays(arrays: Mapping[str, NDArray[Any]]) -> Listing:
    """From x_train and y_train and, where present, x_test, y_test, classes and each class's categories."""
    keys = {split: pair for split, pairs in KEYS.items() for pair in reversed(pairs) if arrays.keys() & set(pair)}
    if absent := [key for pair in keys.values() or KEYS["train"][:1] for key in pair if key not in arrays]:
        raise InputError(f"there is no array '{absent[0]}'. Found: {', '.join(arrays) or 'nothing'}.")
    pictures = {split: read_stack(arrays[x]) for split, (x, _) in keys.items() if arrays[x].shape != (0,)}
    labels = {split: _labels(arrays[keys[split][1]], keys[split][1], len(pictures[split])) for split in pictures}
    if not sum(map(len, pictures.values())):
        raise InputError("found no pictures.")
    if len({stack.shape[1:] for stack in pictures.values()}) > 1:
        raise InputError("the splits hold pictures of different sizes. Give them one size.")

    every = np.concatenate(list(labels.values()))
    classes = _texts(arrays["classes"] if "classes" in arrays else np.unique(every))
    if len(set(classes)) < len(classes):
        raise InputError("'classes' names a class twice. Give each its own name.")
    if "classes" in arrays and every.dtype.kind == "i":
        if every.min() < 0 or every.max() >= len(classes):
            raise InputError(
                f"the labels run from {every.min()} to {every.max()}, but must index the {len(classes)} classes from 0."
            )
    else:
        number = {name: index for index, name in enumerate(classes)}
        if strangers := set(_texts(np.unique(every))) - number.keys():
            raise InputError(f"the label '{min(strangers)}' is not in 'classes'.")
        labels = {split: np.array([number[name] for name in _texts(y)], np.int64) for split, y in labels.items()}

    def gather(held_out: bool) -> Split:
        chosen = [split for split in pictures if is_held_out(split, pictures) == held_out]
        if not chosen:
            return Split.of(next(iter(pictures.values()))[:0], [])
        stack = pictures[chosen[0]] if len(chosen) == 1 else np.concatenate([pictures[split] for split in chosen])
        return Split.of(stack, np.concatenate([labels[split] for split in chosen]))

    return Listing(classes, _memberships(arrays.get("categories"), classes), gather(False), gather(True))


def has_sheets(folder: Path) -> bool:
    return (folder / "sheets" / "train").is_dir() and (folder / "classes.csv").is_file()


def read_sheets(folder: Path) -> Listing:
    """sheets/SPLIT/CLASS.png, each a grid of the class's 32 x 32 pictures."""
    arrays = {}
    for split in ("train", "test"):
        if (folder / "sheets" / split).is_dir() and (sheets := list_pictures(folder / "sheets" / split)):
            tiles = [_tiles(sheet) for sheet in sheets]
            arrays[f"x_{split}"] = np.concatenate(tiles)
            arrays[f"y_{split}"] = np.repeat([sheet.stem for sheet in sheets], [len(stack) for stack in tiles])
    return read_arrays(arrays)


def _tiles(path: Path) -> NDArray[np.uint8]:
    sheet = read_picture(path)
    if sheet.shape[0] % TILE or sheet.shape[1] % TILE:
        raise InputError(f"a sheet's sides must be multiples of {TILE} pixels.", Location(str(path)))
    return np.concatenate(
        [np.split(row, sheet.shape[1] // TILE, axis=1) for row in np.split(sheet, len(sheet) // TILE)]
    )


def _labels(labels: NDArray[Any], key: str, count: int) -> NDArray[Any]:
    """One whole number or name a picture, also from a column or from one-hot rows."""
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    elif labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
        labels = labels.argmax(axis=1)
    if labels.shape != (count,):
        raise InputError(f"'{key}' has the shape {labels.shape}, but must hold one label for each of {count} pictures.")
    if labels.dtype.kind in "US":
        return labels
    if labels.dtype.kind not in "biuf" or not np.isfinite(labels).all() or (labels % 1).any():
        raise InputError(f"'{key}' must hold whole numbers or class names.")
    return labels.astype(np.int64)


def _texts(values: NDArray[Any]) -> list[str]:
    return [tidy(v.decode(errors="replace") if isinstance(v, bytes) else str(v)) for v in values.ravel().tolist()]


def _memberships(categories: NDArray[Any] | None, classes: list[str]) -> list[tuple[str, str]]:
    if categories is None:
        return []
    if categories.shape != (len(classes),):
        raise InputError(f"'categories' must give the category of each of the {len(classes)} classes, in their order.")
    cells = zip(_texts(categories), classes, strict=True)
    return [(category, name) for cell, name in cells for category in split_categories(cell)]
