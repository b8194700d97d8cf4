"""Remembers that a file's tests passed, so that they run again only when something that they depend on changes.

A rule test has no world, clock or chance in it. Its result follows from the text of its program and exgate's own code.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.util import source_hash
from pathlib import Path
from typing import NamedTuple

from exgate.errors import InputError
from exgate.symbolic.language.document import read_text
from exgate.symbolic.testing.reach import Reach

PACKAGE = Path(__file__).parent.parent.parent
CODE = ("symbolic", "agent", "scenarios/authoring", "scenarios/files")


class Pass(NamedTuple):
    files: list[str]
    """Those that the program read."""
    reach: Reach


@cache
def _code() -> bytes:
    """Differs after an upgrade, and after an edit of an editable install."""
    stamps: list[object] = [sys.version]
    for folder in CODE:
        for parent, folders, names in os.walk(PACKAGE / folder):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            statuses = [os.stat(f"{parent}/{name}") for name in sorted(names) if name.endswith(".py")]  # noqa: PTH116
            stamps += [(status.st_mtime_ns, status.st_size) for status in statuses]
    return source_hash(repr(stamps).encode())


def _digest(texts: Iterable[tuple[str, str]], setting: object) -> str:
    sources = [(name, os.path.realpath(name), source_hash(text.encode())) for name, text in texts]
    return source_hash(repr((_code(), setting, sources)).encode()).hex()


def _note_of(name: str) -> Path:
    """Where Python keeps such things, and version control already ignores them."""
    return Path(name).parent / "__pycache__" / f"{Path(name).name}.passed.json"


def remember(name: str, texts: dict[str, str], setting: object, reach: Reach) -> None:
    """`texts` are those that the tests ran on, and `setting` is all else that bears on them."""
    note = {"files": list(texts), "digest": _digest(texts.items(), setting), "reach": reach.to_json()}
    with suppress(OSError):  # the tests of a read-only folder simply run each time
        _note_of(name).parent.mkdir(exist_ok=True)
        _note_of(name).write_text(json.dumps(note, check_circular=False), encoding="utf-8")


def recall(name: str, setting: object) -> Pass | None:
    """A note that is missing, cut short or out of date is no note."""
    with suppress(InputError, LookupError, OSError, RecursionError, TypeError, ValueError):
        note = json.loads(_note_of(name).read_bytes())
        if note["digest"] == _digest(((file, read_text(Path(file))) for file in note["files"]), setting):
            return Pass(note["files"], Reach.from_json(note["reach"]))
    return None
