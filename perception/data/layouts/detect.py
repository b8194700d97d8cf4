"""Tells which layout a source has."""

from __future__ import annotations

from pathlib import Path

from exgate.errors import InputError, suggest
from exgate.perception.data import tables
from exgate.perception.data.layouts import arrays, cifar, coco, folders, label_table, torchvision_sets
from exgate.perception.data.listing import Listing
from exgate.perception.data.pictures import is_hidden


def read_source(path: Path) -> Listing:
    if path.is_dir():
        return _read_folder(path)
    if not path.exists():
        if torchvision_sets.is_name(str(path)):
            return torchvision_sets.read_named(str(path))
        beside = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
        nearest = suggest(path.name, [*beside, *torchvision_sets.NAMES])
        raise InputError(f"no such file or folder.{nearest if 'Did you mean' in nearest else ''}")
    suffix = path.suffix.lower()
    if suffix == ".npz":
        return arrays.read_npz(path)
    if suffix == ".json":
        return coco.read_coco([path])
    if suffix in tables.SUFFIXES:
        return label_table.read_label_tables([path])
    raise InputError("this is not a data set. Give a folder of classes, or a .csv, .npz or COCO .json file.")


def _read_folder(folder: Path) -> Listing:
    if batches := cifar.find_batches(folder):
        return cifar.read_batches(batches)
    if arrays.has_sheets(folder):
        return arrays.read_sheets(folder)
    files = sorted(path for path in folder.iterdir() if path.is_file() and not is_hidden(path.name))
    if labels := [path for path in files if label_table.is_label_table(path)]:
        return label_table.read_label_tables(labels)
    if annotations := coco.find_annotations(folder):
        return coco.read_coco(annotations)
    return folders.read_folders(folder)
