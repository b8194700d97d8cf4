"""The choices that a recipe leaves open, made from the data and the backbone."""

from pathlib import Path

import torch
from torch import Tensor, nn

from exgate.perception.data.datasets import Dataset
from exgate.perception.gates.layers import find_sites
from exgate.perception.networks.backbones import Backbone, build_backbone, open_backbone
from exgate.perception.networks.class_token import ClassTokenFeatures, top_blocks
from exgate.perception.networks.classifier import Classifier
from exgate.perception.networks.int8 import wide_layers
from exgate.perception.networks.loading import load_backbone
from exgate.perception.runtime.folder import CARD_FILE, SHIPPED
from exgate.perception.training.recipe import DEFAULT_BACKBONE, SMALL_CNN, Recipe

SMALL_CNN_SIDE = 32
SCRATCH_PASSES = 300_000
MOST_EPOCHS = 60
SMALL_CNN_HELD_OUT = 4_000
PRETRAINED_HELD_OUT = 1_000
PRETRAINED_PER_CLASS = 500  # a linear readout gains little from more
SMALL_CNN_GATE_PICTURES = 30_000
PRETRAINED_GATE_PICTURES = 2_000


@torch.random.fork_rng([])
def complete(recipe: Recipe, dataset: Dataset) -> tuple[Recipe, Classifier, Backbone]:
    """The recipe with every choice made but the gates' layers, its untrained classifier, and that one's backbone."""
    torch.manual_seed(recipe.seed)
    count, name = len(dataset.train), recipe.backbone or DEFAULT_BACKBONE
    if name == SMALL_CNN:
        design = {"library": "exgate"} | ({"widths": list(recipe.widths)} if recipe.widths else {})
        backbone = build_backbone(design, recipe.side or SMALL_CNN_SIDE)
    elif (Path(name).expanduser() / CARD_FILE).exists() or (SHIPPED / name / CARD_FILE).exists():
        backbone = load_backbone(name, recipe.side)
    else:
        backbone = open_backbone(name, recipe.side)
    small = backbone.design["library"] == "exgate"
    gate_pictures = SMALL_CNN_GATE_PICTURES if small else PRETRAINED_GATE_PICTURES
    classifier = Classifier(backbone, len(dataset.classes)).eval()
    can_merge = isinstance(classifier.backbone, ClassTokenFeatures) and recipe.gates and not recipe.gate_layers
    chosen = {
        "backbone": name,
        "side": backbone.side,
        "epochs": (recipe.epochs or round(min(MOST_EPOCHS, SCRATCH_PASSES / count), 2)) if name == SMALL_CNN else None,
        "clutter": (0.7 if name == SMALL_CNN else 0.9) if recipe.clutter is None else recipe.clutter,
        "validation": recipe.validation or min(0.2, (SMALL_CNN_HELD_OUT if small else PRETRAINED_HELD_OUT) / count),
        "per_class": recipe.per_class or (None if small else PRETRAINED_PER_CLASS),
        "merge_tokens": recipe.merge_tokens and can_merge,
        "int8": recipe.int8 and bool(wide_layers(backbone.network)),
        "gate_pictures": recipe.gate_pictures or min(gate_pictures, 10 * count),
    }
    return recipe.model_copy(update=chosen), classifier, backbone


def gate_batch(pictures: int) -> int:
    """Small enough to leave a few hundred steps."""
    return 16 if pictures < 5_000 else 64


def usual_gate_layers(classifier: Classifier, example: Tensor) -> list[str]:
    """The outputs of the last blocks and of the one before them, their normalisations, and the features."""
    if isinstance(backbone := classifier.backbone, ClassTokenFeatures):
        above = [f"backbone.model.blocks.{number}" for number in range(backbone.split, len(backbone.model.blocks))]
        outputs = ["backbone.into_top", *above[:-1]]  # the last block gives only the features
    else:
        blocks = [f"backbone.{site.layer}" for site in find_sites(backbone, classifier.normalised(example))]
        outputs = blocks[-1 - top_blocks(len(blocks)) :]
        above = outputs[1:]
    norms = [
        name
        for name, module in classifier.named_modules()
        if isinstance(module, nn.LayerNorm | nn.BatchNorm2d) and name.startswith(tuple(f"{block}." for block in above))
    ]
    return [*outputs, *norms, "readout.norm"]
