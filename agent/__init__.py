"""The tick that joins rules to perception. Names load on first use, and none needs an array or network library."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from exgate.agent.acting.actions import Action, Deed, Ended, Skill
    from exgate.agent.acting.go_to import go_to
    from exgate.agent.asking.consultants import Background, Consultant, Delayed
    from exgate.agent.seeing.eyes import Eyes
    from exgate.agent.settings import Settings
    from exgate.agent.tick import Agent, Tick

__all__ = [
    "Action",
    "Agent",
    "Background",
    "Consultant",
    "Deed",
    "Delayed",
    "Ended",
    "Eyes",
    "Settings",
    "Skill",
    "Tick",
    "go_to",
]

_MODULES = ("acting.actions", "acting.go_to", "asking.consultants", "seeing.eyes", "settings", "tick")


def __getattr__(name: str) -> Any:
    if name in __all__:
        for path in _MODULES:
            if hasattr(module := import_module(f"{__name__}.{path}"), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
