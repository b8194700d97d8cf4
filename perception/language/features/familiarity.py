"""Tells whether a picture is of the kind that a model was trained on. Outside that, it invents with confidence."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from exgate.perception.runtime.card import Section
from exgate.perception.runtime.signals import Flags

REFUSED = 0.02  # of the training pictures
UNFAMILIAR = "the picture is unlike those that the model was trained on"


class Familiarity(Section):
    """A picture is familiar if the cosine between its summary and the `typical` one is at least `least`."""

    typical: tuple[float, ...]
    least: float

    @classmethod
    def learn(cls, summaries: NDArray[Any]) -> Self:
        """summaries: (pictures, channels). Few pictures make it lenient."""
        typical = _unit(summaries.mean(0, dtype=np.float64)).round(4)
        least = np.quantile(_unit(summaries) @ typical, REFUSED) - 1 / len(summaries)
        return cls(typical=tuple(typical.tolist()), least=round(float(least), 4))

    def accepts(self, summaries: NDArray[Any]) -> Flags:
        return np.asarray(_unit(summaries) @ np.array(self.typical) >= self.least)


def _unit(vectors: NDArray[Any]) -> NDArray[Any]:
    vectors = vectors.astype(np.float64)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))
