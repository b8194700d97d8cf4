"""Sets the bar against strangers for a frozen backbone, by leaving classes out."""

import copy

import numpy as np
import torch
from torch import Tensor

from exgate.perception.networks.classifier import Readout
from exgate.perception.runtime.card import RATES, Familiarity, Logistic
from exgate.perception.runtime.signals import Flags, Floats
from exgate.perception.training.calibration import exceeded_at_rates
from exgate.perception.training.readout import set_prototypes

MOST_FOLDS = 24


@torch.no_grad()
def left_out_likeness(
    readout: Readout, features: Tensor, contents: Tensor, members: Flags, objects: Flags, *, centred: bool
) -> Floats:
    """For each picture of an object: its greatest likeness to any other, in a readout made without its class.

    A frozen backbone owes nothing to the classes, so to that readout the picture is a true stranger.
    """
    # Classes of one category go to different folds, so a stranger usually has a look-alike.
    order = [index for index in members.argmax(0).argsort(kind="stable") if objects[index]]
    understudy, found = copy.deepcopy(readout), []
    for fold in range(min(MOST_FOLDS, len(order))):
        kept = np.setdiff1d(np.arange(len(objects)), order[fold::MOST_FOLDS]).tolist()
        known = contents[:, kept].any(1)
        set_prototypes(understudy, features[known], contents[known][:, kept], centred=centred)
        likeness = understudy.direction(features[~known]) @ understudy.prototypes.T
        found.append((likeness[:, objects[kept].tolist()] if objects[kept].any() else likeness).amax(1))
    return torch.cat(found).cpu().numpy()


def by_likeness(left_out: Floats, known: Floats) -> Familiarity:
    """known: the likeness of held-out pictures to their own class.

    A few classes that are far apart say little of the strangers between them, so the bar for a low rate is at least
    halfway from a left-out object to a known one.
    """
    halfway = (np.median(left_out) + np.median(known)) / 2
    bars = np.maximum(exceeded_at_rates(left_out, floor=-1), np.where(np.array(RATES) <= 0.1, halfway, -1))
    return Familiarity(weighing=Logistic(weights={"likeness": 1}), bars=tuple(bars.tolist()))
