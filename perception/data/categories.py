"""Reads which classes belong to which categories."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import yaml

from exgate.errors import InputError, Location, suggest
from exgate.perception.data import tables

FILE_NAMES = ("categories.yaml", "categories.yml", "categories.json", "categories.csv", "classes.csv")
MOST_PAIRS = 500_000  # aliases can multiply a short file
FORM = "Write one line a category, such as `tools: [hammer, saw]`."
CIFAR10 = {
    "vehicles": ("airplane", "automobile", "ship", "truck"),
    "animals": ("bird", "cat", "deer", "dog", "frog", "horse"),
}


class Pair(NamedTuple):
    category: str
    member: str
    where: Location | None


def find_category_file(folder: Path) -> Path | None:
    for path in (folder / name for name in FILE_NAMES):
        if path.is_file() and (path.name != "classes.csv" or tables.has_columns(path, "class", "category")):
            return path
    return None


def read_memberships(
    categories: str | os.PathLike[str] | Mapping[str, Sequence[str]], classes: Sequence[str]
) -> list[tuple[str, str]]:
    """(category, class) pairs from a YAML, JSON or CSV file, or from a mapping of categories to their classes."""
    known = set(classes)
    if isinstance(categories, Mapping):
        pairs = [
            Pair(category, name, None)
            for category, names in categories.items()
            for name in ([names] if isinstance(names, str) else names)
        ]
    else:
        pairs = _from_file(Path(categories).expanduser(), known)
    for pair in pairs:
        if pair.member not in known:
            raise InputError(f"the data has no class '{pair.member}'.{suggest(pair.member, known)}", pair.where)
    return [(pair.category, pair.member) for pair in pairs]


def paper_memberships(classes: Sequence[str]) -> list[tuple[str, str]]:
    """The paper's two categories when the classes are CIFAR-10's, and otherwise none."""
    pairs = [(category, name) for category, names in CIFAR10.items() for name in names]
    return pairs if sorted(classes) == sorted(name for _, name in pairs) else []


def _from_file(path: Path, known: set[str]) -> list[Pair]:
    if not path.is_file():
        raise InputError("no such category file.", Location(str(path)))
    if path.suffix.lower() in tables.SUFFIXES:
        pairs = [
            Pair(category, tables.tidy(row.cells["class"]), row.where)
            for row in tables.read_table(path, "class", "category")
            for category in row.categories()
        ]
    else:
        pairs = list(islice(_from_yaml(path), MOST_PAIRS + 1))
        if len(pairs) > MOST_PAIRS:
            raise InputError(f"the categories list more than {MOST_PAIRS:,} classes in all.", pairs[-1].where)
        if sum(pair.category in known for pair in pairs) > sum(pair.member in known for pair in pairs):
            pairs = [Pair(pair.member, pair.category, pair.where) for pair in pairs]  # written as `class: category`
    if not pairs:
        raise InputError("the file puts no class in a category.", Location(str(path)))
    return pairs


def _from_yaml(path: Path) -> Iterator[Pair]:
    """Reads nodes rather than values, so that a class `no` or `007` stays text and keeps its line."""
    text = tables.read_text(path)
    if path.suffix.lower() == ".json":
        text = text.replace("\t", " ")  # tab indentation is the one part of JSON that YAML forbids
    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = Location(str(path), mark.line + 1 if mark else 0)
        raise InputError(f"{getattr(error, 'problem', 'cannot read this as YAML')}. {FORM}", where) from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"this is not a list of categories. {FORM}", Location(str(path), 1))
    if len(root.value) == 1 and isinstance(root.value[0][1], yaml.MappingNode):
        root = root.value[0][1]  # everything stands under one heading, such as `categories:`
    for key, value in root.value:
        for item in value.value if isinstance(value, yaml.SequenceNode) else [value]:
            where = Location(str(path), item.start_mark.line + 1)
            if not all(isinstance(node, yaml.ScalarNode) and node.value.strip() for node in (key, item)):
                raise InputError(f"expected a name here. {FORM}", where)
            yield Pair(tables.tidy(key.value), tables.tidy(item.value), where)
