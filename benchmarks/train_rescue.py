"""Draws rubble and trains the shipped `rescue` model on it. Needs the `train` extra.

Usage: python benchmarks/train_rescue.py OUT [DRAWN.npz]. The drawn pictures are kept, and used again if they are there.
"""

import sys
from pathlib import Path

from exgate.perception import Recipe, fit
from exgate.scenarios.worlds.rubble.training_set import write_training_set

PICTURES = 40_000
RECIPE = Recipe(backbone="small-cnn", epochs=4, clutter=0, gate_pictures=12_000, gate_epochs=1, seed=0)


def main(out: str, drawn: str = "runs/rubble.npz") -> None:
    if not (path := Path(drawn)).exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_training_set(path, PICTURES, seed=0)
    print(fit(path, out, RECIPE, overwrite=True).training["validation"])


if __name__ == "__main__":
    main(*sys.argv[1:])
