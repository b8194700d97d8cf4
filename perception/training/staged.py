"""Runs a frozen gated classifier in two parts, so that the part below the first gate runs once a picture."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from exgate.errors import InputError
from exgate.perception.data.pictures import Picture
from exgate.perception.gates import Gated
from exgate.perception.runtime.signals import Floats
from exgate.perception.training.workspace import Workspace

PIXELS_A_BATCH = 400_000


def batch_size(side: int) -> int:
    return max(1, min(128, PIXELS_A_BATCH // side**2))


class Staged:
    """`samples` are two prepared pictures on the classifier's device."""

    def __init__(self, gated: Gated, samples: Tensor, workspace: Workspace) -> None:
        self.gated, self._workspace = gated, workspace
        self._batch = batch_size(samples.shape[1])
        # The example only carries a pass up to the first gate. An empty batch does so for free, where layers take one.
        for count in (0, 1):
            self.example = samples[:count]
            if self._resumes(samples):
                break
        else:
            raise InputError(
                f"the first gated layer, '{gated.sites[0].layer}', has a path around it. "
                "Gate the output of the block before it too."
            )

    @torch.no_grad()
    def below(self, stage: str, count: int, pictures: Callable[[slice], Picture]) -> NDArray[np.float16]:
        """What comes into the first gate for each of `count` pictures, on disk."""

        def compute(rows: slice) -> NDArray[np.float16]:
            activations = self.gated.below(torch.tensor(pictures(rows), device=self.example.device))
            return activations.clamp(-6e4, 6e4).half().cpu().numpy()

        return self._workspace.array(stage, count, self._batch, compute)

    @torch.no_grad()
    def above(self, stage: str, below: NDArray[Any], rows: NDArray[np.intp], cues: Tensor) -> Floats:
        """(rows, 2, classes): the scores and the likeness of those rows of `below`, each under its cue."""

        def compute(part: slice) -> Floats:
            activations = torch.tensor(below[rows[part]], device=self.example.device).float()
            return self._resume(activations, cues[part]).cpu().numpy()

        return np.array(self._workspace.array(stage, len(rows), self._batch, compute))

    @torch.no_grad()
    def _resumes(self, samples: Tensor) -> bool:
        try:
            resumed = self._resume(self.gated.below(samples), torch.zeros(1, len(self.gated.categories)))
            return torch.allclose(resumed, torch.stack(self.gated(samples), 1), atol=0.05)
        except (RuntimeError, ValueError, IndexError, ZeroDivisionError):
            return False

    def _resume(self, activations: Tensor, cues: Tensor) -> Tensor:
        with self.gated.applying(*self.gated.setting(cues), enter=lambda _: activations):
            return torch.stack(self.gated.model(self.example), 1)
