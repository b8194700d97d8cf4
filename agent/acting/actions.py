"""Chooses one proposal for each channel, and lets skills turn some of them into steps."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from exgate.symbolic import Engine, Fact

CHANNELS = {"go_to": "moving", "move": "moving", "wait": "moving", "report": "reporting"}


@dataclass(frozen=True)
class Action:
    """What the robot is to do now. `arguments` are the slots of its `act` that are not null."""

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def __getitem__(self, slot: str) -> Any:
        return self.arguments[slot]


@dataclass(frozen=True)
class Ended:
    """A skill has nothing more to do for its act."""

    status: Literal["done", "failed"]
    reason: str | None = None


Skill: TypeAlias = Callable[["Fact", "Engine"], Action | Ended]
"""Called in each tick in which its act wins the channel. It gives the next step, or ends the act."""


class Deed(NamedTuple):
    """An `act` that was carried out in a tick, and what came of it."""

    act: Fact
    outcome: Action | Ended


def channel_of(act: Fact) -> str:
    return str(act.channel or CHANNELS.get(act.name, act.name))


def carry_out(engine: Engine, skills: Mapping[str, Skill]) -> list[Deed]:
    """By priority and then by age. An added act is removed, unless its skill has more steps to take."""
    deeds = []
    busy = set()
    for act in sorted(engine.facts("act"), key=lambda act: -act.priority):
        channel = channel_of(act)
        if channel in busy:
            continue
        skill = skills.get(act.name)
        outcome = skill(act, engine) if skill else Action(act.name, _arguments(act))
        deeds.append(Deed(act, outcome))
        if isinstance(outcome, Action):
            busy.add(channel)
        if (skill is None or isinstance(outcome, Ended)) and engine.is_added(act):
            engine.remove(act)
    return deeds


def _arguments(act: Fact) -> dict[str, Any]:
    slots = act._asdict().items()
    return {slot: value for slot, value in slots if value is not None and slot not in ("name", "channel", "priority")}
