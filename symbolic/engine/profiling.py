"""Where an engine's time goes, by rule and by condition."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

from exgate.errors import Location


@dataclass(slots=True)
class ConditionProfile:
    """How many facts or partial matches a condition was tried on, and how many it let through."""

    where: Location
    tried: int = 0
    passed: int = 0


@dataclass(slots=True)
class RuleProfile:
    """A nested condition that several rules share is charged to the first of them."""

    rule: str
    seconds: float = 0.0
    matches: int = 0
    firings: int = 0
    conditions: dict[Location, ConditionProfile] = field(default_factory=dict)


class Profiler:
    def __init__(self) -> None:
        self.rules: dict[str, RuleProfile] = {}
        self._inner_seconds = 0.0

    def rule(self, name: str) -> RuleProfile:
        return self.rules.setdefault(name, RuleProfile(name))

    def condition(self, rule: str, where: Location) -> ConditionProfile:
        return self.rule(rule).conditions.setdefault(where, ConditionProfile(where))

    def timed(self, rule: str, function: Callable[..., Any]) -> Callable[..., Any]:
        """Charge a function's time to a rule, less the time of the timed functions that it calls."""
        profile = self.rule(rule)

        def run(*arguments: Any) -> Any:
            outer, self._inner_seconds = self._inner_seconds, 0.0
            start = perf_counter()
            try:
                return function(*arguments)
            finally:
                elapsed = perf_counter() - start
                profile.seconds += elapsed - self._inner_seconds
                self._inner_seconds = outer + elapsed

        return run
