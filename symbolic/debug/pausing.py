"""An engine that hands over control whenever memory has settled, whoever is driving it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from exgate.symbolic.engine.engine import Engine, RunResult
from exgate.symbolic.engine.events import Event
from exgate.symbolic.engine.limits import MAX_FIRINGS_ATTENDED
from exgate.symbolic.language.program import Program

Point = Literal["intake", "firing", "end"]
"""Before the first firing of a `run`, after each firing, and at the end of a tick."""


class PausingEngine(Engine):
    def __init__(self, program: Program, pause: Callable[[Point], None]) -> None:
        super().__init__(program, record=True, max_firings=MAX_FIRINGS_ATTENDED)
        self._pause = pause
        self._log: list[Event] = []
        self._taken = 0

    def log(self) -> list[Event]:
        """Every event since the start, whoever else has taken them."""
        self._log += super().take_events()
        return self._log

    def take_events(self) -> list[Event]:
        start, self._taken = self._taken, len(self.log())
        return self._log[start:]

    def reset(self) -> None:
        super().reset()
        self._log, self._taken = [], 0

    def advance(self, seconds: float = 0.0) -> None:
        if self.tick:
            self._pause("end")
        super().advance(seconds)

    def run(self, firings: int | None = None) -> RunResult:
        fired, derived = 0, super().run(0).derived
        self._pause("intake")
        while fired != firings:
            result = super().run(1 if fired < self.max_firings else None)  # past the limit, let it name the loop
            fired, derived = fired + result.firings, derived + result.derived
            if result.firings:
                self._pause("firing")
            if result.halted or not result.firings:
                return RunResult(fired, derived, result.halted)
        return RunResult(fired, derived, False)
