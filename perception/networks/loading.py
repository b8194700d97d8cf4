"""Builds a saved model's PyTorch network again."""

from dataclasses import replace
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_model

from exgate.errors import InputError, Location
from exgate.perception.gates import Gated, add_gates
from exgate.perception.networks.backbones import Backbone, build_backbone
from exgate.perception.networks.classifier import Classifier
from exgate.perception.runtime.card import Card, read_card
from exgate.perception.runtime.checksums import verified
from exgate.perception.runtime.folder import WEIGHTS_FILE, find_model


def load_gated(folder: Path, card: Card) -> Gated:
    """The PyTorch network of a model folder. Its `model` is a `Classifier`."""
    return _load(folder, card)[0]


def _load(folder: Path, card: Card) -> tuple[Gated, Backbone]:
    """The two share their weights."""
    try:
        backbone = build_backbone(card.network.design, card.side)
        classifier = Classifier(backbone, len(card.classes)).eval()
        example = torch.zeros(1, card.side, card.side, 3, dtype=torch.uint8)
        categories = {name: [card.classes.index(one) for one in members] for name, members in card.categories.items()}
        gated = add_gates(classifier, categories, example, layers=card.network.gate_layers, kind=card.network.gate_kind)
        load_model(gated, verified(folder / WEIGHTS_FILE))
    except (SafetensorError, RuntimeError, KeyError, TypeError, ValueError, FileNotFoundError) as error:
        cause = str(error).partition("\n")[0]
        where = Location(str(folder / WEIGHTS_FILE))
        raise InputError(f"cannot load the network ({cause}). Restore it or fit again.", where) from None
    mean, std = (tuple((values.flatten() / 255).tolist()) for values in (classifier.mean, classifier.spread))
    return gated, replace(backbone, mean=mean, std=std)


def load_backbone(model: str, side: int | None) -> Backbone:
    """The backbone of a saved model, to build another model on."""
    card = read_card(model)
    if side not in (None, card.side):
        raise InputError(f"that backbone takes pictures of {card.side} pixels, not {side}.", Location(model))
    return _load(find_model(model), card)[1]
