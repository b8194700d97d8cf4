"""Sets the bar against strangers for a network that was trained from scratch.

Such a network has learnt to keep its classes apart, so hiding one's output does not make it a stranger. Understudies
that are really trained without some classes show how many known pictures must be refused to keep those out.
"""

import copy

import numpy as np
import torch
from torch import nn

from exgate.perception.networks.backbones import Backbone
from exgate.perception.networks.classifier import Classifier
from exgate.perception.runtime.card import RATES, Familiarity, Logistic
from exgate.perception.runtime.decision import log_odds
from exgate.perception.runtime.signals import Flags, Floats
from exgate.perception.training.clutter import Examples
from exgate.perception.training.familiarity import top_signals, uncued_scores
from exgate.perception.training.loop import Trainer
from exgate.perception.training.readout import set_prototypes
from exgate.perception.training.recipe import Recipe
from exgate.perception.training.scratch import train_from_scratch

WEIGHTS = {"score": 1.0, "likeness": 0.35}
FOLDS = 3
PASSES_SHARE = 0.25  # of the network's own training, for each understudy
MOST_PASSES = 15_000  # pictures
SAMPLE = 150  # pictures of each class, to find its mean and to judge it by


def can_rehearse(held_out: Examples, objects: Flags) -> bool:
    """An understudy needs two classes to tell apart, and held-out pictures of a known class and of a stranger."""
    return bool(len(objects) >= 3 and held_out.contents[:, objects].any(0).sum() >= 2)


def rehearse(
    classifier: Classifier,
    backbone: Backbone,
    pictures: tuple[Examples, Examples],
    members: Flags,
    objects: Flags,
    recipe: Recipe,
    trainer: Trainer,
) -> Familiarity:
    """pictures: those to train on, and those held out. objects: (classes,), false for the background."""
    train, held_out = pictures[0], pictures[1][np.flatnonzero(pictures[1].contents @ objects)]
    judged = held_out.at_most(SAMPLE)
    passes = min(MOST_PASSES, PASSES_SHARE * (recipe.epochs or 1) * len(train))
    # Classes of one category go to different folds, so a stranger usually has a look-alike.
    order = [index for index in members.argmax(0).argsort(kind="stable") if judged.contents[:, index].any()]
    familiarity, known = [], []
    for fold in range(min(FOLDS, len(order))):
        kept = ~np.isin(np.arange(len(objects)), order[fold::FOLDS])
        known_here = judged.contents[:, kept].any(1)
        rows = train.contents[:, kept].any(1)
        lesson = Examples(train.pictures[rows], train.contents[rows][:, kept])
        brief = recipe.model_copy(update={"epochs": passes / len(lesson), "clutter": 0})
        understudy = _understudy(classifier, backbone, int(kept.sum()), recipe.seed)
        _train(understudy, lesson, members[:, kept], brief, trainer, f"rehearsal-{fold + 1}")
        found = top_signals(uncued_scores(understudy, judged.pictures), objects[kept])
        familiarity.append(log_odds(_weighing({name: each[known_here] for name, each in found.items()}), found))
        known.append(known_here)

    pooled, is_known = np.concatenate(familiarity), np.concatenate(known)
    reached = np.quantile(pooled[~is_known], 1 - np.array(RATES), method="weibull")
    refused = (pooled[is_known, None] <= reached).mean(0)
    own = top_signals(uncued_scores(classifier, held_out.pictures), objects)
    weighing = _weighing(own)
    return Familiarity(weighing=weighing, bars=tuple(np.quantile(log_odds(weighing, own), refused).tolist()))


def _weighing(known: dict[str, Floats]) -> Logistic:
    """Each signal counts from the known pictures' mean in their standard deviations, so that networks compare."""
    weights = {name: weight / (float(known[name].std()) + 1e-6) for name, weight in WEIGHTS.items()}
    return Logistic(bias=-sum(weight * float(known[name].mean()) for name, weight in weights.items()), weights=weights)


def _understudy(classifier: Classifier, backbone: Backbone, classes: int, seed: int) -> Classifier:
    """The last stage starts afresh. Those below it know little of any one class, and are kept to save time."""
    network = copy.deepcopy(backbone.network).cpu().requires_grad_(False)
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        for block in list(network.get_submodule("blocks").children())[-2:]:
            for layer in block.requires_grad_(True).modules():
                if isinstance(layer, nn.Conv2d | nn.BatchNorm2d):
                    layer.reset_parameters()
        fresh = Classifier(Backbone(network, backbone.features, backbone.side, backbone.design), classes)
    return fresh.to(classifier.mean.device)


def _train(
    understudy: Classifier, lesson: Examples, members: Flags, recipe: Recipe, trainer: Trainer, stage: str
) -> None:
    device, sample = understudy.mean.device, lesson.at_most(SAMPLE)
    train_from_scratch(understudy, lesson, torch.tensor(members[members.any(1)], device=device), trainer, recipe, stage)
    with torch.no_grad():
        batches = torch.tensor(sample.pictures, device=device).split(SAMPLE)  # type: ignore[no-untyped-call]
        features = torch.cat([understudy.features(batch) for batch in batches])
    set_prototypes(understudy.readout, features, torch.tensor(sample.contents, device=device))
