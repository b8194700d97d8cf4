"""Gives a model an examiner: trains it on pictures of other things, and sets its bar on kinds that it has not met."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from exgate.errors import InputError
from exgate.perception.data.datasets import Dataset, some
from exgate.perception.data.pictures import Picture
from exgate.perception.data.splits import Split
from exgate.perception.networks.examiner import Examiner
from exgate.perception.runtime.card import Familiarity
from exgate.perception.runtime.decision import log_odds
from exgate.perception.runtime.folder import EXAMINER_FILE
from exgate.perception.runtime.onnx_network import OnnxExaminer
from exgate.perception.runtime.scorer import Scorer
from exgate.perception.runtime.signals import NEVER, Flags, class_signals
from exgate.perception.training.calibration import exceeded_at_rates, fit_logistic
from exgate.perception.training.clutter import Examples, cluttered
from exgate.perception.training.export import check_agreement, export_graph
from exgate.perception.training.familiarity import top_signals
from exgate.perception.training.loop import Trainer
from exgate.perception.training.packing import pack_weights
from exgate.perception.training.recipe import Recipe

PASSES = 120_000  # pictures
MOST_EPOCHS = 10
BATCH = 64
OTHERS_SHARE = 0.45  # of each batch
LEFT_OUT = 4  # one class of other things in so many only sets the bar
FEWEST_KINDS = 8
MOST_LEFT_OUT = 4_000  # pictures


def check_others(others: Dataset, classes: tuple[str, ...]) -> None:
    if shared := [name for name in others.classes if name.casefold() in map(str.casefold, classes)]:
        raise InputError(f"the other things must be none of the model's classes. Remove {some(shared)} from them.")
    if len(others.classes) < FEWEST_KINDS:
        raise InputError(f"the other things need at least {FEWEST_KINDS} classes, not {len(others.classes)}.")


def divide_others(others: Dataset, seed: int) -> tuple[Split, Split]:
    """The pictures that the examiner learns from, and those of the classes left out. Each category has some of both."""
    random, count = np.random.default_rng([seed, 5]), len(others.classes)
    order = np.lexsort((random.random(count), others.membership.argmax(0) if others.categories else np.zeros(count)))
    left_out = np.isin(others.train.labels, order[::LEFT_OUT])
    chosen = np.sort(random.permutation(np.flatnonzero(left_out))[:MOST_LEFT_OUT])
    return others.train.take(~left_out), others.train.take(chosen)


def train_examiner(
    known: Examples, others: Examples, recipe: Recipe, trainer: Trainer, device: torch.device
) -> Examiner:
    """Naming each kind of other thing teaches it more than one output for them all would."""
    others = Examples(others.pictures, others.contents[:, others.contents.any(0)])
    classes, kinds = known.contents.shape[1], others.contents.shape[1]
    with torch.random.fork_rng([]):
        torch.manual_seed(recipe.seed)
        examiner = Examiner(classes, kinds).to(device).to(memory_format=torch.channels_last).train()
    examiner.frozen.eval()
    strange = round(BATCH * OTHERS_SHARE)

    def loss(rows: NDArray[np.intp], random: np.random.Generator) -> Tensor:
        ours = cluttered(known, rows, random, overlaid=0, flip=recipe.flip)
        theirs = cluttered(others, random.integers(len(others), size=strange), random, overlaid=0, flip=True)
        scores = examiner.scores(torch.tensor(np.concatenate([ours.pictures, theirs.pictures]), device=device))
        labels = torch.tensor(np.append(ours.contents.argmax(1), classes + theirs.contents.argmax(1)), device=device)
        odds = scores[:, :classes].logsumexp(1) - scores[:, classes:].logsumexp(1)
        knowing = functional.binary_cross_entropy_with_logits(odds, (labels < classes).float())
        return functional.cross_entropy(scores, labels) + knowing

    groups = [{"params": examiner.tuned.parameters(), "lr": 1e-3}, {"params": examiner.head.parameters(), "lr": 3e-3}]
    steps = max(1, min(PASSES, MOST_EPOCHS * len(known)) // BATCH)
    optimiser = torch.optim.AdamW(groups, weight_decay=0.01)
    trainer.run("examiner", examiner, [optimiser], loss, examples=len(known), batch=BATCH - strange, steps=steps)
    return examiner.eval()


@torch.no_grad()
def write_examiner(examiner: Examiner, samples: Picture, folder: Path) -> None:
    pictures = torch.tensor(samples)
    examiner = examiner.cpu().to(memory_format=torch.contiguous_format)
    axes = {"pictures": {0: "pictures"}, "odds": {0: "pictures"}}
    export_graph(examiner, {"pictures": pictures[:2]}, ["odds"], axes, folder, EXAMINER_FILE)
    check_agreement(OnnxExaminer(folder, torch.get_num_threads(), "cpu")(samples), examiner(pictures).numpy())
    pack_weights(folder / EXAMINER_FILE)


def examined_familiarity(scorer: Scorer, known: Picture, strangers: Picture, objects: Flags) -> Familiarity:
    """Weighs both networks' opinions. Neither has been trained on `known`, or on the classes of `strangers`."""
    pictures = np.concatenate([known, strangers])
    scores = scorer(pictures, ())
    is_known = np.arange(len(pictures)) < len(known)
    weighing = fit_logistic(top_signals(scores, objects), is_known, balanced=True)
    most_tempting = np.where(objects, log_odds(weighing, class_signals(scores)), NEVER).max(1)
    return Familiarity(weighing=weighing, bars=exceeded_at_rates(most_tempting[~is_known], floor=NEVER))
