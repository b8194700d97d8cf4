"""A trace that can grow for days: it is written in parts, and the oldest are deleted."""

import re
import time
from collections import deque
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, Self

from exgate.agent.acting.actions import Action
from exgate.agent.intake import Facts
from exgate.agent.tick import Agent, Tick
from exgate.agent.trace.memory import Memory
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
from exgate.atomic import new_folder
from exgate.errors import InputError
from exgate.symbolic import Program

LARGEST_PART = 8_000_000  # bytes
LEAST_PARTS = 4


class LiveTrace:
    """Make it before the agent's first step. It writes into a new `folder` under `parent`, and keeps `megabytes`.

    Each line is flushed, so the trace can be read while it grows, and survives a kill.
    """

    def __init__(self, agent: Agent, parent: str | Path = "runs", name: str = "agent", megabytes: float = 200) -> None:
        if not agent.records or agent.last:
            raise InputError("a trace needs an agent that was made with record=True, and has not stepped yet.")
        stem, most_bytes = re.sub(r"\W+", "-", name).strip("-") + time.strftime("-%Y%m%d-%H%M%S"), megabytes * 1e6
        self.folder = new_folder(Path(parent).expanduser().absolute() / stem)
        self._agent, self._name = agent, name
        self._part_bytes = min(LARGEST_PART, most_bytes / LEAST_PARTS)
        self._room = most_bytes - self._part_bytes
        self._memory = Memory()
        self._numbers = count(1)
        self._parts: deque[tuple[Path, int]] = deque()
        self._begin()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def step(self, frame: Any = None, facts: Facts = (), **options: Any) -> list[Action]:
        """`Agent.step`, with its tick written down, also when it breaks."""
        before, about = self._agent.last, {"broken": True}
        try:
            actions, about = self._agent.step(frame, facts, **options), {}
        finally:
            if self._agent.last and self._agent.last is not before:
                self.tick(self._agent.last, frame, **about)
        return actions

    def reload(self, program: Program) -> None:
        """`Agent.reload`, with the new rules written down."""
        self._agent.reload(program)
        self._write(rules_record(program))

    def tick(self, tick: Tick, frame: Any, **about: Any) -> None:
        """Writes down a step that was taken through the agent itself."""
        self._write(tick_record(tick, frame, **about))
        self._memory.apply(tick.events)
        # A header holds all of memory. If that is large, it must not be written again for each tick.
        if self._file.tell() >= max(self._part_bytes, 2 * self._header_bytes):
            self._rotate()

    def close(self) -> None:
        with self._file:
            self._write(end_record(stopped="the agent was stopped"))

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
