"""What draws a glimpse: the cue, saliency, and inhibition of what has been looked at."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from exgate.perception.runtime.decision import sigmoid
from exgate.perception.runtime.signals import Flags, Floats
from exgate.perception.search.boxes import overlap, points_at
from exgate.perception.search.guide import Survey

SAME_VIEW = 0.35  # the overlap from which a window would show much the same again
SAME_OBJECT = 0.15
LEAST_PEAK = 0.1
STRIKING_SHARE = 0.3  # of its category's sightings: it is alone, or one of two or three
STRIKING_FIXATIONS = 10.0  # times chance


@dataclass(frozen=True)
class Salience:
    """Each (places,). `values` are logarithms, and `striking` places are examined whatever the cue."""

    values: Floats
    striking: Flags


def pop_out(survey: Survey) -> Salience:
    """An object is salient when few of its category are in the scene: one truck in a herd, but no one cow."""
    maps = sigmoid(survey.odds).reshape(-1, *survey.grid)
    nearby = sliding_window_view(np.pad(maps, ((0, 0), (1, 1), (1, 1))), (3, 3), (1, 2)).max((3, 4))
    counts = np.where((maps == nearby) & (maps > LEAST_PEAK), maps, 0).sum((1, 2), keepdims=True)
    share = (maps / counts.clip(1)).max(0).ravel()
    return Salience(np.log(share), share > STRIKING_SHARE)


def fixated(density: Floats) -> Salience:
    """density: (rows, columns), the probability that a person's fixation lands on each place."""
    times_chance = density.ravel() * density.size
    return Salience(np.log(times_chance + 1e-4), times_chance > STRIKING_FIXATIONS)


def blend(cue_odds: Floats, salience: Floats, balance: float) -> Floats:
    """The priority map. A balance of 0 follows the cue alone, and 1 follows saliency alone."""
    return (1 - balance) * cue_odds + balance * salience


class Scan:
    """Iterates over the `allowed` places, best first. Each inhibits those whose windows show much the same."""

    def __init__(self, windows: Floats, priority: Floats, allowed: Flags | bool = True) -> None:
        self._windows = windows
        self._priority = np.where(allowed, priority, -np.inf)

    def __iter__(self) -> "Scan":
        return self

    def __next__(self) -> int:
        if not len(left := self.remaining()):
            raise StopIteration
        place = int(left[self._priority[left].argmax()])
        self._priority[overlap(self._windows, self._windows[place]) > SAME_VIEW] = -np.inf
        return place

    def remaining(self) -> np.ndarray:
        return np.flatnonzero(self._priority > -np.inf)

    def inhibit_object(self, box: Floats) -> None:
        """Once an object is found, its parts and its surroundings would only find it again."""
        surrounds = points_at(box, self._windows) & (overlap(self._windows, box) > SAME_OBJECT)
        self._priority[points_at(self._windows, box) | surrounds] = -np.inf
