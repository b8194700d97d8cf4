"""Scores models on a table of fixations, beside the centre prior and the agreement between viewers."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from exgate.errors import InputError
from exgate.perception.data.annotations import to_measure
from exgate.perception.data.pictures import Frame
from exgate.perception.evaluation.metrics import Estimate, bootstrap
from exgate.perception.runtime.signals import Floats
from exgate.perception.saliency.card import BLUR
from exgate.perception.saliency.density import Map, Pixels, blurred, pixels_of
from exgate.perception.saliency.evaluation import metrics
from exgate.perception.saliency.fixations import FixationTable, Viewing
from exgate.perception.saliency.model import Saliency
from exgate.perception.saliency.sizes import Size, as_density

METRICS = ("auc_judd", "shuffled_auc", "nss", "cc", "kl", "similarity", "information_gain")
CENTRE_PRIOR = "centre prior"
VIEWERS = "other viewers"
PRIOR_GRID = (48, 48)
PRIOR_BLUR = 0.04
EVEN_SHARE = 0.01  # of the centre prior
PRIOR_SHARE = 0.1  # of the other viewers' map, which would otherwise rule out any place that they passed over
MOST_ELSEWHERE = 100_000  # fixations
MOST_LEFT_OUT = 20  # viewers of one picture; more are left out in groups
LONGEST_SIDE = 1024  # pixels; larger pictures are scored on a grid of this size


class Mapper(Protocol):
    """Anything that gives a map can be scored."""

    def map(self, frame: Frame, size: Size | None = None) -> Floats: ...


@dataclass(frozen=True)
class Report:
    pictures: int
    fixations: int
    split: str
    blur: float
    scores: dict[str, dict[str, Estimate]]
    """For each model and baseline, each metric's mean over the pictures, with its 95% interval."""
    notes: list[str]


@dataclass(frozen=True)
class Truth:
    """What one picture's maps are compared with."""

    viewing: Viewing
    size: Size
    fixated: Pixels
    elsewhere: Pixels
    prior: Map
    blur: float

    def at_fixations(self, saliency: Map, fixated: Pixels) -> dict[str, float]:
        return {
            "auc_judd": metrics.auc_judd(saliency, fixated),
            "shuffled_auc": metrics.shuffled_auc(saliency, fixated, self.elsewhere),
            "nss": metrics.nss(saliency, fixated),
            "information_gain": metrics.information_gain(saliency, fixated, self.prior),
        }

    def over_the_map(self, saliency: Map, fixated: Pixels) -> dict[str, float]:
        truth = blurred(fixated, self.size, self.blur)
        return {
            "cc": metrics.cc(saliency, truth),
            "kl": metrics.kl(saliency, truth),
            "similarity": metrics.similarity(saliency, truth),
        }

    def score(self, saliency: Map) -> dict[str, float]:
        return self.at_fixations(saliency, self.fixated) | self.over_the_map(saliency, self.fixated)

    def agreement(self) -> dict[str, float] | None:
        """The others predict each viewer's fixations. One viewer makes no map, so there one half predicts the other."""
        viewers = np.unique(self.viewing.subjects, return_inverse=True)[1]
        if not viewers.any():
            return None
        groups = viewers % MOST_LEFT_OUT
        each = [self.at_fixations(*self._predict(groups == group)) for group in np.unique(groups)]
        halves = [self.over_the_map(*self._predict(viewers % 2 == half)) for half in (0, 1)]
        return _mean(each, np.bincount(groups)) | _mean(halves, np.ones(2, np.intp))

    def _predict(self, chosen: NDArray[np.bool_]) -> tuple[Map, Pixels]:
        rows, columns = self.fixated
        others = blurred((rows[~chosen], columns[~chosen]), self.size, self.blur)
        return (1 - PRIOR_SHARE) * others + PRIOR_SHARE * self.prior, (rows[chosen], columns[chosen])


