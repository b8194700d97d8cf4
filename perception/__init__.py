"""Gated networks: training them, saving them and seeing with them.

Every name but `Percept` is imported on first use, so that tools which only handle percepts start fast.
"""

from typing import TYPE_CHECKING

from exgate.lazy import on_first_use
from exgate.perception.percept import Percept

if TYPE_CHECKING:
    from exgate.perception.gates import add_gates
    from exgate.perception.runtime.card import read_card
    from exgate.perception.runtime.perception import Perception
    from exgate.perception.search.searcher import Searcher
    from exgate.perception.search.training.fit import fit_guide
    from exgate.perception.search.training.lesson import Lesson
    from exgate.perception.training.fit import fit
    from exgate.perception.training.gate_training import train_gates
    from exgate.perception.training.recipe import Recipe

__all__ = [
    "Lesson",
    "Percept",
    "Perception",
    "Recipe",
    "Searcher",
    "add_gates",
    "fit",
    "fit_guide",
    "read_card",
    "train_gates",
]

_HOMES = {
    "Lesson": "search.training.lesson",
    "Perception": "runtime.perception",
    "Recipe": "training.recipe",
    "Searcher": "search.searcher",
    "add_gates": "gates",
    "fit": "training.fit",
    "fit_guide": "search.training.fit",
    "read_card": "runtime.card",
    "train_gates": "training.gate_training",
}

__getattr__ = on_first_use(__name__, _HOMES)
