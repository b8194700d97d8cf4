"""Reads CSV files as spreadsheets save them, and finds their columns by name."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from exgate.errors import InputError, Location

SUFFIXES = (".csv", ".tsv")
DELIMITERS = ",;\t|"
MAX_BYTES = 500_000_000
HEADER_WITHIN = 20  # rows; a title may stand above the header
Columns = dict[str, tuple[str, ...]]  # the names that each column goes by
COLUMNS: Columns = {
    "image": ("image", "image_path", "path", "file", "filename", "file_name", "filepath", "file_path", "picture"),
    "class": ("class", "class_name", "label"),
    "category": ("category", "categories", "supercategory", "superclass"),
    "split": ("split", "set", "subset"),
}


@dataclass(frozen=True)
class Row:
    cells: dict[str, str]
    where: Location

    def categories(self) -> list[str]:
        return split_categories(self.cells.get("category", ""))


def split_categories(cell: str) -> list[str]:
    """A class in several categories has them in one cell, parted by ';', '|' or ','."""
    return [name for part in re.split("[;|,]", cell) if (name := tidy(part))]


def tidy(name: str) -> str:
    """A class or category name with plain single spaces, its accents composed as most systems but macOS write them."""
    return unicodedata.normalize("NFC", " ".join(name.split()))


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"the file is over the limit of {MAX_BYTES // 10**6} MB.", Location(str(path)))
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text. Save it as UTF-8.", Location(str(path))) from None


def has_columns(path: Path, *required: str) -> bool:
    return _find_header(read_text(path), path, required, COLUMNS) is not None


def read_table(path: Path, *required: str, known: Columns = COLUMNS) -> list[Row]:
    """The rows under the header, with the cells of the known columns. Empty rows are passed over."""
    text = read_text(path)
    if (header := _find_header(text, path, required, known)) is None:
        raise InputError(
            f"found no header row with the columns {' and '.join(map(repr, required))}. "
            f"Start the file with the line: {','.join(required)}",
            Location(str(path), 1),
        )
    delimiter, header_line, names = header
    columns = _columns(names, known)
    for column, index in columns.items():
        if names.count(names[index]) > 1:
            raise InputError(f"two columns give the {column}. Remove one.", Location(str(path), header_line))
    rows = []
    for line, cells in _rows(text, path, delimiter):
        if line <= header_line or not any(cells) or _names(cells) == names:
            continue
        where = Location(str(path), line)
        if any(cells[len(names) :]):
            raise InputError(f"more cells than the header has. Put quotes round text with a {delimiter!r}.", where)
        row = Row({column: cells[index] if index < len(cells) else "" for column, index in columns.items()}, where)
        for column, cell in row.cells.items():
            if "\n" in cell:
                raise InputError(f"the {column} runs over several lines. Is a closing quote missing?", where)
        rows.append(row)
    return rows


def _rows(text: str, path: Path, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"cannot read this row: {error}.", Location(str(path), line)) from None


def _names(cells: list[str]) -> list[str]:
    return ["_".join(cell.lower().split()) for cell in cells]


def _columns(names: list[str], known: Columns) -> dict[str, int]:
    found = {column: [names.index(name) for name in ways if name in names] for column, ways in known.items()}
    return {column: indices[0] for column, indices in found.items() if indices}


def _find_header(text: str, path: Path, required: tuple[str, ...], known: Columns) -> tuple[str, int, list[str]] | None:
    """The delimiter, line and names of the first row that has the required columns."""
    for delimiter in DELIMITERS:
        for line, cells in islice(_rows(text, path, delimiter), HEADER_WITHIN):
            if set(required) <= _columns(names := _names(cells), known).keys():
                return delimiter, line, names
    return None
