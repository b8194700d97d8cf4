"""What tables of fixations, captions and questions share: where they and their pictures are, and their splits."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

from exgate.errors import InputError, Location
from exgate.perception.data.listing import split_named
from exgate.perception.data.tables import Row


class Listed(Protocol):
    """A picture of such a table."""

    @property
    def split(self) -> str: ...

    @property
    def fingerprint(self) -> int: ...


Item = TypeVar("Item", bound=Listed)


def find_table(
    data: str | os.PathLike[str], images: str | os.PathLike[str] | None, subject: str
) -> tuple[Path, list[Path]]:
    """The table, which in a folder is SUBJECT.csv, and the folders that may hold its pictures."""
    path = Path(data).expanduser()
    path = path / f"{subject}.csv" if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"no such table of {subject}.", Location(str(path)))
    return path, [path.parent, path.parent / "images"] if images is None else [Path(images).expanduser()]


def split_of(row: Row) -> str:
    """A table with no such column is all for training."""
    if (split := split_named(row.cells.get("split", "train"))) is None:
        raise InputError(f"'{row.cells['split']}' is not a split. Write train, val or test.", row.where)
    return split


def in_split(items: Sequence[Item], split: str) -> list[Item]:
    return [item for item in items if split in ("all", item.split)]


def to_measure(items: Sequence[Item], split: str | None, trained_on: Collection[int]) -> tuple[str, list[Item]]:
    """The split, by default test, else val, else all, and its pictures. Trained ones count only in `train`."""
    splits = {item.split for item in items}
    split = split or next((name for name in ("test", "val") if name in splits), "all")
    if not (chosen := in_split(items, split)):
        raise InputError(f"the table has no {split} split. It has: {', '.join(sorted(splits))}.")
    seen = set() if split == "train" else set(trained_on)
    if not (fresh := [item for item in chosen if item.fingerprint not in seen]):
        raise InputError("a model was trained on all these pictures. Give others, or ask for `--split train`.")
    return split, fresh
