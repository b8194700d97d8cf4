"""BLEU and CIDEr-D for captions that are already cut into words."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Words = Sequence[str]
ORDERS = (1, 2, 3, 4)
LENGTH_SPREAD = 6.0  # words; of CIDEr-D's penalty on a difference in length


def bleu_counts(caption: Words, references: Sequence[Words]) -> list[int]:
    """Its length, the nearest length of a reference, the matches of each order, and the n-grams of each order."""
    nearest = min(map(len, references), key=lambda length: (abs(length - len(caption)), length))
    matches = []
    for order in ORDERS:
        allowed: Counter[tuple[str, ...]] = Counter()
        for reference in references:
            allowed |= _grams(reference, order)
        matches.append((_grams(caption, order) & allowed).total())
    return [len(caption), nearest, *matches, *(max(0, len(caption) - order + 1) for order in ORDERS)]


def bleu(counts: NDArray[Any]) -> NDArray[np.float64]:
    """Corpus BLEU-1 to BLEU-4 from 0 to 100, with the brevity penalty and no smoothing. counts: (captions, 10)."""
    length, nearest, *totals = counts.sum(0)
    precisions = np.divide(totals[: len(ORDERS)], np.maximum(totals[len(ORDERS) :], 1))
    brevity = math.exp(min(0, 1 - nearest / max(length, 1)))
    return np.asarray(100 * brevity * precisions.cumprod() ** (1 / np.array(ORDERS)))


def cider(captions: Sequence[Words], references: Sequence[Sequence[Words]]) -> NDArray[np.float64]:
    """Each caption's CIDEr-D. An n-gram weighs less the more of these pictures have it in a reference."""
    scores = np.zeros(len(captions))
    for order in ORDERS:
        grams = [[_grams(reference, order) for reference in own] for own in references]
        pictures = Counter(gram for own in grams for gram in set().union(*own))
        for row, caption in enumerate(captions):
            mine = _weighted(_grams(caption, order), pictures, len(captions))
            for reference, counts in zip(references[row], grams[row], strict=True):
                theirs = _weighted(counts, pictures, len(captions))
                overlap = sum(min(mine[gram], theirs[gram]) * theirs[gram] for gram in mine.keys() & theirs.keys())
                cosine = overlap / (math.hypot(*mine.values()) * math.hypot(*theirs.values()) or 1)
                penalty = math.exp(-((len(caption) - len(reference)) ** 2) / (2 * LENGTH_SPREAD**2))
                scores[row] += 10 * cosine * penalty / len(grams[row]) / len(ORDERS)
    return scores


def _weighted(
    counts: Counter[tuple[str, ...]], pictures: Counter[tuple[str, ...]], total: int
) -> dict[tuple[str, ...], float]:
    return {gram: count * math.log(total / max(1, pictures[gram])) for gram, count in counts.items()}


def _grams(words: Words, order: int) -> Counter[tuple[str, ...]]:
    return Counter(zip(*(words[start:] for start in range(order)), strict=False))
