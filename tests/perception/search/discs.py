"""Scenes of coloured discs, and a guide for them that tests share."""

import json
from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from exgate.perception import Lesson, fit_guide
from tests.perception.shapes import CATEGORIES, COLOURS, shapes_model

SIZE = (128, 96)
NAMES = [name for name, colour in COLOURS.items() if colour]
LESSON = {"steps": 120}


def scene(discs, seed=0):
    """discs: (class, left, top). Each is 12 pixels wide, in a box of 16."""
    picture = Image.fromarray(np.random.default_rng(seed).integers(90, 150, (*SIZE[::-1], 3), dtype=np.uint8))
    for name, left, top in discs:
        ImageDraw.Draw(picture).ellipse((left + 2, top + 2, left + 13, top + 13), COLOURS[name])
    return np.asarray(picture)


def write_scenes(root, count=50):
    """The same pictures as a COCO file with boxes, and as a table of labels alone."""
    random, images, boxes, rows = np.random.default_rng(0), [], [], ["path,class,category"]
    category = {name: own for own, names in CATEGORIES.items() for name in names}
    root.mkdir(parents=True)
    for number in range(count):
        slots = random.choice(12, 2, replace=False).tolist()
        discs = [
            (
                NAMES[random.integers(4)],
                slot % 4 * 32 + int(random.integers(16)),
                slot // 4 * 32 + int(random.integers(16)),
            )
            for slot in slots
        ]
        Image.fromarray(scene(discs, number)).save(root / f"{number}.bmp")
        images.append({"id": number, "file_name": f"{number}.bmp"})
        boxes += [{"image_id": number, "category_id": name, "bbox": [x, y, 16, 16]} for name, x, y in discs]
        rows += [f"{number}.bmp,{name},{category[name]}" for name, _, _ in discs]
    kinds = [{"id": name, "name": name, "supercategory": category[name]} for name in NAMES]
    (root / "boxes.json").write_text(json.dumps({"images": images, "annotations": boxes, "categories": kinds}))
    (root / "tags.csv").write_text("\n".join(rows))
    return root


def guided_model(tmp_path_factory):
    """The folder of a model with a guide. Its scenes are in `scenes` beside it."""
    return _taught_in(tmp_path_factory.getbasetemp() / "discs", shapes_model(tmp_path_factory))


@cache
def _taught_in(root, model):
    fit_guide(write_scenes(root / "scenes") / "boxes.json", root / "model", Lesson(**LESSON), model=model)
    return root / "model"
