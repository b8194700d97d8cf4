"""Reads a table of captions, or of questions and answers, with a row for each."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from exgate.errors import InputError, Location
from exgate.perception.data.annotations import find_table, in_split, split_of
from exgate.perception.data.layouts.label_table import locate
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
    return _read(data, images, "caption")


def read_questions(data: str | os.PathLike[str], images: str | os.PathLike[str] | None = None) -> list[Example]:
    """As `read_captions`, for a questions.csv. Commas part several answers to one question."""
    return _read(data, images, "question", "answer")


def held_out(examples: Sequence[Example], seed: int, fold: int = 0) -> list[bool]:
    """Which of the train and val pictures are for validation: the val split, or else one of `FOLDS` random parts."""
    if (count := len(in_split(examples, "train"))) < FOLDS:
        raise InputError(f"training needs at least {FOLDS} pictures outside the val and test splits, not {count}.")
    if count < len(examples):
        return [example.split == "val" for example in examples]
    return [bool(place % FOLDS == fold % FOLDS) for place in np.random.default_rng(seed).permutation(count)]


def shuffled(items: Sequence[Item]) -> list[Item]:
    """Each in another's place, the same way every time."""
    order = np.random.default_rng(0).permutation(len(items))
    return [items[other] for other in np.roll(order, 1)[order.argsort()]]


def _read(data: str | os.PathLike[str], images: str | os.PathLike[str] | None, *columns: str) -> list[Example]:
    path, folders = find_table(data, images, f"{columns[0]}s")
    known = {column: TEXT_COLUMNS[column] for column in ("image", "split", *columns)}
    by_name: dict[str, Example] = {}
    by_content: dict[int, Example] = {}
    for row in read_table(path, "image", *columns, known=known):
        if missing := [column for column, cell in row.cells.items() if not cell]:
            raise InputError(f"this row has no {missing[0]}. Fill it in, or remove the row.", row.where)
        split = split_of(row)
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
