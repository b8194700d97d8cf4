"""What a captioner minimises: each word's surprise, and the terms that train soft or hard attention."""

from typing import NamedTuple

import torch
from torch import Tensor

from exgate.perception.language.captioning.network import CaptionNetwork
from exgate.perception.language.cards import CaptionRecipe
from exgate.perception.language.words import EDGE


class Reading(NamedTuple):
    """A row for each word of each caption, its closing edge included."""

    caption: Tensor
    likelihood: Tensor
    """The log probability of the right word."""
    looks: Tensor
    """(words, cells): the log of the attention."""
    chosen: Tensor | None = None
    """The cell that hard attention drew."""
    baseline: Tensor | None = None
    """The likelihood if that step had taken the expected context instead."""


def read(network: CaptionNetwork, grids: Tensor, owners: Tensor, captions: Tensor) -> Reading:
    """captions: (captions, length), ending in edges. owners: (captions,), each one's row of `grids`.

    Captions are sorted by length, so that each step leaves the finished ones out.
    """
    lengths, order = ((captions != EDGE).sum(1) + 1).sort(descending=True, stable=True)
    captions, hard = captions[order], network.attention == "hard"
    cells, keys, hidden, memory = (part.index_select(0, owners[order]) for part in network.look(grids))
    hidden, memory, words = hidden[:, None], memory[:, None], torch.full_like(captions[:, :1], EDGE)
    steps, draws = [], []
    for place in range(int(lengths[0])):
        if (going := int((lengths > place).sum())) < len(words):
            cells, keys, hidden, memory, words = (part[:going] for part in (cells, keys, hidden, memory, words))
        looks = network.scores(keys, hidden).log_softmax(-1)
        weights = looks.exp()
        if hard:
            with torch.no_grad():
                chosen = weights[:, 0].multinomial(1)
                draws.append((chosen, *network.advance(words, weights @ cells, hidden, memory)[:2]))
            weights = torch.zeros_like(weights).scatter(-1, chosen[..., None], 1.0)
        context, hidden, memory = network.advance(words, weights @ cells, hidden, memory)
        last, words = words, captions[:going, place, None]
        steps.append((order[:going, None], last, context, hidden, looks, words))
    caption, words, context, hidden, looks, targets = (torch.cat(parts)[:, 0] for parts in zip(*steps, strict=True))

    def likelihood(context: Tensor, hidden: Tensor) -> Tensor:
        return -torch.nn.functional.nll_loss(network.next_word(words, context, hidden), targets, reduction="none")

    if not hard:
        return Reading(caption, likelihood(context, hidden), looks)
    chosen, *expected = (torch.cat(parts)[:, 0] for parts in zip(*draws, strict=True))
    with torch.no_grad(), torch.random.fork_rng([]):  # the same dropout as below, or it would drown the advantage
        baseline = likelihood(*expected)
    return Reading(caption, likelihood(context, hidden), looks, chosen, baseline)


def caption_loss(reading: Reading, recipe: CaptionRecipe) -> Tensor:
    surprise = -reading.likelihood.mean()
    if recipe.attention == "hard":
        entropy = -(reading.looks.exp() * reading.looks).sum(1).mean()
        return surprise + reinforce(reading) - recipe.entropy * entropy
    return surprise + recipe.penalty * unevenness(reading) if recipe.attention == "soft" else surprise


def reinforce(reading: Reading) -> Tensor:
    """Its gradient makes a cell likelier when it predicted the next word better than the baseline did."""
    assert reading.chosen is not None
    assert reading.baseline is not None
    advantage = reading.likelihood.detach() - reading.baseline
    return -(advantage * reading.looks.gather(1, reading.chosen[:, None])[:, 0]).mean()


def unevenness(reading: Reading) -> Tensor:
    """The doubly stochastic penalty: over a caption, each cell should get about 1 unit of attention."""
    totals = reading.looks.new_zeros(int(reading.caption.max()) + 1, reading.looks.shape[1])
    return (1 - totals.index_add(0, reading.caption, reading.looks.exp())).square().mean()
