"""Stands between an agent and a grid world: observations become facts, and actions become commands."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from exgate.agent import Action
from exgate.agent.acting.go_to import DIRECTIONS, Cell
from exgate.agent.intake import FactData
from exgate.errors import RunError, suggest
from exgate.scenarios.worlds.contract import Adapter, Info, Score
from exgate.scenarios.worlds.grid import MOVES, PLACE, SCAN_RADIUS, WALL, Command, GridWorld, Observation, place_name
from exgate.scenarios.worlds.vocabulary import ACTIONS


class SearchAdapter(Adapter):
    """For a world that keeps its own `score`, can `describe` itself, and gives its truth as `info["facts"]`."""

    env: Any

    def frame(self, observation: Observation) -> Any:
        return observation["frame"]

    def truth(self, reward: float, info: Info) -> Sequence[FactData]:
        return list(info["facts"])

    def score(self) -> Score:
        return cast(Score, self.env.score)

    def describe(self) -> dict[str, Any]:
        return dict(self.env.describe())


class GridAdapter(SearchAdapter):
    """It reads the observation alone, so no true label can reach the agent."""

    actions = ACTIONS

    def __init__(self, world: GridWorld) -> None:
        super().__init__(world)
        self._size = world.size
        self._categories = world.categories
        self._names = world.names
        self._target = world.target
        self._cells = {place_name((x, y)): (x, y) for x in range(world.size[0]) for y in range(world.size[1])}
        self._scanned: set[Cell] = set()
        self._visited: set[Cell] = set()
        self._position = (0, 0)
        self._sent: Sequence[Action] = ()

    def facts(self, observation: Observation) -> list[FactData]:
        """The pose, the cells and places that are newly in range, and the results of the last actions."""
        x, y = observation["position"].tolist()
        scan = observation["scan"].tolist()
        here = place_name((x, y)) if scan[SCAN_RADIUS][SCAN_RADIUS] == PLACE else ""
        facts: list[FactData] = [{"pose": {"x": x, "y": y, "place": here}}]
        is_new = (x, y) not in self._visited
        self._visited.add((x, y))
        for row, kinds in enumerate(scan if is_new else (), y - SCAN_RADIUS):
            for column, kind in enumerate(kinds, x - SCAN_RADIUS):
                if (column, row) not in self._scanned and -1 <= column <= self._size[0] and -1 <= row <= self._size[1]:
                    self._scanned.add((column, row))
                    facts.append({"cell": {"x": column, "y": row, "open": kind != WALL}})
                    if kind == PLACE:
                        facts.append({"place": {"id": place_name((column, row)), "x": column, "y": row}})
        for action in self._sent:
            blocked = action.name == "move" and (x, y) == self._position
            outcome = {"status": "failed", "reason": "blocked"} if blocked else {"status": "done"}
            facts.append({"result": {"name": action.name, "place": action.arguments.get("place"), **outcome}})
        self._position = (x, y)
        return facts

    def command(self, actions: Sequence[Action]) -> Command:
        command: Command = {"move": 0, "report": 0, "about": np.array(self._position)}
        for action in actions:
            if action.name == "go_to":
                raise RunError("`go_to` needs the agent's skill of that name.")
            if action.name != "wait" and command[action.name]:
                raise RunError(f"this world takes one '{action.name}' a tick. Keep those acts on one channel.")
            if action.name == "move":
                command["move"] = self._move(action)
            elif action.name == "report":
                command |= {"report": self._report(action), "about": np.array(self._about(action))}
        self._sent = actions
        return command

    def _move(self, action: Action) -> int:
        direction = action.arguments.get("direction")
        if direction not in DIRECTIONS:
            raise RunError(f"a move needs a direction, not {direction!r}.{suggest(str(direction), DIRECTIONS)}")
        return MOVES.index(DIRECTIONS[direction])

    def _report(self, action: Action) -> int:
        """The label if it is a class of the category, and otherwise the category, which is the target by default."""
        label, category = action.arguments.get("label"), action.arguments.get("category")
        name = label if category is None or label in self._categories.get(category, ()) else category
        name = self._target if name is None else name
        if name not in self._names:
            raise RunError(f"this world has no class or category {name!r} to report.{suggest(str(name), self._names)}")
        return 1 + self._names.index(name)

    def _about(self, action: Action) -> Cell:
        place = action.arguments.get("place")
        if place and place not in self._cells:
            raise RunError(f"this world has no place '{place}' to report. Its places have names such as x3y1.")
        return self._cells[place] if place else self._position
