"""Reads a table of fixations: a row for each, with the picture's file and the place in its pixels."""

import math
import os
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from exgate.errors import InputError, Location
from exgate.perception.data.annotations import find_table, in_split, split_of
from exgate.perception.data.layouts.label_table import locate
from exgate.perception.data.pictures import upright_size
from exgate.perception.data.splits import PictureFile
from exgate.perception.data.tables import COLUMNS, Columns, Row, read_table
from exgate.perception.saliency.sizes import Size

SPLITS_FILE = "splits.csv"
FIXATION_COLUMNS: Columns = {
    "image": (*COLUMNS["image"], "stimulus"),
    "x": ("x", "fix_x", "fixation_x", "x_px", "x_(px)"),
    "y": ("y", "fix_y", "fixation_y", "y_px", "y_(px)"),
    "subject": ("subject", "subject_id", "participant", "viewer", "observer"),
    "split": COLUMNS["split"],
}
LOST = frozenset({"", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none"})  # what trackers write for no position
THOUSANDS = re.compile(r"[1-9]\d?,\d{3}")
MOST_OUTSIDE = 0.2  # of all fixations; more means that the coordinates are not the pictures'


@dataclass(frozen=True, eq=False)
class Viewing:
    """One picture and where people looked in it."""

    file: PictureFile
    size: Size
    points: NDArray[np.float64]
    """(fixations, 2): y and x, with 0 at the centre of the first pixel."""
    subjects: NDArray[np.intp]
    """(fixations,): equal for those of one viewer."""
    split: str = "train"

    @cached_property
    def fingerprint(self) -> int:
        return self.file.fingerprint()

    @property
    def shares(self) -> NDArray[np.float64]:
        """The points from 0 to 1, so that pictures of different sizes can be compared."""
        return (self.points + 0.5) / self.size


@dataclass(frozen=True)
class FixationTable:
    viewings: list[Viewing]
    notes: list[str]

    def split(self, name: str) -> list[Viewing]:
        return in_split(self.viewings, name)


def read_fixations(data: str | os.PathLike[str], images: str | os.PathLike[str] | None = None) -> FixationTable:
    """`data` is the table, or a folder with a fixations.csv. Pictures are in `images`, beside it, or in images/."""
    path, folders = find_table(data, images, "fixations")
    rows = read_table(path, "image", "x", "y", known=FIXATION_COLUMNS)
    by_picture = _by_picture(rows, folders)
    splits = _splits(by_picture, path, folders)
    _refuse_ambiguous_commas(rows)
    viewings, lost = [], 0
    for file, own in by_picture.items():
        size = upright_size(file.path)
        points = np.array([(_coordinate(row, "y"), _coordinate(row, "x")) for row in own])
        lost += int(np.isnan(points).any(1).sum())
        inside = ((points >= -0.5) & (points <= size)).all(1)
        subjects = np.unique([row.cells.get("subject", "") for row in own], return_inverse=True)[1]
        if inside.any():
            points = points[inside].clip(0, np.subtract(size, 1))
            viewings.append(Viewing(file, size, points, subjects[inside], splits.get(file, "train")))
    outside = len(rows) - lost - sum(len(viewing.points) for viewing in viewings)
    _check_units(viewings, outside, len(rows) - lost, Location(str(path)))
    reasons = {"with no position": lost, "outside their picture": outside}
    notes = [f"Left out {count:,} of {len(rows):,} fixations {why}." for why, count in reasons.items() if count]
    return FixationTable(sorted(viewings, key=lambda viewing: viewing.file.path), notes)


def _by_picture(rows: list[Row], folders: list[Path]) -> dict[PictureFile, list[Row]]:
    files: dict[str, PictureFile] = {}
    by_picture = defaultdict(list)
    for row in rows:
        if not (name := row.cells["image"]):
            raise InputError("this row has no image. Fill it in, or remove the row.", row.where)
        if name not in files:
            files[name] = PictureFile(locate(name, folders, row.where).path.resolve())
        by_picture[files[name]].append(row)
    return by_picture


def _splits(by_picture: dict[PictureFile, list[Row]], path: Path, folders: list[Path]) -> dict[PictureFile, str]:
    """From the table's own column, or else from a splits.csv beside it."""
    listed = by_picture
    if not any("split" in rows[0].cells for rows in by_picture.values()):
        if not (beside := path.with_name(SPLITS_FILE)).is_file():
            return {}
        listed = _by_picture(read_table(beside, "image", "split"), folders)
    splits: dict[PictureFile, str] = {}
    for file, rows in listed.items():
        for row in {row.cells["split"]: row for row in rows}.values():
            split = split_of(row)
            if splits.setdefault(file, split) != split:
                raise InputError(f"{file.path.name} is in both {splits[file]} and {split}. Choose one.", row.where)
    for file, rows in by_picture.items():
        if file not in splits:
            raise InputError(f"{SPLITS_FILE} gives no split for {file.path.name}. Add it there.", rows[0].where)
    return splits


def _refuse_ambiguous_commas(rows: list[Row]) -> None:
    """A comma is a decimal mark, unless each one in the table could also part thousands."""
    commas = [(row.cells[axis], row) for row in rows for axis in "xy" if "," in row.cells[axis]]
    if commas and all(THOUSANDS.fullmatch(cell) for cell, _ in commas):
        cell, row = commas[0]
        raise InputError(
            f"'{cell}' could be {cell.replace(',', '')} or {cell.replace(',', '.')}. Write one of those.", row.where
        )


def _coordinate(row: Row, axis: str) -> float:
    if (cell := row.cells[axis]).lower() in LOST:
        return math.nan
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise InputError(f"{axis} is '{cell}'. Give a number of pixels, such as 120.5.", row.where) from None


def _check_units(viewings: list[Viewing], outside: int, placed: int, where: Location) -> None:
    advice = "Give x and y in pixels of the picture's file, from its top left corner."
    if outside > MOST_OUTSIDE * placed:
        raise InputError(f"{outside:,} of {placed:,} fixations lie outside their picture. {advice}", where)
    if not viewings:
        raise InputError("the table has no fixations.", where)
    if max(viewing.points.max() for viewing in viewings) <= 2:
        raise InputError(f"the positions look like shares of the picture's size. {advice}", where)
