"""Loads labelled pictures from any of the layouts, and checks them."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from exgate.errors import InputError, Location
from exgate.perception.data.categories import find_category_file, paper_memberships, read_memberships
from exgate.perception.data.duplicates import without_copies
from exgate.perception.data.layouts.detect import read_source
from exgate.perception.data.listing import Listing
from exgate.perception.data.splits import Split, choose_validation

MIN_PICTURES = 5
MOST_CLASSES_NAMED = 8
UNCUED_NOTE = "In no category, so no cue asks for them"


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled pictures. No picture is in both splits, and none is in the training split twice."""

    classes: tuple[str, ...]
    categories: dict[str, tuple[str, ...]]
    """Each category's classes. A class may be in several categories, or in none."""
    train: Split
    test: Split
    """Empty when the source marks no pictures as test pictures."""
    notes: tuple[str, ...] = ()
    """What was left out and why, to show to the user."""

    @property
    def membership(self) -> NDArray[np.bool_]:
        """(categories, classes): whether the class is in the category."""
        rows = [[name in members for name in self.classes] for members in self.categories.values()]
        return np.array(rows, dtype=bool).reshape(len(self.categories), len(self.classes))

    def categories_of(self, name: str) -> tuple[str, ...]:
        return tuple(category for category, members in self.categories.items() if name in members)

    def with_categories(self, categories: str | os.PathLike[str] | Mapping[str, Sequence[str]] | None) -> Dataset:
        """With those of a category file or a mapping in place of its own. None keeps them."""
        if categories is None:
            return self
        memberships = read_memberships(categories, self.classes)
        _check_names("category", sorted({category for category, _ in memberships}))
        notes = [note for note in self.notes if not note.startswith(UNCUED_NOTE)]
        return _assemble(Listing(list(self.classes), memberships, self.train, self.test, notes))

    def split_validation(self, fraction: float = 0.2, seed: int = 0) -> tuple[Split, Split]:
        """The training pictures parted into (training, validation), each class in the same proportion."""
        if not 0 < fraction < 1:
            raise InputError(f"the validation share must lie between 0 and 1, not {fraction}.")
        chosen = choose_validation(self.train, fraction, seed)
        return self.train.take(~chosen), self.train.take(chosen)


def load_dataset(
    source: str | os.PathLike[str],
    categories: str | os.PathLike[str] | Mapping[str, Sequence[str]] | None = None,
    *,
    min_pictures: int = MIN_PICTURES,
    several_labels: bool = False,
) -> Dataset:
    """Reads a folder, a CSV, .npz or COCO file, or a torchvision set such as 'torchvision:CIFAR10'.

    `categories`, a category file or a mapping of categories to classes, replaces those that the source gives.
    Each class needs `min_pictures` training pictures; pass 0 when nothing is to be trained. With `several_labels`,
    a picture may be listed under more than one class, as a scene is.
    """
    path = Path(source).expanduser()
    try:
        listing = without_copies(read_source(path), several_labels=several_labels)
        if not len(listing.train) + len(listing.test):
            raise InputError("found no pictures.")
        if categories is None and not listing.memberships and path.exists():
            categories = find_category_file(path if path.is_dir() else path.parent)
        if categories is not None:
            listing = replace(listing, memberships=read_memberships(categories, listing.classes))
        _check_names("class", listing.classes)
        _check_names("category", sorted({category for category, _ in listing.memberships}))
        return _assemble(_with_enough_pictures(listing, min_pictures))
    except InputError as error:
        if error.where is None:
            raise InputError(error.message, Location(str(source))) from None
        raise


def _check_names(kind: str, names: Iterable[str]) -> None:
    """A slip of the keyboard would otherwise split one class or category in two."""
    seen: dict[str, str] = {}
    for name in names:
        if not name or any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
            raise InputError(f"{name!r} cannot name a {kind}. Use printable text.")
        # The classes of an alphabet do differ by case alone.
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".") if len(name) > 1 else name
        if seen.setdefault(key, name) != name:
            raise InputError(f"'{seen[key]}' and '{name}' look like one {kind}. Spell them alike, or rename one.")


def _with_enough_pictures(listing: Listing, least: int) -> Listing:
    counts = np.bincount(listing.train.labels, minlength=len(listing.classes))
    enough = counts >= least
    if enough.all():
        return listing
    if not len(listing.train):
        raise InputError("every picture is marked as a test picture, so there is nothing to train on.")
    rare = some([f"'{listing.classes[label]}' has {counts[label] or 'none'}" for label in np.flatnonzero(~enough)])
    if not listing.long_tailed or not enough.any():
        fault = "too few pictures" if counts.all() else "an empty class"
        advice = f"Each class needs at least {least} different training pictures: add some, or remove the class."
        raise InputError(" ".join([f"{fault}: {rare}.", advice, *listing.notes]))
    number = np.cumsum(enough) - 1

    def kept(split: Split) -> Split:
        split = split.take(enough[split.labels])
        return replace(split, labels=number[split.labels])

    return replace(
        listing,
        classes=[name for name, stays in zip(listing.classes, enough, strict=True) if stays],
        train=kept(listing.train),
        test=kept(listing.test),
        notes=[*listing.notes, f"Left out the classes with fewer than {least} training boxes: {rare}."],
    )


def _assemble(listing: Listing) -> Dataset:
    pairs = set(listing.memberships or paper_memberships(listing.classes))
    categories = {
        category: members
        for category in sorted({category for category, _ in pairs})
        if (members := tuple(name for name in listing.classes if (category, name) in pairs))
    }
    notes = list(listing.notes)
    if categories and (loose := sorted(set(listing.classes) - {name for _, name in pairs})):
        notes.append(f"{UNCUED_NOTE}: {some(loose)}.")
    return Dataset(tuple(listing.classes), categories, listing.train, listing.test, tuple(notes))


def some(items: Sequence[str]) -> str:
    """The first few of a list, for a message."""
    more = len(items) - MOST_CLASSES_NAMED
    return ", ".join(items[:MOST_CLASSES_NAMED]) + (f", and {more} more" if more > 0 else "")
