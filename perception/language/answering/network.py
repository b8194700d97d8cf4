"""A question vector that looks at the picture several times before it answers."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from exgate.perception.language.cards import AnswerRecipe
from exgate.perception.language.layers import Standardise, steering
from exgate.perception.language.words import EDGE

GRAMS = (1, 2, 3)
INPUT_SCALE = 0.5  # keeps the first tanh out of saturation
ECHO_SCALE = 10  # lets one weight cover several units of log odds in a short training


class LstmEncoder(nn.Module):
    """The state after the last word."""

    def __init__(self, inner: int, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inner, width, batch_first=True)

    def forward(self, embedded: Tensor, present: Tensor) -> Tensor:
        """embedded: (questions, length, inner). present: (questions, length), 1 for a word and 0 for padding."""
        last = present - functional.pad(present[:, 1:], (0, 1))
        state: Tensor = (self.lstm(embedded)[0] * last[..., None]).sum(1)
        return state


class CnnEncoder(nn.Module):
    """The strongest response of each unigram, bigram and trigram filter."""

    def __init__(self, inner: int, width: int) -> None:
        super().__init__()
        shares = (width - 2 * (width // 3), width // 3, width // 3)
        self.filters = nn.ModuleList(nn.Linear(gram * inner, share) for gram, share in zip(GRAMS, shares, strict=True))

    def forward(self, embedded: Tensor, present: Tensor) -> Tensor:
        embedded = embedded * present[..., None]
        ahead = [functional.pad(embedded, (0, 0, 0, gram - 1))[:, gram - 1 :] for gram in GRAMS]
        responses = torch.cat(
            [bank(torch.cat(ahead[:gram], -1)) for gram, bank in zip(GRAMS, self.filters, strict=True)], -1
        )
        return (responses - 1e4 * (1 - present[..., None])).amax(1).tanh()


class Hop(nn.Module):
    """Scores each cell as w . tanh(W v + U u)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.key = nn.Linear(width, width // 3, bias=False)
        self.query = nn.Linear(width, width // 3)
        self.score = nn.Linear(width // 3, 1, bias=False)

    def forward(self, keys: Tensor, vector: Tensor) -> Tensor:
        scores: Tensor = (keys + self.query(vector)[:, None]).tanh() @ self.score.weight[0]
        return scores


class Reading(NamedTuple):
    scores: Tensor
    """(questions, answers)."""
    attention: Tensor
    """(questions, hops, cells)."""
    cells: Tensor
    """(pictures, cells, width)."""


class AnswerNetwork(nn.Module):
    """Each hop adds what it found to the question: u = v_Q + sum(p v).

    With `refine="question"`, u is the next hop's question. With `picture`, the question stays, and u gates the
    channels of every cell. `echoes` gives each answer's number as a word, or -1.
    """

    echoes: Tensor

    def __init__(self, recipe: AnswerRecipe, channels: int, words: int, echoes: Sequence[int]) -> None:
        super().__init__()
        self.attention, width, inner = recipe.attention, recipe.width, recipe.width // 4
        self.standardise = Standardise(channels)
        self.project = nn.Linear(channels, width)
        self.summarise = nn.Linear(channels, width)
        self.place = nn.Parameter(torch.zeros(recipe.grid**2, width))
        self.embed = nn.Embedding(words, inner)
        self.encode = (LstmEncoder if recipe.encoder == "lstm" else CnnEncoder)(inner, width)
        self.hops = nn.ModuleList(Hop(width) for _ in range(recipe.hops))
        self.gates = nn.ModuleList(
            nn.Linear(width, width) for _ in range(recipe.hops - 1) if recipe.refine == "picture"
        )
        self.select = nn.Linear(width, width)
        self.answer = nn.Linear(width, len(echoes))
        self.echo = nn.Parameter(torch.zeros(1))
        self.dropout, self.drop_channels = nn.Dropout(recipe.dropout), nn.Dropout(recipe.dropout / 2)
        self.register_buffer("echoes", torch.tensor(echoes), persistent=False)
        nn.init.normal_(self.embed.weight, std=0.3)

    def forward(
        self,
        grids: Tensor,
        owners: Tensor,
        questions: Tensor,
        cue: Tensor | None = None,
        strength: Tensor | None = None,
    ) -> Reading:
        """questions: (questions, length). owners: (questions,), each one's row of `grids`. cue: (answers,)."""
        question = self.encode(self.embed(questions), (questions != EDGE).float())
        summary, cells = (part * (0 if self.attention == "blind" else INPUT_SCALE) for part in self.standardise(grids))
        cells = (self.project(cells * self.drop_channels(torch.ones_like(cells[:, :1]))) + self.place).tanh()
        prior = torch.zeros_like(cells[..., 0])
        if cue is not None and strength is not None:
            prior = steering(cells, cue @ self.answer.weight, strength)
        found, attention = self._look(cells, prior[owners], owners, question)
        found = found + self.summarise(self.dropout(summary)).tanh()[owners]
        # The question also chooses which channels of what was found count.
        scores = self.answer(self.dropout(question + found * (1 + self.select(question))))
        # What a question names is seldom its answer.
        named = (questions[..., None] == self.echoes).any(1)
        return Reading(scores + ECHO_SCALE * self.echo * named, attention, cells)

    def _look(self, shared: Tensor, prior: Tensor, owners: Tensor, question: Tensor) -> tuple[Tensor, Tensor]:
        cells, found, looks = shared.index_select(0, owners), torch.zeros_like(question), []
        for number, hop in enumerate(self.hops):
            assert isinstance(hop, Hop)
            if self.attention != "soft":
                scores = prior
            elif number and self.gates:
                cells = cells * (2 * self.gates[number - 1](question + found).sigmoid()[:, None])
                scores = prior + hop(hop.key(cells), question)
            else:
                scores = prior + hop(hop.key(shared).index_select(0, owners), question + found)
            looks.append(scores.softmax(-1))
            found = found + (looks[-1][:, None] @ cells)[:, 0]
        return found, torch.stack(looks, 1)


class Committee(nn.Module):
    """The mean of its members' scores, and of their attention."""

    def __init__(self, members: Sequence[AnswerNetwork]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        scores, attention, _ = zip(*(member(*inputs) for member in self.members), strict=True)
        return torch.stack(scores).mean(0), torch.stack(attention).mean(0)
