"""Where a run's trace goes, and how it gets there."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from exgate.agent.trace.reading import is_trace
from exgate.agent.trace.records import FILE_NAME, as_line
from exgate.atomic import replacing
from exgate.errors import ExgateError, InputError, Location
from exgate.scenarios.files.finding import runs_folder
from exgate.scenarios.running.simulation import Observer


def new_run_folder(scenario: str, seed: int) -> Path:
    """Makes runs/NAME-seedN, with a number after it if that is taken."""
    for number in count(1):
        folder = runs_folder(scenario, f"seed{seed}" if number == 1 else f"seed{seed}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return folder


@contextmanager
def trace_file(folder: Path) -> Iterator[Observer]:
    """An observer that writes folder/trace.jsonl atomically. A run that breaks keeps its trace.

    So does one that is interrupted, unless that would replace an earlier trace.
    """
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
