"""Finds copies among the pictures, which would make validation and test figures look better than they are."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from exgate.errors import InputError
from exgate.perception.data.listing import Listing

# Public sets such as CIFAR-100 have a few faulty copies. More than this share points to a mistake.
TOLERATED = 0.01


def without_copies(listing: Listing, *, several_labels: bool = False) -> Listing:
    """Leaves copies out of the training pictures and notes it. The test set always stays whole."""
    train, test, notes = listing.train, listing.test, list(listing.notes)

    leaked = np.isin(train.scenes, test.scenes)
    if leaked.any():
        index = int(leaked.argmax())
        twin = int((test.scenes == train.scenes[index]).argmax())
        count = len(np.unique(train.scenes[leaked]))
        fault = f"the same picture is in two splits: {train.name(index)} (train) and {test.name(twin)} (test)"
        fault += _and_more(count)
        if count > TOLERATED * len(np.unique(test.scenes)):
            raise InputError(f"{fault}. Keep each picture in one split only.")
        notes.append(f"Left out of training, because {fault}.")

    keys = train.fingerprints + train.labels.astype(np.uint64) if several_labels else train.fingerprints
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    original = first[group]
    disagrees = (train.labels != train.labels[original]) & ~leaked
    if disagrees.any():
        index = int(disagrees.argmax())
        both = (f"{train.name(i)} ({listing.classes[train.labels[i]]})" for i in (int(original[index]), index))
        count = len(np.unique(group[disagrees]))
        fault = f"the same picture is in two classes: {' and '.join(both)}{_and_more(count)}"
        if count > TOLERATED * len(train):
            raise InputError(f"{fault}. Keep each picture in one class only.")
        notes.append(f"Left out of training, because {fault}.")

    unusable = leaked | np.isin(group, group[disagrees])
    repeated = (original != np.arange(len(train))) & ~unusable
    if repeated.any():
        index = int(repeated.argmax())
        fault = f"{train.name(index)} repeats {train.name(int(original[index]))}{_and_more(int(repeated.sum()))}"
        notes.append(f"Used once, because {fault}.")

    keep = ~(unusable | repeated)
    return replace(listing, train=train if keep.all() else train.take(keep), notes=notes)


def _and_more(count: int) -> str:
    return f", and {count - 1:,} more like it" if count > 1 else ""
