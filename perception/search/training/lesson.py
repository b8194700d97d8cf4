"""The choices that `fit_guide` takes, and the data that they ask for. Importing this needs no PyTorch."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import Field

from exgate.errors import InputError
from exgate.perception.data.datasets import Dataset, load_dataset
from exgate.perception.runtime.card import RATES
from exgate.perception.search.scenes import has_boxes
from exgate.perception.training.recipe import Choices

Supervision = Literal["boxes", "labels", "objects"]


class Lesson(Choices):
    """None leaves a choice to `fit_guide`."""

    learn_from: Supervision | None = None
    """Scenes with `boxes`, scenes with picture-level `labels`, or single `objects` to compose into scenes."""
    cells: int | None = Field(default=None, ge=16, le=16_384)
    """How many places the guide tells apart."""
    scenes: int = Field(default=500, ge=10, le=100_000)
    """How many to compose, when learning from objects."""
    steps: int | None = Field(default=None, gt=0)
    false_alarms: float = Field(default=0.05, ge=RATES[0], le=RATES[-1])
    """The share of scenes without the cued category in which it may be `seen`."""

    def read(
        self, data: str | os.PathLike[str], categories: str | os.PathLike[str] | Mapping[str, Sequence[str]] | None
    ) -> Dataset:
        return load_dataset(data, categories, min_pictures=0, several_labels=self.learn_from == "labels")

    def supervision(self, dataset: Dataset) -> Supervision:
        if self.learn_from == "boxes" and not has_boxes(dataset.train):
            raise InputError("this data has no boxes. Give a COCO file, or learn from 'labels' or 'objects'.")
        return self.learn_from or ("boxes" if has_boxes(dataset.train) else "objects")
