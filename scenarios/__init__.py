"""Scenario files, their worlds, runs, and sweeps.

Names are imported on first use, so that reading a scenario loads no world and no network library.
"""

from typing import TYPE_CHECKING

from exgate.lazy import on_first_use

if TYPE_CHECKING:
    from exgate.scenarios.files.loader import Scenario, load_scenario
    from exgate.scenarios.files.schema import scenario_schema
    from exgate.scenarios.running.outcome import Outcome
    from exgate.scenarios.running.simulation import Simulation
    from exgate.scenarios.sweeps.plan import plan_sweep
    from exgate.scenarios.sweeps.sweep import run_sweep
    from exgate.scenarios.worlds.checking.eyes import check_eyes
    from exgate.scenarios.worlds.checking.world import check_world
    from exgate.scenarios.worlds.contract import Adapter, Episode, Score

__all__ = [
    "Adapter", "Episode", "Outcome", "Scenario", "Score", "Simulation",
    "check_eyes", "check_world", "load_scenario", "plan_sweep", "run_sweep", "scenario_schema",
]  # fmt: skip

_HOMES = {
    "Adapter": "worlds.contract",
    "Episode": "worlds.contract",
    "Score": "worlds.contract",
    "check_eyes": "worlds.checking.eyes",
    "check_world": "worlds.checking.world",
    "Outcome": "running.outcome",
    "Scenario": "files.loader",
    "Simulation": "running.simulation",
    "load_scenario": "files.loader",
    "plan_sweep": "sweeps.plan",
    "run_sweep": "sweeps.sweep",
    "scenario_schema": "files.schema",
}

__getattr__ = on_first_use(__name__, _HOMES)
