"""An LSTM that chooses where to look before each word."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from exgate.perception.language.cards import CaptionRecipe
from exgate.perception.language.layers import Standardise, steering


class Scene(NamedTuple):
    """What is computed once a picture. cells: (n, cells, inner). keys: (n, cells, narrow). memory: (n, width)."""

    cells: Tensor
    keys: Tensor
    hidden: Tensor
    memory: Tensor


class CaptionNetwork(nn.Module):
    """States are (n, beams, width): the beams of a picture share its cells."""

    def __init__(self, recipe: CaptionRecipe, channels: int, words: int) -> None:
        super().__init__()
        self.attention, self.scoring = recipe.attention, recipe.scoring
        width, inner, narrow = recipe.width, recipe.width * 3 // 4, recipe.width // 4
        self.standardise = Standardise(channels)
        self.project = nn.Linear(channels, inner)
        self.begin = nn.Linear(channels, 2 * width)
        self.key = nn.Linear(inner, narrow)
        self.query = nn.Linear(width, narrow)
        self.score = nn.Linear(narrow, 1, bias=False)
        self.gate = nn.Linear(width, 1)
        self.embed = nn.Embedding(words, inner)
        self.lstm = nn.Linear(2 * inner + width, 4 * width)
        self.read_state = nn.Linear(width, inner)
        self.read_context = nn.Linear(inner, inner, bias=False)
        self.word_bias = nn.Parameter(torch.zeros(words))
        self.norm = nn.LayerNorm(inner)
        self.dropout = nn.Dropout(recipe.dropout)
        nn.init.normal_(self.embed.weight, std=inner**-0.5)

    def look(self, grids: Tensor) -> Scene:
        summary, cells = self.standardise(grids)
        cells = self.dropout(self.project(cells))
        hidden, memory = self.begin(self.dropout(summary)).tanh().chunk(2, -1)
        return Scene(cells, self.key(cells), hidden, memory)

    def steer(self, cells: Tensor, cue: Tensor, strength: Tensor) -> Tensor:
        """cue: (words,), 1 for each word of the cue. Favours the cells that would make those words likelier."""
        return steering(cells, cue @ self.embed.weight @ self.read_context.weight, strength)

    def scores(self, keys: Tensor, hidden: Tensor) -> Tensor:
        """(n, beams, cells): v . tanh(W a + U h), or a . W h."""
        query: Tensor = self.query(hidden)
        if self.attention == "uniform":
            return torch.zeros_like(query[..., :1] + keys[:, None, :, 0])
        if self.scoring == "bilinear":
            return query @ keys.transpose(1, 2) * float(self.key.out_features**-0.5)
        return (keys[:, None] + query[:, :, None]).tanh() @ self.score.weight[0]

    def advance(self, words: Tensor, context: Tensor, hidden: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From the last words and what was looked at: the gated context, and the next state."""
        context = self.gate(hidden).sigmoid() * context
        embedded = self.dropout(self.embed(words) * self.embed.embedding_dim**0.5)
        enter, forget, show, news = self.lstm(torch.cat([embedded, context, hidden], -1)).chunk(4, -1)
        memory = (forget + 1).sigmoid() * memory + enter.sigmoid() * news.tanh()
        return context, show.sigmoid() * memory.tanh(), memory

    def next_word(self, words: Tensor, context: Tensor, hidden: Tensor) -> Tensor:
        """The log probability of each word. The output shares the embedding's weights."""
        mixed = self.embed(words) + self.read_state(self.dropout(hidden)) + self.read_context(context)
        return functional.linear(self.dropout(self.norm(mixed)), self.embed.weight, self.word_bias).log_softmax(-1)

    def step(
        self, cells: Tensor, keys: Tensor, prior: Tensor, words: Tensor, hidden: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The next word's log probabilities, the attention and the next state. Hard attention takes the top cell."""
        scores = self.scores(keys, hidden) + prior[:, None]
        weights = scores.softmax(-1)
        if self.attention == "hard":
            weights = torch.zeros_like(weights).scatter(-1, scores.argmax(-1, keepdim=True), 1.0)
        context, hidden, memory = self.advance(words, weights @ cells, hidden, memory)
        return self.next_word(words, context, hidden), weights, hidden, memory
