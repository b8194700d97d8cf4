"""What an agent's tick needs to be told. All else is decided by rules."""

import operator
import re
from dataclasses import dataclass, field, fields

from exgate.errors import InputError

_BOUNDS = {
    "ge": (operator.ge, "at least"),
    "gt": (operator.gt, "above"),
    "le": (operator.le, "at most"),
    "lt": (operator.lt, "below"),
}


@dataclass(frozen=True)
class Settings:
    """How the agent looks, and how it weighs what it sees."""

    cues_per_tick: int = field(default=1, metadata={"ge": 1})
    """How many cues are answered in a tick, highest priority first."""
    percept_lifetime: int | str = 3
    """How long a percept stays after its frame was taken: ticks, or seconds written as `2.5s`."""
    latency: int = field(default=0, metadata={"ge": 0, "le": 1000})
    """Ticks from a frame to its percepts, to simulate slow perception."""
    prior: float = field(default=0.1, metadata={"gt": 0, "lt": 1})
    """The probability that a place holds a category, before any look."""
    correlation: float = field(default=0.9, metadata={"ge": 0, "le": 1})
    """How alike the errors of two looks at one place are: 0 is independent, and 1 is the same error."""
    cue_bias: float = field(default=0.05, metadata={"gt": 0, "le": 1})
    """How often eyes that give no `presence` answer `seen` under a cue when nothing of it is there."""

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            for name, bound in setting.metadata.items():
                holds, words = _BOUNDS[name]
                if not holds(value, bound):
                    raise InputError(f"{setting.name} must be {words} {bound}, not {value}.")
        lifetime = self.percept_lifetime
        if isinstance(lifetime, str):
            if not re.fullmatch(r"\d*\.?\d+ ?s", lifetime) or not self.lifetime_seconds:
                raise InputError(f"percept_lifetime must be ticks, or seconds such as 2.5s, not '{lifetime}'.")
        elif lifetime <= self.latency:
            raise InputError(
                f"percept_lifetime must be above the latency of {self.latency} ticks, or each percept arrives stale."
            )

    @property
    def lifetime_seconds(self) -> float | None:
        """None when the lifetime is in ticks."""
        return float(self.percept_lifetime[:-1]) if isinstance(self.percept_lifetime, str) else None
