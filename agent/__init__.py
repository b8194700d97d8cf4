"""The tick that joins rules to perception. Names load on first use, and none needs an array or network library."""

from typing import TYPE_CHECKING

from exgate.lazy import on_first_use

if TYPE_CHECKING:
    from exgate.agent.acting.actions import Action, Deed, Ended, Skill
    from exgate.agent.acting.go_to import go_to
    from exgate.agent.asking.consultants import Background, Consultant, Delayed
    from exgate.agent.seeing.eyes import Eyes
    from exgate.agent.settings import Settings
    from exgate.agent.tick import Agent, Tick
    from exgate.agent.trace.live import LiveTrace
    from exgate.agent.trace.writing import trace_file

__all__ = [
    "Action",
    "Agent",
    "Background",
    "Consultant",
    "Deed",
    "Delayed",
    "Ended",
    "Eyes",
    "LiveTrace",
    "Settings",
    "Skill",
    "Tick",
    "go_to",
    "trace_file",
]

_HOMES = {
    "Action": "acting.actions",
    "Agent": "tick",
    "Background": "asking.consultants",
    "Consultant": "asking.consultants",
    "Deed": "acting.actions",
    "Delayed": "asking.consultants",
    "Ended": "acting.actions",
    "Eyes": "seeing.eyes",
    "LiveTrace": "trace.live",
    "Settings": "settings",
    "Skill": "acting.actions",
    "Tick": "tick",
    "go_to": "acting.go_to",
    "trace_file": "trace.writing",
}

__getattr__ = on_first_use(__name__, _HOMES)
