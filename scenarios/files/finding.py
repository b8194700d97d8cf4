"""Finds a scenario's file, and the files that it names."""

import os
import re
from pathlib import Path

from exgate.errors import InputError, Location, suggest
from exgate.perception.runtime.folder import CARD_FILE, SHIPPED
from exgate.symbolic.language.document import Node

BUILT_IN = Path(__file__).parent.parent / "builtin"
FILE_NAME = "scenario.yaml"


def built_in_scenarios() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.yaml"))


def find_scenario(source: str | os.PathLike[str]) -> Path:
    """A file, a folder's scenario.yaml, or the built-in scenario of that name."""
    path = Path(os.path.expanduser(source))  # noqa: PTH111
    for candidate in (path, path / FILE_NAME):
        if candidate.is_file():
            return candidate
    if os.fspath(source) in built_in_scenarios():
        return BUILT_IN / f"{source}.yaml"
    if path.is_dir():
        raise InputError(f"this folder has no {FILE_NAME}. Name the scenario's file.", Location(str(source)))
    known = [*built_in_scenarios(), *(other.name for other in path.parent.glob("*.y*ml"))]
    raise InputError(f"no such file or built-in scenario.{suggest(path.name, known)}", Location(str(source)))


def path_from(node: Node) -> Path:
    """A path in a file starts from that file's folder, and one on the command line from the working folder."""
    if "\0" in node.text("a path"):
        raise node.error("a path cannot hold a NUL character.")
    written = os.path.expanduser(node.value.replace("\\", "/"))  # noqa: PTH111 (Path's raises for an unknown user)
    return Path(os.path.normpath(Path(node.document.name).parent / written))


def model_source(node: Node) -> str:
    """A model's folder: the one at that path, or else the shipped one. An unknown name is returned as it is."""
    path = path_from(node)
    if Path(node.value).name != node.value or (path / CARD_FILE).is_file() or path.is_file():
        return str(path)
    return str(SHIPPED / node.value if (SHIPPED / node.value / CARD_FILE).is_file() else node.value)


def runs_folder(scenario: str, ending: str) -> Path:
    """Where results go when no folder is named."""
    return Path("runs", re.sub(r"[^\w-]+", "-", f"{scenario[:100]}-{ending}").strip("-"))
