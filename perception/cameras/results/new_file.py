"""An output that appears whole or not at all, and replaces nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from exgate.errors import InputError, Location


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Gives a path of the same name, at which to make a file or a folder."""
    if path.exists():
        raise InputError("this exists already. Remove it, or choose another name.", Location(str(path)))
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".unfinished", f".{path.name}.", path.parent) as folder:
        yield (unfinished := Path(folder) / path.name)
        if unfinished.exists():
            unfinished.rename(path)
