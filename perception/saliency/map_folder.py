"""Writes the map and the overlay of each picture into a folder."""

import io
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from exgate.atomic import replacing
from exgate.errors import InputError, Location
from exgate.perception.data.pictures import read_picture
from exgate.perception.saliency.model import Saliency
from exgate.perception.saliency.overlay import overlay

OVERLAY_SUFFIX = ".overlay.png"


@dataclass(frozen=True)
class MapFiles:
    picture: Path
    map: Path
    overlay: Path

    def write(self, saliency: Saliency) -> tuple[int, int]:
        """Returns x and y of the most salient pixel."""
        picture = read_picture(self.picture)
        density = saliency.map(picture)
        np.save(values := io.BytesIO(), density)
        overlay(picture, density).save(drawing := io.BytesIO(), "PNG", compress_level=1)
        for path, content in ((self.map, values), (self.overlay, drawing)):
            with replacing(path) as file:
                file.write(content.getvalue())
        y, x = divmod(int(density.argmax()), density.shape[1])
        return x, y


def plan_files(pictures: Sequence[Path], out: Path, *, overwrite: bool) -> list[MapFiles]:
    """Each picture's files are named after it. Where names clash, its folder or its suffix sets it apart."""
    if out.exists() and not out.is_dir():
        raise InputError("this is a file. Give a folder for the maps.", Location(str(out)))
    given = {Path(os.path.abspath(picture)): picture for picture in pictures}  # noqa: PTH100  links keep their names
    names = {path: Path(path.stem) for path in given}
    if clashing := _clashing(names):
        root = os.path.commonpath([path.parent for path in clashing])
        names |= {path: path.relative_to(root).with_suffix("") for path in clashing}
    while clashing := _clashing(names):
        names |= {path: Path(f"{names[path]}{path.suffix}") for path in clashing if names[path].name == path.stem}
        if _clashing(names) == clashing:
            raise InputError(f"{clashing[0]} and {clashing[1]} would share their files. Rename one.")
    plans = [
        MapFiles(given[path], out / f"{name}.npy", out / f"{name}{OVERLAY_SUFFIX}") for path, name in names.items()
    ]
    if not overwrite and (taken := [path for plan in plans for path in (plan.map, plan.overlay) if path.exists()]):
        raise InputError(
            "this is there already. Choose another folder, or give --force to replace it.", Location(str(taken[0]))
        )
    return plans


def _clashing(names: dict[Path, Path]) -> list[Path]:
    """Names that differ only in case are one file on macOS and Windows."""
    counts = Counter(str(name).casefold() for name in names.values())
    return [path for path, name in names.items() if counts[str(name).casefold()] > 1]
