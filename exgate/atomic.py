"""Makes files and folders so that a kill, a full disk or another process leaves earlier work as it was."""

import os
from contextlib import AbstractContextManager, suppress
from itertools import count
from pathlib import Path
from typing import IO, Any, cast

import safer


def replacing(path: str | os.PathLike[str], mode: str = "wb", **options: Any) -> AbstractContextManager[IO[Any]]:
    """The file takes its place when the block ends well. `options` are those of `open`. Its folder is made."""
    # An unnamed file would be private, and one named by the process would be in the way after a container's restart.
    unfinished = f"{os.fspath(path)}.{os.urandom(4).hex()}.part"
    file = safer.open(os.fspath(path), mode, temp_file=unfinished, make_parents=True, **options)
    return cast(AbstractContextManager[IO[Any]], file)


def new_folder(path: Path) -> Path:
    """Makes this folder, or if its name is taken, the first of NAME-2, NAME-3 and so on that is free."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        with suppress(FileExistsError):
            (folder := Path(f"{path}-{number}") if number > 1 else path).mkdir()
            break
    return folder
