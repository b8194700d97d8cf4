"""Writes the trace of a run that ends: whole, or not at all."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from exgate.agent.trace.reading import is_trace
from exgate.agent.trace.records import FILE_NAME, Record, as_line
from exgate.atomic import replacing
from exgate.errors import ExgateError, InputError, Location

Observer: TypeAlias = Callable[[Record], None]
"""Is given each record of the trace as it is made."""


@contextmanager
def trace_file(folder: str | Path) -> Iterator[Observer]:
    """An observer that writes folder/trace.jsonl atomically. A run that breaks keeps its trace.

    So does one that is interrupted, unless that would replace an earlier trace.
    """
    folder = Path(folder)
    path = folder / FILE_NAME
    if folder.is_file():
        raise InputError("this is a file. Give a folder for the trace.", Location(str(folder)))
    if path.exists() and not is_trace(path):
        raise InputError("this is not a trace, so it is left alone. Give another folder.", Location(str(path)))
    if any(folder.glob("trace-[0-9]*.jsonl")):
        raise InputError("this holds a long trace in parts, so it is left alone. Give another.", Location(str(folder)))
    stopped: BaseException | None = None
    with replacing(path, "w", encoding="utf-8", newline="\n") as file:
        try:
            yield lambda record: file.writelines([as_line(record)])
        except (ExgateError, KeyboardInterrupt) as error:
            if isinstance(error, KeyboardInterrupt) and path.exists():
                raise
            stopped = error
    if stopped:
        raise stopped
