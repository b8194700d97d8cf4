"""Consecutive ticks of a trace, held in memory. The trace itself may be of any length."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from exgate.agent.trace.memory import Memory
from exgate.agent.trace.reading import latest_start, read_trace
from exgate.agent.trace.records import Record
from exgate.collector import seldom_collecting
from exgate.symbolic import Event, Program, event_from_json, load_archive
from exgate.symbolic.explain.history import History
from exgate.symbolic.language.loader import Plugins

MOST_TICKS = 50_000


class Step(NamedTuple):
    """A tick's record, its events as objects, and the rules that it ran under."""

    record: Record
    events: list[Event]
    program: Program


class Walk:
    """Goes through a trace once. `program` and `memory` are as the latest step left them."""

    def __init__(self, path: str | Path, functions: Plugins = (), since: int | None = None) -> None:
        self._records, self._functions = read_trace(path, since), list(functions)
        self.header = next(self._records)
        self.program = load_archive(self.header["program"], self._functions)
        self.memory = Memory()
        self.memory.apply(event_from_json(data, self.program) for data in self.header["memory"])
        self.end: Record | None = None
        """None until it is reached. An unfinished run has none."""

    def __iter__(self) -> Iterator[Step]:
        for record in self._records:
            if record["kind"] == "tick":
                yield Step(record, self.memory.read(record, self.program), self.program)
            elif record["kind"] == "rules":
                self.program = load_archive(record["program"], self._functions)
            elif record["kind"] == "end":
                self.end = record


@dataclass(frozen=True)
class Stretch:
    header: Record
    ticks: list[Record]
    """Their `events` are counts. The events themselves are in `history`."""
    programs: list[Program]
    """The rules of each tick."""
    program: Program
    """The latest rules."""
    history: History
    end: Record | None
    is_cut: bool
    """Whether the trace has later ticks."""


@seldom_collecting()
def read_stretch(
    path: str | Path, functions: Plugins = (), last: int | None = None, most: int = MOST_TICKS, first: int | None = None
) -> Stretch:
    """The `most` ticks that lead up to the `last`, which by default is the trace's last. None is before `first`."""
    reached = latest_start(path) or 0
    walk = Walk(path, functions, since=(reached if last is None else min(last, reached)) - most)
    steps: deque[Step] = deque(maxlen=most)
    for step in walk:
        step.record["events"] = len(step.events)
        if first is None or step.record["tick"] >= first:
            steps.append(step)
        if last is not None and step.record["tick"] >= last:
            break
    history = History([event for step in steps for event in step.events], walk.memory.facts())
    programs = [step.program for step in steps]
    program = programs[-1] if programs else walk.program
    is_cut = next(iter(walk), None) is not None
    return Stretch(walk.header, [step.record for step in steps], programs, program, history, walk.end, is_cut)
