"""Looks at a frame of equal tiles, such as a board or a grid world, one tile at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from exgate.errors import InputError
from exgate.perception.data.pictures import Frame, read_picture
from exgate.perception.percept import Percept

ANSWERS_KEPT = 1024


class TileEyes(Protocol):
    def see(self, frame: Any, cue: Any = None) -> Sequence[Percept]: ...


class Tiled:
    """Gives `eyes` each of `tiles` = (columns, rows). The same pixels under the same cue are looked at only once."""

    def __init__(self, eyes: TileEyes, tiles: tuple[int, int]) -> None:
        self.eyes = eyes
        self.tiles = tiles
        self._answer = lru_cache(ANSWERS_KEPT)(self._look)

    def see(self, frame: Frame, cue: str | Iterable[str] | None = None) -> list[Percept]:
        """What is `seen` or `unknown` in each tile, with the tile as its box. A cue that none answers is `absent`."""
        picture, (columns, rows) = read_picture(frame), self.tiles
        (height, spare_rows), (width, spare_columns) = divmod(picture.shape[0], rows), divmod(picture.shape[1], columns)
        if spare_rows or spare_columns:
            raise InputError(
                f"a frame of {picture.shape[1]} x {picture.shape[0]} pixels does not divide into {columns} x {rows}"
                " equal tiles. Change `tiles`."
            )
        cues = (cue,) if isinstance(cue, str) else tuple(dict.fromkeys(cue or ()))
        found, absent = [], []
        for top in range(0, rows * height, height):
            for left in range(0, columns * width, width):
                pixels = picture[top : top + height, left : left + width].tobytes()
                for percept in self._answer(pixels, height, cues):
                    if percept.status == "absent":
                        absent.append(percept)
                    else:
                        found.append(replace(percept, box=(left, top, left + width, top + height)))
        answered = {percept.cue for percept in found}
        # The frame is only as surely empty as its most doubtful tile.
        surest_first = sorted(absent, key=lambda percept: -percept.confidence)
        return found + list({one.cue: one for one in surest_first if one.cue not in answered}.values())

    def _look(self, pixels: bytes, height: int, cues: tuple[str, ...]) -> Sequence[Percept]:
        tile = np.frombuffer(pixels, np.uint8).reshape(height, -1, 3)
        return self.eyes.see(tile, list(cues) if len(cues) > 1 else next(iter(cues), None))