class Elsewhere:
    """Where people looked in all of a table's pictures but one."""

    def __init__(self, viewings: Sequence[Viewing]) -> None:
        self._count = len(viewings)
        self._total = sum(map(self._blurred, viewings), np.zeros(PRIOR_GRID))
        self._number = {viewing: number for number, viewing in enumerate(viewings)}
        owners = np.repeat(np.arange(len(viewings)), [len(viewing.points) for viewing in viewings])
        step = math.ceil(len(owners) / MOST_ELSEWHERE)
        self._owners, self._shares = owners[::step], np.concatenate([viewing.shares for viewing in viewings])[::step]

    def truth(self, viewing: Viewing, blur: float) -> Truth:
        shrink = min(1, LONGEST_SIDE / max(viewing.size))
        size = math.ceil(viewing.size[0] * shrink), math.ceil(viewing.size[1] * shrink)
        others = (self._total - self._blurred(viewing)) / (self._count - 1)
        prior = as_density(((1 - EVEN_SHARE) * others + EVEN_SHARE / others.size).astype(np.float32), size)
        elsewhere = pixels_of(self._shares[self._owners != self._number[viewing]], size)
        return Truth(viewing, size, pixels_of(viewing.shares, size), elsewhere, prior.astype(float), blur)

    @staticmethod
    def _blurred(viewing: Viewing) -> Map:
        return blurred(pixels_of(viewing.shares, PRIOR_GRID), PRIOR_GRID, PRIOR_BLUR)


def evaluate(
    models: Mapping[str, Mapper],
    table: FixationTable,
    *,
    split: str | None = None,
    blur: float = BLUR,
    progress: Callable[[str, int, int], None] = lambda stage, done, total: None,
) -> Report:
    """Pictures that one of the models was trained on are left out.

    Args:
        split: train, val, test or all. By default test, else val, else all.
        blur: The deviation of the Gaussian that turns fixations into a map, as a share of the longer side.
    """
    if not 0.001 <= blur <= 0.5:
        raise InputError(f"blur is a share of the picture's longer side, from 0.001 to 0.5, not {blur:g}.")
    if len(table.viewings) < 2:
        raise InputError("the centre prior and the shuffled AUC need fixations on at least two pictures.")
    trained_on = {one for model in models.values() if isinstance(model, Saliency) for one in model.card.trained_on}
    split, chosen = to_measure(table.viewings, split, trained_on)
    notes = list(table.notes)
    if left_out := len(table.split(split)) - len(chosen):
        notes.append(f"Left out {left_out} pictures that a model was trained on.")
    elsewhere = Elsewhere(table.viewings)
    rows: dict[str, list[dict[str, float]]] = {name: [] for name in (*models, CENTRE_PRIOR, VIEWERS)}
    for done, viewing in enumerate(chosen, 1):
        truth, picture = elsewhere.truth(viewing, blur), viewing.file.read()
        for name, model in models.items():
            rows[name].append(truth.score(model.map(picture, truth.size).astype(float)))
        rows[CENTRE_PRIOR].append(truth.score(truth.prior))
        if agreement := truth.agreement():
            rows[VIEWERS].append(agreement)
        progress("scoring", done, len(chosen))
    if (alone := len(chosen) - len(rows[VIEWERS])) > 0:
        notes.append(f"Agreement needs a subject column and two viewers, which {alone} of the pictures lack.")
    scores = {name: _estimates(own) for name, own in rows.items() if own}
    return Report(len(chosen), sum(len(viewing.points) for viewing in chosen), split, blur, scores, notes)


def _mean(rows: list[dict[str, float]], weights: NDArray[np.intp]) -> dict[str, float]:
    return {name: float(np.average([row[name] for row in rows], weights=weights)) for name in rows[0]}


def _estimates(rows: list[dict[str, float]]) -> dict[str, Estimate]:
    values = np.array([[row[name] for name in METRICS] for row in rows])
    estimates = bootstrap(lambda weights: weights @ values / weights.sum(), np.arange(len(rows)))
    return dict(zip(METRICS, estimates, strict=True))
