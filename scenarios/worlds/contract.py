"""How a Gymnasium environment meets an agent: an adapter names its picture, its actions and its facts."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from exgate.errors import RunError, suggest

if TYPE_CHECKING:
    from gymnasium import Env

    from exgate.agent import Action
    from exgate.agent.intake import FactData

Info: TypeAlias = Mapping[str, Any]


@dataclass
class Score:
    targets: int = 0
    found: int = 0
    reports: int = 0
    false_reports: int = 0


class Adapter:
    """Serves one episode of `env`. `frame` and `facts` reach the agent; `truth`, `score` and `describe` never do."""

    actions: ClassVar[Collection[str]] = ()
    """The names that an `act` can have. As a mapping, it also gives the environment's action for each."""
    idle: ClassVar[str] = "wait"
    """The action for a tick in which the rules propose none."""

    def __init__(self, env: Env[Any, Any]) -> None:
        self.env = env

    def frame(self, observation: Any) -> Any:
        """The picture, as (height, width, 3) uint8, or None in a tick that has none."""
        return observation

    def facts(self, observation: Any) -> Sequence[FactData]:
        """What the agent is told besides, each as `{TYPE: {slot: value}}`. Called once for each observation."""
        return []

    def command(self, actions: Sequence[Action]) -> Any:
        """The environment's action for a tick's actions, whose names are known to be among `self.actions`."""
        if len(actions) > 1:
            names = " and ".join(action.name for action in actions)
            raise RunError(f"this world takes one action a tick, not {names}. Keep those acts on one channel.")
        name = actions[0].name if actions else self.idle
        if not isinstance(self.actions, Mapping):
            raise RunError(f"{type(self).__name__} needs a `command` method, or `actions` as a mapping.")
        if name not in self.actions:
            raise RunError(f"the rules proposed no act, and {type(self).__name__} has no '{name}'. Set its `idle`.")
        return self.actions[name]

    def truth(self, reward: float, info: Info) -> Sequence[FactData]:
        """The `world.*` facts of a step, for expectations and the trace."""
        return []

    def score(self) -> Score:
        return Score()

    def describe(self) -> dict[str, Any]:
        """The truth after the reset, as JSON for a trace's header. With `size`, `walls` and `places`, it is a map."""
        return {}


class Episode:
    """One run of a world. The attributes are those of the latest observation.

    Attributes:
        frame: What the agent looks at.
        facts: What the agent is told.
        truth: The `world.*` facts of the last step.
        reward: The sum of the rewards so far.
        ended: Whether the environment has terminated or been truncated.
    """

    def __init__(self, adapter: Adapter, seed: int) -> None:
        self.adapter = adapter
        self.truth: Sequence[FactData] = ()
        self.reward = 0.0
        self.ended = False
        self._observe(adapter.env.reset(seed=seed)[0])

    def step(self, actions: Sequence[Action]) -> None:
        adapter, self.truth = self.adapter, ()
        for action in actions:
            if action.name not in adapter.actions:
                raise RunError(f"this world has no action '{action.name}'.{suggest(action.name, adapter.actions)}")
        observation, reward, terminated, truncated, info = adapter.env.step(adapter.command(actions))
        truth = list(adapter.truth(float(reward), info))
        self.reward += float(reward)
        self.ended = bool(terminated or truncated)
        if reward:
            truth.append({"world.reward": {"value": float(reward), "total": self.reward}})
        if self.ended:
            truth.append({"world.ended": {"truncated": not terminated}})
        self.truth = truth
        self._observe(observation)

    def close(self) -> None:
        self.adapter.env.close()

    def _observe(self, observation: Any) -> None:
        self.frame = self.adapter.frame(observation)
        self.facts = self.adapter.facts(observation)
