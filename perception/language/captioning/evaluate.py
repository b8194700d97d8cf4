"""Measures a captioner on a table of captions."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from exgate.perception.data.annotations import to_measure
from exgate.perception.evaluation.metrics import Estimate, bootstrap
from exgate.perception.language.captioning.captioner import BATCH, BEAMS, Caption, Captioner
from exgate.perception.language.captioning.metrics import bleu, bleu_counts, cider
from exgate.perception.language.features.store import Store
from exgate.perception.language.tables import Example, shuffled


@dataclass(frozen=True)
class Scores:
    """Each with its 95% interval over pictures."""

    bleu1: Estimate
    bleu2: Estimate
    bleu3: Estimate
    bleu4: Estimate
    cider: Estimate


@dataclass(frozen=True)
class Report:
    split: str
    pictures: int
    scores: Scores
    shuffled: Scores
    """When each picture gets the caption of another."""
    captions: dict[str, str] = field(repr=False)


def evaluate(
    captioner: Captioner,
    examples: Sequence[Example],
    *,
    split: str | None = None,
    beams: int = BEAMS,
    cache: str | os.PathLike[str] | None = None,
    progress: Callable[[str, int, int], None] = lambda stage, done, total: None,
) -> Report:
    """By default on the test split, or else the val split, or else all pictures."""
    split, chosen = to_measure(examples, split, captioner.card.trained_on)
    store = Store(captioner.encoder, captioner.card.recipe.grid, cache)
    captions: list[Caption] = []
    for start in range(0, len(chosen), BATCH):
        captions += captioner.decode(store.grids(chosen[start : start + BATCH]).astype(np.float32), beams=beams)
        progress("scoring", len(captions), len(chosen))
    texts = {str(example.file): caption.text for example, caption in zip(chosen, captions, strict=True)}
    return Report(split, len(chosen), score(captions, chosen), score(shuffled(captions), chosen), texts)


def score(captions: Sequence[Caption], examples: Sequence[Example]) -> Scores:
    said, references = [caption.words for caption in captions], [[text.words for text in one.texts] for one in examples]
    counts, ciders = np.array(list(map(bleu_counts, said, references))), cider(said, references)
    return Scores(
        *bootstrap(
            lambda weights: np.append(bleu(counts * weights[:, None]), np.average(ciders, weights=weights)),
            np.arange(len(examples)),
        )
    )
