"""How the gain from gates changes with the number of categories, on CIFAR-100.

Usage: python -m benchmarks.perception.categories CIFAR100 RESULTS [PART...], with the parts small and pretrained.

One small CNN is trained on clean pictures of all 100 classes, and frozen. Each run draws some of the 20 categories,
and fits a readout and gates for their classes. The second part puts gates for all 20 on the default backbone.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.perception.caltech import keeping
from benchmarks.perception.gating import measure, report
from exgate.perception import Recipe, fit
from exgate.perception.data.datasets import Dataset, load_dataset

COUNTS = (20, 2, 5, 10)
BACKBONE = Recipe(backbone="small-cnn", epochs=2.5, clutter=0, gates=False, validation=0.02)
PICTURES_A_CLASS = 150
CLUTTER_A_CATEGORY = 1500
TEST_PICTURES = {"clean": None, "overlaid": 2000}


def run(dataset: Dataset, backbone: Path, count: int, seed: int, folder: Path) -> dict[str, float]:
    chosen = np.random.default_rng(seed).permutation(len(dataset.categories))[:count]
    recipe = Recipe(backbone=str(backbone), gate_pictures=CLUTTER_A_CATEGORY * count, gate_epochs=1, seed=seed)
    return measure(keeping(dataset, dataset.membership[chosen].any(0)), recipe, TEST_PICTURES, folder)


def pretrained(dataset: Dataset, seed: int, folder: Path) -> dict[str, float]:
    recipe = Recipe(per_class=20, validation=0.01, seed=seed)
    return measure(dataset, recipe, {"clean": 1000, "overlaid": 1000}, folder)


def main(data: str, results: str, *parts: str) -> None:
    dataset, backbone = load_dataset(data), Path(results) / "cifar100-backbone"
    if not parts or "small" in parts:
        if not backbone.exists():
            fit(dataset, backbone, BACKBONE)
        fewer = dataset.split_validation(PICTURES_A_CLASS * len(dataset.classes) / len(dataset.train))[1]
        for count in COUNTS:
            report(f"cifar100-{count}", Path(results), partial(run, replace(dataset, train=fewer), backbone, count))
    if not parts or "pretrained" in parts:
        report("cifar100-pretrained", Path(results), partial(pretrained, dataset))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) >= 3 else __doc__)
