"""Trains the saliency architectures on OSIE, and scores them on its test split.

python -m benchmarks.perception.saliency $EXGATE_DATA/osie WORK [NAME ...]

Models that WORK holds already are kept. To ship `osie`, copy its model.json and model.onnx to
perception/models/saliency/osie.
"""

import sys
from pathlib import Path

import numpy as np

from exgate.perception.saliency import Saliency
from exgate.perception.saliency.card import Recipe
from exgate.perception.saliency.evaluation.evaluate import evaluate
from exgate.perception.saliency.evaluation.table import format_report
from exgate.perception.saliency.fixations import read_fixations

DINOV2 = {"backbone": "timm/vit_small_patch14_reg4_dinov2.lvd142m", "layers": 10, "side": 336, "flip": False}
RECIPES = {
    "deepgaze": Recipe(architecture="deepgaze", flip=False, epochs=4),
    "salicon": Recipe(architecture="salicon", flip=False, epochs=3),
    "deepfix": Recipe(architecture="deepfix", flip=False, epochs=4),
    "mrcnn": Recipe(architecture="mrcnn", flip=False, epochs=3),
    "frozen": Recipe(layers=12),
    "osie": Recipe(layers=12, tuned=2),
    "dinov2": Recipe(**DINOV2),
}
AVERAGED = ("osie", "dinov2")


class Remembered(Saliency):
    """Keeps its last map, so that an average need not compute it again."""

    def map(self, frame, size=None):
        self.last = super().map(frame, size)
        return self.last


class Average:
    """Comes after its members in a comparison."""

    def __init__(self, members):
        self.members = members

    def map(self, frame, size=None):
        return np.mean([member.last for member in self.members], 0)


def main(data, work, *names):
    table, work, models = read_fixations(data), Path(work), {}
    for name in names or RECIPES:
        if not (work / name).exists():
            from exgate.perception.saliency import fit_saliency

            fit_saliency(table, work / name, RECIPES[name], cache=work / "cache")
        models[name] = Remembered.load(work / name, threads=1)
        print(f"{name}: validation {models[name].card.validation}", flush=True)
    if set(AVERAGED) <= models.keys():
        models["average"] = Average([models[name] for name in AVERAGED])
    print(format_report(evaluate(models, table, split="test")))


if __name__ == "__main__":
    main(*sys.argv[1:])
