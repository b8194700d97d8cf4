"""Prepares a data set as the paper does: 32 x 32 grey pictures, standardised, with a tenth kept for validation."""

from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from exgate.errors import InputError
from exgate.perception.data.datasets import Dataset
from exgate.perception.data.resampling import resampled
from exgate.perception.data.splits import Split, choose_validation
from exgate.perception.paper.network import SIDE

VALIDATION_SHARE = 0.1
TEST_SHARE = 0.2  # of a data set that has no test split


@dataclass(frozen=True)
class Inputs:
    """pixels: (count, 1024). labels and cues: (count,), each picture's class and that class's category."""

    pixels: Tensor
    labels: Tensor
    cues: Tensor

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Tensor) -> "Inputs":
        return Inputs(self.pixels[rows], self.labels[rows], self.cues[rows])


@dataclass(frozen=True)
class Prepared:
    classes: tuple[str, ...]
    categories: tuple[str, ...]
    category_of: Tensor
    """(classes,) category indices."""
    train: Inputs
    validation: Inputs
    test: Inputs
    notes: tuple[str, ...]


def prepare(dataset: Dataset, seed: int) -> Prepared:
    category_of = _category_of(dataset)
    rest, test, notes = dataset.train, dataset.test, dataset.notes
    if not len(test):
        held = choose_validation(rest, TEST_SHARE, seed=0)  # the same pictures for every seed, as a test split is
        rest, test = rest.take(~held), rest.take(held)
        notes += (f"The data has no test split, so {len(test):,} of its pictures were held out as one.",)
    validating = torch.from_numpy(choose_validation(rest, VALIDATION_SHARE, seed))
    rest_pixels, test_pixels = _grey(rest), _grey(test)
    spread, mean = torch.std_mean(rest_pixels[~validating])

    def inputs(pixels: Tensor, split: Split) -> Inputs:
        labels = torch.from_numpy(split.labels)
        return Inputs(pixels.sub_(mean).div_(spread.clamp(min=1)), labels, category_of[labels])

    known = inputs(rest_pixels, rest)
    splits = known[~validating], known[validating], inputs(test_pixels, test)
    prepared = Prepared(dataset.classes, tuple(dataset.categories), category_of, *splits, notes)
    for index, category in enumerate(prepared.categories):
        if not (prepared.validation.cues == index).any():
            raise InputError(f"'{category}' has too few pictures to keep some for validation. Add pictures.")
    return prepared


def _category_of(dataset: Dataset) -> Tensor:
    if len(dataset.categories) < 2:
        raise InputError(
            "the experiment needs at least two categories. Use CATEGORY/CLASS/ folders, or give --categories FILE."
        )
    for name in dataset.classes:
        if len(own := dataset.categories_of(name)) != 1:
            raise InputError(
                f"the experiment needs each class in exactly one category, but '{name}' is in "
                f"{' and '.join(own) or 'none'}. Give --categories FILE."
            )
    return torch.from_numpy(dataset.membership.argmax(axis=0))


def _grey(split: Split) -> Tensor:
    """(count, 1024) grey levels from 0 to 255."""
    pictures = split.pictures
    if not isinstance(pictures, np.ndarray) or pictures.shape[1:3] != (SIDE, SIDE):
        pictures = np.stack([resampled(picture, (SIDE, SIDE)) for picture in pictures])
    grey = Image.fromarray(pictures.reshape(len(pictures), SIDE * SIDE, 3)).convert("L")
    return torch.from_numpy(np.array(grey, dtype=np.float32))
