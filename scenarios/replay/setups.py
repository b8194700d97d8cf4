"""What differed between two runs before they began: their settings, and the text of their rules."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import unified_diff
from itertools import islice, zip_longest
from pathlib import PurePath
from typing import Any

from exgate.agent.trace.records import Record
from exgate.scenarios.files.rules import SOURCE


@dataclass(frozen=True)
class Setting:
    key: str
    a: Any
    b: Any


@dataclass(frozen=True)
class RuleFile:
    name: str
    only_in: str | None
    """`a` or `b`, or None for a file that both have."""
    lines: tuple[str, ...] = ()
    """Each starts with `-` if only A has it, and with `+` if only B has."""


def differing_settings(a: Record, b: Record) -> list[Setting]:
    first, second = (dict(_flat(_settings(header))) for header in (a, b))
    return [
        Setting(key, first.get(key), second.get(key)) for key in first | second if first.get(key) != second.get(key)
    ]


def _settings(header: Record) -> Record:
    """The same built-in model lies in another folder on another machine, so only its name counts."""
    own = {key: header.get(key) for key in ("seed", "parameters", "agent", "skills", "model")}
    settings: Record = json.loads(json.dumps((header.get("settings") or {}) | own))
    if (
        isinstance(model := (settings.get("perception") or {}).get("model"), str)
        and "exgate" in PurePath(model).parts[-4:-3]
    ):
        settings["perception"]["model"] = PurePath(model).name
    return settings


def _flat(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict):
        yield path, value
        return
    for key, inner in value.items():
        yield from _flat(inner, f"{path}.{key}" if path else key)


def differing_rules(a: Record, b: Record) -> list[RuleFile]:
    """Files are paired by their text, and then by their names, so a file that has only moved is no difference."""
    first, second = (_files(header) for header in (a, b))
    files = []
    for name in first | second:
        olds, news = (
            [text for text in mine.get(name, ()) if not any(text in texts for texts in theirs.values())]
            for mine, theirs in ((first, second), (second, first))
        )
        for old, new in zip_longest(olds, news):
            if old is None or new is None:
                files.append(RuleFile(name, "b" if old is None else "a"))
            else:
                lines = islice(unified_diff(old, new, n=0, lineterm=""), 2, None)
                files.append(RuleFile(name, None, tuple(line for line in lines if not line.startswith("@@"))))
    return files


def _files(header: Record) -> dict[str, list[list[str]]]:
    """A scenario's own list of rule files is left out, since that is one of its settings."""
    files: dict[str, list[list[str]]] = {}
    for name, text in header["program"]["texts"].items():
        if name != SOURCE:
            files.setdefault(PurePath(name).name, []).append(text.splitlines())
    return files
