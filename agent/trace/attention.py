"""Where the eyes attended, as a byte for each cell of a grid that covers what they looked at."""

import base64
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from exgate.perception.runtime.decision import sigmoid

if TYPE_CHECKING:
    from exgate.perception.search.results import Search

FAINT = 0.25  # a search whose best priority is lower stays dim: it found nothing to attend to


def attention_record(weights: ArrayLike, least_peak: float = 1e-9) -> dict[str, Any]:
    """weights: (rows, columns). The highest becomes 255."""
    grid = np.asarray(weights, float)
    levels = (255 * grid / max(least_peak, grid.max())).round().clip(0, 255).astype(np.uint8)
    return {"columns": grid.shape[1], "weights": base64.b64encode(levels.tobytes()).decode()}


def search_record(search: "Search") -> dict[str, Any]:
    priority = sigmoid(np.max(list(search.priority.values()), axis=0))
    return {"attention": attention_record(priority, FAINT), "glimpses": [list(one.box) for one in search.glimpses]}
