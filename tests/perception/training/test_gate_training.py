import pytest
import torch
from torch import nn

from exgate.errors import InputError
from exgate.perception import add_gates, train_gates

CATEGORIES = {"left": [0, 1], "right": [2, 3]}


def crossed_task():
    """Each input shows one class of each category, and the frozen readout mixes them up: masking cannot undo that."""
    torch.manual_seed(0)
    left, right = torch.randint(2, (2, 256))
    contents = torch.eye(4)[left] + torch.eye(4)[right + 2]
    model = nn.Sequential(nn.BatchNorm1d(4), nn.ReLU(), nn.Linear(4, 4))
    with torch.no_grad():
        model[2].weight.copy_(torch.eye(4) + 2 * torch.eye(4).roll(2, 1))
        model[2].bias.zero_()
    return add_gates(model.eval(), CATEGORIES, contents), contents, left, right


def accuracy(gated, inputs, cue, truth, *, gates=True):
    scores = gated(inputs, cue=cue if gates else None)[:, CATEGORIES[cue]]
    return (scores.argmax(1) == truth).float().mean()


def state(module):
    return {key: value.clone() for key, value in module.state_dict().items()}


def unchanged(module, before):
    return all(torch.equal(value, before[key]) for key, value in module.state_dict().items())


def test_gates_on_frozen_weights_beat_masking_and_change_no_weight():
    gated, inputs, left, right = crossed_task()
    before = state(gated.model.train())
    train_gates(gated, inputs, inputs, rate=0.1)
    assert unchanged(gated.model, before)
    assert all(module.training for module in gated.model.modules())
    assert all(weight.requires_grad and weight.grad is None for weight in gated.model.parameters())
    gated.eval()
    assert accuracy(gated, inputs, "left", left, gates=False) < 0.6
    assert accuracy(gated, inputs, "left", left) == accuracy(gated, inputs, "right", right) == 1


def test_the_cue_blind_control_cannot_solve_what_needs_the_cue():
    gated, inputs, left, right = crossed_task()
    train_gates(gated, inputs, inputs, rate=0.1, cue_blind=True)
    assert torch.equal(gated(inputs, cue="left"), gated(inputs, cue="right"))
    assert min(accuracy(gated, inputs, "left", left), accuracy(gated, inputs, "right", right)) < 0.8


def test_joint_training_moves_the_weights_too():
    gated, inputs, left, _ = crossed_task()
    before = gated.model[2].weight.clone()
    train_gates(gated, inputs, left, joint=True, epochs=1)
    assert not torch.equal(gated.model[2].weight, before)


def test_training_a_new_category_leaves_the_others_bit_for_bit():
    gated, inputs, _, _ = crossed_task()
    train_gates(gated, inputs, inputs, epochs=1)
    before = [row.clone() for row in gated.gate_parameters()]
    gated.add_category("odd", [1, 3])
    train_gates(gated, inputs, inputs, categories=["odd"], epochs=1)
    assert all(map(torch.equal, before, gated.gate_parameters("left", "right")))
    assert gated.gate_parameters("odd")[0].abs().max() > 0


def test_stored_activations_train_the_same_gates():
    direct, inputs, _, _ = crossed_task()
    stored = crossed_task()[0]
    train_gates(direct, inputs, inputs, epochs=1)
    train_gates(stored, stored.below(inputs).detach(), inputs, epochs=1, example=inputs[:1])
    torch.testing.assert_close(stored.gate_parameters(), direct.gate_parameters())


def test_categories_need_their_classes():
    gated, inputs, left, _ = crossed_task()
    with pytest.raises(InputError, match="'a' has no classes"):
        train_gates(add_gates(gated.model, ["a"], inputs), inputs, left)
