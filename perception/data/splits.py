"""Labelled pictures, in memory or read on demand, and how a validation set is cut from them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from exgate.perception.data.pictures import Picture, open_picture, read_picture

Indices: TypeAlias = NDArray[np.integer[Any]] | NDArray[np.bool_] | list[int] | slice


def fingerprint(content: bytes | memoryview) -> int:
    """64 bits that are equal for equal content."""
    return int.from_bytes(hashlib.sha256(content).digest()[:8])


class Source(Protocol):
    """Where one picture is kept. `str` names it in messages."""

    def read(self) -> Picture: ...

    def fingerprint(self) -> int: ...


@dataclass(frozen=True)
class PictureFile:
    path: Path

    def read(self) -> Picture:
        return read_picture(self.path)

    def fingerprint(self) -> int:
        """Also checks the header, so that a file that is no picture is found before any long work."""
        with open_picture(self.path):
            return fingerprint(self.path.read_bytes())

    def __str__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class Crop:
    """A box in a scene, in pixels: left, top, right, bottom."""

    scene: PictureFile
    scene_fingerprint: int
    box: tuple[int, int, int, int]

    def read(self) -> Picture:
        left, top, right, bottom = self.box
        return _read_scene(self.scene, self.scene_fingerprint)[top:bottom, left:right].copy()

    def fingerprint(self) -> int:
        return fingerprint(f"{self.scene_fingerprint} {self.box}".encode())

    def __str__(self) -> str:
        return f"{self.scene} at {self.box}"


@lru_cache(maxsize=1)
def _read_scene(scene: PictureFile, _content: int) -> Picture:
    """The boxes of a scene are listed together, so keeping one scene saves decoding it for each."""
    return scene.read()


class LazyPictures:
    """Indexes like an array of pictures, but decodes one only when asked for it. Their sizes may differ."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = np.fromiter(sources, dtype=object, count=len(sources))

    def __len__(self) -> int:
        return len(self.sources)

    def __iter__(self) -> Iterator[Picture]:
        return (source.read() for source in self.sources)

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> Picture: ...
    @overload
    def __getitem__(self, index: Indices) -> LazyPictures: ...
    def __getitem__(self, index: int | np.integer[Any] | Indices) -> Picture | LazyPictures:
        chosen: Any = self.sources[index]
        return chosen.read() if isinstance(index, int | np.integer) else LazyPictures(chosen)


Pictures: TypeAlias = Picture | LazyPictures


@dataclass(frozen=True, eq=False)
class Split:
    """Pictures and their labels, which index the data set's classes."""

    pictures: Pictures
    """(count, height, width, 3) when the source holds arrays; otherwise read on demand."""
    labels: NDArray[np.int64]
    fingerprints: NDArray[np.uint64]
    """Equal for copies of one picture."""
    scenes: NDArray[np.uint64]
    """Equal for boxes cut from one scene. A whole picture is its own scene."""

    @classmethod
    def of(cls, pictures: Pictures, labels: Sequence[int] | NDArray[np.integer[Any]]) -> Split:
        if isinstance(pictures, LazyPictures):
            prints = [source.fingerprint() for source in pictures.sources]
            scenes = [
                source.scene_fingerprint if isinstance(source, Crop) else own
                for source, own in zip(pictures.sources, prints, strict=True)
            ]
        else:
            prints = scenes = [fingerprint(np.ascontiguousarray(picture).data) for picture in pictures]
        return cls(pictures, np.array(labels, np.int64), np.array(prints, np.uint64), np.array(scenes, np.uint64))

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, indices: Indices) -> Split:
        """The pictures that these indices, this mask or this slice choose."""
        return Split(self.pictures[indices], self.labels[indices], self.fingerprints[indices], self.scenes[indices])

    def name(self, index: int) -> str:
        """How a message refers to one picture."""
        return str(self.pictures.sources[index]) if isinstance(self.pictures, LazyPictures) else f"picture {index}"


def choose_validation(split: Split, fraction: float, seed: int) -> NDArray[np.bool_]:
    """Marks about `fraction` of each class, and at least one picture of it, but never all.

    A scene's boxes overlap, so they stay together. A class whose boxes all lie in one scene gets no mark.
    """
    totals = np.bincount(split.labels)
    wanted = np.maximum(1, np.round(totals * fraction))
    _, scene_of, sizes = np.unique(split.scenes, return_inverse=True, return_counts=True)
    members = np.split(np.argsort(scene_of, kind="stable"), np.cumsum(sizes)[:-1])
    shuffled = np.random.default_rng(seed).permutation(len(split))
    chosen = np.zeros(len(split), dtype=bool)
    taken = np.zeros_like(totals)
    most = np.minimum(totals - 1, np.maximum(wanted, totals // 2))
    for label in np.argsort(totals, kind="stable"):  # rare classes first: they have the fewest scenes to choose from
        for index in shuffled[split.labels[shuffled] == label]:
            if taken[label] >= wanted[label]:
                break
            scene = members[scene_of[index]]
            after = taken + np.bincount(split.labels[scene], minlength=len(totals))
            if not chosen[index] and (after <= np.maximum(most, 0)).all():
                chosen[scene], taken = True, after
    return chosen
