"""Waits for an author to save a file."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from exgate.scenarios.authoring.targets import yaml_files

POLL_SECONDS = 0.2

Stamps = dict[Path, tuple[int, int]]


def stamps(paths: Iterable[str]) -> Stamps:
    """When each of these files, and each YAML file in these folders, was written, and its size."""
    found = {}
    for path in map(Path, paths):
        for file in yaml_files(path) if path.is_dir() else [path]:
            with suppress(OSError):  # an editor may save by removing and renaming
                status = file.stat()
                found[file] = status.st_mtime_ns, status.st_size
    return found


def wait_for_change(paths: Collection[str], before: Stamps) -> None:
    """Returns once the files differ from `before` and have stopped changing."""
    latest = before
    while True:
        time.sleep(POLL_SECONDS)
        previous, latest = latest, stamps(paths)
        if latest != before and latest == previous:
            return
