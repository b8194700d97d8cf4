"""Finds the rule files and scenarios that an author means. It imports little, so that parsing can start early."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from exgate.errors import InputError, Location
from exgate.scenarios.authoring.scenario_keys import TOP_KEYS
from exgate.symbolic.language.document import read_text
from exgate.symbolic.language.sources import FILE_KEYS, SUFFIXES, library_file

_KEY = re.compile(r"""^["']?([\w-]+)\+?["']?\s*:""", re.MULTILINE)
_IN_OTHER_TOOLS = {"version", "name", "description", "extends", "rules", "language", "agent"}
_IN_HEIRS = set(TOP_KEYS) - _IN_OTHER_TOOLS
_NOT_OURS = {"node_modules", "site-packages", "__pycache__", "build", "dist", "runs"}


def looks_ours(path: Path) -> bool:
    """Whether a YAML file that no one named is a scenario or a rule file. It need not parse."""
    try:
        keys = set(_KEY.findall(read_text(path)))
    except InputError:
        return False
    if ("rules" in keys and keys & {"world", "perception"}) or ("extends" in keys and keys & _IN_HEIRS):
        return True
    return bool(keys & {"types", "rules", "include"}) and sum(map(_is_foreign, keys)) <= (len(keys) > 2)


def _is_foreign(key: str) -> bool:
    """Whether it is no key of a rule file, not even a misspelt one."""
    if key in FILE_KEYS:
        return False
    from difflib import get_close_matches

    return not get_close_matches(key, FILE_KEYS, cutoff=0.8)


def yaml_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and name not in _NOT_OURS and not Path(parent, name, "pyvenv.cfg").exists()
        )
        yield from (Path(parent, name) for name in sorted(names) if re.fullmatch(r"[^.].*\.ya?ml", name, re.IGNORECASE))


def paths_of(target: str) -> list[Path]:
    path = Path(os.path.normpath(Path(target).expanduser()))
    if path.is_dir():
        if not (found := list(filter(looks_ours, yaml_files(path)))):
            raise InputError(
                "there is no rule file or scenario in this folder. `exgate new` makes some.", Location(target)
            )
        return found
    if path.exists() or target.lower().endswith(SUFFIXES):
        if path.exists() and not path.is_file():
            raise InputError("a pipe or a device can be read only once. Save the rules in a file.", Location(target))
        read_text(path)  # raises for a file that is missing or is not text
        return [path]
    from exgate.scenarios.files.finding import built_in_scenarios, find_scenario

    if target in built_in_scenarios():
        return [find_scenario(target)]
    try:
        return [library_file(target)]
    except InputError as error:
        raise InputError(f"no such file, folder or built-in scenario, and {error.message}", Location(target)) from None
