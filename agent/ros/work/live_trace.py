"""A trace that can grow for days: it is written in parts, and the oldest are deleted."""

import re
import time
from collections import deque
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from exgate.agent.tick import Agent, Tick
from exgate.agent.trace.reading import Memory
from exgate.agent.trace.records import (
    FILE_NAME,
    PART_NAME,
    Record,
    as_line,
    end_record,
    header_record,
    rules_record,
    tick_record,
)

LARGEST_PART = 8_000_000  # bytes
LEAST_PARTS = 4


class LiveTrace:
    """Each line is flushed, so the trace can be read while it grows, and survives a kill."""

    def __init__(self, agent: Agent, parent: Path, name: str, most_bytes: float) -> None:
        self.folder = _new_folder(parent, name)
        self._agent, self._name = agent, name
        self._part_bytes = min(LARGEST_PART, most_bytes / LEAST_PARTS)
        self._room = most_bytes - self._part_bytes
        self._memory = Memory()
        self._numbers = count(1)
        self._parts: deque[tuple[Path, int]] = deque()
        self._begin()

    def tick(self, tick: Tick, frame: Any, **about: Any) -> None:
        self._write(tick_record(tick, frame, **about))
        self._memory.apply(tick.events)
        # A header holds all of memory. If that is large, it must not be written again for each tick.
        if self._file.tell() >= max(self._part_bytes, 2 * self._header_bytes):
            self._rotate()

    def rules_changed(self) -> None:
        self._write(rules_record(self._agent.engine.program))

    def close(self) -> None:
        with self._file:
            self._write(end_record(stopped="the node was stopped"))

    def _begin(self) -> None:
        self._file: BinaryIO = (self.folder / FILE_NAME).open("xb")
        self._write(header_record(self._agent, self._memory.facts(), scenario=self._name, live=True))
        self._header_bytes = self._file.tell()

    def _rotate(self) -> None:
        size = self._file.tell()
        self._file.close()
        self._parts.append(
            ((self.folder / FILE_NAME).rename(self.folder / PART_NAME.format(next(self._numbers))), size)
        )
        while len(self._parts) > 1 and sum(size for _, size in self._parts) > self._room:
            self._parts.popleft()[0].unlink(missing_ok=True)
        self._begin()

    def _write(self, record: Record) -> None:
        self._file.write(as_line(record).encode())
        self._file.flush()


def _new_folder(parent: Path, name: str) -> Path:
    stem = re.sub(r"\W+", "-", name).strip("-") + time.strftime("-%Y%m%d-%H%M%S")
    parent.expanduser().mkdir(parents=True, exist_ok=True)
    for number in count(1):
        folder = parent.expanduser().absolute() / (stem if number == 1 else f"{stem}-{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder
