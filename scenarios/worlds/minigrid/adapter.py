"""Stands between an agent and a MiniGrid environment."""

import math
from collections.abc import Sequence
from typing import Any

import gymnasium
from gymnasium.envs.registration import find_highest_version, get_env_id
from minigrid.core.actions import Actions
from minigrid.wrappers import RGBImgPartialObsWrapper

from exgate.agent import Action
from exgate.agent.intake import FactData
from exgate.errors import InputError, RunError, suggest
from exgate.scenarios.worlds.contract import Adapter, Info, Score
from exgate.scenarios.worlds.grid import place_name
from exgate.scenarios.worlds.minigrid.tiles import TILE, category_of, class_of
from exgate.scenarios.worlds.vocabulary import MINIGRID_ACTIONS

HEADINGS = ("east", "south", "west", "north")  # by MiniGrid's `direction`


class MiniGridAdapter(Adapter):
    """The agent gets the pixels of its own view, the mission's words, and how far it has come from its start."""

    actions = MINIGRID_ACTIONS

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        super().__init__(env)
        self._grid: Any = env.unwrapped
        self._start: tuple[int, int] | None = None
        self._position = (0, 0)
        self._sent: tuple[str, int] | None = None
        self._found = 0

    @staticmethod
    def make(id: str) -> gymnasium.Env[Any, Any]:  # type: ignore[override]
        """`id` may leave out its version. It is looked up, never imported, so it can name no code."""
        known = [name for name, spec in gymnasium.registry.items() if str(spec.entry_point).startswith("minigrid.")]
        name = id if id in known else get_env_id(None, id, find_highest_version(None, id))
        if name not in known:
            raise InputError(f"MiniGrid has no environment '{id}'.{suggest(id, known)}")
        env = gymnasium.make(name, disable_env_checker=True)
        return RGBImgPartialObsWrapper(env, TILE)  # type: ignore[no-untyped-call]

    def frame(self, observation: Any) -> Any:
        return observation["image"]

    def facts(self, observation: Any) -> list[FactData]:
        facts: list[FactData] = []
        x, y = map(int, self._grid.agent_pos)
        if self._start is None:
            self._start = (x, y)
            words = observation["mission"].replace(",", " ").split()
            facts += [{"word": {"position": position, "text": text}} for position, text in enumerate(words)]
        position = (x - self._start[0], y - self._start[1])
        heading = int(observation["direction"]) * math.pi / 2
        facts.append({"pose": {"x": position[0], "y": position[1], "heading": heading}})
        if self._sent:
            name, command = self._sent
            blocked = command == Actions.forward and position == self._position
            facts.append({"result": {"name": name, **({"status": "failed", "reason": "blocked"} if blocked else {})}})
        self._position = position
        return facts

    def command(self, actions: Sequence[Action]) -> int:
        action = self.only(actions)
        if action.name == "move":
            command = self._towards(action.arguments.get("direction"))
        elif action.name == "wait":
            # `done` ends some missions, and this changes nothing in any.
            command = Actions.pickup if self._grid.carrying else Actions.drop
        elif action.name == "go_to":
            raise RunError("`go_to` needs the agent's skill of that name.")
        else:
            command = Actions[action.name]
        self._sent = (action.name, command) if actions else None
        return int(command)

    def truth(self, reward: float, info: Info) -> list[FactData]:
        """MiniGrid rewards only a mission that succeeds."""
        self._found |= reward > 0
        return [{"world.at": {**self._true_pose(), "place": ""}}, {"world.found": {"count": self._found}}]

    def score(self) -> Score:
        return Score(targets=1, found=self._found)

    def describe(self) -> dict[str, Any]:
        grid, mission = self._grid.grid, self._grid.mission
        things = {(x, y): one for y in range(grid.height) for x in range(grid.width) if (one := grid.get(x, y))}
        places = [
            {
                "id": place_name(cell),
                "x": cell[0],
                "y": cell[1],
                "shows": [class_of(thing)],
                "categories": [category_of(thing)],
                "colour": thing.color,
                "target": any(f" {word} {thing.type}" in mission for word in (thing.color, "the", "a")),
            }
            for cell, thing in things.items()
            if thing.type != "wall"
        ]
        return {
            "size": [grid.width, grid.height],
            "target": None,
            "mission": mission,
            "start": self._true_pose(),
            "walls": [list(cell) for cell, thing in things.items() if thing.type == "wall"],
            "places": places,
        }

    def _true_pose(self) -> dict[str, int]:
        x, y = map(int, self._grid.agent_pos)
        return {"x": x, "y": y, "heading": 90 * int(self._grid.agent_dir)}

    def _towards(self, direction: Any) -> Any:
        """A step if the agent faces that way, and otherwise a turn towards it."""
        if direction not in HEADINGS:
            raise RunError(f"a move needs a direction, not {direction!r}.{suggest(str(direction), HEADINGS)}")
        turns = (HEADINGS.index(direction) - self._grid.agent_dir) % 4
        return (Actions.forward, Actions.right, Actions.right, Actions.left)[turns]
