"""The folder beside a model in which `fit` keeps unfinished work, and from which the model is swapped into place."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from exgate.atomic import replacing
from exgate.errors import InputError, Location
from exgate.perception.runtime.checksums import write_checksums
from exgate.perception.runtime.folder import (
    BACKBONE_GRAPH_FILE,
    BACKBONE_WEIGHTS_FILE,
    CARD_FILE,
    CHECKSUMS_FILE,
    EXAMINER_FILE,
    GATES_FILE,
    GRAPH_FILE,
    GUIDE_CARD_FILE,
    GUIDE_GRAPH_FILE,
    STEP_GRAPH_FILE,
    WEIGHTS_FILE,
)
from exgate.perception.training.loop import Progress

MODEL_FILES = (WEIGHTS_FILE, GATES_FILE, GRAPH_FILE, CARD_FILE, EXAMINER_FILE, GUIDE_GRAPH_FILE, GUIDE_CARD_FILE)
LANGUAGE_FILES = (BACKBONE_GRAPH_FILE, BACKBONE_WEIGHTS_FILE, STEP_GRAPH_FILE)


@dataclass(frozen=True)
class Workspace:
    folder: Path
    progress: Progress

    def array(self, stage: str, count: int, step: int, compute: Callable[[slice], NDArray[Any]]) -> NDArray[Any]:
        """`count` rows, computed `step` at a time into a file. Rows that an earlier run finished are kept."""
        path, tally = self.folder / f"{stage}.rows", self.folder / f"{stage}.done"
        done = int(tally.read_text()) if tally.exists() else 0
        first = compute(slice(0, 1))
        with path.open("ab") as file:
            file.truncate(done * first.nbytes)
            for start in range(done, count, step):
                end = min(start + step, count)
                file.write(compute(slice(start, end)).tobytes())
                file.flush()
                with replacing(tally, "w") as note:
                    note.write(str(end))
                self.progress(stage, end, count)
        return np.memmap(path, first.dtype, "c", shape=(count, *first.shape[1:]))

    @contextmanager
    def publishing(self, out: Path) -> Iterator[Path]:
        """Gives an empty folder, which then takes the place of `out`. The user's own files there are kept."""
        new, old = self.folder / "new", self.folder.parent / "old"
        shutil.rmtree(new, ignore_errors=True)
        new.mkdir()
        yield new
        write_checksums(new)
        if out.exists():
            shutil.copytree(out, new, symlinks=True, dirs_exist_ok=True, ignore=_model_files_of(out))
            shutil.rmtree(old, ignore_errors=True)
            out.rename(old)
        new.rename(out)


def check_destination(given: str | os.PathLike[str], *, overwrite: bool) -> Path:
    """The full path of a folder that may take a model."""
    out = Path(given).expanduser()
    if (out / CARD_FILE).exists():
        if not overwrite:
            raise InputError(
                "there is a model here already. Choose another folder, or overwrite it with --force.",
                Location(str(out)),
            )
    elif out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError("this exists and is not a model. Choose a new or an empty folder.", Location(str(out)))
    if Path.cwd().is_relative_to(out.resolve()):
        raise InputError("a model needs a folder of its own, not the current one.", Location(str(out)))
    return out.resolve()


@contextmanager
def open_workspace(out: Path, job: str, progress: Progress) -> Iterator[Workspace]:
    """`job` identifies the data and the recipe, so that no other job's work is resumed. Success removes it all."""
    root = out.with_name(f"{out.name}.unfinished")
    if root.exists() and not (root / "lock").exists() and (not root.is_dir() or any(root.iterdir())):
        raise InputError("fit needs this name for its unfinished work. Move what is there.", Location(str(root)))
    (root / job).mkdir(parents=True, exist_ok=True)
    (root / "lock").touch()
    try:
        with FileLock(root / "lock", blocking=False):
            if (root / "old").exists() and not out.exists():  # killed between the two renames of `publishing`
                (root / "old").rename(out)
            try:
                yield Workspace(root / job, progress)
            except InputError:  # once the input is mended it is another job
                shutil.rmtree(root / job)
                if not any(path.is_dir() for path in root.iterdir()):
                    shutil.rmtree(root)
                raise
            shutil.rmtree(root, ignore_errors=True)
    except Timeout:
        raise InputError("another fit is writing this model.", Location(str(out))) from None


def _model_files_of(out: Path) -> Callable[[str, list[str]], tuple[str, ...]]:
    return lambda folder, names: (*MODEL_FILES, *LANGUAGE_FILES, CHECKSUMS_FILE) if Path(folder) == out else ()
