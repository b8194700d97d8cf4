"""How many targets and how many strangers CIFAR-10 models see.

Usage: python -m benchmarks.perception.cifar10 CIFAR10 CIFAR100 CALTECH OUT [MODEL...]

A MODEL is `default`, a default fit; `cifar10`, the shipped model; `examined`, its small CNN given an examiner afresh;
or `alone`, that CNN with none. Those that are made are kept in OUT.

One class of each CIFAR-100 category is kept for the test. Our copy of CIFAR-100 is recompressed, and an examiner
readily learns to tell two sets apart by that. So it meets half of each recompressed once more, and is also measured on
recompressed targets and on Caltech pictures, which show no compression.
"""

import io
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from benchmarks.perception.caltech import keeping
from exgate.perception import Perception, Recipe, fit, read_card
from exgate.perception.data.datasets import Dataset, load_dataset
from exgate.perception.evaluation.metrics import proportion
from exgate.perception.networks.loading import load_backbone, load_gated
from exgate.perception.runtime.folder import find_model
from exgate.perception.runtime.resize import prepare
from exgate.perception.training.finishing import finish
from exgate.perception.training.learning import Learning
from exgate.perception.training.loop import no_progress
from exgate.perception.training.workspace import open_workspace

SHIPPED = "cifar10"
STRANGERS = 0.04  # the shipped rate: about the least at which four in five held-out targets are seen
ROWS, COLUMNS = 25, 40  # pictures in a sheet
# These are CIFAR-10's own airplanes, automobiles, ships, dogs and birds.
CALTECH_LOOK_ALIKES = {
    "airplanes",
    "car_side",
    "ferry",
    "ketch",
    "dalmatian",
    "emu",
    "flamingo",
    "ibis",
    "pigeon",
    "rooster",
}


def recompressed(pictures: np.ndarray, speed: int = 6) -> np.ndarray:
    """AVIF at quality 80, about 36 dB."""
    count, side = pictures.shape[:2]
    sheets = np.resize(pictures, (-(-count // (ROWS * COLUMNS)), ROWS, COLUMNS, side, side, 3)).swapaxes(2, 3)
    for sheet in sheets:
        image = Image.fromarray(sheet.reshape(ROWS * side, COLUMNS * side, 3))
        image.save(file := io.BytesIO(), "AVIF", quality=80, subsampling="4:4:4", speed=speed, max_threads=1)
        sheet[:] = np.reshape(Image.open(file), sheet.shape)
    return sheets.swapaxes(2, 3).reshape(-1, side, side, 3)[:count]


def half_recompressed(pictures: np.ndarray) -> np.ndarray:
    mixed = np.array(pictures)
    mixed[::2] = recompressed(mixed[::2], speed=10)
    return mixed


def kept_for_the_test(dataset: Dataset) -> np.ndarray:
    """(classes,) flags."""
    random = np.random.default_rng(0)
    return np.isin(dataset.classes, [random.choice(members) for members in dataset.categories.values()])


def recalibrate(dataset: Dataset, out: Path, others: Dataset | None) -> None:
    """Finishes the shipped network again, as `fit` would."""
    card = read_card(SHIPPED)
    choices = {"strangers": STRANGERS if others else None, "false_alarms": Recipe().false_alarms}
    choices |= {"backbone": card.network.backbone, "int8": False, "merge_tokens": False}
    recipe = Recipe(**card.training["recipe"] | choices)
    gated = load_gated(find_model(SHIPPED), card).to(memory_format=torch.channels_last)
    with open_workspace(out.resolve(), "again", no_progress) as workspace:
        learning = Learning(dataset, recipe, load_backbone(SHIPPED, None), gated.model, workspace)
        if others:
            others = replace(others, train=replace(others.train, pictures=half_recompressed(others.train.pictures)))
            learning.train.pictures[:] = half_recompressed(learning.train.pictures)
        finish(learning, gated, out, others)


def measure(name: str, eyes: Perception, known: Dataset, strangers: dict[str, np.ndarray]) -> None:
    def seen(pictures: np.ndarray) -> np.ndarray:
        prepared = np.stack(list(map(eyes.prepare, pictures)))
        return eyes.decide(eyes.scores(prepared, list(eyes.categories), gates=bool(eyes.gains()))).seen

    test = known.test.take(slice(0, None, 4))
    present, clean = known.membership.T[test.labels], seen(test.pictures)
    figures = {
        "targets seen": clean[present],
        **{f"{name} seen": clean[present[:, at], at] for at, name in enumerate(eyes.categories)},
        "false alarms": clean[~present],
    } | {f"{kind} seen under any cue": seen(pictures).any(1) for kind, pictures in strangers.items()}
    if eyes.card.calibration.familiarity.needs_examiner:
        figures["recompressed targets seen"] = seen(recompressed(test.pictures))[present]
    print(f"{name}, with strangers at {eyes.card.calibration.strangers}")
    for figure, flags in figures.items():
        share = proportion(flags)
        print(f"  {figure:<46}{share.value:6.1%} ({share.low:.1%}, {share.high:.1%}) of {len(flags)}", flush=True)


def main(cifar10: str, cifar100: str, caltech: str, out: str, *models: str) -> None:
    known, hundred, large = map(load_dataset, (cifar10, cifar100, caltech))
    tested = kept_for_the_test(hundred)
    unlike = keeping(large, np.array([name not in CALTECH_LOOK_ALIKES for name in large.classes])).test.pictures
    strangers = {
        "CIFAR-100 strangers": keeping(hundred, tested).test.pictures,
        "Caltech strangers": np.stack([prepare(picture, 32) for picture in unlike]),
    }
    for name in models or ("default", SHIPPED, "alone"):
        folder = find_model(name) if name == SHIPPED else Path(out, name)
        if name == "default" and not folder.exists():
            fit(known, folder)
        elif not folder.exists():
            recalibrate(known, folder, keeping(hundred, ~tested) if name == "examined" else None)
        measure(name, Perception.load(folder, threads=torch.get_num_threads()), known, strangers)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 4 else __doc__)
