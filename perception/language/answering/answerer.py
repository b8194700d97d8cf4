"""Runs a saved answerer, and says `unknown` where it cannot be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from exgate.errors import InputError
from exgate.perception.data.pictures import Frame
from exgate.perception.data.regions import Region
from exgate.perception.language.cards import AnswerCard
from exgate.perception.language.features.familiarity import UNFAMILIAR
from exgate.perception.language.reader import STRENGTH, Cue, Reader
from exgate.perception.language.tables import MOST_WORDS
from exgate.perception.language.words import Vocabulary, split_words
from exgate.perception.runtime.folder import SHIPPED
from exgate.perception.runtime.signals import Floats

SHELF = SHIPPED / "answer"
SURE = 0.5  # likelier right than wrong
RANKED = 5


@dataclass(frozen=True)
class Candidate:
    text: str
    confidence: float


@dataclass(frozen=True)
class Answer:
    status: Literal["known", "unknown"]
    text: str | None
    """None unless it is known."""
    guess: str | None
    """The likeliest answer. None when the question or the picture is outside what the model has learnt."""
    confidence: float
    """The probability that the guess is right."""
    reason: str | None
    """Why it is unknown."""
    ranked: tuple[Candidate, ...] = field(repr=False)
    attention: Floats = field(repr=False, compare=False)
    """(hops, rows, columns): where it looked."""
    model: str = field(repr=False)


@dataclass(frozen=True)
class Odds:
    """The network's outputs, before any doubt. A row for each question."""

    probabilities: Floats
    attention: Floats
    familiar: bool


class Answerer(Reader[AnswerCard]):
    shelf, shipped, schema = SHELF, "daquar", AnswerCard

    def __init__(self, folder: Path, threads: int | None = None, device: str | None = None) -> None:
        super().__init__(folder, threads, device)
        self.vocabulary = Vocabulary(self.card.words)

    @property
    def cue_words(self) -> Sequence[str]:
        return self.card.answers

    def ask(
        self,
        frame: Frame,
        question: str,
        *,
        region: Region | None = None,
        cue: Cue = None,
        strength: float = STRENGTH,
        sure: float = SURE,
        top: int = RANKED,
    ) -> Answer:
        """`region` crops the frame, and a `cue` draws attention. Below `sure`, the answer is unknown."""
        return self.answer(self.grid(frame, region), [question], cue=cue, strength=strength, sure=sure, top=top)[0]

    def answer(
        self,
        grid: Floats,
        questions: Sequence[str],
        *,
        cue: Cue = None,
        strength: float = STRENGTH,
        sure: float = SURE,
        top: int = RANKED,
    ) -> list[Answer]:
        """Any number of questions about one picture's `grid`."""
        if not 0 <= sure <= 1 or top < 1:
            raise InputError(f"`sure` is a probability and `top` is 1 or more, not {sure} and {top}.")
        asked = [split_words(question) for question in questions]
        if wrong := [len(words) for words in asked if not 0 < len(words) <= MOST_WORDS]:
            raise InputError(f"a question has 1 to {MOST_WORDS} words, and this one has {wrong[0]}.")
        if not asked:
            return []
        odds = self.odds(grid, asked, cue, strength)
        return [self._judge(words, odds, row, sure, top) for row, words in enumerate(asked)]

    def odds(self, grid: Floats, asked: Sequence[Sequence[str]], cue: Cue = None, strength: float = STRENGTH) -> Odds:
        scores, attention = self._graph.run(
            grids=grid[None].astype(np.float32),
            owners=np.zeros(len(asked), np.int64),
            questions=self.vocabulary.encode(asked, max(map(len, asked))),
            **self._steering(cue, strength),
        )
        weights = np.exp((scores - scores.max(1, keepdims=True)) / self.card.temperature)
        return Odds(weights / weights.sum(1, keepdims=True), attention, bool(self.familiar(grid[None])[0]))

    def objection(self, words: Sequence[str], *, familiar: bool) -> str | None:
        """Why no confidence could be trusted for this question and picture."""
        if strange := [word for word in dict.fromkeys(words) if word not in self.vocabulary]:
            return f"the model does not know the word{'s' * (len(strange) > 1)} {', '.join(map(repr, strange))}"
        if words[0] not in self.card.openings:
            return f"the model knows no question that begins with {words[0]!r}"
        return None if familiar else UNFAMILIAR

    def _judge(self, words: Sequence[str], odds: Odds, row: int, sure: float, top: int) -> Answer:
        looks, chances = self._squares(odds.attention[row]), odds.probabilities[row]
        if objection := self.objection(words, familiar=odds.familiar):
            return Answer("unknown", None, None, 0.0, objection, (), looks, self.name)
        order = np.argsort(-chances, kind="stable")[:top]
        best, *_ = ranked = tuple(Candidate(self.card.answers[one], float(chances[one])) for one in order)
        if best.confidence < sure:
            reason = f"no answer reaches a confidence of {sure:g}"
            return Answer("unknown", None, best.text, best.confidence, reason, ranked, looks, self.name)
        return Answer("known", best.text, best.text, best.confidence, None, ranked, looks, self.name)
