"""The rows of Table 1, and the two that the paper lacks."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import nll_loss

from exgate.perception.paper.inputs import Inputs
from exgate.perception.paper.network import PaperNetwork


@dataclass(frozen=True)
class Row:
    loss: float
    accuracy: float
    isolation: float
    """The share of answers that lie in the true class's category."""


@dataclass(frozen=True)
class Table:
    ungated: Row
    gated: Row
    masked: Row
    """The ungated network, with the classes outside the cued category removed from its answer."""
    wrong_cue: Row
    """The gated network under each cue but the right one."""


PUBLISHED_ROWS = {"ungated": Row(1.58, 0.449, 0.830), "gated": Row(1.33, 0.500, 0.982)}


def measure(log_probabilities: Tensor, labels: Tensor, category_of: Tensor) -> Row:
    """log_probabilities: (count, classes). labels: (count,). category_of: (classes,)."""
    answers = log_probabilities.argmax(dim=1)
    return Row(
        loss=nll_loss(log_probabilities, labels).item(),
        accuracy=(answers == labels).double().mean().item(),
        isolation=(category_of[answers] == category_of[labels]).double().mean().item(),
    )


@torch.no_grad()
def tabulate(network: PaperNetwork, inputs: Inputs, category_of: Tensor) -> Table:
    network.eval()
    ungated = network(inputs.pixels)
    masked = ungated.masked_fill(category_of != inputs.cues[:, None], -torch.inf).log_softmax(dim=1)
    categories = int(category_of.max()) + 1
    gated, *wrong = (network(inputs.pixels, (inputs.cues + offset) % categories) for offset in range(categories))
    return Table(
        ungated=measure(ungated, inputs.labels, category_of),
        gated=measure(gated, inputs.labels, category_of),
        masked=measure(masked, inputs.labels, category_of),
        wrong_cue=measure(torch.cat(wrong), inputs.labels.repeat(len(wrong)), category_of),
    )
