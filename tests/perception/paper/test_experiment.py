from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import expit, log_softmax
from sklearn.metrics import accuracy_score, confusion_matrix, log_loss

from exgate.errors import InputError
from exgate.perception.data.datasets import Dataset, load_dataset
from exgate.perception.data.splits import Split
from exgate.perception.paper import figures
from exgate.perception.paper.experiment import run_experiment
from exgate.perception.paper.network import PaperNetwork
from exgate.perception.paper.recipe import DEFAULT, PUBLISHED, departures
from exgate.perception.paper.training import train_gates
from exgate.perception.training.loop import no_progress

QUICK = replace(DEFAULT, epochs=4, gate_epochs=6, gate_learning_rate=0.1, least_gate_steps=0)
CATEGORY_OF = np.array([0, 1, 0, 1])


def twins(categories=None):
    """Classes a and b look alike, as do c and d. Only a cue can tell them apart."""
    labels = np.arange(500) % 4
    pictures = np.random.default_rng(0).integers(100, size=(500, 32, 32, 3), dtype=np.uint8)
    pictures[labels < 2, :16] += 100
    split = Split.of(pictures, labels)
    categories = categories or {"x": ("a", "c"), "y": ("b", "d")}
    return Dataset(tuple("abcd"), categories, split.take(slice(400)), split.take(slice(400, None)))


@pytest.fixture(scope="module")
def experiment():
    return run_experiment(twins(), QUICK)


def by_hand(experiment, cues):
    """Equation 1 in NumPy."""
    weights = {name: value.double().numpy() for name, value in experiment.network.state_dict().items()}
    activations = experiment.data.test.pixels.numpy()
    for layer in range(3):
        activations = activations @ weights[f"layers.{layer}.weight"].T + weights[f"layers.{layer}.bias"]
        if layer < 2:
            gains = 1 if cues is None else expit(experiment.network.gates[layer].bias.detach().numpy()[cues])
            activations = activations.clip(0) * gains
    return activations


def test_the_network_has_the_papers_shape():
    network = PaperNetwork(10, 2)
    assert [tuple(layer.weight.shape) for layer in network.layers] == [(256, 1024), (128, 256), (10, 128)]
    assert torch.equal(torch.cat([one.flatten() for one in network.gates.parameters()]), torch.zeros(768))


def test_gates_tell_apart_what_the_base_network_cannot(experiment):
    table = experiment.table
    assert table.ungated.accuracy < 0.7
    assert table.gated.accuracy > 0.9
    assert table.wrong_cue.isolation < 0.1
    assert experiment.base_unchanged


def test_the_table_agrees_with_numpy_and_scikit_learn(experiment):
    labels = experiment.data.test.labels.numpy()
    cues = CATEGORY_OF[labels]
    ungated = by_hand(experiment, None)
    for name, scores in {
        "ungated": ungated,
        "gated": by_hand(experiment, cues),
        "masked": np.where(cues[:, None] == CATEGORY_OF, ungated, -np.inf),
        "wrong_cue": by_hand(experiment, 1 - cues),
    }.items():
        row, answers = getattr(experiment.table, name), scores.argmax(1)
        assert row.loss == pytest.approx(log_loss(labels, np.exp(log_softmax(scores, 1))), abs=1e-5)
        assert row.accuracy == accuracy_score(labels, answers)
        assert row.isolation == accuracy_score(cues, CATEGORY_OF[answers])
    assert figures.confusion(experiment, cued=False) == pytest.approx(
        confusion_matrix(labels, ungated.argmax(1), normalize="true")
    )


def test_the_parameters_with_the_lowest_validation_loss_are_kept():
    overfitted = run_experiment(twins(), replace(QUICK, epochs=12, gate_epochs=1))
    validation, curve = overfitted.data.validation, overfitted.curves[0]
    loss = torch.nn.functional.nll_loss(overfitted.network(validation.pixels), validation.labels).item()
    assert loss == pytest.approx(min(curve.validation))
    assert loss < curve.validation[-1]


def test_training_a_category_changes_only_its_gates(experiment):
    network = PaperNetwork(4, 2)
    before = {name: value.clone() for name, value in network.state_dict().items()}
    train_gates(network, experiment.data, 1, QUICK, no_progress)
    changed = [name for name, value in network.state_dict().items() if not torch.equal(value, before[name])]
    assert changed == ["gates.0.rows.1", "gates.1.rows.1"]


def test_a_small_category_gets_its_least_number_of_steps(experiment):
    totals = set()
    recipe = replace(QUICK, least_gate_steps=40)
    train_gates(PaperNetwork(4, 2), experiment.data, 0, recipe, lambda stage, done, total: totals.add(total))
    assert totals == {40}


def test_the_seed_fixes_the_result(experiment):
    assert run_experiment(twins(), QUICK).table == experiment.table
    assert run_experiment(twins(), QUICK, seed=1).table != experiment.table


def test_departures_are_named():
    assert departures(PUBLISHED) == []
    assert departures(replace(PUBLISHED, batch=64)) == ["batch size 64 (paper: 32)"]


@pytest.mark.parametrize(
    ("categories", "message"),
    [
        ({"x": tuple("abcd")}, "at least two categories"),
        ({"x": ("a", "b"), "y": ("c",)}, "'d' is in none"),
        ({"x": ("a", "b"), "y": ("b", "c", "d")}, "'b' is in x and y"),
    ],
)
def test_each_class_needs_one_category(categories, message):
    with pytest.raises(InputError, match=message):
        run_experiment(twins(categories))


def test_a_short_run_on_cifar10_shows_the_papers_effect(data):
    experiment = run_experiment(load_dataset(data / "cifar10.npz"), replace(DEFAULT, epochs=3, gate_epochs=3))
    table = experiment.table
    assert table.ungated.accuracy > 0.36
    assert table.masked.accuracy > table.gated.accuracy > table.ungated.accuracy + 0.05
    assert table.gated.isolation > 0.98
    assert (experiment.gate_parameters, experiment.base_unchanged) == (768, True)
