"""What a layout's reader finds, before it is checked."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from exgate.perception.data.splits import LazyPictures, Source, Split

SPLIT_NAME = re.compile(r"(train(?:ing)?|val(?:id(?:ation)?)?|dev|test(?:ing)?)[-_ ]?(?:\d{4}|set|data)?")


def split_named(text: str) -> str | None:
    """'train', 'val' or 'test' for the usual spellings, such as 'Training' or 'val2017'."""
    if match := SPLIT_NAME.fullmatch(text.lower()):
        return {"tr": "train", "te": "test"}.get(match[1][:2], "val")
    return None


def is_held_out(split: str, present: Iterable[str]) -> bool:
    """Validation pictures are the test set where there is no other. Otherwise they join the training pictures."""
    return split == ("test" if "test" in present else "val")


class Entry(NamedTuple):
    source: Source
    label: str
    split: str


@dataclass(frozen=True)
class Listing:
    classes: list[str]
    memberships: list[tuple[str, str]]
    """(category, class) pairs."""
    train: Split
    test: Split
    notes: list[str] = field(default_factory=list)
    long_tailed: bool = False
    """Whether rare classes are in the nature of the source, and so are left out rather than refused."""

    @classmethod
    def of(cls, entries: list[Entry], memberships: list[tuple[str, str]], classes: Iterable[str] = ()) -> Listing:
        """`classes` names any that may have no entry."""
        names = sorted({*classes, *(entry.label for entry in entries)})
        number = {name: index for index, name in enumerate(names)}
        present = {entry.split for entry in entries}

        def gather(held_out: bool) -> Split:
            chosen = [entry for entry in entries if is_held_out(entry.split, present) == held_out]
            return Split.of(LazyPictures([entry.source for entry in chosen]), [number[entry.label] for entry in chosen])

        return cls(names, memberships, gather(False), gather(True))
