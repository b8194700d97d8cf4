"""A table of questions and answers in, an answerer's folder out."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from exgate.errors import InputError
from exgate.perception.language.answering.network import AnswerNetwork, Committee
from exgate.perception.language.cards import AnswerCard, AnswerRecipe
from exgate.perception.language.features.familiarity import Familiarity
from exgate.perception.language.fitting import Job, open_job, trained_on, write_graph
from exgate.perception.language.tables import Example, held_out, read_questions
from exgate.perception.language.words import EDGE, UNKNOWN, Vocabulary, commonest, split_words
from exgate.perception.runtime.folder import GRAPH_FILE
from exgate.perception.training.loop import Progress, no_progress

QUESTIONS_A_BATCH = 128
MOST_WORDS, MOST_ANSWERS = 20_000, 3000
HIDDEN_WORDS = 0.05  # the share of words that training replaces with the unknown word
QUESTIONS_AN_ANSWER = 2500  # an answer is learnt if it is right once in this many questions
MENTION_WEIGHT, MENTION_ODDS = 0.05, -4.0
LONGEST_MENTION = 3  # words
TEMPERATURES = np.geomspace(0.5, 10, 121)


def fit_answerer(
    data: str | os.PathLike[str] | Sequence[Example],
    out: str | os.PathLike[str],
    recipe: AnswerRecipe | None = None,
    *,
    cache: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    device: str | None = None,
    progress: Progress = no_progress,
) -> AnswerCard:
    """Train an answerer and save it in the folder `out`. After a kill, the same call goes on from where it stopped.

    Without a val split, each member holds out another fifth of the pictures, so that together they learn from all.

    Args:
        data: Anything that `read_questions` reads, or its result. Test pictures are never looked at.
        cache: A folder that keeps the backbone's features for later fits and measurements.
    """
    recipe = recipe or AnswerRecipe()
    everything = read_questions(data) if isinstance(data, str | os.PathLike) else data
    examples = [example for example in everything if example.split != "test"]
    checks = np.array([held_out(examples, recipe.seed, member) for member in range(recipe.members)])
    learnt = [examples[row] for row in np.flatnonzero(~checks.all(0))]
    texts = [text for example in learnt for text in example.texts]
    words = commonest((text.words for text in texts), 1, MOST_WORDS)
    answers = commonest((text.answers for text in texts), math.ceil(len(texts) / QUESTIONS_AN_ANSWER), MOST_ANSWERS)
    if len(answers) < 2:
        raise InputError("training needs at least two different answers.")
    with open_job(examples, out, recipe, cache, device, progress, overwrite=overwrite) as job:
        lessons = Lessons(job, Vocabulary(words), answers)
        members = [
            train_member(lessons, np.flatnonzero(~unseen), recipe, number) for number, unseen in enumerate(checks, 1)
        ]
        scores, right = _validate(members, lessons, checks)
        card = AnswerCard(
            recipe=recipe,
            encoding=job.encoding,
            words=tuple(words),
            answers=tuple(answers),
            openings=tuple(sorted({text.words[0] for text in texts})),
            temperature=temperature(scores, right),
            familiarity=Familiarity.learn(job.grids[:, 0]),
            validation={"questions": len(right), "accuracy": round(float(right.mean()), 4)},
            trained_on=trained_on(everything, learnt),
        )
        committee = Committee(members)
        with job.publishing(committee, card) as folder:
            _write_graph(folder, committee, job.tensor([0]).cpu(), len(answers))
    return card


class Batch(NamedTuple):
    grids: Tensor
    owners: Tensor
    questions: Tensor
    targets: Tensor
    """(questions, answers): a question's right answers share a weight of 1. Those that are not listed lose theirs."""
    mentions: Tensor
    """(pictures, answers): 1 for each that some question about the picture names, or has as its answer."""


class Lessons:
    """All questions about a picture go into one batch, so that its features are projected once."""

    def __init__(self, job: Job, vocabulary: Vocabulary, answers: Sequence[str]) -> None:
        self.job, self.vocabulary = job, vocabulary
        self.answers = {answer: number for number, answer in enumerate(answers)}
        as_words = [tuple(split_words(answer.replace("_", " "))) for answer in answers]
        self.echoes = [
            vocabulary.words.index(one[0]) if len(one) == 1 and one[0] in vocabulary else -1 for one in as_words
        ]
        phrases = {words: number for number, words in enumerate(as_words)}
        self._mentions = [
            [phrases[phrase] for text in example.texts for phrase in _phrases(text.words) if phrase in phrases]
            + [self.answers[one] for text in example.texts for one in text.answers if one in self.answers]
            for example in job.examples
        ]

    def batch(self, rows: NDArray[np.intp]) -> Batch:
        owned = [(place, text) for place, row in enumerate(rows) for text in self.job.examples[row].texts]
        questions = [text.words for _, text in owned]
        targets = np.zeros((len(owned), len(self.answers)), np.float32)
        for target, (_, text) in zip(targets, owned, strict=True):
            target[[self.answers[one] for one in text.answers if one in self.answers]] = 1 / len(text.answers)
        mentions = np.zeros((len(rows), len(self.answers)), np.float32)
        for marks, row in zip(mentions, rows, strict=True):
            marks[self._mentions[row]] = 1
        encoded = self.vocabulary.encode(questions, max(map(len, questions)))
        parts = [place for place, _ in owned], encoded, targets, mentions
        return Batch(self.job.tensor(rows), *(torch.as_tensor(part, device=self.job.device) for part in parts))


