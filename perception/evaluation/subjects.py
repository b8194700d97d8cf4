"""Chooses the pictures to measure on, and labels them with the model's classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from exgate.errors import InputError
from exgate.perception.data.datasets import Dataset, some
from exgate.perception.data.pictures import Frame
from exgate.perception.data.splits import Pictures, Split
from exgate.perception.evaluation.metrics import Integers
from exgate.perception.runtime.card import Card

UNKNOWN = -1


@dataclass(frozen=True)
class Subjects:
    """The data set's pictures, then any further pictures of unknown objects."""

    pictures: Pictures
    further: Sequence[Path]
    labels: Integers
    """The model's class, or `UNKNOWN` for a class that it was never trained on."""
    kin: Integers
    """For an unknown object, the model's category that the data puts it in. Otherwise `UNKNOWN`."""
    notes: tuple[str, ...]

    def frame(self, index: int) -> Frame:
        frame: Frame = self.pictures[index] if index < len(self.pictures) else self.further[index - len(self.pictures)]
        return frame


def choose_subjects(
    card: Card, dataset: Dataset, further: Sequence[Path], *, limit: int | None, include_trained: bool, seed: int
) -> Subjects:
    """The test split or, where there is none, every picture that the model was not trained on."""
    split, notes = dataset.test if len(dataset.test) else dataset.train, []
    trained = np.isin(split.fingerprints, np.array(card.trained_on, np.uint64))
    if trained.any() and include_trained:
        notes.append(f"{trained.sum():,} of these pictures were trained on, so the figures are too good.")
    elif trained.all():
        raise InputError(
            "the model was trained on every one of these pictures, so they cannot measure it. "
            "Give new pictures, or keep some in a test/ folder and fit again. --include-trained measures them anyway."
        )
    elif trained.any():
        notes.append(f"Left out {trained.sum():,} picture(s) that the model was trained on.")
        split = split.take(~trained)
    if limit is not None and limit < len(split):
        split = _even_sample(split, limit, seed)

    number = {name: index for index, name in enumerate(card.classes)}
    labels = np.array([number.get(name, UNKNOWN) for name in dataset.classes], np.intp)[split.labels]
    strangers = [dataset.classes[label] for label in np.unique(split.labels[labels == UNKNOWN])]
    if (labels == UNKNOWN).all():
        raise InputError(
            f"no picture is of a class that the model knows. The pictures show {some(strangers)}; "
            f"the model knows {some(card.classes)}."
        )
    if strangers:
        notes.append(f"Unknown to the model, and used to measure rejection: {some(strangers)}.")
    categories = {name: index for index, name in enumerate(card.categories)}
    own = [[categories[name] for name in dataset.categories_of(one) if name in categories] for one in dataset.classes]
    kin = np.where(labels == UNKNOWN, np.array([(each or [UNKNOWN])[0] for each in own])[split.labels], UNKNOWN)
    padding = np.full(len(further), UNKNOWN)
    return Subjects(split.pictures, further, np.append(labels, padding), np.append(kin, padding), tuple(notes))


def _even_sample(split: Split, count: int, seed: int) -> Split:
    """Each class keeps its share."""
    random = np.random.default_rng(seed)
    by_class = np.lexsort((random.random(len(split)), split.labels))
    return split.take(np.sort(by_class[((np.arange(count) + random.random()) * len(split) / count).astype(int)]))
