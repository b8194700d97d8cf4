"""The network as it is saved and run: every picture under every setting of the gates."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

from exgate.perception.gates import Gated
from exgate.perception.networks.backbones import TokenPooling
from exgate.perception.networks.class_token import ClassTokenFeatures
from exgate.perception.networks.classifier import Reading


class CuedNetwork(nn.Module):
    """The layers below the first gate run once a picture, however many settings there are.

    With `merge_tokens`, the gates must lie in the top of a `ClassTokenFeatures`. A cue then sees merged tokens.
    """

    def __init__(self, gated: Gated, *, merge_tokens: bool = False) -> None:
        super().__init__()
        self.gated, self.merge_tokens = gated, merge_tokens
        self._sources: list[nn.Module] = [module for module in gated.modules() if isinstance(module, TokenPooling)]
        self._sources += [module.into_last for module in gated.modules() if isinstance(module, ClassTokenFeatures)]

    def forward(self, pictures: Tensor, gain: Tensor, shift: Tensor, with_tokens: Tensor) -> list[Tensor]:
        """pictures: (n, side, side, 3) uint8. gain, shift: (settings, gated channels). with_tokens: 0 or 1.

        Returns the scores and the likeness, each (settings, n, classes). A transformer adds its last layer, which is
        (1, n, tokens, channels) and has no tokens unless they are asked for. The first setting must then be no cue.
        """
        count, tokens = pictures.shape[0], []
        with ExitStack() as hooks:
            for source in self._sources:
                hooks.enter_context(source.register_forward_pre_hook(lambda _, inputs: tokens.append(inputs[0])))
            if self.merge_tokens:
                outputs = self._merging(pictures, gain, shift)
            else:
                outputs = self._under(gain, shift, count, lambda: self.gated.model(pictures))
        return outputs + [self._last_layer(each[:count], with_tokens * each.shape[1])[None] for each in tokens[:1]]

    def _under(self, gain: Tensor, shift: Tensor, count: int, read: Callable[[], Reading]) -> list[Tensor]:
        """`read` runs on `count` pictures, which are repeated at the first gate."""
        settings = gain.shape[0]

        def once_a_setting(activations: Tensor) -> Tensor:
            return activations.repeat(settings, *[1] * (activations.ndim - 1))

        def once_a_picture(setting: Tensor) -> Tensor:
            return setting[:, None].expand(-1, count, -1).flatten(0, 1)

        with self.gated.applying(once_a_picture(gain), once_a_picture(shift), enter=once_a_setting):
            return [output.view(settings, count, -1) for output in read()]

    def _merging(self, pictures: Tensor, gain: Tensor, shift: Tensor) -> list[Tensor]:
        """Gates make up for what merging loses. Nothing does so with no cue, so that answer has all the tokens."""
        classifier: Any = self.gated.model
        backbone, readout = classifier.backbone, classifier.readout
        tokens = backbone.stem(classifier.normalised(pictures))
        uncued = readout(backbone.top(tokens))

        cued = (((gain - 1).abs() + shift.abs()).amax(1) > 0).long()
        # A traced graph has no branches. With no cue it runs the first setting, on two patches, and drops the result.
        rows = (cued + (torch.arange(gain.shape[0], device=gain.device) + cued.max() == 0)).nonzero()[:, 0]
        merged = backbone.merged(tokens[:, : backbone.model.num_prefix_tokens + 2 + cued.max() * tokens.shape[1]])
        gated = self._under(gain[rows], shift[rows], pictures.shape[0], lambda: readout(backbone.top(merged)))
        places = cued * cued.cumsum(0)
        return [torch.cat([first[None], rest])[places] for first, rest in zip(uncued, gated, strict=True)]

    def _last_layer(self, tokens: Tensor, wanted: Tensor) -> Tensor:
        if isinstance(backbone := self.gated.model.backbone, ClassTokenFeatures):
            tokens = backbone.last_layer(tokens[:, : wanted.clamp(min=1)])  # next to no work when none is wanted
        return tokens[:, :wanted]
