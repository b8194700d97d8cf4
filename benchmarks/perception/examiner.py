"""Gives a CIFAR-10 model an examiner, and measures it, with and without, on classes that had no part in that.

Usage: python -m benchmarks.perception.examiner MODEL CIFAR10 CIFAR100 CALTECH OUT

The two models go in OUT/examiner and OUT/alone. One class of each CIFAR-100 category is kept for the test. Our copy of
CIFAR-100 is recompressed, and an examiner readily learns to tell two sets apart by that. So it meets half of each
recompressed once more, and is also measured on recompressed targets and on Caltech pictures, which show no compression.
"""

import io
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from benchmarks.perception.caltech import keeping
from exgate.perception import Perception, Recipe, read_card
from exgate.perception.data.datasets import Dataset, load_dataset
from exgate.perception.evaluation.metrics import proportion
from exgate.perception.networks.cued import load_backbone, load_gated
from exgate.perception.runtime.card import Card
from exgate.perception.runtime.folder import CARD_FILE, CHECKSUMS_FILE, EXAMINER_FILE, find_model
from exgate.perception.runtime.resize import prepare
from exgate.perception.training.fit import Fitting
from exgate.perception.training.loop import no_progress
from exgate.perception.training.staged import Staged
from exgate.perception.training.workspace import Workspace

# The defaults of the model with an examiner, which stops most false alarms by itself.
RATES = {"strangers": 0.08, "false_alarms": 0.05}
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


def recalibrated(model: Path, dataset: Dataset, work: Path, others: Dataset | None = None) -> Card:
    """The card that `fit` would give the model's trained network. An examiner is left in `work`."""
    card = read_card(model)
    choices = {name: value for name, value in card.training["recipe"].items() if name not in RATES}
    recipe = Recipe(backbone=card.network.backbone, **choices)
    gated = load_gated(model, card).to(memory_format=torch.channels_last)
    if others:
        others = replace(others, train=replace(others.train, pictures=half_recompressed(others.train.pictures)))
    work.mkdir(parents=True, exist_ok=True)
    backbone = load_backbone(str(model), None)
    fitting = Fitting(dataset, recipe, backbone, gated.model, Workspace(work, no_progress), others)
    train, validation = fitting.read_pictures()
    train = replace(train, pictures=half_recompressed(train.pictures)) if others else train
    familiarity = fitting.meet_strangers(card.categories, train, validation)
    staged = Staged(gated, torch.tensor(validation.pictures[:2]), fitting.workspace)
    return fitting.calibrate(staged, card.categories, validation, familiarity)


def measure(name: str, eyes: Perception, known: Dataset, strangers: dict[str, np.ndarray]) -> None:
    def seen(pictures: np.ndarray) -> np.ndarray:
        return eyes.decide(eyes.scores(pictures, list(eyes.categories))).seen

    test = known.test.take(slice(0, None, 4))
    present, clean = known.membership.T[test.labels], seen(test.pictures)
    figures = {
        "targets seen": clean[present],
        **{f"{name} seen": clean[present[:, at], at] for at, name in enumerate(eyes.categories)},
        "false alarms": clean[~present],
        "recompressed targets seen": seen(recompressed(test.pictures))[present],
    } | {f"{kind} seen under any cue": seen(pictures).any(1) for kind, pictures in strangers.items()}
    print(name)
    for figure, flags in figures.items():
        share = proportion(flags)
        print(f"  {figure:<46}{share.value:6.1%} ({share.low:.1%}, {share.high:.1%}) of {len(flags)}", flush=True)


def main(model: str, cifar10: str, cifar100: str, caltech: str, out: str) -> None:
    source, known, hundred, large = find_model(model), *map(load_dataset, (cifar10, cifar100, caltech))
    tested = kept_for_the_test(hundred)
    unlike = keeping(large, np.array([name not in CALTECH_LOOK_ALIKES for name in large.classes])).test.pictures
    strangers = {
        "CIFAR-100 strangers": keeping(hundred, tested).test.pictures,
        "Caltech strangers": np.stack([prepare(picture, 32) for picture in unlike]),
    }
    for name, others in (("examiner", keeping(hundred, ~tested)), ("alone", None)):
        folder, work = Path(out, name), Path(out, f"{name}.unfinished")
        if not folder.exists():
            card = recalibrated(source, known, work, others)
            if others:
                card = card.model_copy(update={"calibration": card.calibration.model_copy(update=RATES)})
            shutil.copytree(source, folder, ignore=shutil.ignore_patterns(EXAMINER_FILE, CHECKSUMS_FILE))
            (folder / CARD_FILE).write_text(card.model_dump_json(indent=1) + "\n", encoding="utf-8")
            if others:
                shutil.copy(work / EXAMINER_FILE, folder)
        measure(name, Perception.load(folder, threads=torch.get_num_threads()), known, strangers)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 6 else __doc__)
