"""Loads the rules that a replay runs in place of the recorded ones."""

from collections.abc import Sequence
from pathlib import Path

from exgate.errors import InputError
from exgate.scenarios.authoring.project import Project
from exgate.symbolic import Program, load_rules
from exgate.symbolic.language.loader import Plugins


def load_other_rules(targets: Sequence[str], functions: Plugins = ()) -> Program:
    """From one scenario, or from rule files and libraries that make up the whole program."""
    scenarios = [target for target in targets if _is_scenario(target)]
    if not scenarios:
        return load_rules("agent", *targets, functions=functions)
    if len(targets) > 1:
        raise InputError(f"{scenarios[0]} is a scenario, and lists all its rules itself. Give it alone.")
    from exgate.scenarios import load_scenario

    return load_scenario(scenarios[0], functions=functions).program


def _is_scenario(target: str) -> bool:
    return Path(target).is_dir() or next(iter(Project([target]).files.values())).is_scenario