def train_member(lessons: Lessons, rows: NDArray[np.intp], recipe: AnswerRecipe, number: int) -> AnswerNetwork:
    job, seed = lessons.job, recipe.seed * recipe.members + number
    torch.manual_seed(seed)
    network = AnswerNetwork(recipe, job.grids.shape[2], len(lessons.vocabulary), lessons.echoes).to(job.device)
    network.standardise.adapt(job.sample(rows))

    def loss(chosen: NDArray[np.intp]) -> Tensor:
        grids, owners, questions, targets, mentions = lessons.batch(chosen)
        hidden = (torch.rand(questions.shape, device=job.device) < HIDDEN_WORDS) & (questions != EDGE)
        reading = network(grids, owners, questions.masked_fill(hidden, UNKNOWN))
        # Few questions teach little, so the cells also learn to show whatever is mentioned about their picture.
        shown = functional.linear(network.drop_channels(reading.cells), network.answer.weight).amax(1) + MENTION_ODDS
        missed = functional.binary_cross_entropy_with_logits(shown, mentions, reduction="sum") / len(grids)
        return functional.cross_entropy(reading.scores, targets) + MENTION_WEIGHT * missed

    job.train(network, loss, rows, recipe, stage=f"network-{number}", seed=seed, texts_a_batch=QUESTIONS_A_BATCH)
    return network


@torch.no_grad()
def held_out_scores(network: AnswerNetwork, lessons: Lessons, rows: NDArray[np.intp]) -> tuple[Tensor, Tensor]:
    """The scores and the targets, each (questions, answers)."""
    batches = (lessons.batch(part) for part in np.array_split(rows, math.ceil(len(rows) / 32)))
    scores, targets = zip(*((network(*batch[:3])[0].cpu(), batch.targets.cpu()) for batch in batches), strict=True)
    return torch.cat(scores), torch.cat(targets)


def temperature(scores: Tensor, right: Tensor) -> float:
    """The one under which the top answer's probability best predicts whether it is right."""
    losses = [functional.binary_cross_entropy((scores / one).softmax(1).amax(1), right) for one in TEMPERATURES]
    return round(float(TEMPERATURES[np.argmin(losses)]), 3)


def _validate(members: Sequence[AnswerNetwork], lessons: Lessons, checks: NDArray[np.bool_]) -> tuple[Tensor, Tensor]:
    """Each held-out question's scores, from the members that did not learn it, and 1 where the top answer is right."""
    scores, right = [], []
    for unseen in np.unique(checks, axis=0):
        fair = [member for member, own in zip(members, checks, strict=True) if (own == unseen).all()]
        each, targets = zip(*(held_out_scores(member, lessons, np.flatnonzero(unseen)) for member in fair), strict=True)
        scores.append(torch.stack(each).mean(0))
        right.append(targets[0].gather(1, scores[-1].argmax(1, keepdim=True))[:, 0] > 0)
    return torch.cat(scores), torch.cat(right).float()


def _phrases(words: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [words[start : start + length] for length in range(1, LONGEST_MENTION + 1) for start in range(len(words))]


def _write_graph(folder: Path, committee: Committee, grid: Tensor, answers: int) -> None:
    steer = {"cue": torch.eye(1, answers)[0], "strength": torch.ones(1)}
    first = UNKNOWN + 1
    trials = [
        {"grids": grid, "owners": torch.zeros(len(asked), dtype=torch.long), "questions": torch.tensor(asked), **steer}
        for asked in ([[first] * 4] * 2, [[first, UNKNOWN, first], [first, EDGE, EDGE], [UNKNOWN, first, EDGE]])
    ]
    axes = {"owners": {0: "questions"}, "questions": {0: "questions", 1: "length"}}
    write_graph(folder, GRAPH_FILE, committee, ["scores", "attention"], axes, *trials)
