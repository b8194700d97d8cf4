"""The default recipe on the Caltech subset: accuracy, never-trained classes, and the gain from gates.

Usage: python -m benchmarks.perception.caltech DATA RESULTS [PART...], with the parts gates, accuracy and strangers.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.perception.gating import measure, report
from exgate.perception import Recipe
from exgate.perception.data.datasets import Dataset, load_dataset
from exgate.perception.networks.classifier import Classifier

GATED_TEST_PICTURES = 600
BLOCKS, BLOCKS_BELOW_THE_GATES = 12, 9
CLEAN_ONLY = {"gates": False, "clutter": 0, "gate_layers": ["backbone"]}


class Memory:
    """Computes the first frozen blocks once for each picture, however many seeds and parts meet it."""

    def __init__(self, blocks: int) -> None:
        self.blocks = blocks
        self.outputs: dict[bytes, torch.Tensor] = {}

    def __call__(self, classifier: Classifier) -> None:
        *skipped, last = blocks = classifier.backbone.model.blocks[: self.blocks]
        steps = [block.forward for block in blocks]

        def recall(tokens: torch.Tensor) -> torch.Tensor:
            keys = [row.round(decimals=3).numpy().tobytes() for row in tokens.detach()[:, ::3, 0]]
            if not keys:
                return tokens
            if new := [row for row, key in enumerate(keys) if key not in self.outputs]:
                fresh = tokens[new].detach()
                with torch.no_grad():
                    for step in steps:
                        fresh = step(fresh)
                self.outputs.update(zip((keys[row] for row in new), fresh.half(), strict=True))
            return torch.stack([self.outputs[key] for key in keys]).float()

        last.forward = recall
        for block in skipped:
            block.forward = lambda tokens: tokens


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
    dataset, below, whole = load_dataset(data), Memory(BLOCKS_BELOW_THE_GATES), Memory(BLOCKS)

    def gates(seed: int, folder: Path) -> dict[str, float]:
        return measure(dataset, Recipe(seed=seed), GATED_TEST_PICTURES, folder, adapt=below)

    def accuracy(seed: int, folder: Path) -> dict[str, float]:
        return measure(dataset, Recipe(seed=seed, **CLEAN_ONLY), None, folder, adapt=whole)

    def strangers(seed: int, folder: Path) -> dict[str, float]:
        """Each seed leaves out another quarter of the classes."""
        known = keeping(dataset, np.random.default_rng(0).permutation(len(dataset.classes)) % 4 != seed)
        return measure(known, Recipe(seed=seed, **CLEAN_ONLY), None, folder, tested_on=dataset, adapt=whole)

    for part in (gates, accuracy, strangers):
        if not parts or part.__name__ in parts:
            report(f"caltech-{part.__name__}", Path(results), part)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
