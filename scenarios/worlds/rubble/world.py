"""The rubble world: walls, open floor, and piles that may hide a figure."""

from functools import lru_cache
from heapq import heappop, heappush

import numpy as np

from exgate.agent.acting.go_to import DIRECTIONS, Cell
from exgate.scenarios.worlds.grid import GridWorld, Layout, Picture
from exgate.scenarios.worlds.rubble.classes import CATEGORIES
from exgate.scenarios.worlds.rubble.scene import SIDE, Scene
from exgate.scenarios.worlds.settings import RubbleSettings

_scene = lru_cache(maxsize=512)(Scene)  # at most 120 kB each. Paired runs of one seed share them.


class RubbleWorld(GridWorld):
    def __init__(self, settings: RubbleSettings | None = None) -> None:
        self.settings = settings or RubbleSettings(target="person")
        super().__init__(self.settings.size, SIDE, CATEGORIES, self.settings.target)

    def lay_out(self, random: np.random.Generator) -> Layout:
        cells = [(x, y) for y in range(self.size[1]) for x in range(self.size[0])]
        floor = _connected_floor(cells, self.settings.wall_count, random)
        start, *piles = (floor[index] for index in random.permutation(len(floor))[: 1 + self.settings.pile_count])
        places: dict[Cell, tuple[str, ...]] = dict.fromkeys(piles, ())
        hidden = [category for category, count in sorted(self.settings.objects.items()) for _ in range(count)]
        for cell, category in zip(piles, hidden, strict=False):
            places[cell] = (str(random.choice(CATEGORIES[category])),)
        self._scene_seeds = dict(zip(cells, random.integers(2**62, size=len(cells)).tolist(), strict=True))
        return Layout(frozenset(cells) - frozenset(floor), start, places)

    def picture(self, cell: Cell, random: np.random.Generator) -> Picture:
        label = next(iter(self.layout.places.get(cell, ())), None)
        clutter = self.settings.clutter if cell in self.layout.places else 0
        return _scene(label, clutter, self._scene_seeds[cell]).look(random)


def _connected_floor(cells: list[Cell], wall_count: int, random: np.random.Generator) -> list[Cell]:
    """Grows the floor from one cell, always into the softest neighbour, so that all of it can be reached."""
    hardness = dict(zip(cells, random.random(len(cells)).tolist(), strict=True))
    first = min(cells, key=hardness.__getitem__)
    edge = [(hardness.pop(first), first)]
    floor: list[Cell] = []
    while len(floor) < len(cells) - wall_count:
        _, (x, y) = heappop(edge)
        floor.append((x, y))
        for across, down in DIRECTIONS.values():
            if (beside := (x + across, y + down)) in hardness:
                heappush(edge, (hardness.pop(beside), beside))
    return floor
