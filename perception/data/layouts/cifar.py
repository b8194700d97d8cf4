"""The folders that torchvision unpacks CIFAR-10 and CIFAR-100 into.

Their batches are pickles. They are read here as plain data: nothing that a file names is imported or called.
"""

from __future__ import annotations

import pickle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exgate.errors import InputError, Location
from exgate.perception.data.layouts.arrays import read_arrays
from exgate.perception.data.listing import Listing

FOLDERS = {"CIFAR10": "cifar-10-batches-py", "CIFAR100": "cifar-100-python"}
ARRAY_PARTS = frozenset({"_reconstruct", "_frombuffer", "ndarray", "dtype"})


class _Inert:
    """Stands in for a NumPy array or type, and only keeps what the pickle says about it."""

    parts: tuple[Any, ...] = ()

    def __init__(self, *arguments: Any) -> None:
        self.parts = arguments

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.parts = state

    def pixels(self) -> NDArray[np.uint8]:
        """(count, 3, 32, 32). The raw bytes are the array's longest part; Python 2 wrote them as text."""
        raw = max((part for part in self.parts if isinstance(part, str | bytes | bytearray)), key=len)
        count = next(part for part in self.parts if isinstance(part, tuple))[0]
        return np.frombuffer(raw.encode("latin1") if isinstance(raw, str) else raw, np.uint8).reshape(count, 3, 32, 32)


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in ARRAY_PARTS:
            return type(name, (_Inert,), {})
        if (module, name) == ("_codecs", "encode"):  # how protocol 2 spells bytes
            return lambda text, _encoding: text
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")


def find_batches(folder: Path) -> Path | None:
    """The folder of batches: this one, or the one that torchvision made in it."""
    for place in (folder, *(folder / name for name in FOLDERS.values())):
        if (place / "batches.meta").is_file() or (place / "data_batch_1").is_file():
            return place
        if all((place / name).is_file() for name in ("meta", "train", "test")):
            return place
    return None


def read_batches(folder: Path) -> Listing:
    hundred = (folder / "meta").is_file()
    train = ["train"] if hundred else [f"data_batch_{number}" for number in range(1, 6)]
    files = {"train": train, "test": ["test" if hundred else "test_batch"]}
    prefix = "fine_" if hundred else ""
    meta = _read(folder / ("meta" if hundred else "batches.meta"), f"{prefix}label_names")
    arrays = {"classes": meta[f"{prefix}label_names"]}
    for split, names in files.items():
        batches = [_read(folder / name, "data", f"{prefix}labels") for name in names]
        arrays[f"x_{split}"] = np.concatenate([batch["data"] for batch in batches])
        arrays[f"y_{split}"] = np.concatenate([batch[f"{prefix}labels"] for batch in batches])
    listing = read_arrays(arrays)
    if hundred:
        coarse = _read(folder / "meta", "coarse_label_names")["coarse_label_names"]
        batch = _read(folder / "test", "coarse_labels", "fine_labels")
        pairs = set(zip(batch["coarse_labels"], batch["fine_labels"], strict=True))
        listing.memberships.extend((str(coarse[category]), listing.classes[label]) for category, label in pairs)
    return listing


def _read(path: Path, *keys: str) -> dict[str, NDArray[Any]]:
    try:
        with path.open("rb") as file:
            batch = _DataOnly(file, encoding="latin1").load()
        batch = {key.decode() if isinstance(key, bytes) else key: value for key, value in batch.items()}
        return {key: batch[key].pixels() if key == "data" else np.array(batch[key]) for key in keys}
    except Exception as error:  # unpickling damaged data can raise nearly anything
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"not a CIFAR batch ({cause}). Download the set again.", Location(str(path))) from None
