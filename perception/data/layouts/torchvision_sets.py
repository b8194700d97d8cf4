"""Data sets that torchvision downloads, kept in the user's cache folder."""

from __future__ import annotations

import inspect
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from exgate.errors import InputError, RunError, require_extra, suggest
from exgate.perception.data.layouts import cifar
from exgate.perception.data.listing import Entry, Listing
from exgate.perception.data.pictures import Picture, read_picture
from exgate.perception.data.splits import fingerprint

PREFIX = "torchvision:"
NAMES = (
    *("CIFAR10", "CIFAR100", "MNIST", "FashionMNIST", "KMNIST", "USPS", "SVHN", "STL10", "GTSRB", "EuroSAT", "DTD"),
    *("Caltech101", "Caltech256", "Flowers102", "Food101", "OxfordIIITPet", "FGVCAircraft", "Imagenette"),
)
SPLITS: dict[str, dict[str, str]] = {
    "OxfordIIITPet": {"train": "trainval", "test": "test"},
    "FGVCAircraft": {"train": "trainval", "test": "test"},
    "Imagenette": {"train": "train", "test": "val"},
}


@dataclass(frozen=True)
class Item:
    """One picture of a torchvision set."""

    dataset: Any
    index: int
    content: int

    def read(self) -> Picture:
        return read_picture(self.dataset[self.index][0])

    def fingerprint(self) -> int:
        return self.content

    def __str__(self) -> str:
        return f"picture {self.index}"


def cache_folder() -> Path:
    return platformdirs.user_cache_path("exgate") / "datasets"


def is_name(text: str) -> bool:
    return text.lower().startswith(PREFIX) or _known(text) is not None


def read_named(text: str) -> Listing:
    """Downloads the set unless it is in the cache. A cached CIFAR set needs no torchvision."""
    wanted = text[len(PREFIX) :] if text.lower().startswith(PREFIX) else text
    if (name := _known(wanted)) is None:
        raise InputError(f"no torchvision set '{wanted}' can be read.{suggest(wanted, NAMES)}")
    root = cache_folder() / name
    if not root.is_dir():
        _download(name, root)
    if name in cifar.FOLDERS:
        return cifar.read_batches(root / cifar.FOLDERS[name])
    entries = []
    for split, dataset in _open(name, root, download=False).items():
        names = getattr(dataset, "classes", None) or getattr(dataset, "categories", None)
        for index in range(len(dataset)):
            image, label = dataset[index]
            title = names[label] if names else label
            item = Item(dataset, index, fingerprint(image.tobytes()))
            entries.append(Entry(item, str(title[0] if isinstance(title, tuple) else title), split))
    return Listing.of(entries, [])


def _known(text: str) -> str | None:
    folded = text.lower().replace("-", "").replace("_", "")
    return next((name for name in NAMES if name.lower() == folded), None)


def _download(name: str, root: Path) -> None:
    """The set's folder appears only when it is whole."""
    root.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root.parent, prefix=".download-") as scratch:
        partial = Path(scratch, name)
        with redirect_stdout(sys.stderr):
            _open(name, partial, download=True)
        if not root.is_dir():  # another process may have finished first
            partial.rename(root)


def _open(name: str, root: Path, *, download: bool) -> dict[str, Any]:
    require_extra("train", "torchvision")
    from torchvision import datasets

    make: Callable[..., Any] = getattr(datasets, name)
    parameters = inspect.signature(make).parameters
    options: dict[str, dict[str, Any]] = {"train": {}}
    if "train" in parameters:
        options = {"train": {"train": True}, "test": {"train": False}}
    elif "split" in parameters:
        options = {split: {"split": own} for split, own in SPLITS.get(name, {"train": "train", "test": "test"}).items()}
    try:
        return {split: make(str(root), download=download, **chosen) for split, chosen in options.items()}
    except (OSError, RuntimeError, ImportError) as error:
        if not download:
            raise InputError(f"the copy in {root} is damaged ({error}). Delete it to download it again.") from None
        raise RunError(
            f"could not download {name} ({error}). Check the connection, or give the path of a copy that you have."
        ) from None
