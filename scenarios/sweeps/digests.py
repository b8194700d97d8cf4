"""Tells whether a file, a folder or a module still has the same content."""

import os
from hashlib import file_digest, sha256
from importlib.util import find_spec
from pathlib import Path


def files_of(path: str) -> list[Path]:
    """The file itself, or those under a folder that are not hidden."""
    root = Path(path)
    if not root.is_dir():
        return [root]
    found = []
    for parent, folders, names in os.walk(root, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(file for file in found if file.is_file())


def digest(path: str) -> str:
    total = sha256()
    for file in files_of(path):
        with file.open("rb") as stream:
            total.update(os.fsencode(file.relative_to(path).as_posix()) + file_digest(stream, "sha256").digest())
    return total.hexdigest()


def module_digest(name: str) -> str | None:
    spec = find_spec(name)
    return digest(spec.origin) if spec and spec.has_location and spec.origin else None
