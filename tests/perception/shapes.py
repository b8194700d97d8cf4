"""A data set that a small CNN learns in seconds, and a model of it that tests share."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from exgate.perception import Recipe, fit

SIDE = 16
COLOURS = {
    "red": (230, 30, 30),
    "orange": (240, 150, 20),
    "blue": (30, 40, 230),
    "cyan": (20, 210, 230),
    "background": None,
}
CATEGORIES = {"cool": ("blue", "cyan"), "warm": ("orange", "red")}
QUICK = {"backbone": "small-cnn", "side": SIDE, "epochs": 1, "gate_pictures": 32}


def draw(name, random, colour=None):
    """A disc of the class's colour on grey noise."""
    picture = Image.fromarray(random.integers(90, 150, (SIDE, SIDE, 3), dtype=np.uint8))
    if colour := colour or COLOURS[name]:
        left, top = random.integers(1, 6, size=2).tolist()
        ImageDraw.Draw(picture).ellipse((left, top, left + 9, top + 9), colour)
    return np.asarray(picture)


def write_folders(root, count=10, *, categories=True, names=tuple(COLOURS)):
    """root/CLASS/N.png, with a category file."""
    random = np.random.default_rng(0)
    for name in names:
        (root / name).mkdir(parents=True)
        for number in range(count):
            Image.fromarray(draw(name, random)).save(root / name / f"{number}.png")
    if categories:
        (root / "categories.yaml").write_text("cool: [blue, cyan]\nwarm: [red, orange]\n")
    return root


def shapes_model(tmp_path_factory):
    """The folder of a trained model. Copy it before changing it."""
    return _trained_in(tmp_path_factory.getbasetemp() / "shapes")


@cache
def _trained_in(root):
    fit(write_folders(root / "pictures", 100), root / "model", Recipe(**QUICK | {"epochs": 6, "gate_pictures": 200}))
    return root / "model"
