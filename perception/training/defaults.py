"""The choices that a recipe leaves open, made from the data and the backbone."""

from pathlib import Path

import torch
from torch import Tensor, nn

from exgate.perception.data.datasets import Dataset
from exgate.perception.gates.layers import find_sites
from exgate.perception.networks.backbones import Backbone, build_backbone, open_backbone
from exgate.perception.networks.classifier import Classifier
from exgate.perception.networks.cued import load_backbone
from exgate.perception.runtime.folder import CARD_FILE, SHIPPED
from exgate.perception.training.recipe import DEFAULT_BACKBONE, SMALL_CNN, Recipe

SMALL_PICTURE = 48  # pixels. From thumbnails a small CNN learns sooner than a large network reads them.
MANY_PICTURES = 5_000
SMALL_CNN_SIDE = 32
SCRATCH_PASSES = 300_000
MOST_EPOCHS = 60
MOST_HELD_OUT = 4_000
SMALL_CNN_GATE_PICTURES = 30_000
PRETRAINED_GATE_PICTURES = 2_000
GATED_SHARE = 0.25  # of a pretrained backbone's blocks


def complete(recipe: Recipe, dataset: Dataset) -> tuple[Recipe, Backbone]:
    """The recipe with every choice made but the gates' layers, and its backbone. Seeds PyTorch."""
    torch.manual_seed(recipe.seed)
    count = len(dataset.train)
    thumbnails = count >= MANY_PICTURES and max(dataset.train.pictures[0].shape) <= SMALL_PICTURE
    name = recipe.backbone or (SMALL_CNN if thumbnails else DEFAULT_BACKBONE)
    if name == SMALL_CNN:
        design = {"library": "exgate"} | ({"widths": list(recipe.widths)} if recipe.widths else {})
        backbone = build_backbone(design, recipe.side or SMALL_CNN_SIDE)
    elif (Path(name).expanduser() / CARD_FILE).exists() or (SHIPPED / name / CARD_FILE).exists():
        backbone = load_backbone(name, recipe.side)
    else:
        backbone = open_backbone(name, recipe.side)
    gate_pictures = SMALL_CNN_GATE_PICTURES if backbone.design["library"] == "exgate" else PRETRAINED_GATE_PICTURES
    chosen = {
        "backbone": name,
        "side": backbone.side,
        "epochs": (recipe.epochs or round(min(MOST_EPOCHS, SCRATCH_PASSES / count), 2)) if name == SMALL_CNN else None,
        "clutter": (0.7 if name == SMALL_CNN else 0.9) if recipe.clutter is None else recipe.clutter,
        "validation": recipe.validation or min(0.2, MOST_HELD_OUT / count),
        "gate_pictures": recipe.gate_pictures or min(gate_pictures, 10 * count),
    }
    return recipe.model_copy(update=chosen), backbone


def gate_batch(pictures: int) -> int:
    """Small enough to leave a few hundred steps."""
    return 16 if pictures < 5_000 else 64


def usual_gate_layers(classifier: Classifier, example: Tensor) -> list[str]:
    """The outputs of the last blocks and of the one before them, their normalisations, and the features."""
    pictures = example.permute(0, 3, 1, 2).float()
    blocks = [f"backbone.{site.layer}" for site in find_sites(classifier.backbone, pictures)]
    first, *above = blocks[-1 - max(3, round(GATED_SHARE * len(blocks))) :]
    norms = [
        name
        for name, module in classifier.named_modules()
        if isinstance(module, nn.LayerNorm | nn.BatchNorm2d) and name.startswith(tuple(f"{block}." for block in above))
    ]
    return [first, *above, *norms, "readout.norm"]
