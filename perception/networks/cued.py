"""The network as it is saved and run: every picture under every setting of the gates."""

from contextlib import ExitStack
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_model
from torch import Tensor, nn

from exgate.errors import InputError, Location
from exgate.perception.gates import Gated, add_gates
from exgate.perception.networks.backbones import Backbone, TokenPooling, build_backbone
from exgate.perception.networks.classifier import Classifier
from exgate.perception.runtime.card import Card, read_card
from exgate.perception.runtime.checksums import verified
from exgate.perception.runtime.folder import WEIGHTS_FILE, find_model


class CuedNetwork(nn.Module):
    """The layers below the first gate run once a picture, however many settings there are."""

    def __init__(self, gated: Gated) -> None:
        super().__init__()
        self.gated = gated
        self._poolings = [module for module in gated.modules() if isinstance(module, TokenPooling)]

    def forward(self, pictures: Tensor, gain: Tensor, shift: Tensor) -> list[Tensor]:
        """pictures: (n, side, side, 3) uint8. gain, shift: (settings, gated channels).

        Returns the scores and the likeness, each (settings, n, classes). A transformer adds its last tokens under
        the first setting, (1, n, tokens, channels).
        """
        count, settings = pictures.shape[0], gain.shape[0]

        def once_a_setting(activations: Tensor) -> Tensor:
            return activations.repeat(settings, *[1] * (activations.ndim - 1))

        def once_a_picture(setting: Tensor) -> Tensor:
            return setting[:, None].expand(-1, count, -1).flatten(0, 1)

        tokens = []
        with ExitStack() as hooks:
            hooks.enter_context(self.gated.applying(once_a_picture(gain), once_a_picture(shift), enter=once_a_setting))
            for pooling in self._poolings:
                hooks.enter_context(pooling.register_forward_pre_hook(lambda _, inputs: tokens.append(inputs[0])))
            reading = self.gated.model(pictures)
        return [output.view(settings, count, -1) for output in reading] + [each[None, :count] for each in tokens]


def load_gated(folder: Path, card: Card) -> Gated:
    """The PyTorch network of a model folder. Its `model` is a `Classifier`."""
    try:
        classifier = Classifier(build_backbone(card.network.design, card.side), len(card.classes)).eval()
        example = torch.zeros(1, card.side, card.side, 3, dtype=torch.uint8)
        categories = {name: [card.classes.index(one) for one in members] for name, members in card.categories.items()}
        gated = add_gates(classifier, categories, example, layers=card.network.gate_layers, kind=card.network.gate_kind)
        load_model(gated, verified(folder / WEIGHTS_FILE))
    except (SafetensorError, RuntimeError, KeyError, TypeError, ValueError, FileNotFoundError) as error:
        cause = str(error).partition("\n")[0]
        where = Location(str(folder / WEIGHTS_FILE))
        raise InputError(f"cannot load the network ({cause}). Restore it or fit again.", where) from None
    return gated


def load_backbone(model: str, side: int | None) -> Backbone:
    """The backbone of a saved model, to build another model on."""
    card = read_card(model)
    if side not in (None, card.side):
        raise InputError(f"that backbone takes pictures of {card.side} pixels, not {side}.", Location(model))
    classifier = load_gated(find_model(model), card).model
    assert isinstance(classifier, Classifier)
    mean, std = (tuple((values.flatten() / 255).tolist()) for values in (classifier.mean, classifier.spread))
    return Backbone(classifier.backbone, len(classifier.readout.centre), card.side, card.network.design, mean, std)
