"""What scores are trained to mean.

Within a category, the softmax of the scores says which class. The log-sum-exp of a category's scores is the log odds
that something of that category is in the picture. Training on both keeps a cue a question: it also sees pictures for
which the answer is no.
"""

import torch
from torch import Tensor
from torch.nn import functional

OUTSIDE = -1e4  # a score that no softmax notices, and that keeps gradients finite where -inf would not


def uncued_loss(scores: Tensor, contents: Tensor, members: Tensor) -> Tensor:
    """scores: (batch, classes). contents: (batch, classes), 1 for each object shown. members: (categories, classes)."""
    naming = functional.cross_entropy(scores, contents / contents.sum(1, keepdim=True), label_smoothing=0.05)
    evidence = scores[:, None].masked_fill(~members, OUTSIDE).logsumexp(2)
    present = (contents @ members.T.float()).clamp(max=1)
    return naming + functional.binary_cross_entropy_with_logits(evidence, present, reduction="none").sum(1).mean()


def cued_loss(scores: Tensor, contents: Tensor, cued: Tensor) -> Tensor:
    """cued: (batch, classes), true for the classes of each row's cue."""
    inside = scores.masked_fill(~cued, OUTSIDE)
    targets = contents * cued
    count = targets.sum(1, keepdim=True)
    naming = functional.cross_entropy(inside, targets / count.clamp(min=1))
    present = torch.clamp(count[:, 0], max=1)
    return naming + functional.binary_cross_entropy_with_logits(inside.logsumexp(1), present)
