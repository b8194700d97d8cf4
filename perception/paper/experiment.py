"""Runs the whole experiment for one seed."""

from dataclasses import dataclass

import torch

from exgate.perception.data.datasets import Dataset
from exgate.perception.paper.inputs import Prepared, prepare
from exgate.perception.paper.network import PaperNetwork
from exgate.perception.paper.recipe import DEFAULT, Recipe
from exgate.perception.paper.table import Table, tabulate
from exgate.perception.paper.training import Curve, train_base, train_gates
from exgate.perception.training.loop import Progress, no_progress


@dataclass(frozen=True)
class Experiment:
    data: Prepared
    network: PaperNetwork
    curves: tuple[Curve, ...]
    table: Table
    """Measured on the test pictures."""
    base_unchanged: bool
    """Whether every base weight is bit for bit what it was before the gates were trained."""

    @property
    def gate_parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.network.gates.parameters())


def run_experiment(
    dataset: Dataset, recipe: Recipe = DEFAULT, seed: int = 0, progress: Progress = no_progress
) -> Experiment:
    data = prepare(dataset, seed)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = PaperNetwork(len(data.classes), len(data.categories), recipe.dropout)
        curves = [train_base(network, data, recipe, progress)]
        before = _base_bytes(network)
        curves += [train_gates(network, data, category, recipe, progress) for category in range(len(data.categories))]
    table = tabulate(network, data.test, data.category_of)
    return Experiment(data, network, tuple(curves), table, _base_bytes(network) == before)


def _base_bytes(network: PaperNetwork) -> list[bytes]:
    return [parameter.detach().numpy().tobytes() for parameter in network.layers.parameters()]
