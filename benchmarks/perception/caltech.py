"""The default recipe on the Caltech subset: accuracy, never-trained classes, and the gain from gates.

Usage: python -m benchmarks.perception.caltech DATA RESULTS [PART...], with the parts gates and strangers.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.perception.gating import measure, report
from exgate.perception import Recipe
from exgate.perception.data.datasets import Dataset, load_dataset

TEST_PICTURES = {"clean": None, "overlaid": 900}
CLEAN_ONLY = {"gates": False, "clutter": 0, "gate_layers": ["backbone"]}


def keeping(dataset: Dataset, kept: np.ndarray) -> Dataset:
    """Only the classes marked in `kept`."""
    number, classes = np.cumsum(kept) - 1, tuple(np.array(dataset.classes)[kept].tolist())
    splits = (split.take(kept[split.labels]) for split in (dataset.train, dataset.test))
    categories = {name: tuple(one for one in ones if one in classes) for name, ones in dataset.categories.items()}
    return Dataset(
        classes,
        {name: ones for name, ones in categories.items() if ones},
        *(replace(split, labels=number[split.labels]) for split in splits),
    )


def main(data: str, results: str, *parts: str) -> None:
    dataset = load_dataset(data)

    def gates(seed: int, folder: Path) -> dict[str, float]:
        return measure(dataset, Recipe(seed=seed), TEST_PICTURES, folder)

    def strangers(seed: int, folder: Path) -> dict[str, float]:
        """Each seed leaves out another quarter of the classes."""
        known = keeping(dataset, np.random.default_rng(0).permutation(len(dataset.classes)) % 4 != seed)
        return measure(known, Recipe(seed=seed, **CLEAN_ONLY), {"clean": None}, folder, tested_on=dataset)

    for part in (gates, strangers):
        if not parts or part.__name__ in parts:
            report(f"caltech-{part.__name__}", Path(results), part)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
