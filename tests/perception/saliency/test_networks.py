import numpy as np
import pytest
import torch

from exgate.errors import InputError
from exgate.perception.networks.backbones import build_backbone
from exgate.perception.saliency.card import Recipe
from exgate.perception.saliency.density import blurred, counted
from exgate.perception.saliency.evaluation import metrics
from exgate.perception.saliency.networks import losses
from exgate.perception.saliency.networks.architectures import ARCHITECTURES, build_network
from exgate.perception.saliency.networks.deepfix import LocationBiased
from exgate.perception.saliency.networks.trunk import Trunk

PICTURES = torch.randint(256, (2, 64, 96, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))


def backbone(architecture, side=64, **sizes):
    design = {"library": "timm", "architecture": architecture, "fixed_side": "vit" in architecture, "sizes": sizes}
    return build_backbone(design, side)


@pytest.fixture(scope="module")
def vgg():
    return backbone("vgg16", 32, mlp_ratio=0.001)  # only the classifier, which saliency drops, is narrowed


def normalised(trunk, pictures):
    return (pictures.permute(0, 3, 1, 2) - trunk.mean) / trunk.std


@pytest.mark.parametrize("architecture", sorted(ARCHITECTURES, key="deepfix".__eq__))  # last: it changes the backbone
def test_each_architecture_gives_a_density_on_vgg16(vgg, architecture):
    network = build_network(vgg, Recipe(architecture=architecture))
    with torch.no_grad():
        density = network(PICTURES[:1]).exp()
    assert density.shape == (1, 16, 24)
    assert float(density.sum()) == pytest.approx(1, abs=1e-4)
    top = [layer[-2] for layer in network.trunk.layers[-3:]]
    assert len(network.trunk) == 13
    assert network.trunk.strides[-1] == (8 if architecture == "deepfix" else 16)
    assert {one.dilation for one in top} == {(2, 2) if architecture == "deepfix" else (1, 1)}
    assert [one.weight.requires_grad for one in top] == [False, *[architecture in ("salicon", "deepfix")] * 2]


@pytest.mark.parametrize("architecture", ["test_resnet", "test_convnext"])
def test_a_trunk_computes_what_timm_does(architecture):
    opened = backbone(architecture)
    trunk = Trunk(opened)
    assert torch.equal(trunk(PICTURES)[-1], opened.network.model.forward_features(normalised(trunk, PICTURES)))


@pytest.mark.parametrize("tokens", [{}, {"reg_tokens": 2, "no_embed_class": True}])
def test_a_transformer_trunk_computes_what_timm_does_at_another_size(tokens):
    opened = backbone("test_vit", dynamic_img_size=True, **tokens)
    trunk = Trunk(opened)
    expected = opened.network.model.forward_intermediates(normalised(trunk, PICTURES), intermediates_only=True)
    assert torch.allclose(trunk.features(trunk(PICTURES)[-1]), expected[-1], atol=1e-5)


def test_dilation_only_fills_in_between_the_old_outputs():
    trunk = Trunk(backbone("resnet10t", channels=[8, 8, 8, 8], avg_down=False))
    for part in trunk.modules():
        if isinstance(part, torch.nn.BatchNorm2d):
            part.weight.fill_(1)  # timm starts each block's last one at 0
    before = trunk(PICTURES)[-1]
    trunk.dilate_top_stage()
    assert torch.allclose(trunk(PICTURES)[-1][..., ::2, ::2], before, atol=1e-5)


def test_a_location_biased_layer_tells_places_apart_on_a_blank_picture():
    assert LocationBiased().eval()(torch.zeros(1, 64, 4, 4)).detach().std((2, 3)).max() > 0.001


def test_the_losses_are_the_metrics():
    random, size = np.random.default_rng(0), (12, 16)
    fixated, density = tuple(random.integers(size, size=(20, 2)).T), random.dirichlet(np.ones(192)).reshape(size)
    truth = blurred(fixated, size, 0.1)
    log_density, *maps = (
        torch.tensor(one).view(1, -1) for one in (np.log(density), counted(fixated, size) / 20, truth)
    )
    loss = {name: float(function(log_density, losses.Targets(*maps))) for name, function in losses.LOSSES.items()}
    assert loss["kl"] == pytest.approx(metrics.kl(density, truth))
    assert loss["cc"] == pytest.approx(-metrics.cc(density, truth), rel=1e-4)
    assert loss["nss"] * losses.USUAL_NSS == pytest.approx(-metrics.nss(density, fixated), rel=1e-4)
    assert loss["similarity"] == pytest.approx(-metrics.similarity(density, truth))
    gain = metrics.information_gain(density, fixated, np.ones(size))
    assert loss["likelihood"] == pytest.approx(np.log(192) - gain * np.log(2))


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"layers": 99}, "99 cannot be kept"),
        ({"tuned": 99}, "can be fine-tuned, not 99"),
        ({"architecture": "mrcnn", "loss": ["cc"]}, "a loss of its own"),
        ({"loss": ["auc"]}, "loss.0: Input should be 'likelihood'"),
    ],
)
def test_an_impossible_recipe_is_refused(choices, message):
    with pytest.raises(InputError, match=message):
        build_network(backbone("test_resnet"), Recipe(**choices))
