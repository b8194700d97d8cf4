"""Beam search over many pictures at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from exgate.perception.language.words import EDGE, UNKNOWN
from exgate.perception.runtime.signals import Floats

Step = Callable[[Sequence[Floats], NDArray[np.int64], Sequence[Floats]], Sequence[Floats]]
"""From the scene (n, ...), the last words (n, beams) and the states (n, beams, ...), to the next word's log
probabilities, the attention and the next states."""


@dataclass(frozen=True)
class Sentence:
    words: NDArray[np.int64]
    likelihood: float
    """The log probability of the words and the closing edge."""
    attention: Floats
    """(words, cells)."""


def beam_search(
    step: Step, scene: Sequence[Floats], states: Sequence[Floats], beams: int, longest: int, bonus: float
) -> list[Sentence]:
    """For each picture, the finished sentence with the highest log probability plus `bonus` for each word.

    states: each (n, ...). A picture leaves the batch once a finished sentence beats all that it has under way.
    """
    count = len(scene[0])
    live, states = np.arange(count), [state[:, None] for state in states]
    words, scores = np.full((count, 1), EDGE, np.int64), np.zeros((count, 1), np.float32)
    best, ends = np.full(count, -np.inf, np.float32), np.zeros((count, 2), np.intp)
    trail = []
    for place in range(longest + 1):
        chances, attention, *states = step(scene, words, states)
        rows, totals = np.arange(len(live))[:, None], scores[..., None] + chances
        closed = totals[..., EDGE].copy()
        totals[..., [EDGE, UNKNOWN]] = -np.inf
        flat = totals.reshape(len(live), -1)
        picks = _top(flat, beams)
        scores = flat[rows, picks]
        if place:
            # An end must earn a place in the beam like any word, or an unlikely early one beats every full sentence.
            better = (closed.max(1) > best[live]) & ((closed.max(1) >= scores[:, -1]) | (place == longest))
            best[live[better]] = closed.max(1)[better]
            ends[live[better], 0], ends[live[better], 1] = place, closed.argmax(1)[better]
        scores += np.float32(bonus)
        parents, words = np.divmod(picks, chances.shape[-1])
        trail.append((live, parents, words, attention))
        if not (going := scores.max(1) > best[live]).any():
            break
        states = [state[rows[going], parents[going]] for state in states]
        if not going.all():
            live, words, scores, scene = live[going], words[going], scores[going], [part[going] for part in scene]
    finals = enumerate(zip(ends.tolist(), best.tolist(), strict=True))
    return [
        _trace_back(trail, picture, length, beam, score - bonus * length) for picture, ((length, beam), score) in finals
    ]


def _top(values: Floats, count: int) -> NDArray[np.int64]:
    """The columns of each row's largest values. For a few, repeated maxima beat a partition several times over."""
    rows, left = np.arange(len(values)), values.copy()
    picks = np.empty((len(values), count), np.int64)
    for rank in range(count):
        picks[:, rank] = left.argmax(1)
        left[rows, picks[:, rank]] = -np.inf
    return picks


def _trace_back(
    trail: Sequence[Sequence[NDArray[np.generic]]], picture: int, length: int, beam: int, likelihood: float
) -> Sentence:
    words, looks = [], []
    for live, parents, chosen, attention in reversed(trail[:length]):
        row = live.searchsorted(picture)
        words.append(chosen[row, beam])
        beam = parents[row, beam]
        looks.append(attention[row, beam])
    return Sentence(np.array(words[::-1]), likelihood, np.array(looks[::-1]))
