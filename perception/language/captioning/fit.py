"""A table of captions in, a captioner's folder out."""

import math
import os
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file

from exgate.errors import InputError, Location
from exgate.perception.language.captioning.captioner import SHELF
from exgate.perception.language.captioning.export import write_graphs
from exgate.perception.language.captioning.losses import Reading, caption_loss, read
from exgate.perception.language.captioning.network import CaptionNetwork
from exgate.perception.language.cards import CaptionCard, CaptionRecipe
from exgate.perception.language.features.familiarity import Familiarity
from exgate.perception.language.fitting import Job, open_job, trained_on
from exgate.perception.language.tables import Example, held_out, read_captions
from exgate.perception.language.words import Vocabulary, commonest
from exgate.perception.runtime.card import parse_card
from exgate.perception.runtime.checksums import verified
from exgate.perception.runtime.folder import CARD_FILE, WEIGHTS_FILE, find_model
from exgate.perception.training.loop import Progress, no_progress

CAPTIONS_A_BATCH = 120
CAPTIONS_A_WORD = 4000  # a word is learnt if it occurs once in this many captions
MOST_WORDS = 10_000
LARGEST_GRADIENT = 1.0


def fit_captioner(
    data: str | os.PathLike[str] | Sequence[Example],
    out: str | os.PathLike[str],
    recipe: CaptionRecipe | None = None,
    *,
    cache: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    device: str | None = None,
    progress: Progress = no_progress,
) -> CaptionCard:
    """Train a captioner and save it in the folder `out`. After a kill, the same call goes on from where it stopped.

    Args:
        data: Anything that `read_captions` reads, or its result. Test pictures are never looked at.
        cache: A folder that keeps the backbone's features for later fits and measurements.
    """
    recipe = recipe or CaptionRecipe()
    everything = read_captions(data) if isinstance(data, str | os.PathLike) else data
    examples = [example for example in everything if example.split != "test"]
    checks = np.array(held_out(examples, recipe.seed))
    train = np.flatnonzero(~checks)
    start = _Start(recipe) if recipe.start_from else None
    texts = [text.words for row in train for text in examples[row].texts]
    words = commonest(texts, math.ceil(len(texts) / CAPTIONS_A_WORD), MOST_WORDS)
    words = list(dict.fromkeys([*(start.card.words if start else ()), *words]))
    longest = max(map(len, texts))
    with open_job(examples, out, recipe, cache, device, progress, overwrite=overwrite) as job:
        lessons = Lessons(job, Vocabulary(words), longest)
        torch.manual_seed(recipe.seed)
        network = CaptionNetwork(recipe, job.grids.shape[2], len(lessons.vocabulary)).to(job.device)
        network.standardise.adapt(job.sample(train))
        if start:
            start.fill(network, job)
        job.train(
            network,
            lambda rows: caption_loss(lessons.read(network, rows), recipe),
            train,
            recipe,
            stage="network",
            seed=recipe.seed,
            texts_a_batch=CAPTIONS_A_BATCH,
            largest_gradient=LARGEST_GRADIENT,
        )
        card = CaptionCard(
            familiarity=Familiarity.learn(job.grids[:, 0]),
            recipe=recipe,
            encoding=job.encoding,
            words=tuple(words),
            longest=longest,
            validation={"pictures": checks.sum(), "perplexity": perplexity(network, lessons, np.flatnonzero(checks))},
            trained_on=trained_on(everything, [examples[row] for row in train]),
        )
        with job.publishing(network, card) as folder:
            write_graphs(folder, network, job.tensor(train[:3]).cpu())
    return card


def load_network(model: str | os.PathLike[str]) -> CaptionNetwork:
    """The PyTorch network of a saved captioner."""
    folder = find_model(model, SHELF)
    card = parse_card(folder / CARD_FILE, CaptionCard)
    try:
        weights = load_file(verified(folder / WEIGHTS_FILE))
        network = CaptionNetwork(card.recipe, weights["project.weight"].shape[1], len(Vocabulary(card.words)))
        network.load_state_dict(weights)
    except (SafetensorError, RuntimeError, KeyError, FileNotFoundError):
        raise InputError(
            "cannot load the network. Restore it or fit again.", Location(str(folder / WEIGHTS_FILE))
        ) from None
    return network.eval()


class Lessons:
    """All captions of a picture go into one batch, so that its features are projected once."""

    def __init__(self, job: Job, vocabulary: Vocabulary, longest: int) -> None:
        self.job, self.vocabulary = job, vocabulary
        texts = ([text.words[:longest] for text in example.texts] for example in job.examples)
        self.captions = [vocabulary.encode(own, longest + 1) for own in texts]

    def read(self, network: CaptionNetwork, rows: NDArray[np.intp]) -> Reading:
        captions = [self.captions[row] for row in rows]
        owners = np.arange(len(rows)).repeat([len(own) for own in captions])
        on_device = (torch.from_numpy(part).to(self.job.device) for part in (owners, np.concatenate(captions)))
        return read(network, self.job.tensor(rows), *on_device)


@torch.no_grad()
def perplexity(network: CaptionNetwork, lessons: Lessons, rows: NDArray[np.intp]) -> float:
    batches = np.array_split(rows, math.ceil(len(rows) / 32))
    likelihoods = torch.cat([lessons.read(network, batch).likelihood for batch in batches])
    return round(math.exp(-likelihoods.mean()), 2)


class _Start:
    """A saved captioner to go on from. The words that it lacks come after its own."""

    def __init__(self, recipe: CaptionRecipe) -> None:
        self._model = recipe.start_from or ""
        self.card = parse_card(find_model(self._model, SHELF) / CARD_FILE, CaptionCard)
        if self.card.recipe.width != recipe.width:
            raise InputError(
                f"to start from this model, use its width: {self.card.recipe.width}.", Location(self._model)
            )

    @torch.no_grad()
    def fill(self, network: CaptionNetwork, job: Job) -> None:
        if (theirs := self.card.encoding).checksum != job.encoding.checksum:
            raise InputError(f"to start from this model, use its backbone: {theirs.backbone}.", Location(self._model))
        own = network.state_dict()
        for name, weights in load_network(self._model).state_dict().items():
            own[name][: len(weights)] = weights
