"""What came of a run."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Ending: TypeAlias = Literal["halt", "world", "max_ticks"]


@dataclass(frozen=True)
class Verdict:
    expectation: str
    passed: bool
    tick: int | None
    """Where it failed, or where what it waited for came."""
    cause: str | None
    """What was so when it failed."""
    margin: float | None
    """How near it came to failing, as a share of its deadline or its bound. None if it has neither."""
    where: str
    """The expectation's file and line."""


@dataclass(frozen=True)
class Outcome:
    scenario: str
    seed: int
    passed: bool
    """Whether every expectation was met."""
    ticks: int
    ended: Ending
    targets: int
    found: int
    reports: int
    false_reports: int
    lures: int
    """The places or objects that hold no target."""
    false_alarms: int
    """The lures that were reported as targets."""
    reward: float
    stand_in: bool
    parameters: dict[str, Any]
    """The values that were drawn, by the key that `--set` has for them."""
    metrics: dict[str, float | None]
    scores: dict[str, float | None]
    expectations: tuple[Verdict, ...]
