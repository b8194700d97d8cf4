"""Cuts a failing case down to one that a person can read."""

from copy import deepcopy


def _places(data, path=()):
    """The path of each item that could be left out."""
    if isinstance(data, dict | list):
        keys = list(data) if isinstance(data, dict) else range(len(data))
        is_call = path[:-1] == ("calls",)
        if path and not is_call:
            yield from ((*path, key) for key in reversed(keys))
        for key in keys:
            yield from _places(data[key], (*path, key))


def _without(case, path):
    part = case = deepcopy(case)
    for key in path[:-1]:
        part = part[key]
    del part[path[-1]]
    return case


def shrink(case, fails):
    """`fails(case)` must be false for a case that is no longer well formed."""
    while True:
        start = case
        for path in sorted(_places(case), key=len):
            try:
                smaller = _without(case, path)
            except (LookupError, TypeError):
                continue
            if fails(smaller):
                case = smaller
        if case is start:
            return case
