"""Writes a file so that a kill or a full disk leaves the earlier one as it was."""

import os
from contextlib import AbstractContextManager
from typing import IO, Any, cast

import safer


def replacing(path: str | os.PathLike[str], mode: str = "wb", **options: Any) -> AbstractContextManager[IO[Any]]:
    """The file takes its place when the block ends well. `options` are those of `open`. Its folder is made."""
    # An unnamed file would be private, and one named by the process would be in the way after a container's restart.
    unfinished = f"{os.fspath(path)}.{os.urandom(4).hex()}.part"
    file = safer.open(os.fspath(path), mode, temp_file=unfinished, make_parents=True, **options)
    return cast(AbstractContextManager[IO[Any]], file)
