"""Scenario files, their worlds, and runs.

Names are imported on first use, so that reading a scenario loads no world and no network library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from exgate.scenarios.files.format import scenario_schema
    from exgate.scenarios.files.loader import Scenario, load_scenario
    from exgate.scenarios.running.simulation import Outcome, Simulation

__all__ = ["Outcome", "Scenario", "Simulation", "load_scenario", "scenario_schema"]

_HOMES = {
    "Outcome": "running.simulation",
    "Scenario": "files.loader",
    "Simulation": "running.simulation",
    "load_scenario": "files.loader",
    "scenario_schema": "files.format",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
