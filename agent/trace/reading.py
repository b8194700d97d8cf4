"""Reads the records of a trace."""

import json
import math
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from exgate.agent.trace.records import FILE_NAME, FORMAT, PART_NAME, VERSION, Record
from exgate.errors import InputError, Location

MAX_LINE_BYTES = 200_000_000
_OPENING = json.dumps({"format": FORMAT}, separators=(",", ":"))[:-1].encode()


def is_trace(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING


def trace_path(path: str | Path) -> Path:
    return Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)


def read_trace(path: str | Path, since: int | None = None) -> Iterator[Record]:
    """The records of a trace file, or of the one in a run's folder, header first. They are read as they are needed.

    The parts in a folder are read as one trace, without those that end before the tick `since`.
    A last line that is only half written is left out, since the run may still be going or may have been killed.
    """
    parts = _parts(Path(path))
    if since is not None:
        parts = parts[max(0, bisect_right(parts, float(since), key=_first_tick) - 1) :]
    program, tick = None, None
    for part in parts:
        records = _read_part(part)
        header = next(records)
        if part == parts[0]:
            yield header
        elif header.get("program") != program:
            yield {"kind": "rules", "program": header.get("program")}
        program = header.get("program")
        for record in records:
            if record["kind"] == "rules":
                program = record.get("program")
            elif isinstance(count := record.get("tick"), int):
                if tick not in (None, count - 1):
                    message = f"tick {count} follows tick {tick}: a part of the trace is missing, or is of another run."
                    raise InputError(f"{message} Give one file of it.", Location(str(part)))
                tick = count
            yield record


def latest_start(path: str | Path) -> int | None:
    """The first tick of a trace's latest part that has one."""
    starts = (_first_tick(part) for part in reversed(_parts(Path(path))))
    return next((int(start) for start in starts if start < math.inf), None)


def _parts(path: Path) -> list[Path]:
    earlier = sorted(path.glob(PART_NAME.replace("{:06}", "[0-9]" * 6))) if path.is_dir() else []
    return earlier if earlier and not trace_path(path).exists() else [*earlier, trace_path(path)]


def _first_tick(part: Path) -> float:
    return next((float(record["tick"]) for record in _read_part(part) if record["kind"] == "tick"), math.inf)


def _read_part(path: Path) -> Iterator[Record]:
    if not path.is_file():
        below = [*path.parent.glob(f"*/{FILE_NAME}"), *path.parent.glob(f"*/*/{FILE_NAME}")]
        hint = f"Name one run, such as {min(below).parent}." if below else "`exgate run` writes one, and prints where."
        raise InputError(f"no such trace. {hint}", Location(str(path)))
    number = 0
    with path.open("rb") as file:
        for line_number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
            if line.strip():
                number += 1
                try:
                    yield _checked(line, Location(str(path), line_number), is_first=number == 1)
                except InputError:
                    if number == 1 or line.endswith(b"\n") or len(line) == MAX_LINE_BYTES:
                        raise
                    return
    if not number:
        raise InputError("the trace is empty.", Location(str(path)))


def _checked(line: bytes, where: Location, *, is_first: bool) -> Record:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if is_first and not (isinstance(record, dict) and record.get("format") == FORMAT):
        raise InputError(f"this is not a trace. Give the {FILE_NAME} that `exgate run` wrote.", where)
    if not isinstance(record, dict) or "kind" not in record:
        raise InputError("this line of the trace is damaged. Run the scenario again.", where)
    if is_first and record.get("version") != VERSION:
        message = f"this trace has version {record.get('version')!r}, and this exgate reads {VERSION}. Upgrade exgate."
        raise InputError(message, where)
    return record


@contextmanager
def naming_damage(path: str | Path) -> Iterator[None]:
    """For code that takes a trace's records to have the keys and values that were written."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        message = f"this trace is damaged ({type(error).__name__}: {error}). Run the scenario again."
        raise InputError(message, Location(str(path))) from None
