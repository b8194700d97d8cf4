"""A sweep's folder, and the journal from which a sweep resumes."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any, TextIO, cast

import safer

from exgate.errors import InputError, Location

FORMAT = "exgate-sweep"
VERSION = 1
MARK_FILE = "sweep.json"
JOURNAL_FILE = "runs.sqlite"
TABLE_FILE = "results.csv"
SUMMARY_FILE = "summary.json"
JUNIT_FILE = "junit.xml"
PLOTS_FOLDER = "plots"
WORST_FOLDER = "worst"
_OWN = (JOURNAL_FILE, TABLE_FILE, SUMMARY_FILE, JUNIT_FILE, PLOTS_FOLDER, WORST_FOLDER)


def is_sweep(folder: str | os.PathLike[str]) -> bool:
    return Path(folder, MARK_FILE).is_file()


def read_summary(folder: str | os.PathLike[str]) -> dict[str, Any]:
    if not Path(folder, SUMMARY_FILE).is_file():
        problem = "this sweep is unfinished. Run its command again." if is_sweep(folder) else "this is not a sweep."
        raise InputError(problem, Location(str(folder)))
    return _read(Path(folder, SUMMARY_FILE))


def writing(path: Path) -> AbstractContextManager[TextIO]:
    """Atomically. Only the holder of the journal writes, so what a killed sweep left half done is written over."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Path(f"{path}.part").unlink(missing_ok=True)  # safer would refuse it
    file = safer.open(path, "w", encoding="utf-8", newline="", temp_file=f"{path}.part")
    return cast(AbstractContextManager[TextIO], file)


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    with writing(path) as file:
        file.write(json.dumps({"format": FORMAT, "version": VERSION, **content}, indent=1) + "\n")


class Journal:
    """The finished runs. Each is in it once or not at all, whenever the sweep is killed."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add(self, rows: Iterable[Mapping[str, Any]]) -> None:
        with self._database:
            entries = [(row["seed"], row["variant"], json.dumps(row)) for row in rows]
            self._database.executemany("INSERT INTO runs VALUES (?, ?, ?)", entries)

    def has(self, variant: int, seed: int) -> bool:
        query = "SELECT 1 FROM runs WHERE seed = ? AND variant = ?"
        return self._database.execute(query, (seed, variant)).fetchone() is not None

    def count(self, seeds: range) -> int:
        query = "SELECT count(*) FROM runs WHERE seed >= ? AND seed < ?"
        return int(self._database.execute(query, (seeds.start, seeds.stop)).fetchone()[0])

    def rows(self, seeds: range, variant: int | None = None) -> Iterator[dict[str, Any]]:
        """By seed and then by variant, one at a time."""
        query = (
            "SELECT row FROM runs WHERE seed >= ? AND seed < ? AND variant = ifnull(?, variant) ORDER BY seed, variant"
        )
        return (json.loads(row) for (row,) in self._database.execute(query, (seeds.start, seeds.stop, variant)))


@contextmanager
def open_journal(folder: Path, scenario: str, fingerprints: Mapping[str, str]) -> Iterator[Journal]:
    """Claims the folder until the block ends. Refuses one that holds another sweep's runs, or files in the way."""
    where, mark = Location(str(folder)), {"scenario": scenario, "fingerprints": fingerprints}
    if folder.is_file():
        raise InputError("this is a file. Give a folder for the sweep.", where)
    if not is_sweep(folder):
        if taken := next((name for name in _OWN if (folder / name).exists()), None):
            raise InputError(f"this is not a sweep's folder, and it has a '{taken}' of its own. Give another.", where)
        write_json(folder / MARK_FILE, mark)
    _read(folder / MARK_FILE)
    try:
        with closing(sqlite3.connect(folder / JOURNAL_FILE, timeout=0.3)) as database:
            database.executescript("""
                PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
                PRAGMA cache_size = 64; BEGIN EXCLUSIVE;
                CREATE TABLE IF NOT EXISTS runs (seed INTEGER, variant INTEGER, row TEXT, PRIMARY KEY (seed, variant));
                COMMIT;
            """)
            before = _read(folder / MARK_FILE).get("fingerprints", {})
            if changed := next((name for name in fingerprints if before.get(name) != fingerprints[name]), None):
                if database.execute("SELECT 1 FROM runs").fetchone():
                    advice = "Undo that to resume, or give another folder with --out."
                    raise InputError(f"{changed} changed since this sweep began. {advice}", where)
                write_json(folder / MARK_FILE, mark)
            yield Journal(database)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError("another sweep is running in this folder.", where) from None
        raise InputError(f"the journal cannot be used: {error}.", Location(str(folder / JOURNAL_FILE))) from None


def _read(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.get("format") != FORMAT or type(content.get("version")) is not int:
        raise InputError("this is damaged, or is not from a sweep.", Location(str(path)))
    if content["version"] > VERSION:
        message = f"this sweep has version {content['version']}, newer than {VERSION}. Upgrade exgate."
        raise InputError(message, Location(str(path)))
    return content
