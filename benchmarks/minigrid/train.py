"""Draws MiniGrid's tiles and trains the shipped `minigrid` model on them. Needs the `train` and `minigrid` extras.

Usage: python -m benchmarks.minigrid.train OUT
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from exgate.perception import Recipe, fit
from exgate.scenarios.worlds.minigrid.tiles import TILE, write_training_set

PER_CLASS = 600
# MiniGrid has no other tiles than these, so none is refused as a stranger.
RECIPE = Recipe(
    backbone="small-cnn",
    widths=(24, 48),
    side=TILE,
    epochs=12,
    clutter=0,
    flip=False,
    gate_pictures=10_000,
    false_alarms=0.002,
    strangers=1,
    seed=0,
)


def main(out: str) -> None:
    with TemporaryDirectory() as folder:
        write_training_set(path := Path(folder, "tiles.npz"), PER_CLASS, seed=0)
        print(fit(path, out, RECIPE, overwrite=True).training["validation"])


if __name__ == "__main__":
    main(*sys.argv[1:])
