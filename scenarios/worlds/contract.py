"""How a Gymnasium environment meets an agent: an adapter names its picture, its actions and its facts."""

from __future__ import annotations

import json
import sysconfig
import traceback
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from exgate.agent.acting.actions import Action
from exgate.agent.trace.records import as_line
from exgate.errors import ExgateError, Location, RunError, suggest

if TYPE_CHECKING:
    from gymnasium import Env

    from exgate.agent.intake import FactData

Info: TypeAlias = Mapping[str, Any]


@dataclass
class Score:
    targets: int = 0
    found: int = 0
    reports: int = 0
    false_reports: int = 0
    lures: int = 0
    """Places or objects that hold no target."""
    false_alarms: int = 0
    """Lures that were reported as the target, each counted once."""


class Adapter:
    """Serves one episode of `env`. `frame` and `facts` reach the agent; `truth`, `score` and `describe` never do."""

    actions: ClassVar[Collection[str]] = ()
    """The names that an `act` can have. As a mapping, it also gives the environment's action for each."""
    idle: ClassVar[str] = "wait"
    """The action for a tick in which the rules propose none."""

    def __init__(self, env: Env[Any, Any]) -> None:
        self.env = env

    @classmethod
    def make(cls) -> Env[Any, Any]:
        """A new environment. The parameters that you give this are the `options` that a scenario can set."""
        raise RunError(f"{cls.__name__} needs a static method `make` that returns a new environment.")

    def frame(self, observation: Any) -> Any:
        """The picture, as (height, width, 3) uint8, or None in a tick that has none."""
        return observation

    def facts(self, observation: Any) -> Sequence[FactData]:
        """What the agent is told besides, each as `{TYPE: {slot: value}}`. Called once for each observation."""
        return []

    def command(self, actions: Sequence[Action]) -> Any:
        """The environment's action for a tick's actions, whose names are known to be among `self.actions`."""
        if not isinstance(self.actions, Mapping):
            raise RunError(f"{type(self).__name__} needs a `command` method, or `actions` as a mapping.")
        return self.actions[self.only(actions).name]

    def only(self, actions: Sequence[Action]) -> Action:
        """The tick's one action, or `idle`, for an environment that takes one at a time."""
        if len(actions) > 1:
            names = " and ".join(action.name for action in actions)
            raise RunError(f"this world takes one action a tick, not {names}. Give those acts the same `channel`.")
        if not actions and self.idle not in self.actions:
            raise RunError(f"no act was proposed, and {type(self).__name__} has no '{self.idle}'. Set its `idle`.")
        return actions[0] if actions else Action(self.idle)

    def truth(self, reward: float, info: Info) -> Sequence[FactData]:
        """The `world.*` facts of a step, for expectations and the trace."""
        return []

    def score(self) -> Score:
        return Score()

    def describe(self) -> dict[str, Any]:
        """The truth after the reset, as JSON for a trace's header. With `size`, `walls` and `places`, it is a map."""
        return {}

    def write(self, folder: Path) -> None:
        """Saves any files of the world's own beside the trace, at the end of a run."""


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
        with guarding("the world broke"):
            self._observe(adapter.env.reset(seed=seed)[0])

    def step(self, actions: Sequence[Action]) -> None:
        adapter, self.truth = self.adapter, ()
        for action in actions:
            if action.name not in adapter.actions:
                raise RunError(f"this world has no action '{action.name}'.{suggest(action.name, adapter.actions)}")
        with guarding("the world broke"):
            observation, reward, terminated, truncated, info = adapter.env.step(adapter.command(actions))
            truth = list(adapter.truth(float(reward), info))
            self._observe(observation)
        self.reward += float(reward)
        self.ended = bool(terminated or truncated)
        if reward:
            truth.append({"world.reward": {"value": float(reward), "total": self.reward}})
        if self.ended:
            truth.append({"world.ended": {"truncated": not terminated}})
        self.truth = truth

    def score(self) -> Score:
        with guarding("the world's score broke"):
            return Score(**{name: int(count) for name, count in vars(self.adapter.score()).items()})

    def describe(self) -> dict[str, Any]:
        with guarding("the world's description broke"):
            truth: dict[str, Any] = json.loads(as_line(self.adapter.describe()))
        return truth

    def close(self) -> None:
        self.adapter.env.close()

    def _observe(self, observation: Any) -> None:
        self.frame = self.adapter.frame(observation)
        self.facts = self.adapter.facts(observation)


@contextmanager
def guarding(what: str, kind: type[ExgateError] = RunError) -> Iterator[None]:
    """Turns an exception of a user's code into one message, at the last line of theirs that ran."""
    try:
        yield
    except ExgateError:
        raise
    except Exception as error:
        not_theirs = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), str(Path(__file__).parents[2]), "<")
        calls = traceback.extract_tb(error.__traceback__)
        call = next((call for call in reversed(calls) if not call.filename.startswith(not_theirs)), None)
        where = Location(call.filename, call.lineno or 0) if call else None
        raise kind(f"{what}: {type(error).__name__}: {error}", where) from error
