"""The measures, each with its 95% interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Numbers = NDArray[np.floating[Any]]
Integers = NDArray[np.intp]

NORMAL = NormalDist()
Z = NORMAL.inv_cdf(0.975)
RESAMPLES = 400
BINS = 10


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def proportion(outcomes: Flags) -> Estimate | None:
    """The share that is true, with Wilson's interval. None when there are no outcomes."""
    return wilson(float(outcomes.mean()), len(outcomes)) if len(outcomes) else None


def wilson(share: float, count: int) -> Estimate:
    centre = (share * count + Z**2 / 2) / (count + Z**2)
    half = Z * math.sqrt(share * (1 - share) * count + Z**2 / 4) / (count + Z**2)
    return Estimate(share, min(share, max(0.0, centre - half)), max(share, min(1.0, centre + half)))


def d_prime(hits: Flags, false_alarms: Flags) -> Estimate | None:
    """z(hit rate) - z(false-alarm rate), with the delta method's interval.

    Half a trial is added to each outcome, so that rates of 0 and 1 give a finite figure.
    """
    if not len(hits) or not len(false_alarms):
        return None
    scores, variance = [], 0.0
    for outcomes in (hits, false_alarms):
        rate = (int(outcomes.sum()) + 0.5) / (len(outcomes) + 1)
        scores.append(NORMAL.inv_cdf(rate))
        variance += rate * (1 - rate) / (len(outcomes) * NORMAL.pdf(scores[-1]) ** 2)
    value, half = scores[0] - scores[1], Z * math.sqrt(variance)
    return Estimate(value, value - half, value + half)


class Roc:
    """Hits against false alarms, as one threshold on the scores falls. Weights let a resample reuse the sorting."""

    def __init__(self, scores: Numbers, present: Flags) -> None:
        levels, rank = np.unique(-scores, return_inverse=True)
        self._cells = 2 * (rank + 1) + present
        self._size = 2 * (len(levels) + 1)

    def curve(self, weights: Numbers | None = None) -> tuple[Numbers, Numbers]:
        """(false-alarm rates, hit rates), from (0, 0) to (1, 1)."""
        counts = np.bincount(self._cells, weights, self._size).reshape(-1, 2).cumsum(axis=0)
        with np.errstate(invalid="ignore"):  # a resample of very few trials may lack one kind
            return counts[:, 0] / counts[-1, 0], counts[:, 1] / counts[-1, 1]

    def summary(self, rates: Numbers, weights: Numbers | None = None) -> Numbers:
        """The area under the curve, then the most hits that keep false alarms within each of `rates`."""
        false_alarms, hits = self.curve(weights)
        area = np.trapezoid(hits, false_alarms)
        return np.append(area, hits[np.searchsorted(false_alarms, rates, side="right") - 1] + 0 * area)


class Reliability:
    """Confidence against being right, in bins of equal width."""

    def __init__(self, confidence: Numbers, right: Flags) -> None:
        self._confidence, self._right = confidence, right
        self._bin = np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], confidence)
        self._excess = confidence - right

    def bins(self) -> list[tuple[float, float, int]]:
        """(mean confidence, share right, trials) of each bin that has trials."""
        masks = (self._bin == index for index in np.unique(self._bin))
        return [(float(self._confidence[at].mean()), float(self._right[at].mean()), int(at.sum())) for at in masks]

    def error(self, weights: Numbers) -> float:
        """The expected calibration error: each bin's gap, weighted by its trials."""
        return float(np.abs(np.bincount(self._bin, self._excess * weights)).sum() / weights.sum())


def bootstrap(statistic: Callable[[Numbers], Numbers | float], pictures: Integers) -> list[Estimate]:
    """Each value of `statistic(weights of the trials)`, with its percentile interval.

    pictures: (trials,), the picture of each. Trials of one picture are not independent, so pictures are resampled.
    """
    distinct, owner = np.unique(pictures, return_inverse=True)
    count, random = len(distinct), np.random.default_rng(0)
    values = np.atleast_1d(statistic(np.ones(len(owner))))
    draws = (np.bincount(random.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    resampled = np.array([np.atleast_1d(statistic(draw[owner].astype(float))) for draw in draws])
    lows, highs = np.nanquantile(resampled, (0.025, 0.975), axis=0)
    return [
        Estimate(float(value), float(min(value, low)), float(max(value, high)))
        for value, low, high in zip(values, lows, highs, strict=True)
    ]


def no_narrower_than_wilson(share: Estimate, count: int) -> Estimate:
    """Resampling a perfect score only ever gives a perfect score, however few the trials."""
    floor = wilson(share.value, count)
    return Estimate(share.value, min(share.low, floor.low), max(share.high, floor.high))
