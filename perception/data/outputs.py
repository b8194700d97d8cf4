"""Names and writes the files that are made from each of a user's pictures."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from exgate.atomic import replacing
from exgate.errors import InputError, Location
from exgate.perception.data.pictures import gather_pictures

OVERLAY_SUFFIX = ".overlay.png"


def gather_originals(inputs: list[Path]) -> list[Path]:
    """As `gather_pictures`, but the overlays of an earlier command are passed over in folders."""
    return [path for path in gather_pictures(inputs) if path in inputs or not path.name.endswith(OVERLAY_SUFFIX)]


def name_outputs(
    pictures: Sequence[Path], out: Path, suffixes: Sequence[str], *, overwrite: bool
) -> dict[Path, list[Path]]:
    """Each picture's files in `out`, one a suffix. Where names clash, its folder or its own suffix sets it apart."""
    if out.exists() and not out.is_dir():
        raise InputError("this is a file. Give a folder.", Location(str(out)))
    given = {Path(os.path.abspath(picture)): picture for picture in pictures}  # noqa: PTH100  links keep their names
    names = {path: Path(path.stem) for path in given}
    if clashing := _clashing(names):
        root = os.path.commonpath([path.parent for path in clashing])
        names |= {path: path.relative_to(root).with_suffix("") for path in clashing}
    while clashing := _clashing(names):
        names |= {path: Path(f"{names[path]}{path.suffix}") for path in clashing if names[path].name == path.stem}
        if _clashing(names) == clashing:
            raise InputError(f"{clashing[0]} and {clashing[1]} would share their files. Rename one.")
    files = {given[path]: [out / f"{name}{suffix}" for suffix in suffixes] for path, name in names.items()}
    if not overwrite and (taken := [path for paths in files.values() for path in paths if path.exists()]):
        raise InputError(
            "this is there already. Choose another folder, or give --force to replace it.", Location(str(taken[0]))
        )
    return files


def save_png(path: Path, image: Image.Image) -> None:
    with replacing(path) as file:
        image.save(file, "PNG", compress_level=1)


def _clashing(names: dict[Path, Path]) -> list[Path]:
    """Names that differ only in case are one file on macOS and Windows."""
    counts = Counter(str(name).casefold() for name in names.values())
    return [path for path, name in names.items() if counts[str(name).casefold()] > 1]
