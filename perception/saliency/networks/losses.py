"""The saliency metrics as losses. Each takes a (batch, cells) log density and gives (batch,)."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from exgate.perception.saliency.card import Loss

USUAL_NSS = 4.0  # brings NSS to the range of the other losses, so that they can be added


class Targets(NamedTuple):
    """Both are (batch, cells), and sum to 1 over the cells."""

    fixations: Tensor
    density: Tensor


def likelihood(log_density: Tensor, targets: Targets) -> Tensor:
    return -(targets.fixations * log_density).sum(1)


def kl(log_density: Tensor, targets: Targets) -> Tensor:
    return (torch.xlogy(targets.density, targets.density) - targets.density * log_density).sum(1)


def cc(log_density: Tensor, targets: Targets) -> Tensor:
    return -(_standard(log_density.exp()) * _standard(targets.density)).mean(1)


def nss(log_density: Tensor, targets: Targets) -> Tensor:
    return -(_standard(log_density.exp()) * targets.fixations).sum(1) / USUAL_NSS


def similarity(log_density: Tensor, targets: Targets) -> Tensor:
    return -torch.minimum(log_density.exp(), targets.density).sum(1)


def euclidean(log_density: Tensor, targets: Targets) -> Tensor:
    return (log_density.exp() - targets.density).square().sum(1) / targets.density.square().sum(1)


def _standard(density: Tensor) -> Tensor:
    excess = density * density.shape[1] - 1
    return excess / (excess.square().mean(1, keepdim=True) + 1e-6).sqrt()


LOSSES: dict[Loss, Callable[[Tensor, Targets], Tensor]] = {
    "likelihood": likelihood,
    "kl": kl,
    "cc": cc,
    "nss": nss,
    "similarity": similarity,
    "euclidean": euclidean,
}
