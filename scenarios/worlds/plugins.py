"""Finds the adapters that a user has named, passed in or installed. A scenario file can only choose among them."""

import importlib
import runpy
from collections.abc import Iterable
from pathlib import Path

from exgate.scenarios.worlds.contract import Adapter


def load_adapters(plugins: Iterable[str | Path]) -> list[type[Adapter]]:
    """The adapters that these Python files or modules hold."""
    spaces = [runpy.run_path(n) if n.endswith(".py") else vars(importlib.import_module(n)) for n in map(str, plugins)]
    return [one for space in spaces for one in space.values() if isinstance(one, type) and issubclass(one, Adapter)]
