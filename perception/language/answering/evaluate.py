"""Measures an answerer on the questions of a table that have one right answer."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from exgate.errors import InputError
from exgate.perception.data.annotations import to_measure
from exgate.perception.evaluation.metrics import Estimate, Flags, Integers, Reliability, bootstrap, proportion
from exgate.perception.language.answering.answerer import SURE, Answerer
from exgate.perception.language.features.store import Store
from exgate.perception.language.tables import Example, shuffled


@dataclass(frozen=True)
class Report:
    """Shares from 0 to 1, with 95% intervals."""

    split: str
    pictures: int
    questions: int
    left_out: int
    """Questions with several right answers."""
    accuracy: Estimate
    """Of the likeliest answer, with no `unknown` allowed."""
    shuffled: Estimate
    """The same, when each question is put to another picture."""
    known: Estimate
    """How often the answer is not `unknown`."""
    right_when_known: Estimate | None
    calibration_error: Estimate | None
    """The mean gap between confidence and accuracy, wherever a confidence is given."""
    right: tuple[bool, ...] = field(repr=False)


def evaluate(
    answerer: Answerer,
    examples: Sequence[Example],
    *,
    split: str | None = None,
    sure: float = SURE,
    cache: str | os.PathLike[str] | None = None,
    progress: Callable[[str, int, int], None] = lambda stage, done, total: None,
) -> Report:
    """By default on the test split, or else the val split, or else all pictures."""
    split, chosen = to_measure(examples, split, answerer.card.trained_on)
    store, answers = Store(answerer.encoder, answerer.card.recipe.grid, cache), np.array(answerer.card.answers)
    grids, rows = [], []
    for example in chosen:
        grids.append(store.grids([example])[0].astype(np.float32))
        progress("scoring", len(grids), len(chosen))
    for number, (example, grid, other) in enumerate(zip(chosen, grids, shuffled(grids), strict=True)):
        if texts := [text for text in example.texts if len(text.answers) == 1]:
            own, swapped = (answerer.odds(one, [text.words for text in texts]) for one in (grid, other))
            truth = np.array([text.answers[0] for text in texts])
            hits = (answers[odds.probabilities.argmax(1)] == truth for odds in (own, swapped))
            usable = [not answerer.objection(text.words, familiar=own.familiar) for text in texts]
            rows.append((np.full(len(texts), number), *hits, np.array(usable), own.probabilities.max(1)))
    if not rows:
        raise InputError(f"no question of the {split} split has a single right answer.")
    pictures, right, lucky, trusted, confidence = map(np.concatenate, zip(*rows, strict=True))
    known, gap = trusted & (confidence >= sure), None
    if trusted.any():
        [gap] = bootstrap(Reliability(confidence[trusted], right[trusted]).error, pictures[trusted])
    left_out = sum(len(example.texts) for example in chosen) - len(right)
    accuracy, by_luck, coverage = (_share(flags, pictures) for flags in (right, lucky, known))
    return Report(
        split,
        len(rows),
        len(right),
        left_out,
        accuracy,
        by_luck,
        coverage,
        proportion(right[known]),
        gap,
        tuple(right.tolist()),
    )


def _share(flags: Flags, pictures: Integers) -> Estimate:
    return bootstrap(lambda weights: float(np.average(flags, weights=weights)), pictures)[0]
