"""A fast stand-in for drawing and perception: answers are sampled from those that the model gave in other worlds.

Each place of a run borrows a place with the same classes from a survey of worlds. The model's answer to each look at
that one is measured when it is first needed, and kept. So the sample has the model's confusions, its confidences, and
the likeness of repeated looks at one place.
"""

from collections import defaultdict
from functools import cache, lru_cache
from random import Random

import numpy as np

from exgate.agent.acting.go_to import Cell
from exgate.errors import InputError
from exgate.scenarios.worlds.base import Supplies, World
from exgate.scenarios.worlds.contract import Adapter
from exgate.scenarios.worlds.grid import GridWorld, Picture

FIRST_SEED = 2**40  # of the survey's worlds, far from those of any sweep
FLOORS_A_WORLD = 4
MOST_KEPT = 20_000

_Specimen = tuple[int, Cell]  # a world of the survey, and a cell of it


class Survey:
    """The places of some worlds, by the classes that they show. Open floor is under None."""

    def __init__(self, world: World, supplies: Supplies, worlds: int) -> None:
        self._specimens: dict[tuple[str, ...] | None, list[_Specimen]] = defaultdict(list)
        self._worlds = [_world_of(world.make(supplies)) for _ in range(worlds)]
        self._look = lru_cache(MOST_KEPT)(lambda index, cell, count: self._worlds[index].look(cell, count))
        for index, surveyed in enumerate(self._worlds):
            surveyed.reset(seed=FIRST_SEED + index)
            layout = surveyed.layout
            for cell, classes in layout.places.items():
                self._specimens[classes].append((index, cell))
            taken = {*layout.places, *layout.walls}
            floor = [(x, y) for x, y in np.ndindex(surveyed.size) if (x, y) not in taken]
            self._specimens[None] += [(index, cell) for cell in floor[:FLOORS_A_WORLD]]

    def stand_in_for(self, adapter: Adapter, seed: int) -> None:
        """Call before the episode starts."""
        world = _world_of(adapter)
        borrowed = cache(lambda: self._lend(world, seed))

        def camera(cell: Cell, count: int) -> Picture:
            if cell not in world.layout.places and (floors := self._specimens[None]):
                return self._look(*floors[hash((seed, cell)) % len(floors)], count)
            # Where the survey met too few such places, the model gets this one itself.
            return self._look(*borrowed()[cell], count) if cell in borrowed() else world.look(cell, count)

        world.camera = camera

    def _lend(self, world: GridWorld, seed: int) -> dict[Cell, _Specimen]:
        random, alike = Random(f"stand-in/{seed}"), defaultdict(list)
        for cell, classes in sorted(world.layout.places.items()):
            alike[classes].append(cell)
        borrowed: dict[Cell, _Specimen] = {}
        for classes, cells in alike.items():
            offered = self._specimens.get(classes, [])
            borrowed.update(zip(cells, random.sample(offered, min(len(cells), len(offered))), strict=False))
        return borrowed


def _world_of(adapter: Adapter) -> GridWorld:
    if not isinstance(adapter.env, GridWorld):
        raise InputError("the stand-in needs a world of places, such as rubble or photos.")
    return adapter.env
