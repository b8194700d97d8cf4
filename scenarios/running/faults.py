"""Injects faults between a world and its agent."""

import zlib
from collections import deque
from collections.abc import Callable, Mapping
from functools import wraps
from random import Random
from typing import Any

import numpy as np

from exgate.agent import Eyes
from exgate.scenarios.files.loader import Scenario


class Faults:
    """Serves one run. Its draws depend on the seed and the tick alone, so paired runs meet the same faults.

    Attributes:
        struck: The faults of the latest tick.
        age: How many ticks old its frame is.
    """

    def __init__(self, scenario: Scenario, seed: int) -> None:
        settings = scenario.settings
        self.struck: list[str] = []
        self.age = 0
        self._now = settings.faults
        self._seed = seed
        stages = [settings.faults.model_dump(), *(event.faults for event in scenario.script.events)]
        most = {name: max(stage.get(name, 0) for stage in stages) for name in stages[0]}
        self._earlier: deque[Any] = deque(maxlen=1 + most["late_by"] if most["late"] else 1)
        eyes = settings.perception
        self._stand_in = bool(eyes and eyes.stand_in)
        # With no attention, no cue reaches the network, so none can be wrong.
        can_miscue = most["wrong_cue"] and eyes and eyes.attention != "none"
        self._categories = list(scenario.card.categories) if can_miscue and scenario.card else []
        self._miscue: float | None = None

    def change(self, values: Mapping[str, Any]) -> None:
        self._now = self._now.model_copy(update=values)

    def spoil(self, frame: Any, tick: int) -> Any:
        """The frame that the agent gets in this tick, or None."""
        now, self.struck, self.age, self._miscue = self._now, [], 0, None
        self._earlier.append(frame)
        if now.drop or now.late or now.wrong_cue:
            random = Random(f"faults/{self._seed}/{tick}")
            drop, late, wrong_cue, which = (random.random() for _ in range(4))
            self._miscue = which if wrong_cue < now.wrong_cue else None
            if drop < now.drop:
                self.struck.append("drop")
                return None
            if late < now.late:
                self.struck.append("late")
                self.age = now.late_by
                frame = self._earlier[-1 - self.age] if self.age < len(self._earlier) else None
        if frame is None or not (now.darkness or now.noise):
            return frame
        self.struck += [name for name in ("darkness", "noise") if getattr(now, name)]
        pixels = np.asarray(frame, np.float32) * (1 - now.darkness)
        if now.noise:  # a stand-in's frame gets the same noise each time, so that its answer is measured once
            stream = [zlib.crc32(pixels.tobytes())] if self._stand_in else [self._seed, tick]
            pixels += now.noise * np.random.default_rng(stream).standard_normal(pixels.shape, np.float32)
        return pixels.round().clip(0, 255).astype(np.uint8)

    def mislead(self, eyes: Eyes | None) -> Eyes | None:
        return _MiscuedEyes(eyes, self) if eyes and len(self._categories) > 1 else eyes

    def garble(self, cue: str) -> str:
        """The category that reaches the eyes."""
        if self._miscue is None or cue not in self._categories:
            return cue
        if "wrong_cue" not in self.struck:
            self.struck.append("wrong_cue")
        others = [category for category in self._categories if category != cue]
        return others[int(self._miscue * len(others))]


class _MiscuedEyes:
    """They answer the cue that they got, and their percepts say so."""

    def __init__(self, eyes: Eyes, faults: Faults) -> None:
        self._eyes, self._faults = eyes, faults
        self.see = self._miscued(eyes.see)
        if hasattr(eyes, "search"):
            self.search = self._miscued(eyes.search)

    def _miscued(self, look: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(look)  # the agent reads from the signature which options they take
        def miscued(frame: Any, cue: Any = None, **options: Any) -> Any:
            garble = self._faults.garble
            return look(frame, cue=list(map(garble, cue)) if isinstance(cue, list) else cue and garble(cue), **options)

        return miscued

    def __getattr__(self, name: str) -> Any:
        return getattr(self._eyes, name)
