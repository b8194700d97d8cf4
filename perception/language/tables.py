"""Reads a table of captions, or of questions and answers, with a row for each."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np

from exgate.errors import InputError, Location
from exgate.perception.data.layouts.label_table import locate
from exgate.perception.data.listing import split_named
from exgate.perception.data.splits import PictureFile
from exgate.perception.data.tables import COLUMNS, Columns, Row, read_table, tidy
from exgate.perception.language.words import split_words

Item = TypeVar("Item")

TEXT_COLUMNS: Columns = {
    "image": (*COLUMNS["image"], "image_name"),
    "caption": ("caption", "captions", "description", "sentence", "text", "comment"),
    "question": ("question", "questions"),
    "answer": ("answer", "answers"),
    "split": COLUMNS["split"],
}
MOST_WORDS = 200  # of one caption or question
FOLDS = 5
BETWEEN_ANSWERS = re.compile(r";|(?<!\d),|,(?!\d)")  # a comma between digits belongs to a number


@dataclass(frozen=True)
class Text:
    """A caption, or a question with its right answers."""

    words: tuple[str, ...]
    answers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Example:
    """A picture and all that is written about it."""

    file: PictureFile
    fingerprint: int
    split: str
    texts: list[Text] = field(default_factory=list)


def read_captions(data: str | os.PathLike[str], images: str | os.PathLike[str] | None = None) -> list[Example]:
    """`data` is the table, or a folder with a captions.csv. Pictures are in `images`, beside it, or in images/."""
    return _read(Path(data).expanduser(), images, "caption")


def read_questions(data: str | os.PathLike[str], images: str | os.PathLike[str] | None = None) -> list[Example]:
    """As `read_captions`, for a questions.csv. Commas part several answers to one question."""
    return _read(Path(data).expanduser(), images, "question", "answer")


def in_split(examples: Sequence[Example], split: str) -> list[Example]:
    return [example for example in examples if example.split == split]


def held_out(examples: Sequence[Example], seed: int, fold: int = 0) -> list[bool]:
    """Which of the train and val pictures are for validation: the val split, or else one of `FOLDS` random parts."""
    if (count := len(in_split(examples, "train"))) < FOLDS:
        raise InputError(f"training needs at least {FOLDS} pictures outside the val and test splits, not {count}.")
    if count < len(examples):
        return [example.split == "val" for example in examples]
    return [bool(place % FOLDS == fold % FOLDS) for place in np.random.default_rng(seed).permutation(count)]


def to_measure(examples: Sequence[Example], split: str | None, trained_on: Sequence[int]) -> tuple[str, list[Example]]:
    """The split's name and its pictures. Those that the model was trained on count only when `train` is asked for."""
    splits = {example.split for example in examples}
    split = split or next((name for name in ("test", "val") if name in splits), "all")
    chosen = list(examples) if split == "all" else in_split(examples, split)
    if not chosen:
        raise InputError(f"the table has no {split} split. It has: {', '.join(sorted(splits))}.")
    seen = set() if split == "train" else set(trained_on)
    if not (fresh := [example for example in chosen if example.fingerprint not in seen]):
        raise InputError("the model was trained on all these pictures. Give others, or ask for `--split train`.")
    return split, fresh


def shuffled(items: Sequence[Item]) -> list[Item]:
    """Each in another's place, the same way every time."""
    order = np.random.default_rng(0).permutation(len(items))
    return [items[other] for other in np.roll(order, 1)[order.argsort()]]


def _read(path: Path, images: str | os.PathLike[str] | None, *columns: str) -> list[Example]:
    path = path / f"{columns[0]}s.csv" if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"no such table of {columns[0]}s.", Location(str(path)))
    folders = [path.parent, path.parent / "images"] if images is None else [Path(images).expanduser()]
    known = {column: TEXT_COLUMNS[column] for column in ("image", "split", *columns)}
    by_name: dict[str, Example] = {}
    by_content: dict[int, Example] = {}
    for row in read_table(path, "image", *columns, known=known):
        if missing := [column for column, cell in row.cells.items() if not cell]:
            raise InputError(f"this row has no {missing[0]}. Fill it in, or remove the row.", row.where)
        if (split := split_named(row.cells.get("split", "train"))) is None:
            raise InputError(f"'{row.cells['split']}' is not a split. Write train, val or test.", row.where)
        if (name := row.cells["image"]) not in by_name:
            file = locate(name, folders, row.where)
            content = file.fingerprint()
            by_name[name] = by_content.setdefault(content, Example(file, content, split))
        example = by_name[name]
        if example.split != split:
            raise InputError(
                f"this {split} picture is also in the {example.split} split, as {example.file.path.name}. "
                "Keep each picture in one split only.",
                row.where,
            )
        example.texts.append(_text(row, columns[0]))
    if not by_content:
        raise InputError(f"this table has no {columns[0]}s under its header.", Location(str(path)))
    return sorted(by_content.values(), key=lambda example: example.file.path)


def _text(row: Row, column: str) -> Text:
    words = split_words(row.cells[column])
    if not 0 < len(words) <= MOST_WORDS:
        raise InputError(f"a {column} has 1 to {MOST_WORDS} words, and this one has {len(words)}.", row.where)
    parts = BETWEEN_ANSWERS.split(row.cells.get("answer", ""))
    answers = dict.fromkeys(answer for part in parts if (answer := tidy(part).lower().rstrip(".")))
    if "answer" in row.cells and not answers:
        raise InputError("this row has no answer. Fill it in, or remove the row.", row.where)
    return Text(tuple(words), tuple(answers))
