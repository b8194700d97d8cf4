"""What the worlds share: a robot on a grid, with a camera, a range sensor and a radio for reports."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from exgate.agent.acting.go_to import DIRECTIONS, Cell
from exgate.scenarios.worlds.contract import Score
from exgate.scenarios.worlds.vocabulary import judged_report

FLOOR, WALL, PLACE = 0, 1, 2
SCAN_RADIUS = 3
MOVES: tuple[Cell, ...] = ((0, 0), *DIRECTIONS.values())

Observation: TypeAlias = dict[str, Any]
Command: TypeAlias = dict[str, Any]
Picture: TypeAlias = NDArray[np.uint8]


def place_name(cell: Cell) -> str:
    return f"x{cell[0]}y{cell[1]}"


@dataclass(frozen=True)
class Layout:
    walls: frozenset[Cell]
    start: Cell
    places: Mapping[Cell, tuple[str, ...]]
    """The classes that each place truly shows."""


class GridWorld(gymnasium.Env[Observation, Command], ABC):
    """The observation holds no label. The truth is in `info["facts"]` and the reward, which are for scoring.

    Observation: the `frame` of the robot's cell, its `position`, and a `scan` of FLOOR, WALL and PLACE around it.
    Action: `move` indexes MOVES. `report` is 0, or 1 + an index of `names`, and is about the cell `about`.
    """

    metadata = {"render_modes": []}  # noqa: RUF012
    camera: Callable[[Cell, int], Picture] | None = None
    """Takes the place of `look`, for eyes that need no drawn pixels."""

    def __init__(self, size: Cell, side: int, categories: Mapping[str, Sequence[str]], target: str | None) -> None:
        self.size = size
        self.categories = categories
        self.target = target
        self.names = tuple(dict.fromkeys([*categories, *(name for names in categories.values() for name in names)]))
        width = 2 * SCAN_RADIUS + 1
        self.observation_space = spaces.Dict(
            frame=spaces.Box(0, 255, (side, side, 3), np.uint8),
            position=spaces.MultiDiscrete(list(size)),
            scan=spaces.Box(FLOOR, PLACE, (width, width), np.uint8),
        )
        self.action_space = spaces.Dict(
            move=spaces.Discrete(len(MOVES)),
            report=spaces.Discrete(1 + len(self.names)),
            about=spaces.MultiDiscrete(list(size)),
        )

    @abstractmethod
    def lay_out(self, random: np.random.Generator) -> Layout: ...

    @abstractmethod
    def picture(self, cell: Cell, random: np.random.Generator) -> Picture:
        """One look at a cell."""

    def look(self, cell: Cell, count: int) -> Picture:
        """Seeded by the cell and its count of looks, so that policies with other routes meet the same pictures."""
        return self.picture(cell, np.random.default_rng([self._look_seed, *cell, count]))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.layout = self.lay_out(self.np_random)
        self._look_seed = int(self.np_random.integers(2**62))
        self._looks: dict[Cell, int] = {}
        self._position = self.layout.start
        self._unfound = {cell for cell in self.layout.places if self.holds(cell, self.target)}
        self._lures = self.layout.places.keys() - self._unfound
        self.score = Score(targets=len(self._unfound), lures=len(self._lures))
        ground = np.full(self.size[::-1], FLOOR, np.uint8)
        for kind, cells in ((WALL, self.layout.walls), (PLACE, self.layout.places)):
            for x, y in cells:
                ground[y, x] = kind
        self._ground = np.pad(ground, SCAN_RADIUS, constant_values=WALL)
        return self._observe(), {"facts": self._state()}

    def step(self, action: Command) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """The reward is 1 for each target found and -1 for each false report. The scenario decides when a run ends."""
        before = self.score.found - self.score.false_reports
        facts: list[dict[str, Any]] = []
        if action["report"]:
            facts += self._judge((int(action["about"][0]), int(action["about"][1])), self.names[action["report"] - 1])
        across, down = MOVES[action["move"]]
        x, y = self._position[0] + across, self._position[1] + down
        if self._ground[y + SCAN_RADIUS, x + SCAN_RADIUS] == WALL:
            facts.append({"world.bump": {"x": x, "y": y}})
        else:
            self._position = (x, y)
        reward = float(self.score.found - self.score.false_reports - before)
        return self._observe(), reward, False, False, {"facts": facts + self._state()}

    def holds(self, cell: Cell, category: str | None) -> bool:
        return any(name in self.categories.get(category or "", ()) for name in self.layout.places.get(cell, ()))

    def describe(self) -> dict[str, Any]:
        """The truth, for a trace's header."""
        places = [
            {
                "id": place_name(cell),
                "x": cell[0],
                "y": cell[1],
                "shows": list(names),
                "categories": [category for category in self.categories if self.holds(cell, category)],
            }
            for cell, names in sorted(self.layout.places.items())
        ]
        walls = [list(cell) for cell in sorted(self.layout.walls)]
        return {"size": list(self.size), "target": self.target, "walls": walls, "places": places}

    def _judge(self, cell: Cell, name: str) -> list[dict[str, Any]]:
        """A report is right when its category is there, even if it names another class of that category."""
        owners = [name] if name in self.categories else [own for own, names in self.categories.items() if name in names]
        category = self.target if self.target in owners else owners[0]
        correct = self.holds(cell, category)
        self.score.reports += 1
        self.score.false_reports += not correct
        if category == self.target and cell in self._unfound:
            self._unfound.remove(cell)
            self.score.found += 1
        if category == self.target and cell in self._lures:
            self._lures.remove(cell)
            self.score.false_alarms += 1
        return judged_report(place_name(cell), category, name, correct=correct)

    def _state(self) -> list[dict[str, Any]]:
        x, y = self._position
        place = place_name((x, y)) if (x, y) in self.layout.places else ""
        return [{"world.at": {"x": x, "y": y, "place": place}}, {"world.found": {"count": self.score.found}}]

    def _observe(self) -> Observation:
        x, y = cell = self._position
        self._looks[cell] = self._looks.get(cell, 0) + 1
        frame = (self.camera or self.look)(cell, self._looks[cell])
        width = 2 * SCAN_RADIUS + 1
        return {"frame": frame, "position": np.array(cell), "scan": self._ground[y : y + width, x : x + width].copy()}
