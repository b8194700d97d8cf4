"""The one training loop: a schedule, progress, and checkpoints that survive a kill."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from exgate.atomic import replacing
from exgate.errors import RunError

Progress = Callable[[str, int, int], None]
"""Told the stage's name, the work done and the work in all."""

CHECKPOINT_SECONDS = 20.0
WARM_UP = 0.03  # of the steps


def no_progress(stage: str, done: int, total: int) -> None:
    """The progress that shows nothing."""


def warm_up_and_fall(step: int, steps: int) -> float:
    """The share of the peak learning rate: it rises quickly, and then falls to zero in a straight line."""
    return min((step + 1) / (WARM_UP * steps + 1), 1 - step / steps)


@dataclass(frozen=True)
class Trainer:
    """Runs stages of training. With a `folder`, a stage goes on from its checkpoint there, to the same result."""

    seed: int = 0
    folder: Path | None = None
    progress: Progress = no_progress

    def run(
        self,
        stage: str,
        trained: nn.Module,
        optimisers: Sequence[torch.optim.Optimizer],
        loss: Callable[[NDArray[np.intp], np.random.Generator], Tensor],
        *,
        examples: int,
        batch: int,
        steps: int,
        schedule: Callable[[int, int], float] = warm_up_and_fall,
    ) -> None:
        """Minimise `loss(rows, random)` over shuffled batches. `trained` holds all the state that this changes."""
        peaks = [group["lr"] for optimiser in optimisers for group in optimiser.param_groups]
        first = self._restore(stage, trained, optimisers)
        groups = [group for optimiser in optimisers for group in optimiser.param_groups]
        batch = min(batch, examples)
        saved = time.monotonic()
        for step in range(first, steps):
            epoch, place = divmod(step, examples // batch)
            if place == 0 or step == first:
                order = np.random.default_rng([self.seed, 0, epoch]).permutation(examples)
            for group, peak in zip(groups, peaks, strict=True):
                group["lr"] = peak * schedule(step, steps)
            value = loss(order[place * batch : (place + 1) * batch], np.random.default_rng([self.seed, 1, step]))
            if not value.isfinite():
                raise RunError(f"training diverged at step {step} of '{stage}'. Try another seed or backbone.")
            torch.autograd.backward(value)
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
            if step + 1 == steps or time.monotonic() - saved > CHECKPOINT_SECONDS:
                self._save(stage, step + 1, trained, optimisers)
                saved = time.monotonic()
            self.progress(stage, step + 1, steps)

    def _restore(self, stage: str, trained: nn.Module, optimisers: Sequence[torch.optim.Optimizer]) -> int:
        if self.folder is None or not (path := self.folder / f"{stage}.pt").exists():
            return 0
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        trained.load_state_dict(checkpoint["weights"])
        for optimiser, state in zip(optimisers, checkpoint["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        return int(checkpoint["step"])

    def _save(self, stage: str, step: int, trained: nn.Module, optimisers: Sequence[torch.optim.Optimizer]) -> None:
        if self.folder is None:
            return
        states = [optimiser.state_dict() for optimiser in optimisers]
        with replacing(self.folder / f"{stage}.pt") as file:
            torch.save({"step": step, "weights": trained.state_dict(), "optimisers": states}, file)
