"""Spares Python's garbage collector a search where there is no garbage."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

SELDOM = 1_000_000  # new objects between two collections


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """For work that keeps nearly all that it makes, such as reading rules or a trace. It also decorates a function."""
    usual = gc.get_threshold()
    gc.set_threshold(SELDOM)
    try:
        yield
    finally:
        if usual[0] != SELDOM:  # or of two threads in here, the later would leave it so for good
            gc.set_threshold(*usual)
