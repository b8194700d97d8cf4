"""Caps that the operating system holds."""

import resource
from contextlib import contextmanager


@contextmanager
def full_disk(room):
    """No file of this process, or of one that it starts, can grow past so many bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
