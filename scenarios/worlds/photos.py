"""The photo world: every place shows a photograph, alone or blended with a second one."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from exgate.agent.acting.go_to import Cell
from exgate.errors import InputError, suggest
from exgate.perception.data.datasets import Dataset
from exgate.scenarios.worlds.grid import GridWorld, Layout, Picture
from exgate.scenarios.worlds.settings import PhotoSettings

ASPECT = 1.6  # columns to a row: 40 places make 8 by 5


class PhotoWorld(GridWorld):
    """`side` is the frame's, in pixels. `categories` serves where the data set has none of that name."""

    def __init__(
        self,
        settings: PhotoSettings,
        dataset: Dataset,
        side: int = 32,
        categories: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.settings = settings
        self._side = side
        self._classes = dataset.classes
        self._split = dataset.test if len(dataset.test) else dataset.train
        categories = {**(categories or {}), **dataset.categories}
        if settings.target is None:
            raise InputError("this world needs a target. Set world.target, or add a goal that finds a category.")
        members = categories.get(settings.target, ())
        is_target = np.isin(self._split.labels, [index for index, name in enumerate(self._classes) if name in members])
        if not is_target.any():
            hint = suggest(settings.target, dataset.categories) or " Its classes must be those of the model."
            raise InputError(f"these pictures hold nothing of the category '{settings.target}'.{hint}")
        self._targets, self._others = np.flatnonzero(is_target), np.flatnonzero(~is_target)
        self._overlays = round(settings.overlaid * settings.places)
        self._others_needed = settings.places - settings.targets + self._overlays
        if len(self._targets) < settings.targets or len(self._others) < self._others_needed:
            raise InputError(
                f"the world needs {settings.targets} pictures of {settings.target} and {self._others_needed} of other"
                f" things, and there are {len(self._targets)} and {len(self._others)}. Lower world.places."
            )
        columns = min(settings.places, math.ceil(math.sqrt(settings.places * ASPECT)))
        super().__init__((columns, math.ceil(settings.places / columns)), side, categories, settings.target)

    def lay_out(self, random: np.random.Generator) -> Layout:
        count = self.settings.places
        cells = [(x, y) for y in range(self.size[1]) for x in range(self.size[0])]
        targets = random.choice(self._targets, self.settings.targets, replace=False).tolist()
        pictures = targets + random.choice(self._others, self._others_needed, replace=False).tolist()
        shown = [[pictures[index]] for index in random.permutation(count)]
        for index, second in zip(random.permutation(count), pictures[count:], strict=False):
            shown[index].append(second)
        self._shown: dict[Cell, list[int]] = dict(zip(cells, shown, strict=False))
        places = {
            cell: tuple(self._classes[self._split.labels[index]] for index in indices)
            for cell, indices in self._shown.items()
        }
        return Layout(frozenset(cells[count:]), cells[0], places)

    def picture(self, cell: Cell, random: np.random.Generator) -> Picture:
        side, margin = self._side, round(self._side * self.settings.shift)
        blend = np.mean([self._square(index) for index in self._shown[cell]], axis=0)
        top, left = random.integers(2 * margin + 1, size=2)
        crop = np.pad(blend, ((margin, margin), (margin, margin), (0, 0)), "reflect")[top:, left:][:side, :side]
        return np.asarray((crop + random.normal(0, self.settings.noise, crop.shape)).round().clip(0, 255), np.uint8)

    def describe(self) -> dict[str, Any]:
        """Also gives each place's `pictures`, as indices into the data set's split."""
        truth = super().describe()
        for place in truth["places"]:
            place["pictures"] = self._shown[place["x"], place["y"]]
        return truth

    def _square(self, index: int) -> Picture:
        return np.asarray(ImageOps.fit(Image.fromarray(self._split.pictures[index]), (self._side, self._side)))
