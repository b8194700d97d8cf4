"""Runs a saved saliency model of any architecture."""

import os
from pathlib import Path
from typing import Self

import numpy as np

from exgate.errors import InputError
from exgate.perception.data.pictures import Frame, read_picture
from exgate.perception.data.resampling import resampled
from exgate.perception.runtime.card import parse_card
from exgate.perception.runtime.folder import CARD_FILE, SHIPPED, find_model
from exgate.perception.runtime.onnx_network import OnnxGraph
from exgate.perception.runtime.signals import Floats
from exgate.perception.saliency.card import Card
from exgate.perception.saliency.sizes import Size, as_density, shape_like

DEFAULT_MODEL = "osie"
SHELF = SHIPPED / "saliency"


class Saliency:
    """Predicts where people look."""

    def __init__(self, folder: Path, threads: int | None = None, device: str | None = None) -> None:
        self.card = parse_card(folder / CARD_FILE, Card)
        self._graph = OnnxGraph(folder, threads, device)

    @classmethod
    def load(
        cls, model: str | os.PathLike[str] = DEFAULT_MODEL, *, threads: int | None = None, device: str | None = None
    ) -> Self:
        """`model` is a folder, or the name of a shipped model."""
        return cls(find_model(model, SHELF), threads, device)

    def map(self, frame: Frame, size: Size | None = None) -> Floats:
        """(height, width): the probability that a fixation lands on each pixel, or on each cell of a grid of `size`."""
        if size is not None and min(size) < 1:
            raise InputError(f"a map needs at least one row and one column, not {size}.")
        picture = read_picture(frame)
        height, width = picture.shape[:2]
        seen = self.card.size
        if self.card.any_shape:
            seen = shape_like(width / height, seen[0] * seen[1])
        [log_density] = self._graph.run(pictures=resampled(picture, seen[::-1])[None])
        return as_density(np.exp(log_density[0]), size or (height, width))
