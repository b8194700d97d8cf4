"""The two stages: the base network on all pictures, then each category's gates on that category's pictures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import nll_loss

from exgate.perception.gates import Gate
from exgate.perception.paper.inputs import Inputs, Prepared
from exgate.perception.paper.network import PaperNetwork
from exgate.perception.paper.recipe import Recipe
from exgate.perception.training.loop import Progress, Trainer

VALIDATIONS = 30  # in each stage, evenly spaced


@dataclass(frozen=True)
class Curve:
    """At each validation, the mean training loss since the one before, and the validation loss."""

    stage: str
    train: list[float] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)


def train_base(network: PaperNetwork, data: Prepared, recipe: Recipe, progress: Progress) -> Curve:
    stage = _Stage("base", list(network.layers.parameters()), data.train, data.validation, cued=False)
    return stage.run(network, recipe, progress)


def train_gates(network: PaperNetwork, data: Prepared, category: int, recipe: Recipe, progress: Progress) -> Curve:
    """Changes this category's gates and nothing else."""
    rows = [gate.rows[category] for gate in network.modules() if isinstance(gate, Gate)]
    train, validation = (inputs[inputs.cues == category] for inputs in (data.train, data.validation))
    return _Stage(data.categories[category], rows, train, validation, cued=True).run(network, recipe, progress)


@dataclass(frozen=True)
class _Stage:
    name: str
    trained: Sequence[nn.Parameter]
    train: Inputs
    validation: Inputs
    cued: bool

    def run(self, network: PaperNetwork, recipe: Recipe, progress: Progress) -> Curve:
        """Leaves the trained parameters as they were at the lowest validation loss."""
        network.requires_grad_(False)
        for parameter in self.trained:
            parameter.requires_grad_()
        rate = recipe.gate_learning_rate if self.cued else recipe.learning_rate
        per_epoch = math.ceil(len(self.train) / recipe.batch)
        epochs = max(recipe.gate_epochs, math.ceil(recipe.least_gate_steps / per_epoch)) if self.cued else recipe.epochs
        curve, losses, best = Curve(self.name), list[float](), list[Tensor]()

        def loss(rows: NDArray[np.intp], random: np.random.Generator) -> Tensor:
            network.dropout.train(not self.cued)
            value = self._loss(network, self.train[torch.from_numpy(rows)])
            losses.append(value.item())
            return value

        @torch.no_grad()
        def validate(stage: str, done: int, steps: int) -> None:
            if done * VALIDATIONS // steps == (done - 1) * VALIDATIONS // steps:
                return
            value = self._loss(network.eval(), self.validation).item()
            if not best or value < min(curve.validation):
                best[:] = [parameter.clone() for parameter in self.trained]
            curve.validation.append(value)
            curve.train.append(sum(losses) / len(losses))
            losses.clear()
            progress(stage, done, steps)

        Trainer(int(torch.randint(2**62, ())), progress=validate).run(
            self.name,
            network,
            [torch.optim.RMSprop(self.trained, lr=rate)],
            loss,
            examples=len(self.train),
            batch=recipe.batch,
            steps=epochs * per_epoch,
            schedule=lambda step, steps: 1 - step / steps if recipe.decay else 1,
        )
        for parameter, value in zip(self.trained, best, strict=True):
            parameter.detach().copy_(value)
        return curve

    def _loss(self, network: PaperNetwork, inputs: Inputs) -> Tensor:
        return nll_loss(network(inputs.pixels, inputs.cues if self.cued else None), inputs.labels)
