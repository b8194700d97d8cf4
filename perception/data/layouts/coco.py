"""COCO object annotations: each box is one picture, and supercategories are the categories."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from pydantic import AliasChoices, BaseModel, Field, FiniteFloat, ValidationError

from exgate.errors import InputError, Location
from exgate.perception.data.layouts.label_table import locate, split_in_name
from exgate.perception.data.listing import Entry, Listing, split_named
from exgate.perception.data.pictures import is_hidden, upright_size
from exgate.perception.data.splits import Crop, PictureFile
from exgate.perception.data.tables import read_text, tidy

MIN_SIDE = 8  # pixels; a smaller box shows nothing to learn from
FILE_NAMES = ("*instances*.json", "*annotations*.json", "*coco*.json")


class Scene(BaseModel):
    id: int | str
    file_name: str
    width: int | None = None
    height: int | None = None
    split: str | None = Field(None, validation_alias=AliasChoices("split", "coco_split"))


class Box(BaseModel):
    image_id: int | str
    category_id: int | str
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    iscrowd: bool | None = False


class Kind(BaseModel):
    id: int | str
    name: str
    supercategory: str | None = None


class Annotations(BaseModel):
    images: list[Scene]
    annotations: list[Box]
    categories: list[Kind]


def find_annotations(folder: Path) -> list[Path]:
    """The COCO files in a folder, in its annotations/, or in its train/ and test/."""
    places = [folder, folder / "annotations", *(path for path in folder.iterdir() if split_named(path.name))]
    found = {path for place in places for name in FILE_NAMES for path in place.glob(name)}
    return sorted(path for path in found if not is_hidden(path.name))


def read_coco(paths: list[Path]) -> Listing:
    splits = [split_in_name(path) or split_named(path.parent.name) for path in paths]
    if len(paths) > 1 and not all(splits):
        raise InputError(f"several files hold boxes: {', '.join(path.name for path in paths)}. Name the one to use.")
    entries: list[Entry] = []
    memberships = []
    boxes = 0
    for path, split in zip(paths, splits, strict=True):
        annotations = _parse(path)
        boxes += len(annotations.annotations)
        # A file named on its own is the whole data set, whatever its name says.
        entries += _crops(annotations, path, split if len(paths) > 1 else None)
        memberships += [
            (tidy(kind.supercategory), tidy(kind.name))
            for kind in annotations.categories
            if kind.supercategory and kind.supercategory.lower() != "none"
        ]
    if not entries:
        raise InputError(
            f"found no box of at least {MIN_SIDE} pixels a side. Boxes are [x, y, width, height] in pixels."
        )
    listing = replace(Listing.of(entries, memberships), long_tailed=True)
    if skipped := boxes - len(entries):
        listing.notes.append(f"Passed over {skipped:,} of {boxes:,} boxes: crowds, or under {MIN_SIDE} pixels a side.")
    return listing


def _parse(path: Path) -> Annotations:
    try:
        return Annotations.model_validate_json(read_text(path))
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"][:3]).lstrip(".")
        cause = f"{place}: {first['msg']}" if place else first["msg"]
        raise InputError(f"cannot read this as COCO boxes. {cause}.", Location(str(path))) from None


def _crops(annotations: Annotations, path: Path, split: str | None) -> list[Entry]:
    where = Location(str(path))
    scenes = {str(scene.id): scene for scene in annotations.images}
    names = {str(kind.id): tidy(kind.name) for kind in annotations.categories}
    if len(scenes) < len(annotations.images) or len(names) < len(annotations.categories):
        raise InputError("two images or two categories have the same id. Give each its own.", where)
    boxes = defaultdict(list)
    for number, box in enumerate(annotations.annotations):
        for key, value, known in (("image_id", box.image_id, scenes), ("category_id", box.category_id, names)):
            if str(value) not in known:
                raise InputError(f"annotations[{number}] has the {key} {value}, which the file does not define.", where)
        if not box.iscrowd:
            boxes[str(box.image_id)].append(box)

    named = path.stem.rpartition("_")[2]  # the pictures of instances_val2017.json are in val2017/
    above = path.absolute().parent.parent
    folders = [path.parent, path.parent / "images", path.parent / named]
    folders += [above / named, above / "images" / named, above / "images", above]
    entries = []
    for key, inside in boxes.items():
        scene = scenes[key]
        if (scene_split := split_named(scene.split or split or "train")) is None:
            raise InputError(f"'{scene.split}' is not a split. Write train, val or test.", where)
        file = locate(scene.file_name, folders, where)
        width, height = _checked_size(file, scene, where)
        content = file.fingerprint()
        for box in inside:
            x, y, across, down = box.bbox
            left, top = max(0, math.floor(x)), max(0, math.floor(y))
            right, bottom = math.ceil(min(width, x + across)), math.ceil(min(height, y + down))
            if min(right - left, bottom - top) >= MIN_SIDE:
                crop = Crop(file, content, (left, top, right, bottom))
                entries.append(Entry(crop, names[str(box.category_id)], scene_split))
    return entries


def _checked_size(file: PictureFile, scene: Scene, where: Location) -> tuple[int, int]:
    """The upright size of the scene. Boxes drawn on another size would cut out the wrong things."""
    height, width = upright_size(file.path)
    if (scene.width or width, scene.height or height) != (width, height):
        raise InputError(
            f"{file} is {width} x {height} pixels, but its boxes were drawn on {scene.width} x {scene.height}. "
            "Use the pictures that were annotated.",
            where,
        )
    return width, height
