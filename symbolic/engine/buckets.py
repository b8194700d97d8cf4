"""The rows that share a key in an index. Each form iterates over its rows, and is the cheapest for its size.

One row is a tuple, a few are a list, and many are the keys of a dict, from which one can be taken at once.
"""

from typing import Any

from exgate.symbolic.engine.facts import Row

LONGEST_LIST = 32

Bucket = tuple[Row] | list[Row] | dict[Row, None]


def buckets_of(groups: dict[Any, list[Row]]) -> dict[Any, Bucket]:
    return {
        key: (rows[0],) if len(rows) == 1 else rows if len(rows) <= LONGEST_LIST else dict.fromkeys(rows)
        for key, rows in groups.items()
    }


def grown(bucket: Bucket, row: Row) -> Bucket:
    """A tuple, a full list or a dict, with one more row."""
    if type(bucket) is tuple:
        return [bucket[0], row]
    rows = bucket if type(bucket) is dict else dict.fromkeys(bucket)
    rows[row] = None
    return rows
