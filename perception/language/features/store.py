"""The grids of a table's pictures, with a cache of the backbone's output for later fits and measurements."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from exgate.atomic import replacing
from exgate.perception.data.resampling import resampled
from exgate.perception.language.features.encoder import Encoder, grid_of
from exgate.perception.language.tables import Example

LARGEST_HALF = 6e4


class Store:
    """The cache has a file for each picture, named by its content, so any number of jobs can share it."""

    def __init__(self, encoder: Encoder, grid: int, cache: str | os.PathLike[str] | None) -> None:
        self._encoder, self._grid, self._folder = encoder, grid, None
        if cache is not None:
            encoding = encoder.encoding
            name = f"tokens-{encoding.checksum:08x}-{encoding.side}-{'int8' if encoding.int8 else 'float'}"
            self._folder = Path(cache).expanduser() / name
            self._folder.mkdir(parents=True, exist_ok=True)

    def grids(self, examples: Sequence[Example]) -> NDArray[np.float16]:
        """(examples, 1 + cells, channels)."""
        return np.array([grid_of(self._tokens(example), self._grid) for example in examples], np.float16)

    def _tokens(self, example: Example) -> NDArray[np.float32]:
        path = self._folder and self._folder / f"{example.fingerprint:016x}.npy"
        if path:
            with suppress(OSError, ValueError, EOFError):
                return np.asarray(np.load(path), np.float32)
        tokens = self._encoder.tokens(resampled(example.file.read(), (self._encoder.encoding.side,) * 2))
        halves = tokens.clip(-LARGEST_HALF, LARGEST_HALF).astype(np.float16)
        if path:
            with replacing(path) as file:
                np.save(file, halves)
        return halves.astype(np.float32)
