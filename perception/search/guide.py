"""The cheap pass: the whole scene once, for the odds and the likely box at every place."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from exgate.errors import InputError, Location
from exgate.perception.data.resampling import resampled
from exgate.perception.runtime.folder import GUIDE_GRAPH_FILE
from exgate.perception.runtime.onnx_network import OnnxGraph
from exgate.perception.runtime.signals import Floats
from exgate.perception.search.boxes import around, within


@dataclass(frozen=True)
class Survey:
    """A place is a cell of the guide's grid, counted row by row. All odds are log odds.

    windows: (places, 4), in the frame's pixels. odds: (categories, places), with no cue. objects: (places,), that
    any object is there. gated: for each cue that set the gates, its (places,) odds.
    """

    grid: tuple[int, int]
    windows: Floats
    odds: Floats
    objects: Floats
    gated: dict[str, Floats]


def cell_centres(rows: int, columns: int) -> Floats:
    """(places, 2): x and y, in cells."""
    return np.indices((rows, columns), np.float32)[::-1].reshape(2, -1).T + np.float32(0.5)


class Guide:
    def __init__(
        self, folder: Path, size: tuple[int, int], categories: Sequence[str], threads: int | None, device: str | None
    ) -> None:
        self._path, self._size, self._categories = folder / GUIDE_GRAPH_FILE, size, list(categories)
        self._graph = OnnxGraph(folder, threads, device, GUIDE_GRAPH_FILE)

    def survey(self, image: Image.Image, cues: Sequence[str] = ()) -> Survey:
        rows = [self._categories.index(cue) for cue in cues]
        settings = np.eye(len(self._categories) + 1, dtype=np.float32)[[-1, *rows], :-1]  # the first is no cue
        odds, boxes = self._graph.run(scene=resampled(image, self._size)[None], cues=settings)
        if odds.shape[1] != len(self._categories) + 1:
            raise InputError("this guide is for other categories. Restore it.", Location(str(self._path)))
        grid = odds.shape[2:]
        odds, shapes = odds.reshape(*odds.shape[:2], -1), boxes[0].reshape(4, -1).T
        extents = np.exp(shapes[:, 2:].clip(-2, 6))
        middles = cell_centres(*grid) + shapes[:, :2] * extents.clip(1)
        cell = np.divide(image.size, grid[::-1], dtype=np.float32)
        windows = within(around(middles * cell, extents * cell), *image.size)
        gated = {cue: odds[1 + at, row] for at, (cue, row) in enumerate(zip(cues, rows, strict=True))}
        return Survey(grid, windows, odds[0, :-1], odds[0, -1], gated)
