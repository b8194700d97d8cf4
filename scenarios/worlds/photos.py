"""The photo world: every place shows a photograph, alone or blended with a second one."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from exgate.agent.acting.go_to import Cell
from exgate.errors import InputError, suggest
from exgate.perception.data.datasets import Dataset, load_dataset
from exgate.scenarios.worlds.base import NoPicturesError
from exgate.scenarios.worlds.grid import GridWorld, Layout, Picture
from exgate.scenarios.worlds.settings import PhotoSettings

BLENDS_KEPT = 64
ASPECT = 1.6  # columns to a row: 40 places make 8 by 5


def load_photographs(source: str | None) -> Dataset:
    if source is None:
        raise NoPicturesError(
            "this world needs photographs, and exgate ships none. Give some with one of these:\n"
            "  --set world.pictures=cifar10   downloads CIFAR-10 once (170 MB; needs the 'train' extra)\n"
            "  --set world.pictures=PATH      a .npz file, a folder of classes, or torchvision's CIFAR-10 folder"
        )
    return load_dataset(source, min_pictures=0)


class Photographs:
    """The pictures that a world may show. `targets` and `others` index its `split`."""

    def __init__(self, dataset: Dataset, categories: Mapping[str, Sequence[str]] | None, target: str | None) -> None:
        self.classes, self._target = dataset.classes, target
        self.split = dataset.test if len(dataset.test) else dataset.train
        self.categories = {**(categories or {}), **dataset.categories}
        if target is None:
            raise InputError("this world needs a target. Set world.target, or add a goal that finds a category.")
        members = self.categories.get(target, ())
        is_target = np.isin(self.split.labels, [index for index, name in enumerate(self.classes) if name in members])
        if not is_target.any():
            hint = suggest(target, dataset.categories) or " Its classes must be those of the model."
            raise InputError(f"these pictures hold nothing of the category '{target}'.{hint}")
        self.targets, self.others = np.flatnonzero(is_target), np.flatnonzero(~is_target)

    def require(self, targets: int, others: int, setting: str) -> None:
        if len(self.targets) < targets or len(self.others) < others:
            raise InputError(
                f"the world needs {targets} pictures of {self._target} and {others} of other things, and there are"
                f" {len(self.targets)} and {len(self.others)}. Lower {setting}."
            )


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
        self._photos = Photographs(dataset, categories, settings.target)
        self._others_needed = settings.places - settings.targets + round(settings.overlaid * settings.places)
        self._photos.require(settings.targets, self._others_needed, "world.places")
        columns = min(settings.places, math.ceil(math.sqrt(settings.places * ASPECT)))
        super().__init__(
            (columns, math.ceil(settings.places / columns)), side, self._photos.categories, settings.target
        )

    def lay_out(self, random: np.random.Generator) -> Layout:
        count = self.settings.places
        cells = [(x, y) for y in range(self.size[1]) for x in range(self.size[0])]
        targets = random.choice(self._photos.targets, self.settings.targets, replace=False).tolist()
        pictures = targets + random.choice(self._photos.others, self._others_needed, replace=False).tolist()
        shown = [[pictures[index]] for index in random.permutation(count)]
        for index, second in zip(random.permutation(count), pictures[count:], strict=False):
            shown[index].append(second)
        self._shown: dict[Cell, list[int]] = dict(zip(cells, shown, strict=False))
        self._padded: dict[Cell, Any] = {}
        places = {
            cell: tuple(self._photos.classes[self._photos.split.labels[index]] for index in indices)
            for cell, indices in self._shown.items()
        }
        return Layout(frozenset(cells[count:]), cells[0], places)

    def picture(self, cell: Cell, random: np.random.Generator) -> Picture:
        side, margin = self._side, round(self._side * self.settings.shift)
        if cell not in self._padded:
            if len(self._padded) >= BLENDS_KEPT:
                self._padded.clear()
            blend = np.mean([self._square(index) for index in self._shown[cell]], axis=0)
            self._padded[cell] = np.pad(blend, ((margin, margin), (margin, margin), (0, 0)), "reflect")
        top, left = random.integers(2 * margin + 1, size=2)
        crop = self._padded[cell][top:, left:][:side, :side]
        return np.asarray((crop + random.normal(0, self.settings.noise, crop.shape)).round().clip(0, 255), np.uint8)

    def describe(self) -> dict[str, Any]:
        """Also gives each place's `pictures`, as indices into the data set's split."""
        truth = super().describe()
        for place in truth["places"]:
            place["pictures"] = self._shown[place["x"], place["y"]]
        return truth

    def _square(self, index: int) -> Picture:
        picture, size = self._photos.split.pictures[index], (self._side, self._side)
        return picture if picture.shape[:2] == size else np.asarray(ImageOps.fit(Image.fromarray(picture), size))
