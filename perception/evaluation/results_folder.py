"""The folder that a measurement's numbers and figures go to."""

from __future__ import annotations

import io
import json
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from exgate.atomic import replacing
from exgate.errors import InputError, Location

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Result = TypeVar("Result")

NUMBERS = "results.json"
STYLE = {
    "text.parse_math": False,  # a class's name may hold dollar signs
    "figure.constrained_layout.use": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "savefig.dpi": 130,
}


def check_folder(folder: Path, figures: Iterable[str], *, force: bool) -> None:
    """Refuses, before the work starts, a folder that cannot be written or that holds earlier results."""
    if not force and (taken := [name for name in (NUMBERS, *figures) if (folder / name).exists()]):
        raise InputError(
            f"{taken[0]} is there already. Choose another folder, or give --force to replace it.", Location(str(folder))
        )
    try:
        tempfile.TemporaryFile(dir=next(path for path in (folder, *folder.parents) if path.exists())).close()
    except OSError as error:
        raise InputError(
            f"cannot write here: {error.strerror}. Choose another folder.", Location(str(folder))
        ) from None


def write_folder(
    folder: Path, numbers: object, figures: Mapping[str, Callable[[Result], Figure]], result: Result
) -> None:
    """Writes the numbers as JSON, and draws each figure of the result into the file of its name."""
    import matplotlib.style

    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / NUMBERS, "w") as file:
        file.write(json.dumps(numbers, indent=2) + "\n")
    with matplotlib.style.context(STYLE):
        for name, draw in figures.items():
            draw(result).savefig(png := io.BytesIO(), format="png")
            with replacing(folder / name) as image:
                image.write(png.getvalue())
