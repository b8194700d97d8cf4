"""What a search gives back."""

from dataclasses import dataclass

from exgate.perception.percept import Percept
from exgate.perception.runtime.signals import Floats


@dataclass(frozen=True)
class Glimpse:
    """`probability` is that the box shows `category`. `cue` is None for a glimpse that saliency alone drew."""

    box: tuple[float, float, float, float]
    cue: str | None
    category: str
    guess: str
    probability: float
    confirmed: bool


@dataclass(frozen=True)
class Search:
    """`priority` has a (rows, columns) map for each cue, or under None the map of a search with no cue."""

    percepts: list[Percept]
    glimpses: list[Glimpse]
    priority: dict[str | None, Floats]
