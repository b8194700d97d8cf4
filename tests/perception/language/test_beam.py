import itertools

import numpy as np
import pytest

from exgate.perception.language.captioning.beam import beam_search
from exgate.perception.language.words import EDGE

WORDS, LONGEST = (2, 3, 4), 4


def tables(count):
    """For each picture, the log probability of a word after the two before it."""
    odds = np.random.default_rng(0).normal(0, 2, (count, 5, 5, 5))
    odds[..., EDGE] -= 1
    return (odds - np.log(np.exp(odds).sum(-1, keepdims=True))).astype(np.float32)


def step(scene, words, states):
    """The state is the word before the last. It looks at the cell with the last word's number."""
    chances = scene[0][np.arange(len(words))[:, None], states[0], words]
    return chances, np.eye(5)[words], words


def search(table, beams):
    return beam_search(step, [table], [np.zeros(len(table), int)], beams, LONGEST, 0)


def likelihood(table, words):
    chain = (EDGE, EDGE, *words, EDGE)
    return sum(table[chain[at : at + 3]] for at in range(len(words) + 1))


def test_a_wide_beam_finds_the_likeliest_sentence_of_all():
    everything = [words for length in range(LONGEST) for words in itertools.product(WORDS, repeat=length + 1)]
    for table, found in zip(tables(30), search(tables(30), 81), strict=True):
        best = max(everything, key=lambda words: likelihood(table, words))
        assert tuple(found.words) == best
        assert found.likelihood == pytest.approx(likelihood(table, best), abs=1e-4)
        assert found.attention.argmax(1).tolist() == [EDGE, *best[:-1]]


def test_an_unlikely_early_end_does_not_cut_a_sentence_short():
    """Stopping at once is likelier than any one of the many ways to go on, but it is not among the beams."""
    table = np.broadcast_to(np.log(np.float32([0.09, 0.01, 0.3, 0.3, 0.3])), (1, 5, 5, 5))
    assert len(search(table, 2)[0].words) == LONGEST


def test_a_picture_gets_the_same_sentence_in_a_batch_as_alone():
    together = [one.words.tolist() for one in search(tables(30), 2)]
    assert together == [search(table[None], 2)[0].words.tolist() for table in tables(30)]
    assert len(set(map(len, together))) > 2
