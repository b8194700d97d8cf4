"""A CSV file with a row for each picture."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from exgate.errors import InputError, Location
from exgate.perception.data import tables
from exgate.perception.data.listing import Entry, Listing, split_named
from exgate.perception.data.splits import PictureFile


def is_label_table(path: Path) -> bool:
    """Whether a file met in a folder lists its pictures. Any other CSV file is a stray one."""
    if path.suffix.lower() not in tables.SUFFIXES:
        return False
    try:
        return tables.has_columns(path, "image", "class")
    except InputError:
        if path.stem.lower() == "labels" or split_in_name(path):
            raise
        return False


def split_in_name(path: Path) -> str | None:
    """The split that a name such as `train.csv` or `instances_val2017.json` gives."""
    splits = {split for word in re.split(r"[-_. ]", path.stem) if (split := split_named(word))}
    return splits.pop() if len(splits) == 1 else None


def locate(name: str, folders: Sequence[Path], where: Location) -> PictureFile:
    """The picture of this name in the first of the folders that has it."""
    for folder in folders:
        if (path := folder / name.replace("\\", "/")).is_file():
            return PictureFile(path)
    raise InputError(f"cannot find the picture '{name}' in {' or '.join(f'{f}/' for f in folders[:2])}.", where)


def read_label_tables(paths: list[Path]) -> Listing:
    if len(paths) > 1 and not all(map(split_in_name, paths)):
        raise InputError(f"several files list pictures: {', '.join(path.name for path in paths)}. Name the one to use.")
    entries, memberships = [], []
    for path in paths:
        folders = [path.parent, path.parent / "images", path.parent / path.stem]
        # A file named on its own is the whole data set, whatever its name says.
        named = split_in_name(path) if len(paths) > 1 else None
        for row in tables.read_table(path, "image", "class"):
            if missing := [column for column, cell in row.cells.items() if not cell and column != "category"]:
                raise InputError(f"this row has no {missing[0]}. Fill it in, or remove the row.", row.where)
            split = split_named(row.cells.get("split") or named or "train")
            if split is None:
                raise InputError(f"'{row.cells['split']}' is not a split. Write train, val or test.", row.where)
            label = tables.tidy(row.cells["class"])
            entries.append(Entry(locate(row.cells["image"], folders, row.where), label, split))
            memberships += [(category, label) for category in row.categories()]
    return Listing.of(entries, memberships)
