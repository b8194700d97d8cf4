"""Runs a frozen gated classifier in two parts, so that the part below the first gate runs once a picture."""

import torch
from torch import Tensor

from exgate.errors import InputError
from exgate.perception.gates import Gated


def carrier(gated: Gated, samples: Tensor) -> Tensor:
    """An input that only carries a pass up to the first gate, where stored activations take over.

    An empty batch does so for free, where layers take one. `samples` are two prepared pictures.
    """
    for example in (samples[:0], samples[:1]):
        if _resumes(gated, samples, example):
            return example
    raise InputError(
        f"the first gated layer, '{gated.sites[0].layer}', has a path around it. "
        "Gate the output of the block before it too."
    )


@torch.no_grad()
def _resumes(gated: Gated, samples: Tensor, example: Tensor) -> bool:
    try:
        below = gated.below(samples)
        with gated.applying(*gated.setting([None]), enter=lambda _: below):
            resumed = torch.stack(gated.model(example))
        return torch.allclose(resumed, torch.stack(gated(samples)), atol=0.05)
    except (RuntimeError, ValueError, IndexError, ZeroDivisionError):
        return False
