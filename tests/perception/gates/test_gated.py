from collections import OrderedDict

import pytest
import timm
import torch
import torchvision
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from exgate.errors import InputError
from exgate.perception.gates import Gate, add_gates

CATEGORIES = {"pets": [0, 1], "farm": [1, 2], "wild": [3]}


def mlp():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(5, 8), nn.ReLU(), nn.Linear(8, 6), nn.ReLU(), nn.Linear(6, 4))


def scrambled(gated):
    with torch.no_grad():
        for parameter in gated.gate_parameters():
            parameter.normal_(0, 0.5)
    return gated


def gated_mlp(kind="affine"):
    return scrambled(add_gates(mlp(), CATEGORIES, torch.zeros(1, 5), kind=kind))


class Functional(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden, self.out = nn.Linear(32, 7), nn.Linear(7, 4)

    def forward(self, pictures):
        return self.out(self.hidden(pictures.mean((1, 2))).relu())


SWIN = {"img_size": 32, "embed_dim": 8, "depths": (1, 1), "num_heads": (1, 1), "window_size": 4}
NETWORKS = {
    "functional": (Functional, {"hidden": 7}),
    "torchvision resnet": (
        lambda: torchvision.models.ResNet(torchvision.models.resnet.BasicBlock, [1, 1, 1, 1]),
        {"layer1.0": 64, "layer2.0": 128, "layer3.0": 256, "layer4.0": 512},
    ),
    "torchvision vit": (
        lambda: torchvision.models.VisionTransformer(32, 8, 1, 2, 12, 24),
        {"encoder.layers.encoder_layer_0": 12},
    ),
    "timm convnext": (
        lambda: timm.create_model("convnext_atto", depths=(1, 1, 1, 1), dims=(4, 6, 8, 10)),
        {"stages.0": 4, "stages.1": 6, "stages.2": 8, "stages.3": 10},
    ),
    "timm vit": (
        lambda: timm.create_model("vit_tiny_patch16_224", img_size=32, depth=2, embed_dim=12),
        {"blocks.0": 12, "blocks.1": 12},
    ),
    "timm swin": (lambda: timm.create_model("swin_tiny_patch4_window7_224", **SWIN), {"layers.0": 8, "layers.1": 16}),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_gates_go_on_any_network_and_leave_it_as_it_was(name):
    build, widths = NETWORKS[name]
    model, pictures = build(), torch.randn(3, 3, 32, 32)
    if name == "torchvision vit":
        nn.init.normal_(model.heads.head.weight)  # it starts at zero
    state = {key: value.clone() for key, value in model.state_dict().items()}
    gated = scrambled(add_gates(model, ["a", "b"], pictures))
    assert model.training
    assert all(torch.equal(value, state[key]) for key, value in model.state_dict().items())
    assert {layer: gate.channels for layer, gate in gated.layers.items()} == widths

    original = model.eval()(pictures)
    rows = gated(pictures, cue=["a", None, "b"])
    assert torch.equal(gated(pictures), original)
    assert torch.equal(model(pictures), original)
    assert not torch.allclose(rows[0], original[0], atol=1e-3)
    torch.testing.assert_close(rows[1], original[1])
    torch.testing.assert_close(rows[2], gated(pictures, cue="b")[2])


@pytest.mark.parametrize(
    ("kind", "equation"),
    [
        ("sigmoid", lambda x, row: x * row[0].sigmoid()),
        ("gain", lambda x, row: x * row[0].exp()),
        ("affine", lambda x, row: x * row[0].exp() + row[1]),
    ],
)
def test_each_kind_of_gate_follows_its_equation(kind, equation):
    gated, inputs = gated_mlp(kind), torch.randn(4, 5)
    first, second = gated.gate_parameters("farm")
    model = gated.model
    expected = model[4](equation(model[2:4](equation(model[:2](inputs), first)), second))
    torch.testing.assert_close(gated(inputs, cue="farm"), expected)
    torch.testing.assert_close(gated(inputs, cue=torch.tensor([1, 1, 1, 1])), expected)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.floats(0, 3), st.sets(st.sampled_from(list(CATEGORIES)), min_size=1))
def test_strength_is_a_power_of_the_geometric_mean_of_the_cued_gains(strength, names):
    gated = gated_mlp("sigmoid")
    gains = torch.cat([gated.setting(name)[0] for name in names])
    torch.testing.assert_close(gated.setting(names, strength)[0][0], gains.prod(0) ** (strength / len(names)))


def test_the_papers_gate_starts_half_open_and_is_open_without_a_cue():
    gate, maps = Gate(2, 3), torch.randn(2, 3, 4, 4)
    torch.testing.assert_close(gate(maps, torch.tensor([0, 1])), maps / 2)
    assert gate(maps) is maps


def test_adding_a_category_changes_no_other():
    gated, inputs = gated_mlp(), torch.randn(4, 5)
    before = gated(inputs, cue="wild")
    gated.add_category("birds", [2, 3])
    torch.testing.assert_close(gated(inputs, cue="wild"), before)
    assert torch.equal(gated(inputs, cue="birds"), gated(inputs))


def test_a_convnexts_normalisation_is_gated_by_channel():
    model = timm.create_model("convnext_atto").eval()
    gated = add_gates(model, {"pets": [0]}, torch.zeros(1, 3, 64, 64), layers=["stages.0.blocks.0.norm"])
    assert gated.setting(["pets"])[0].shape == (1, model.stages[0].blocks[0].conv_dw.out_channels)


def test_layers_are_chosen_by_pattern():
    model = nn.Sequential(OrderedDict(low=mlp()[:2], high=mlp()[2:]))
    assert list(add_gates(model, ["a"], torch.zeros(1, 5), layers="high.*").layers) == ["high.2", "high.3", "high.4"]


def test_what_is_below_the_first_gate_can_be_computed_once():
    gated, inputs = gated_mlp(), torch.randn(4, 5)
    below = gated.below(inputs)
    with gated.applying(*gated.setting("pets"), enter=lambda _: below):
        resumed = gated.model(torch.zeros(1, 5))
    torch.testing.assert_close(resumed, gated(inputs, cue="pets"))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda gated: gated(torch.zeros(3, 5), cue="pet"), "no category 'pet'. Did you mean 'pets'"),
        (lambda gated: gated(torch.zeros(3, 5), cue=["pets", "farm"]), "2 cues for a batch of 3"),
        (lambda gated: gated.add_category("pets"), "already a category"),
        (lambda gated: add_gates(mlp(), ["a"], torch.zeros(1, 5), layers=["9"]), "no layer '9'"),
        (lambda gated: add_gates(mlp(), "pets", torch.zeros(1, 5)), "list of different names"),
        (lambda gated: add_gates(mlp(), ["a"], torch.zeros(1, 5), kind="gains"), "Did you mean 'gain'"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_hook(mistake, message):
    gated = gated_mlp()
    with pytest.raises(InputError, match=message):
        mistake(gated)
    assert torch.equal(gated.model(torch.ones(1, 5)), mlp()(torch.ones(1, 5)))
